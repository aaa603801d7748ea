package unpack

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/millrace/millrace/internal/base/fault"
)

// The limits of Stream.
const (
	// streamWindowBytes is the most that zstd uses without --long or --ultra.
	streamWindowBytes = 8 << 20
	// A stream may grow by maxRatio, which gzip cannot exceed, once it has given freeBytes.
	maxRatio  = 1100
	freeBytes = 64 << 20
)

// Stream returns the contents of r, which may be compressed with gzip, zstd or bzip2. It returns r itself if that is
// plain. Any other packing gets a [*fault.Error] that names it.
func Stream(r *bufio.Reader) (*bufio.Reader, error) {
	kind, err := sniff(r)
	if err != nil || kind == "" {
		return r, err
	}
	packed := &countingReader{Reader: r}
	contents, err := decompress(kind, packed, streamWindowBytes)
	if err != nil {
		return nil, err
	}
	plain := bufio.NewReader(&boundedReader{contents: countingReader{Reader: contents}, packed: packed})
	inner, err := sniff(plain)
	if err == nil && inner != "" {
		err = refusal(inner)
	}
	return plain, err
}

// decompress starts no goroutine, so its reader needs no closing.
func decompress(kind packing, r io.Reader, windowBytes uint64) (io.Reader, error) {
	switch kind {
	case gzipped:
		return gzip.NewReader(r)
	case zstandard:
		return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(windowBytes))
	case bzipped:
		return bzip2.NewReader(r), nil
	default:
		return nil, refusal(kind)
	}
}

func refusal(kind packing) error {
	const viaCommand = "unpack it, or give it to the millrace command, which does"
	switch kind {
	case zipped:
		return fault.New(fault.Malformed, "packed_body", "this is a zip file; %s. If it is a workbook, save it as CSV", viaCommand)
	case tarred, xzipped, gzipped, zstandard, bzipped:
		return fault.New(fault.Malformed, "packed_body", "this is packed with %s; %s", kind, viaCommand)
	default:
		return fault.New(fault.Malformed, "packed_body", "this is packed with %s, which is not read; unpack it first", kind)
	}
}

type countingReader struct {
	io.Reader
	count int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.count += int64(n)
	return n, err
}

// boundedReader ends a stream that is past one of the limits.
type boundedReader struct {
	contents countingReader
	packed   *countingReader
}

func (b *boundedReader) Read(p []byte) (int, error) {
	if b.contents.count > freeBytes+maxRatio*b.packed.count {
		return 0, fault.New(fault.TooLarge, "too_large",
			"the body unpacks to over the limit of 1,100 times its size; send it plain or gzipped")
	}
	n, err := b.contents.Read(p)
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		err = fault.New(fault.TooLarge, "too_large",
			"zstd's window is over the limit of 8 MiB; give the file to the millrace command, which takes up to 2 GiB")
	}
	return n, err
}
