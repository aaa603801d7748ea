package eventlog

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestADelayedStageLagsOnlyByWhatIsOverdue(t *testing.T) {
	var seconds atomic.Int64
	s := startSequencer(t, startNATS(t), func() time.Time { return time.Unix(1e9+seconds.Load(), 0) })
	stage := s.log.NewDelayedStage("slow", 0, 5*time.Second)
	var positions []Position
	for i := range 3 {
		positions = append(positions, write(t, s, fmt.Sprint(i)))
		seconds.Add(1)
	}
	assert.Zero(t, s.log.worstLag().Events)
	assert.EqualValues(t, 3, s.log.Lags()[0].Events, "an operator sees all of it")
	seconds.Store(6)
	assert.EqualValues(t, 2, s.log.worstLag().Events)
	stage.Advance(positions[0])
	assert.EqualValues(t, 1, s.log.worstLag().Events)
}
