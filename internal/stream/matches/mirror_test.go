package matches

import (
	"bytes"
	"io"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
)

func newTestMirror(logs io.Writer) *mirror {
	log := new(eventlog.Log)
	s := &Store{config: Config{Logger: slog.New(slog.NewTextHandler(logs, nil))}}
	for i := range s.lanes {
		s.lanes[i] = &Lane{Matched: log.NewUntrackedStage(0), Saved: log.NewUntrackedStage(0)}
		for shard := range stream.Shards {
			s.lanes[i].sources[shard] = Source{newHub(0, keptBytes), log.NewUntrackedStage(0)}
		}
	}
	return &mirror{store: s}
}

// FuzzBroadcast checks that a broadcast is either reported as damaged, or adds its hits once if it is heard twice.
func FuzzBroadcast(f *testing.F) {
	var run Hits
	run.Add(Hit{Position: 5, Detail: 7}, `{"id":"a1"}`)
	run.Add(Hit{Position: 9}, "")
	progress := Progress{Held: 0b11, Matched: 9, Saved: 4}
	f.Add(progress.encode(&[stream.Shards]Span{{Through: 9}, {After: 3, Through: 9}}, &[stream.Shards][]Part{{{1, &run}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		var logs bytes.Buffer
		r := newTestMirror(&logs)
		added := func() (size int) {
			for _, lane := range r.store.lanes {
				for _, source := range lane.sources {
					size += source.Hub.keptSize + source.Hub.filling.size
				}
			}
			return size
		}
		r.receive(data)
		if logs.Len() > 0 {
			require.Contains(t, logs.String(), "cannot read")
			return
		}
		once := added()
		r.receive(data)
		require.Equal(t, once, added())
	})
}
