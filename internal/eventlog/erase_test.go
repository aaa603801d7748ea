package eventlog

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// holds reports whether any block of the log still has the bytes of an entry that fill wrote.
func (l *crashableLog) holds(seq byte) bool {
	numbers, err := listBlocks(logBlocks(l.dir))
	require.NoError(l.t, err)
	for _, number := range numbers {
		block, err := os.ReadFile(blockPath(logBlocks(l.dir), number))
		require.NoError(l.t, err)
		if bytes.Contains(block, bytes.Repeat([]byte{seq}, 100)) {
			return true
		}
	}
	return false
}

func TestErasingManySmallEntriesWritesTheirBlockOnce(t *testing.T) {
	t.Parallel()
	l := openCrashable(t, t.TempDir())
	l.fill(60, 100)
	l.fill(10, pieceBytes)
	for _, seq := range []byte{30, 50} {
		require.True(t, l.holds(seq))
		requests := l.js.Conn().Stats().OutMsgs
		require.NoError(t, l.Erase(t.Context(), uint64(seq)))
		assert.Less(t, l.js.Conn().Stats().OutMsgs-requests, uint64(5))
		assert.False(t, l.holds(1) || l.holds(seq))
		assert.Equal(t, uint64(seq)+1, l.extent().First)
		l.requireReadable()
	}
	want := l.extent()

	// However JetStream comes to know the blocks: by our index, by its own, or by reading them.
	crashed := openCrashable(t, l.crash())
	l.nats.Close()
	stopped := openCrashable(t, l.crash())
	unindexed := l.crash()
	require.NoError(t, os.Remove(filepath.Join(logBlocks(unindexed), blockIndexName)))
	plain := &Embedded{dir: unindexed, logger: quiet}
	require.NoError(t, plain.startNATS())
	plain.stopServer()
	for _, opened := range []*crashableLog{crashed, stopped, openCrashable(t, unindexed)} {
		assert.Equal(t, want, opened.extent())
		opened.requireReadable()
	}
}

func TestEntriesInTheNewestBlockAreErasedToo(t *testing.T) {
	t.Parallel()
	l := openCrashable(t, t.TempDir())
	l.fill(5, 100)
	require.NoError(t, l.Erase(t.Context(), 3))
	assert.False(t, l.holds(1) || l.holds(3))
	assert.True(t, l.holds(4))
}
