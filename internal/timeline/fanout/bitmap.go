package fanout

import (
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

func (b *queueBitmap) fill() {
	for i := range b {
		b[i] = 0xff
	}
}

// take returns the bits compressed, and clears them.
func (b *queueBitmap) take() []byte {
	defer clear(b[:])
	return s2.Encode(nil, b[:])
}

// decodeBitmap returns nil for an update that has no bitmap.
func decodeBitmap(compressed []byte) *queueBitmap {
	bits, err := s2.Decode(nil, compressed)
	if err != nil || len(bits) != len(queueBitmap{}) {
		return nil
	}
	return (*queueBitmap)(bits)
}
