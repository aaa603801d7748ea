package backup

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
)

func sample(t testing.TB, archiveFile string) []byte {
	var file bytes.Buffer
	w, err := newWriter(&file)
	require.NoError(t, err)
	start, err := json.Marshal(manifest{Lineage: eventlog.Lineage{{Epoch: "0123456789abcdef", Position: 65535}}})
	require.NoError(t, err)
	require.NoError(t, errors.Join(w.put(manifestRecord, start), w.put(archiveRecord, []byte(archiveFile)),
		w.data([]byte("some posts")), w.end()))
	return file.Bytes()
}

// read returns every record's kind and payload.
func read(t *testing.T, from io.Reader) (records []byte, err error) {
	b, err := Open(from)
	if err != nil {
		return nil, err
	}
	err = b.each(t.Context(), func(k kind, payload []byte) error {
		records = append(append(records, byte(k)), payload...)
		return nil
	})
	return records, err
}

func TestNoCutOrFlippedBitGoesUnnoticed(t *testing.T) {
	file := sample(t, "a.posts")
	want, err := read(t, bytes.NewReader(file))
	require.NoError(t, err)
	for at := range file {
		_, err := read(t, bytes.NewReader(file[:at]))
		require.ErrorIs(t, err, ErrTruncated, "cut at %d", at)
		for bit := range 8 {
			damaged := slices.Clone(file)
			damaged[at] ^= 1 << bit
			// A few bits of zstd's headers say nothing about the content.
			if got, err := read(t, bytes.NewReader(damaged)); err == nil {
				require.Equal(t, want, got, "bit %d of byte %d", bit, at)
			}
		}
	}
	_, err = read(t, bytes.NewReader(slices.Concat(file, file)))
	require.ErrorIs(t, err, ErrDamaged)

	broken := errors.New("the disk failed")
	_, err = read(t, io.MultiReader(bytes.NewReader(file[:50]), iotest.ErrReader(broken)))
	assert.ErrorIs(t, err, broken, "that is not the backup's fault")
}

func TestARestoreWritesOnlyInsideItsFolder(t *testing.T) {
	b, err := Open(bytes.NewReader(sample(t, "../outside")))
	require.NoError(t, err)
	dir := t.TempDir()
	require.ErrorIs(t, b.Restore(t.Context(),
		Paths{filepath.Join(dir, "db"), filepath.Join(dir, "log"), filepath.Join(dir, "archive")}, nil, time.Now), ErrDamaged)
	assert.NoFileExists(t, filepath.Join(dir, "outside"))
}

func FuzzBackup(f *testing.F) {
	f.Add(sample(f, "a.posts"))
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, err := read(t, bytes.NewReader(file)); err != nil {
			require.True(t, slices.ContainsFunc([]error{ErrNotBackup, ErrTruncated, ErrDamaged, ErrNewer}, func(known error) bool {
				return errors.Is(err, known)
			}), err)
		}
		var lineage eventlog.Lineage
		_ = lineage.UnmarshalText(file) // it must not panic
	})
}
