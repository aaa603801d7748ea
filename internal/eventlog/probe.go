package eventlog

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
)

const (
	// probePause follows each frame that is timed, so that probing costs the same at any load.
	probePause = 50 * time.Millisecond
	// probeBacklog frames may be on their way to one stage. More go untimed.
	probeBacklog = 1024
)

// Durable stands for the log itself, among the stages that Probe reports on.
const Durable = "log"

// Probe times a sample of the frames that end in a post, until ctx ends. It reports how long each took from being
// given its keys to being durable, and to being handled by each of the named stages. Keys count whole
// milliseconds, so a time may be up to one too long. It only watches: no stage is hurried or does more for it.
func (l *Log) Probe(ctx context.Context, stages []string, report func(stage string, took time.Duration)) {
	type sample struct {
		end   Position
		keyed time.Time
	}
	var watchers sync.WaitGroup
	defer watchers.Wait()
	var queues []chan sample
	l.mu.RLock()
	for _, stage := range l.stages {
		if !slices.Contains(stages, stage.name) {
			continue
		}
		queue := make(chan sample, probeBacklog)
		defer close(queue)
		queues = append(queues, queue)
		watchers.Go(func() {
			for s := range queue {
				if stage.Wait(ctx, s.end) == nil {
					report(stage.name, max(0, l.now().Sub(s.keyed)))
				}
			}
		})
	}
	l.mu.RUnlock()

	for l.head.wait(ctx, l.Head()+1) == nil {
		if f := l.recentFrame(l.Head().seq()); f != nil && f.Kind(f.End()).IsLive() {
			s := sample{f.End(), time.UnixMilli(f.LastKey().UnixMilli())}
			report(Durable, max(0, l.now().Sub(s.keyed)))
			for _, queue := range queues {
				select {
				case queue <- s:
				default:
				}
			}
		}
		if retry.Pause(ctx, probePause) != nil {
			return
		}
	}
}
