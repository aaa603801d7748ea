package queue

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/cluster"
)

// FuzzRequest leaves out opJoin and opAdvance, which have no body.
func FuzzRequest(f *testing.F) {
	for operation := range uint8(opExtend - opAdvance) {
		f.Add(operation, []byte("\x03ada\x00\x7f\x00\x05 and 24 bytes"), false)
		f.Add(operation, []byte("\x03ada\x00\x7f\x01\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"), false)
		f.Add(operation, []byte{}, true)
	}
	f.Fuzz(func(t *testing.T, operation uint8, body []byte, stale bool) {
		var h Host
		h.shards[0].Memory = NewMemory(Limits{}, time.Time{})
		if stale {
			h.shards[0].incarnation = 1
		}
		request := pack.AppendBytes([]byte{byte(opPush) + operation%byte(opExtend-opAdvance), 0, 0}, body)
		if reply, err := h.answer(t.Context(), request, nil); stale && err == nil {
			require.Equal(t, []byte{0}, reply)
		} else if stale {
			require.ErrorIs(t, err, cluster.ErrNotHere)
		}
	})
}
