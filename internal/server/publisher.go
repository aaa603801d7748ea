package server

import (
	"context"
	"sync"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/store/projection"
)

// publisher is the broadcaster of a cluster, for one term of the pipeline. subscriber.go reads what it sends.
type publisher struct {
	log *cluster.Publisher

	mu     sync.Mutex
	latest snapshot
}

// snapshot is what a node starts again from when it has missed an update.
type snapshot struct {
	fanout   func() []byte
	progress projection.Progress
}

func (s snapshot) encode() []byte {
	data := pack.AppendBytes(nil, s.fanout())
	return append(data, s.progress.Encode()...)
}

func (p *publisher) invalidate(_ context.Context, stale projection.Invalidations) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.log.Publish(invalidationsUpdate, stale.Encode(), p.latest.encode)
}

func (p *publisher) fanout(update []byte, whole func() []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latest.fanout = whole
	p.log.Publish(fanoutUpdate, update, p.latest.encode)
}

func (p *publisher) advance(progress projection.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latest.progress = progress
	p.log.Publish(progressUpdate, progress.Encode(), p.latest.encode)
}
