package backup

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/zstd"
)

// A backup is its format version, the magic words, and a zstd stream of records. A record is
// its kind, its length in four bytes, its payload, and an xxHash of all records up to there. So no
// damaged record is acted on, and none can be missing or out of place.
const (
	version = 1
	magic   = "Millrace backup\n"
	// maxPayload is above a NATS message, and with the window bounds what a reader allocates.
	maxPayload  = 2 << 20
	windowBytes = 4 << 20
)

// kind is the type of a record. The values are stored.
type kind byte

const (
	// manifestRecord comes first, and holds a manifest as JSON.
	manifestRecord kind = iota + 1
	// The next three each start a part: the database; a journal, with its name and first sequence; a file of the
	// archive, with its name.
	databaseRecord
	journalRecord
	archiveRecord
	// dataRecord is the next bytes of a file, or the next message of a journal.
	dataRecord
	endRecord
)

// Why a file is refused.
var (
	ErrNotBackup = errors.New("it is not a Millrace backup")
	ErrTruncated = errors.New("the backup is cut short")
	ErrDamaged   = errors.New("the backup is damaged")
	ErrNewer     = errors.New("the backup was written by a newer Millrace; upgrade to read it")
)

type writer struct {
	compressor *zstd.Encoder
	sum        *xxhash.Digest
}

func newWriter(w io.Writer) (*writer, error) {
	// One goroutine, which leaves the other cores to the server.
	compressor, err := zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(windowBytes))
	if err == nil {
		_, err = w.Write(append([]byte{version}, magic...))
	}
	return &writer{compressor, xxhash.New()}, err
}

func (w *writer) put(k kind, payload []byte) error {
	if len(payload) > maxPayload {
		return fmt.Errorf("a record of %d bytes is too large for a backup", len(payload))
	}
	for _, part := range [][]byte{binary.BigEndian.AppendUint32([]byte{byte(k)}, uint32(len(payload))), payload} {
		_, _ = w.sum.Write(part) // never fails
		if _, err := w.compressor.Write(part); err != nil {
			return err
		}
	}
	_, err := w.compressor.Write(w.sum.Sum(nil))
	return err
}

func (w *writer) data(payload []byte) error { return w.put(dataRecord, payload) }

func (w *writer) end() error {
	if err := w.put(endRecord, nil); err != nil {
		return err
	}
	return w.compressor.Close()
}

// source remembers an error of its reader, which must not be reported as damage to the backup.
type source struct {
	io.Reader
	failure error
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		s.failure = err
	}
	return n, err
}

type reader struct {
	source       *source
	decompressor *zstd.Decoder
	sum          *xxhash.Digest
}

// newReader starts no goroutine, so nothing needs closing.
func newReader(from io.Reader) (_ *reader, err error) {
	r := &reader{source: &source{Reader: from}, sum: xxhash.New()}
	buffered := bufio.NewReaderSize(r.source, 64<<10)
	head := make([]byte, 1+len(magic))
	switch n, err := io.ReadFull(buffered, head); {
	case n > 0 && !bytes.HasPrefix([]byte(magic), head[1:n]):
		return nil, ErrNotBackup
	case err != nil:
		return nil, r.classify(err)
	case head[0] > version:
		return nil, fmt.Errorf("%w (format %d, where this release knows %d)", ErrNewer, head[0], version)
	case head[0] == 0:
		return nil, ErrDamaged
	}
	r.decompressor, err = zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(windowBytes))
	return r, err
}

func (r *reader) classify(err error) error {
	switch {
	case r.source.failure != nil:
		return r.source.failure
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return ErrTruncated
	}
	return ErrDamaged
}

// next returns a record that has passed its check, and the last only once all of the input has.
func (r *reader) next() (kind, []byte, error) {
	var head [5]byte
	if _, err := io.ReadFull(r.decompressor, head[:]); err != nil {
		return 0, nil, r.classify(err)
	}
	k := kind(head[0])
	length := binary.BigEndian.Uint32(head[1:])
	if length > maxPayload {
		return 0, nil, ErrDamaged
	}
	rest := make([]byte, length+8)
	if _, err := io.ReadFull(r.decompressor, rest); err != nil {
		return 0, nil, r.classify(err)
	}
	_, _ = r.sum.Write(head[:]) // never fails
	_, _ = r.sum.Write(rest[:length])
	if r.sum.Sum64() != binary.BigEndian.Uint64(rest[length:]) {
		return 0, nil, ErrDamaged
	}
	if k == endRecord {
		if _, err := io.ReadFull(r.decompressor, head[:1]); !errors.Is(err, io.EOF) {
			return 0, nil, r.classify(err)
		}
	}
	return k, rest[:length], nil
}
