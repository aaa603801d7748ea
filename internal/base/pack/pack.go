// Package pack reads and writes the fields of Millrace's stored binary formats:
// varints, and byte strings behind their length.
package pack

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// ErrDamaged means that stored bytes do not follow their format.
var ErrDamaged = errors.New("stored data is damaged")

// ErrNewer means that stored bytes are in a format from a later release.
var ErrNewer = errors.New("the data was written by a newer Millrace; upgrade to open it")

// AppendUint appends a number.
func AppendUint[N ~uint64 | ~uint32 | ~int](dst []byte, n N) []byte {
	return binary.AppendUvarint(dst, uint64(n))
}

// AppendBytes appends a byte string.
func AppendBytes[Text ~string | ~[]byte](dst []byte, s Text) []byte {
	return append(AppendUint(dst, len(s)), s...)
}

// Reader takes fields off the front of a buffer. After an error it gives zero
// values, so a caller reads straight through and checks Err once.
type Reader struct {
	rest    []byte
	err     error
	version byte
}

// NewReader reads data, which has no version of its own.
func NewReader(data []byte) Reader { return Reader{rest: data} }

// NewVersionedReader reads data whose first byte is its format version, from 1 up to latest.
// A format that has more than one version asks [Reader.Version] which fields to expect.
func NewVersionedReader(data []byte, latest byte) Reader {
	switch {
	case len(data) == 0 || data[0] == 0:
		return Reader{err: ErrDamaged}
	case data[0] > latest:
		return Reader{err: fmt.Errorf("format %d, where this release knows %d: %w", data[0], latest, ErrNewer)}
	}
	return Reader{rest: data[1:], version: data[0]}
}

// Version returns the format version that the data was written in, or 0 if it has none or was refused.
func (r *Reader) Version() byte { return r.version }

// Uint reads a number.
func (r *Reader) Uint() uint64 {
	if rest := r.rest; len(rest) > 0 && rest[0] < 0x80 {
		r.rest = rest[1:]
		return uint64(rest[0])
	}
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

// Count reads a number of things that follow, each at least a byte long.
func (r *Reader) Count() int {
	n := r.Uint()
	if n > uint64(len(r.rest)) {
		r.fail()
		return 0
	}
	return int(n)
}

// Bytes reads a byte string, which shares the buffer.
func (r *Reader) Bytes() []byte {
	n := r.Count()
	field := r.rest[:n:n]
	r.rest = r.rest[n:]
	return field
}

// Text reads a byte string as a copy.
func (r *Reader) Text() string { return string(r.Bytes()) }

// Rest returns what has not been read.
func (r *Reader) Rest() []byte { return r.rest }

// Err returns the first error.
func (r *Reader) Err() error { return r.err }

func (r *Reader) fail() {
	r.rest = nil
	if r.err == nil {
		r.err = ErrDamaged
	}
}
