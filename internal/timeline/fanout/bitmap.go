package fanout

import (
	"bytes"

	"github.com/klauspost/compress/s2"

	"github.com/millrace/millrace/internal/timeline/queue"
)

// queueBitmap has one bit for all the queues whose ids start alike, so its size does not grow with the deliveries.
// A false positive costs a live reader an empty page. No two shards share a byte, so they may be added to at once.
type queueBitmap [1 << bitmapBits / 8]byte

const bitmapBits = 19

func bitOf(id queue.ID) (index int, bit byte) {
	prefix := id >> (64 - bitmapBits)
	return int(prefix / 8), 1 << (prefix % 8)
}

func (b *queueBitmap) add(id queue.ID) {
	index, bit := bitOf(id)
	b[index] |= bit
}

func (b *queueBitmap) has(id queue.ID) bool {
	index, bit := bitOf(id)
	return b[index]&bit != 0
}

func (b *queueBitmap) encode() []byte { return s2.Encode(nil, b[:]) }

// fullBitmap returns the compressed bitmap of all queues.
func fullBitmap() []byte { return s2.Encode(nil, bytes.Repeat([]byte{0xff}, len(queueBitmap{}))) }

// mergeBitmaps returns the union of compressed bitmaps, or nil if there is none.
func mergeBitmaps(compressed [][]byte) []byte {
	switch len(compressed) {
	case 0:
		return nil
	case 1:
		return compressed[0]
	}
	var union queueBitmap
	for _, data := range compressed {
		if b := decodeBitmap(data); b != nil {
			for i := range union {
				union[i] |= b[i]
			}
		}
	}
	return union.encode()
}

// decodeBitmap returns nil for an update that has no bitmap.
func decodeBitmap(compressed []byte) *queueBitmap {
	// Decode would allocate whatever length is stated.
	if size, err := s2.DecodedLen(compressed); err != nil || size != len(queueBitmap{}) {
		return nil
	}
	bits, err := s2.Decode(nil, compressed)
	if err != nil {
		return nil
	}
	return (*queueBitmap)(bits)
}
