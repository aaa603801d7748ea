// Package unpack opens compressed files and archives, which it knows by their first bytes.
//
// [Stream] is for what reaches a server, and bounds the memory and work that a sender can cause. [Files] is for a user's
// own files on their own machine, and takes more kinds.
package unpack

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// packing is a kind of compression or archive, by its usual name. It is empty for plain data.
type packing string

const (
	gzipped   packing = "gzip"
	zstandard packing = "zstd"
	bzipped   packing = "bzip2"
	xzipped   packing = "xz"
	zipped    packing = "zip"
	tarred    packing = "tar"
)

var signatures = []struct {
	packing packing
	offset  int
	magic   string
}{
	{gzipped, 0, "\x1f\x8b"},
	{zstandard, 0, "\x28\xb5\x2f\xfd"},
	{zstandard, 0, "\x50\x2a\x4d\x18"}, // a skippable frame, with which pzstd starts
	{bzipped, 4, "1AY&SY"},             // the first block's mark, since text too may start with "BZh"
	{xzipped, 0, "\xfd7zXZ\x00"},
	{zipped, 0, "PK\x03\x04"},
	{zipped, 0, "PK\x05\x06"},
	{tarred, 257, "ustar\x00"},
	{tarred, 257, "ustar  \x00"},
	{"7z", 0, "7z\xbc\xaf\x27\x1c"},
	{"rar", 0, "Rar!\x1a\x07"},
	{"lz4", 0, "\x04\x22\x4d\x18"},
}

// signatureBytes covers every signature.
const signatureBytes = 265

// sniff names the packing of r. It never waits for more than the start of JSON or the first line of text, so that a live
// stream is not held up.
func sniff(r *bufio.Reader) (packing, error) {
	var head []byte
	for len(head) < signatureBytes && !isText(head) {
		if _, err := r.Peek(len(head) + 1); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", err
		}
		head, _ = r.Peek(min(r.Buffered(), signatureBytes)) // it is buffered
		for _, s := range signatures {
			if len(head) > s.offset && bytes.HasPrefix(head[s.offset:], []byte(s.magic)) {
				return s.packing, nil
			}
		}
	}
	return "", nil
}

func isText(head []byte) bool {
	return len(head) > 0 && (head[0] == '{' || head[0] == '[' || bytes.IndexByte(head, '\n') >= 0)
}
