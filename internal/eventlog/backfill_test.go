package eventlog

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachStepOfABackfillIsTakenOnceAndWithoutOutdatedPosts(t *testing.T) {
	s := startSequencer(t, startNATS(t), time.Now)
	// step writes version 1 of two posts, and returns the ids of those that the log took.
	step := func(number uint32) (taken []string) {
		var b Batch
		b.Add(&Event{Kind: BackfillAdvanced, ID: []byte("\x00backfill"), Version: number})
		b.Add(&Event{Kind: PostBackfilled, ID: []byte("a"), Version: 1})
		b.Add(&Event{Kind: PostBackfilled, ID: []byte("b"), Version: 1})
		before := s.log.Head()
		require.NoError(t, s.WriteBatch(t.Context(), &b))
		if b.Outcome(0) != Appended {
			assert.Equal(t, before, s.log.Head())
			return nil
		}
		frame, err := s.log.After(t.Context(), before)
		require.NoError(t, err)
		for e := range EventsOf([]*Frame{frame}, PostBackfilled) {
			taken = append(taken, string(e.ID))
		}
		return taken
	}
	write(t, s, "a")
	assert.Equal(t, []string{"a", "b"}, step(2))
	assert.Empty(t, step(2))
	assert.Empty(t, step(1))

	_, _, err := s.Write(t.Context(), &Event{Kind: PostEdited, ID: []byte("a"), Version: 2})
	require.NoError(t, err)
	assert.Equal(t, []string{"b"}, step(3))
}
