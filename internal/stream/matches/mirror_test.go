package matches

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
)

func newTestMirror() *mirror {
	log := new(eventlog.Log)
	s := &Store{config: Config{Logger: slog.New(slog.DiscardHandler)}}
	for i := range s.lanes {
		s.lanes[i] = &Lane{Matched: log.NewUntrackedStage(0), Saved: log.NewUntrackedStage(0)}
		for shard := range stream.Shards {
			s.lanes[i].sources[shard] = Source{newHub(0, keptBytes), log.NewUntrackedStage(0)}
		}
	}
	return &mirror{store: s}
}

// FuzzBroadcast checks that a broadcast which is heard twice adds its hits once.
func FuzzBroadcast(f *testing.F) {
	var run Hits
	run.Add(Hit{Position: 5, Detail: 7}, `{"id":"a1"}`)
	run.Add(Hit{Position: 9}, "")
	progress := Progress{Held: 0b11, Matched: 9, Saved: 4}
	f.Add(progress.encode(&[stream.Shards]Span{{Through: 9}, {After: 3, Through: 9}}, &[stream.Shards][]Part{{{1, &run}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := newTestMirror()
		added := func() (bytes int) {
			for _, lane := range r.store.lanes {
				for _, source := range lane.sources {
					bytes += source.Hub.keptSize + source.Hub.filling.size
				}
			}
			return bytes
		}
		r.receive(data)
		once := added()
		r.receive(data)
		require.Equal(t, once, added())
	})
}
