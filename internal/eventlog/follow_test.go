package eventlog

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// follower is a node's log, beside the one that writes.
type follower struct {
	*Log
	writer *Sequencer
	// ended gets what Follow returns.
	ended chan error
	stop  context.CancelFunc
}

func startFollower(t *testing.T) *follower {
	js := startNATS(t)
	f := &follower{writer: startSequencer(t, js, time.Now), ended: make(chan error, 1)}
	var err error
	f.Log, err = Open(t.Context(), js, Checkpoint{}, time.Now, quiet)
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	f.stop = stop
	go func() { f.ended <- f.Follow(ctx) }()
	return f
}

// written writes a frame, and returns its broadcast.
func (f *follower) written(t *testing.T, id string) []byte {
	frame, err := f.writer.log.After(t.Context(), write(t, f.writer, id)-1)
	require.NoError(t, err)
	return frame.AppendBroadcast(nil)
}

func (f *follower) purgeAllButTheLast(t *testing.T) {
	require.NoError(t, f.writer.log.Shrink(t.Context(), 0))
}

func (f *follower) reachesTheEnd(t *testing.T) {
	reached := make(chan error, 1)
	go func() { reached <- f.ReachEnd(t.Context()) }()
	select {
	case err := <-reached:
		require.NoError(t, err)
	case err := <-f.ended:
		require.Fail(t, "the follower has ended", "%v", err)
	}
	assert.Equal(t, f.writer.log.Head(), f.Head())
}

func TestAFollowerFetchesOnlyWhatItHasMissed(t *testing.T) {
	f := startFollower(t)
	for _, round := range []string{"a", "b", "c"} {
		f.written(t, round+" is missed")
		f.reachesTheEnd(t)
		f.Receive(f.written(t, round+" is heard"))
		f.Receive(f.written(t, round+" is heard too"))
		f.purgeAllButTheLast(t)
	}
	f.stop()
	assert.NoError(t, <-f.ended)
}

func TestAFollowerWaitsForTheBroadcastOfAFrameThatIsPurged(t *testing.T) {
	f := startFollower(t)
	late := f.written(t, "late")
	last := f.written(t, "last")
	f.purgeAllButTheLast(t)
	f.Receive(last)
	time.AfterFunc(4*broadcastWait, func() { f.Receive(late) })
	f.reachesTheEnd(t)
}

func TestAFollowerThatHasMissedAPurgedFrameFails(t *testing.T) {
	t.Parallel()
	f := startFollower(t)
	f.written(t, "lost")
	last := f.written(t, "last")
	f.purgeAllButTheLast(t)
	f.Receive(last)
	assert.ErrorIs(t, <-f.ended, ErrPurged)
}
