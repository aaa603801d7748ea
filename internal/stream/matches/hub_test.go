package matches

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/millrace/millrace/internal/eventlog"
)

func TestOnlyAReaderThatMissedHitsIsSentToTheJournal(t *testing.T) {
	h := NewLocalHub(0)
	busy := h.Open(1, 0, 0)
	quiet := h.Open(2, 0, 0)
	waiting := h.Look(quiet, 0).Arrived
	const last = keptGenerations + 10
	for p := eventlog.Position(1); p <= last; p++ {
		h.Deliver(p, func() { h.Add(busy, Hit{Position: p}, "{}") })
		h.Saved(h.Seal())
	}
	assert.Len(t, busy.recent, keptGenerations)
	assert.True(t, h.Look(busy, 9).Saved)
	assert.Equal(t, []Hit{{Position: 11, end: 2}}, h.Look(busy, 10).Hits.List)
	assert.Equal(t, View{Through: last, Arrived: waiting}, h.Look(quiet, 0), "and it was never woken")
}
