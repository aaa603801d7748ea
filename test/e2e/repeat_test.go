package e2e_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace/millrace/internal/timeline/queue"
)

type heldShard struct {
	queue.Shard
	hold func()
}

func (h heldShard) Push(ctx context.Context, batch []queue.Delivery) error {
	h.hold()
	return h.Shard.Push(ctx, batch)
}

func TestARepeatIsNotAcknowledgedBeforeItsFanOut(t *testing.T) {
	t.Parallel()
	pushing := make(chan struct{})
	repeated := make(chan struct{})
	hold := sync.OnceFunc(func() {
		close(pushing)
		select {
		case <-repeated: // which is the fault
		case <-time.After(300 * time.Millisecond):
		}
	})
	s := start(t, func(s *testServer) {
		s.config.Timelines.WrapShard = func(shard queue.Shard) queue.Shard { return heldShard{shard, hold} }
	})
	assert.Empty(t, s.home("ada"))
	s.ingest(line("p", "otter"))
	<-pushing
	s.call("POST /v1/posts", line("p", "otter")).is(200)
	defer close(repeated)
	assert.Equal(t, []string{"p"}, s.page("/v1/users/ada/timeline?").ids())
}
