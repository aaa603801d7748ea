package eventlog

import (
	"bytes"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const logStream = "MILLRACE_LOG"

type logWatcher func(line []byte)

func (w logWatcher) Write(line []byte) (int, error) {
	w(line)
	return len(line), nil
}

// crashableLog is a journal whose folder can be copied as a crash would leave it.
type crashableLog struct {
	*Journal
	t    *testing.T
	dir  string
	nats *Embedded
	// fullRecovery is set if JetStream did not trust the index that it found.
	fullRecovery atomic.Bool
}

func openCrashable(t *testing.T, dir string) *crashableLog {
	l := &crashableLog{t: t, dir: dir}
	watcher := logWatcher(func(line []byte) {
		if bytes.Contains(line, []byte("Stream state")) || bytes.Contains(line, []byte("recovery to JetStream")) {
			l.fullRecovery.Store(true)
		}
	})
	var err error
	l.nats, err = StartEmbedded(dir, slog.New(slog.NewTextHandler(watcher, &slog.HandlerOptions{Level: slog.LevelDebug})))
	require.NoError(t, err)
	t.Cleanup(l.nats.Close)
	l.Journal = openJournal(t, l.nats.Broker)
	return l
}

func (l *crashableLog) crash() (dir string) {
	dir = l.t.TempDir()
	require.NoError(l.t, os.CopyFS(dir, os.DirFS(l.dir)))
	return dir
}

// fill appends entries of one piece each, whose bytes are their sequence.
func (l *crashableLog) fill(entries, size int) {
	for range entries {
		_, err := l.Append(l.t.Context(), bytes.Repeat([]byte{byte(l.last + 1)}, size))
		require.NoError(l.t, err)
	}
}

func (l *crashableLog) extent() Extent {
	extent, err := l.Extent(l.t.Context())
	require.NoError(l.t, err)
	return extent
}

func (l *crashableLog) requireReadable() {
	extent := l.extent()
	for seq := extent.First; seq <= extent.Last; seq++ {
		entry, err := l.From(l.t.Context(), seq)
		require.NoError(l.t, err)
		require.Equal(l.t, len(entry.Data), bytes.Count(entry.Data, []byte{byte(seq)}), "entry %d", seq)
	}
}

func logBlocks(dir string) string { return filepath.Join(streamsRoot(dir), logStream, blocksFolder) }

// editBlock changes the log's nth block, counted from 1.
func editBlock(t *testing.T, dir string, nth int, edit func([]byte) []byte) {
	numbers, err := listBlocks(logBlocks(dir))
	require.NoError(t, err)
	path := blockPath(logBlocks(dir), numbers[0]+nth-1)
	data, _ := os.ReadFile(path) // the edit may make the block
	require.NoError(t, os.WriteFile(path, edit(data), 0o600))
}

func TestAfterACrashAJournalOpensWholeWithoutAFullRecovery(t *testing.T) {
	t.Parallel()
	l := openCrashable(t, t.TempDir())
	rng := rand.New(rand.NewPCG(3, 4))
	for round := range 8 {
		l.fill(5+rng.IntN(10), pieceBytes-rng.IntN(1000))
		l.fill(1+rng.IntN(5), 1+rng.IntN(100))
		extent := l.extent()
		switch cut := extent.First + rng.Uint64N((extent.Last-extent.First)/3); round % 4 {
		case 1:
			require.NoError(t, l.Purge(t.Context(), cut))
			l.fill(1, 10) // past the index that a purge writes
		case 2:
			require.NoError(t, l.Erase(t.Context(), cut))
			require.NoError(t, l.overwrite(t.Context(), cut+1))
		case 3:
			require.NoError(t, l.Purge(t.Context(), cut))
			require.NoError(t, os.Remove(filepath.Join(logBlocks(l.dir), blockIndexName)))
		}
		want := l.extent()
		dir := l.crash()
		l.nats.Close()
		require.NoError(t, os.RemoveAll(l.dir))

		l = openCrashable(t, dir)
		require.False(t, l.fullRecovery.Load(), "round %d", round)
		require.Equal(t, want, l.extent(), "round %d", round)
	}
	l.requireReadable()
}

func TestTheIndexIsTheOneThatJetStreamWrites(t *testing.T) {
	t.Parallel()
	l := openCrashable(t, t.TempDir())
	l.fill(18, pieceBytes)
	require.NoError(t, l.overwrite(t.Context(), 2))
	dir := l.crash()
	l.nats.Close()

	require.NoError(t, reindex(logBlocks(dir), logStream))
	ours, err := os.ReadFile(filepath.Join(logBlocks(dir), blockIndexName))
	require.NoError(t, err)
	theirs, err := os.ReadFile(filepath.Join(logBlocks(l.dir), blockIndexName))
	require.NoError(t, err)
	require.NotNil(t, decodeBlockIndex(theirs, logStream))
	assert.Equal(t, theirs, ours)
}

func TestATornTailIsCutOffAndNothingElse(t *testing.T) {
	t.Parallel()
	l := openCrashable(t, t.TempDir())
	l.fill(10, pieceBytes) // eight in the first block, and two in the second
	for name, tear := range map[string]struct {
		block int
		edit  func([]byte) []byte
		last  uint64
	}{
		"a record cut short": {2, func(b []byte) []byte { return b[:len(b)-5000] }, 9},
		"a page never written": {2, func(b []byte) []byte {
			clear(b[len(b)-8192:][:4096])
			return b
		}, 9},
		"zeros after the end":      {2, func(b []byte) []byte { return append(b, make([]byte, 4096)...) }, 10},
		"a block's first header":   {2, func(b []byte) []byte { return b[:10] }, 8},
		"a new block, still empty": {3, func([]byte) []byte { return nil }, 10},
	} {
		dir := l.crash()
		editBlock(t, dir, tear.block, tear.edit)
		opened := openCrashable(t, dir)
		assert.False(t, opened.fullRecovery.Load(), name)
		require.Equal(t, tear.last, opened.extent().Last, name)

		opened.fill(2, 100)
		again := openCrashable(t, opened.crash())
		require.Equal(t, opened.extent(), again.extent(), name)
		require.Equal(t, tear.last+2, again.last, name)
		again.requireReadable()
	}
}

func TestDamageToAnOldBlockIsNeverServed(t *testing.T) {
	t.Parallel()
	l := openCrashable(t, t.TempDir())
	l.fill(18, pieceBytes)
	dir := l.crash()
	editBlock(t, dir, 2, func(b []byte) []byte {
		b[1000]++
		return b
	})
	opened := openCrashable(t, dir)
	_, err := opened.stream.GetMsg(t.Context(), 9)
	require.Error(t, err)
	_, err = opened.From(t.Context(), 18)
	require.NoError(t, err)
}

func TestAJournalWithNoMessageIsLeftToJetStream(t *testing.T) {
	t.Parallel()
	l := openCrashable(t, t.TempDir())
	l.fill(3, 100)
	require.NoError(t, l.Erase(t.Context(), 3))
	assert.Equal(t, Extent{First: 4, Last: 3}, openCrashable(t, l.crash()).extent())
}

func FuzzBlockIndex(f *testing.F) {
	seed := blockIndex{subject: "a", blocks: []blockSummary{{number: 1, bytes: 60, first: stamp{1, 5}, last: stamp{2, 9}}}}
	data := seed.encode(logStream)
	f.Add(data[:len(data)-checksumBytes])
	f.Fuzz(func(t *testing.T, data []byte) {
		checksum := namedChecksum(logStream)
		checksum.Write(data)
		if x := decodeBlockIndex(checksum.Sum(bytes.Clone(data)), logStream); x != nil {
			require.Equal(t, x, decodeBlockIndex(x.encode(logStream), logStream))
		}
	})
}

func FuzzBlockFile(f *testing.F) {
	f.Add(append([]byte{30, 0, 0, 0, 1}, make([]byte, 25)...))
	path := filepath.Join(f.TempDir(), "1.blk")
	f.Fuzz(func(t *testing.T, data []byte) {
		require.NoError(t, os.WriteFile(path, data, 0o600))
		_, checkedEnd, _ := readRecords(path, blockChecksum(logStream, 1))
		_, end, err := readRecords(path, nil)
		require.LessOrEqual(t, checkedEnd, end)
		require.Equal(t, err == nil, end == int64(len(data)))
	})
}
