package matches

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/millrace/millrace/internal/eventlog"
)

func TestOnlyAReaderThatMissedHitsIsSentToTheJournal(t *testing.T) {
	h := NewHub(0, KeptBytes)
	busy := h.Open(1, 0)
	quiet := h.Open(2, 0)
	waiting := h.Look(quiet, 0).Arrived
	const last = keptGenerations + 10
	for p := eventlog.Position(1); p <= last; p++ {
		h.Deliver(p, func() { h.Add(busy, p, "{}", 0) })
		h.Saved(h.Seal())
	}
	assert.Len(t, busy.recent, keptGenerations)
	assert.True(t, h.Look(busy, 9).Saved)
	assert.Equal(t, []Hit{{11, 2, 0}}, h.Look(busy, 10).Hits.List)
	assert.Equal(t, View{Through: last, Arrived: waiting}, h.Look(quiet, 0), "and it was never woken")
}
