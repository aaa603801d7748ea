package unpack_test

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/ulikunitz/xz"

	"github.com/millrace/millrace/internal/codec/unpack"
)

const text = "otter\nheron\n"

func compressed[W io.WriteCloser](t testing.TB, contents string, open func(io.Writer) (W, error)) string {
	var packed bytes.Buffer
	w, err := open(&packed)
	require.NoError(t, err)
	_, err = io.WriteString(w, contents)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return packed.String()
}

func gzipped(t testing.TB, contents string) string {
	return compressed(t, contents, func(w io.Writer) (*gzip.Writer, error) { return gzip.NewWriter(w), nil })
}

func zstandard(t testing.TB, contents string, options ...zstd.EOption) string {
	return compressed(t, contents, func(w io.Writer) (*zstd.Encoder, error) { return zstd.NewWriter(w, options...) })
}

func testdata(t *testing.T, name string) string {
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return string(data)
}

// tarred and zipped take names and contents in turn.
func tarred(t testing.TB, files ...string) string {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for i := 0; i < len(files); i += 2 {
		require.NoError(t, w.WriteHeader(&tar.Header{Name: files[i], Size: int64(len(files[i+1]))}))
		_, err := io.WriteString(w, files[i+1])
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return packed.String()
}

func zipped(t testing.TB, files ...string) string {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for i := 0; i < len(files); i += 2 {
		file, err := w.Create(files[i])
		require.NoError(t, err)
		_, err = io.WriteString(file, files[i+1])
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return packed.String()
}

func files(r io.Reader) (found []string, err error) {
	err = unpack.Files(r, unpack.Visitor{Read: func(name string, contents io.Reader) error {
		data, err := io.ReadAll(contents)
		found = append(found, name, string(data))
		return err
	}})
	return found, err
}

func stream(packed string) (string, error) {
	r, err := unpack.Stream(bufio.NewReader(iotest.OneByteReader(strings.NewReader(packed))))
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(r)
	return string(data), err
}

func TestCompressedFiles(t *testing.T) {
	for _, packed := range []string{text, gzipped(t, text), zstandard(t, text), testdata(t, "two_lines.bz2")} {
		got, err := stream(packed)
		require.NoError(t, err)
		assert.Equal(t, text, got)
		found, err := files(strings.NewReader(packed))
		require.NoError(t, err)
		assert.Equal(t, []string{"", text}, found)
	}
	found, err := files(strings.NewReader(compressed(t, text, xz.NewWriter)))
	require.NoError(t, err)
	assert.Equal(t, []string{"", text}, found)
}

func TestArchives(t *testing.T) {
	members := []string{"README.txt", "x", "__MACOSX/._a", "x", "a", text, "avatar.PNG", "x", "b.gz", gzipped(t, "b")}
	for _, packed := range []string{tarred(t, members...), gzipped(t, tarred(t, members...)), zipped(t, members...)} {
		for _, r := range []io.Reader{strings.NewReader(packed), iotest.HalfReader(strings.NewReader(packed))} {
			found, err := files(r)
			require.NoError(t, err)
			assert.Equal(t, []string{"a", text, "b.gz", "b"}, found)
		}
	}
}

func TestWhatFilesCannotOpenIsNamed(t *testing.T) {
	whole := gzipped(t, tarred(t, "a", strings.Repeat(text, 1000)))
	for cause, packed := range map[string]string{
		"workbook":       zipped(t, "[Content_Types].xml", "<x/>", "xl/sheet1.xml", "<x/>"),
		"holds no file":  zipped(t, "readme", text),
		"4 layers":       gzipped(t, gzipped(t, gzipped(t, gzipped(t, gzipped(t, text))))),
		"packed with 7z": "7z\xbc\xaf\x27\x1c\x00\x04",
		"unexpected EOF": whole[:len(whole)/2],
	} {
		_, err := files(strings.NewReader(packed))
		assert.ErrorContains(t, err, cause)
	}
}

func TestAStreamsLimits(t *testing.T) {
	noise := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // it cannot fail
	for cause, packed := range map[string]string{
		"zip file":        zipped(t, "a", text),
		"packed with tar": gzipped(t, tarred(t, "a", text)),
		"packed with xz":  compressed(t, text, xz.NewWriter),
		"limit of 8 MiB":  zstandard(t, string(noise), zstd.WithWindowSize(16<<20)),
		"1,100 times":     testdata(t, "zeros.bz2"),
	} {
		_, err := stream(packed)
		assert.ErrorContains(t, err, cause)
	}
}

func FuzzUnpack(f *testing.F) {
	for _, seed := range []string{text, gzipped(f, tarred(f, "a", text)), zipped(f, "a.gz", gzipped(f, text)), zstandard(f, text)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, packed string) {
		_ = unpack.Files(strings.NewReader(packed), unpack.Visitor{Read: func(_ string, contents io.Reader) error {
			_, err := io.CopyN(io.Discard, contents, 1<<20)
			return err
		}})
		if r, err := unpack.Stream(bufio.NewReader(strings.NewReader(packed))); err == nil {
			_, _ = io.CopyN(io.Discard, r, 1<<20)
		}
		plain, err := stream(gzipped(t, packed))
		if err == nil {
			require.Equal(t, packed, plain)
		}
	})
}
