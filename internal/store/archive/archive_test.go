package archive

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/minio/minio-go/v7"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/durable"
	"github.com/millrace/millrace/internal/base/pack"
)

func open(t testing.TB, location string) *Archive {
	t.Helper()
	a, err := Open(t.Context(), location)
	require.NoError(t, err)
	return a
}

func someRecords(n int) []Record {
	records := make([]Record, n)
	for i := range records {
		records[i] = Record{1<<50 + int64(i)*4096, 1 + i%3,
			fmt.Appendf(nil, `{"id":"p%d","author":{"id":"ada"},"text":"otter number %d"}`, i, i*i)}
	}
	return records
}

func TestFolder(t *testing.T) { testContract(t, filepath.Join(t.TempDir(), "not", "yet")) }

func TestS3(t *testing.T) {
	location := os.Getenv("MILLRACE_TEST_S3")
	if location == "" && os.Getenv("MILLRACE_TEST_ALL") == "" {
		t.Skip("set MILLRACE_TEST_S3 to an s3:// location, as .ci/run does")
	}
	require.NotEmpty(t, location, "MILLRACE_TEST_S3")
	location = strings.Replace(location, "?", "/"+rand.Text()+"?", 1)
	b := open(t, location).storage.(*bucket)
	exists, err := b.client.BucketExists(t.Context(), b.name)
	require.NoError(t, err)
	if !exists {
		require.NoError(t, b.client.MakeBucket(t.Context(), b.name, minio.MakeBucketOptions{}))
	}
	testContract(t, location)

	_, _, err = open(t, strings.Replace(location, "@", "-wrong@", 1)).Write(t.Context(), "f", someRecords(1))
	require.ErrorContains(t, err, "signature")
	assert.NotContains(t, err.Error(), "-wrong")
}

func testContract(t *testing.T, location string) {
	ctx := t.Context()
	a := open(t, location)
	require.NoError(t, a.Delete(ctx, "never-written"))

	t.Run("a probe passes, and only a file of posts counts as use", func(t *testing.T) {
		holdsPosts := func() bool {
			holds, err := a.HoldsPosts(ctx)
			require.NoError(t, err)
			return holds
		}
		assert.False(t, holdsPosts())
		require.NoError(t, a.Probe(ctx))
		require.NoError(t, a.Put(ctx, "neighbour/f"+FileSuffix, []byte("x")))
		assert.False(t, holdsPosts())
		require.NoError(t, a.Put(ctx, "f"+FileSuffix, []byte("x")))
		assert.True(t, holdsPosts())
		require.NoError(t, a.Delete(ctx, "f"+FileSuffix))
		require.NoError(t, a.Delete(ctx, "neighbour/f"+FileSuffix))
		assert.Zero(t, a.Failures())
	})

	t.Run("records come back in order", func(t *testing.T) {
		records := append(someRecords(5000), Record{math.MinInt64, 0, []byte{}},
			Record{math.MaxInt64, 1e9, bytes.Repeat([]byte("big"), 1<<20)}, Record{-1, 1, []byte("last")})
		blocks, counts, err := a.Write(ctx, "2026/first", records)
		require.NoError(t, err)
		assert.InDelta(t, 8, len(blocks), 1)
		var offset int64
		for i, b := range blocks {
			assert.Equal(t, offset, b.Offset)
			assert.Less(t, b.Length, int64(blockBytes/4))
			got, err := open(t, location).Read(ctx, b)
			require.NoError(t, err)
			require.Equal(t, records[:counts[i]], got)
			records = records[counts[i]:]
			offset = offset + b.Length
		}
		assert.Empty(t, records)
	})

	t.Run("the cache outlives no file", func(t *testing.T) {
		var block Block
		for _, body := range []string{"one", "two"} {
			blocks, _, err := a.Write(ctx, "again", []Record{{1, 1, []byte(body)}})
			require.NoError(t, err)
			block = blocks[0]
			got, err := a.Read(ctx, block)
			require.NoError(t, err)
			assert.Equal(t, body, string(got[0].Body))
		}
		require.NoError(t, a.Delete(ctx, "again"))
		require.NoError(t, a.Delete(ctx, "again"))
		_, err := a.Read(ctx, block)
		require.ErrorIs(t, err, ErrMissing)
	})

	t.Run("a fault is named", func(t *testing.T) {
		good, _, err := a.codec.appendBlock(nil, someRecords(50))
		require.NoError(t, err)
		size := int64(len(good))
		for name, c := range map[string]struct {
			file           []byte
			offset, length int64
			want           error
		}{
			"newer":        {append([]byte{blockVersion + 1}, good[1:]...), 0, size, pack.ErrNewer},
			"overwritten":  {append(bytes.Clone(good[:size-9]), "123456789"...), 0, size, pack.ErrDamaged},
			"cut-short":    {good[:size-1], 0, size, pack.ErrDamaged},
			"past-the-end": {good, size + 10, size, pack.ErrDamaged},
			"absurd":       {good, 0, 1 << 40, pack.ErrDamaged},
		} {
			require.NoError(t, a.storage.put(ctx, name, c.file))
			_, err := a.Read(ctx, Block{name, c.offset, c.length})
			require.ErrorIs(t, err, c.want, name)
			require.ErrorContains(t, err, name)
		}
	})

	t.Run("what could not be read back is not written", func(t *testing.T) {
		for _, name := range []string{"", ".", "../out", "/root", "a" + durable.TempSuffix} {
			_, _, err := a.Write(ctx, name, someRecords(1))
			require.Error(t, err, name)
		}
		_, _, err := a.Write(ctx, "huge", []Record{{Body: make([]byte, MaxBodyBytes+1)}})
		require.ErrorContains(t, err, "32 MiB")
	})
}

func TestDeleteRemovesWhatACrashLeft(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "f"+durable.TempSuffix), []byte("half"), 0o600))
	require.NoError(t, open(t, "file://"+filepath.ToSlash(dir)).Delete(t.Context(), "f"))
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestOpenTouchesNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request was made") }))
	defer server.Close()
	open(t, "s3://posts/old?endpoint="+server.URL)
	dir := filepath.Join(t.TempDir(), "archive")
	open(t, dir)
	assert.NoDirExists(t, dir)
}

func TestABadLocationIsRefusedWithoutItsSecret(t *testing.T) {
	for location, want := range map[string]string{
		"s3://key:hunter2/x@posts":                      "percent-encode",
		"s3://key:12/hunter2@posts":                     "percent-encode",
		"s3://key:hunter2@posts?endpiont=http://h":      "only parameters",
		"s3://key:hunter2@posts?endpoint=h:9000":        "the endpoint must be",
		"s3://posts?endpoint=http://key:hunter2@h:9000": "the endpoint must be",
		"s3://hunter2@posts":                            "no secret",
		"gs://key:hunter2@posts":                        "s3://BUCKET",
		"file://var/archive":                            "three slashes",
	} {
		_, err := Open(t.Context(), location)
		require.ErrorContains(t, err, want, location)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

// stalled is storage whose reads wait for the gate.
type stalled struct {
	storage
	gate  chan struct{}
	reads atomic.Int32
}

func (s *stalled) get(ctx context.Context, name string, offset int64, dst []byte) error {
	s.reads.Add(1)
	select {
	case <-s.gate:
		return s.storage.get(ctx, name, offset, dst)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func TestManyReadersCauseOneLoadWhichHasATimeLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := open(t, t.TempDir())
		blocks, _, err := a.Write(t.Context(), "f", someRecords(3))
		require.NoError(t, err)
		slow := &stalled{storage: a.storage, gate: make(chan struct{})}
		a.storage = slow

		_, err = a.Read(t.Context(), blocks[0])
		require.ErrorIs(t, err, context.DeadlineExceeded)

		var readers sync.WaitGroup
		for range 20 {
			readers.Go(func() {
				got, err := a.Read(t.Context(), blocks[0])
				assert.NoError(t, err)
				assert.Equal(t, someRecords(3), got)
			})
		}
		synctest.Wait()
		close(slow.gate)
		readers.Wait()
		assert.EqualValues(t, 2, slow.reads.Load())
	})
}

func TestNoFlippedBitChangesARecord(t *testing.T) {
	c := open(t, t.TempDir()).codec
	records := someRecords(10)
	block, _, err := c.appendBlock(nil, records)
	require.NoError(t, err)
	for bit := range 8 * len(block) {
		flipped := bytes.Clone(block)
		flipped[bit/8] ^= 1 << (bit % 8)
		if got, err := c.decodeBlock(flipped); err == nil {
			require.Equal(t, records, got, "bit %d", bit)
		}
	}
}

func TestACopyChecksEveryBlock(t *testing.T) {
	dir := t.TempDir()
	a := open(t, dir)
	blocks, _, err := a.Write(t.Context(), "f", someRecords(5000))
	require.NoError(t, err)
	require.Greater(t, len(blocks), 2)
	file, err := os.ReadFile(filepath.Join(dir, "f"))
	require.NoError(t, err)
	copyOf := func(data []byte, chunkBytes int) (copied []byte, err error) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "f"), data, 0o600))
		err = a.Copy(t.Context(), "f", int64(len(file)), chunkBytes, func(chunk []byte) error {
			copied = append(copied, chunk...)
			return nil
		})
		return copied, err
	}
	for _, chunkBytes := range []int{int(blocks[1].Offset) + 1, 100, 1 << 20} {
		copied, err := copyOf(file, chunkBytes)
		require.NoError(t, err)
		require.Equal(t, file, copied)
		for _, at := range []int64{blocks[1].Offset + 1, blocks[1].Offset + blocks[1].Length/2, int64(len(file)) - 1} {
			damaged := bytes.Clone(file)
			damaged[at] ^= 0x10
			_, err = copyOf(damaged, chunkBytes)
			require.ErrorIs(t, err, pack.ErrDamaged)
		}
	}
}

func FuzzBlock(f *testing.F) {
	c := open(f, f.TempDir()).codec
	block, _, err := c.appendBlock(nil, someRecords(3))
	require.NoError(f, err)
	f.Add(block)
	f.Add([]byte("\x01\x01\x02hi"))
	f.Fuzz(func(t *testing.T, data []byte) {
		// The second has a valid checksum, which lets the fuzzer reach the records.
		for _, block := range [][]byte{data, pack.AppendBytes([]byte{blockVersion}, c.encoder.EncodeAll(data, nil))} {
			records, err := c.decodeBlock(block)
			if err != nil {
				continue
			}
			again, count, err := c.appendBlock(nil, records)
			require.NoError(t, err)
			got, err := c.decodeBlock(again)
			require.NoError(t, err)
			require.Equal(t, records[:count], got)
		}
	})
}
