//go:build linux

package eventlog

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The limit on a file's size stands in for a full disk. It is the whole process's, so this test runs alone.
func TestTheLogGoesOnOnceAFullDiskHasRoom(t *testing.T) {
	var limit syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	free := func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)) }
	defer free()
	failing, failed := context.WithCancel(t.Context())
	reopened := make(chan struct{}, 10)
	nats, err := StartEmbedded(t.TempDir(), slog.New(slog.NewTextHandler(logWatcher(func(line []byte) {
		if bytes.Contains(line, []byte("file too large")) {
			failed()
		} else if bytes.Contains(line, []byte("opened again")) {
			reopened <- struct{}{}
		}
	}), nil)))
	require.NoError(t, err)
	defer nats.Close()
	j := openJournal(t, nats.Broker)
	entry := func(n uint64) []byte { return bytes.Repeat([]byte{byte(n)}, 300<<10) }

	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	for err == nil {
		_, err = j.Append(failing, entry(j.last+1))
	}
	require.Positive(t, j.last)
	free()
	<-reopened

	last, err := j.Append(t.Context(), entry(j.last+1))
	require.NoError(t, err)
	for seq := uint64(1); seq <= last; seq++ {
		stored, err := j.From(t.Context(), seq)
		require.NoError(t, err)
		assert.True(t, bytes.Equal(entry(seq), stored.Data), "entry %d", seq)
	}
}

func TestAFailedWriteThatStartsABlockLeavesNoGap(t *testing.T) {
	t.Parallel()
	for nth, name := range []string{"the first block", "the next"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			failAtTheStartOfABlock(t, nth)
		})
	}
}

func failAtTheStartOfABlock(t *testing.T, nth int) {
	dir := t.TempDir()
	openCrashable(t, dir).nats.Close()
	numbers, err := listBlocks(logBlocks(dir))
	require.NoError(t, err)
	block := blockPath(logBlocks(dir), numbers[0]+nth)
	// The block has room again before the server is restarted.
	free := sync.OnceFunc(func() {
		assert.NoError(t, os.Remove(block))
		assert.NoError(t, os.WriteFile(block, nil, 0o600))
	})
	var reopened atomic.Bool
	nats, err := StartEmbedded(dir, slog.New(slog.NewTextHandler(logWatcher(func(line []byte) {
		if bytes.Contains(line, []byte("no space left")) {
			free()
		} else if bytes.Contains(line, []byte("opened again")) {
			reopened.Store(true)
		}
	}), nil)))
	require.NoError(t, err)
	defer nats.Close()
	l := &crashableLog{t: t, Journal: openJournal(t, nats.Broker)}
	require.NoError(t, os.RemoveAll(block))
	require.NoError(t, os.Symlink("/dev/full", block))

	const entries = blockBytes/pieceBytes + 2
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for seq := range entries {
		_, err := l.Append(ctx, bytes.Repeat([]byte{byte(seq + 1)}, pieceBytes))
		require.NoError(t, err)
	}
	require.True(t, reopened.Load())
	require.EqualValues(t, entries, l.extent().Last)
	l.requireReadable()
}

// The count of bytes read is the whole process's, so this test runs alone.
func TestAStartDoesNotReadTheLatestEntries(t *testing.T) {
	const entries, entryBytes = 80, 1000 << 10
	bytesRead := func() (count int) {
		counts, err := os.ReadFile("/proc/self/io")
		if err != nil {
			t.Skip("this kernel does not count reads")
		}
		_, err = fmt.Sscanf(string(counts), "rchar: %d", &count)
		require.NoError(t, err)
		return count
	}
	dir := t.TempDir()
	nats, err := StartEmbedded(dir, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	j := openJournal(t, nats.Broker)
	for range entries {
		_, err := j.Append(t.Context(), make([]byte, entryBytes))
		require.NoError(t, err)
	}
	nats.Close()
	time.Sleep(shortestDuplicateWindow) // JetStream has its own clock

	before := bytesRead()
	nats, err = StartEmbedded(dir, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer nats.Close()
	assert.Less(t, bytesRead()-before, entries*entryBytes/2)
}
