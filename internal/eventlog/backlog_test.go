package eventlog

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheBacklogOfAnEarlierRunCountsAsLag(t *testing.T) {
	js := startNATS(t)
	write := func(s *Sequencer) Position {
		position, _, err := s.Write(t.Context(), &Event{Kind: PostHidden})
		require.NoError(t, err)
		return position
	}
	earlier := startSequencer(t, js, time.Now)
	first := write(earlier)
	second := write(earlier)
	write(earlier)

	s := startSequencer(t, js, time.Now)
	stage := s.log.NewStage("slow", first)
	write(s)
	require.NoError(t, s.log.CountBacklog(t.Context()))
	assert.EqualValues(t, 3, s.log.Lags()[0].Events)
	stage.Advance(second)
	write(s)
	assert.EqualValues(t, 3, s.log.Lags()[0].Events)
	stage.Advance(s.log.Head())
	assert.Zero(t, s.log.Lags()[0].Events)
}
