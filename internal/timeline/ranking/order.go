package ranking

import (
	"encoding/binary"
	"math"

	"github.com/millrace/millrace/internal/eventlog"
)

// Order is a ranked list, the best first.
type Order []Place

// Place is a post in an order. Its score is short, so that a whole order fits in a cursor.
type Place struct {
	Key   eventlog.SortKey
	Score float32
}

const placeBytes = 8 + 4

// Append appends what [ParseOrder] reads, which is at most 2,400 bytes.
func (o Order) Append(dst []byte) []byte {
	for _, place := range o {
		dst = binary.BigEndian.AppendUint64(dst, uint64(place.Key))
		dst = binary.BigEndian.AppendUint32(dst, math.Float32bits(place.Score))
	}
	return dst
}

// ParseOrder reports false for bytes that no order could have given.
func ParseOrder(data []byte) (order Order, ok bool) {
	if len(data)%placeBytes != 0 || len(data) > MaxKept*placeBytes {
		return nil, false
	}
	for ; len(data) > 0; data = data[placeBytes:] {
		key := eventlog.SortKey(binary.BigEndian.Uint64(data))
		score := math.Float32frombits(binary.BigEndian.Uint32(data[8:]))
		if key <= 0 || key == eventlog.MaxKey || math.IsNaN(float64(score)) || math.IsInf(float64(score), 0) {
			return nil, false
		}
		order = append(order, Place{key, score})
	}
	return order, true
}
