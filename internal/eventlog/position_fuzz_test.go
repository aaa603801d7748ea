package eventlog

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func FuzzCursorAndLineage(f *testing.F) {
	nats, err := StartEmbedded(f.TempDir(), quiet)
	require.NoError(f, err)
	f.Cleanup(nats.Close)
	log, err := Open(f.Context(), nats.Broker, Checkpoint{}, time.Now, quiet)
	require.NoError(f, err)
	lineage, err := Lineage{{Epoch: log.Epoch()}}.MarshalText()
	require.NoError(f, err)
	f.Add(string(lineage))
	f.Add(string(log.AppendCursor(nil, log.Head())))
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := log.ParseCursor(text); err == nil {
			require.True(t, log.Floor() <= p && p <= log.Head())
		}
		var read, again Lineage
		if read.UnmarshalText([]byte(text)) == nil && len(read) > 0 {
			written, err := read.MarshalText()
			require.NoError(t, err)
			require.NoError(t, again.UnmarshalText(written))
			require.Equal(t, read, again)
		}
	})
}
