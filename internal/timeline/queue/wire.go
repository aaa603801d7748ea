package queue

import (
	"encoding/binary"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
)

// A call between nodes is a run of operations, each with its shard, its incarnation and a body. The reply to pushes and
// drops lists the shards that refused one. opJoin has a partition in place of the incarnation, and opAdvance a position.
const (
	opJoin uint64 = iota
	opAdvance
	opPush
	opDrop
	opRead
	opExtend
)

const deliveryBytes = 16

// appendOperation appends all of an operation but its body, whose size is given.
func appendOperation(dst []byte, operation uint64, shard int, incarnation uint64, size int) []byte {
	dst = pack.AppendUint(dst, operation)
	dst = pack.AppendUint(dst, shard)
	dst = pack.AppendUint(dst, incarnation)
	return pack.AppendUint(dst, size)
}

func appendDeliveries(dst []byte, batch []Delivery) []byte {
	for _, d := range batch {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(d.Queue))
		dst = binary.LittleEndian.AppendUint64(dst, uint64(d.Key))
	}
	return dst
}

func readDeliveries(dst []Delivery, data []byte) []Delivery {
	for ; len(data) >= deliveryBytes; data = data[deliveryBytes:] {
		id := ID(binary.LittleEndian.Uint64(data))
		key := eventlog.SortKey(binary.LittleEndian.Uint64(data[8:]))
		dst = append(dst, Delivery{id, key})
	}
	return dst
}

func appendList[T ID | eventlog.SortKey](dst []byte, list []T) []byte {
	for _, item := range list {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(item))
	}
	return dst
}

func readList[T ID | eventlog.SortKey](dst []T, data []byte) []T {
	for ; len(data) >= 8; data = data[8:] {
		dst = append(dst, T(binary.LittleEndian.Uint64(data)))
	}
	return dst
}
