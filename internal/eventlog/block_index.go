package eventlog

import (
	"bytes"
	"encoding/binary"

	"github.com/millrace/millrace/internal/base/pack"
)

// blockIndexName is the file in which JetStream lists a stream's blocks. blockIndexHeader is its magic number and the
// one version that is understood here.
const blockIndexName, blockIndexHeader = "index.db", "\x0b\x04"

// blockIndex is that file's content for a journal, which has one subject and no gap between its messages.
type blockIndex struct {
	subject string
	// blocks is never empty, and only the last may have no message.
	blocks []blockSummary
	// tail is the checksum with which the last block ended.
	tail [checksumBytes]byte
}

// blockSummary describes the messages of a block that have not been removed.
type blockSummary struct {
	number int
	bytes  uint64
	// If there is none, first is one past last, and has no time.
	first, last stamp
}

func (b *blockSummary) isEmpty() bool { return b.first.seq > b.last.seq }

func (x *blockIndex) newest() *blockSummary { return &x.blocks[len(x.blocks)-1] }

func (x *blockIndex) encode(stream string) []byte {
	first, last := x.blocks[0].first, x.newest().last
	messages := last.seq + 1 - first.seq
	var size uint64
	var lastFilled int
	for _, block := range x.blocks {
		size += block.bytes
		if !block.isEmpty() {
			lastFilled = block.number
		}
	}
	data := pack.AppendUint([]byte(blockIndexHeader), messages)
	data = pack.AppendUint(data, size)
	data = appendStamp(data, first, 0)
	data = appendStamp(data, last, 0)

	data = pack.AppendUint(data, 1) // subjects
	data = pack.AppendBytes(data, x.subject)
	data = pack.AppendUint(data, messages)
	data = pack.AppendUint(data, x.blocks[0].number)
	data = pack.AppendUint(data, lastFilled)

	data = pack.AppendUint(data, len(x.blocks))
	for _, block := range x.blocks {
		data = pack.AppendUint(data, block.number)
		data = pack.AppendUint(data, block.bytes)
		data = appendStamp(data, block.first, first.time)
		data = appendStamp(data, block.last, first.time)
		data = append(data, 0, 0, 0) // gaps, and messages with a lifetime or a schedule
	}
	data = pack.AppendUint(data, x.newest().number)
	data = append(data, x.tail[:]...)

	checksum := namedChecksum(stream)
	checksum.Write(data)
	return checksum.Sum(data)
}

// decodeBlockIndex returns nil for an index that is damaged, of another version, or of a stream with no message or a gap.
func decodeBlockIndex(data []byte, stream string) *blockIndex {
	end := len(data) - checksumBytes
	if end < len(blockIndexHeader) || !bytes.HasPrefix(data, []byte(blockIndexHeader)) {
		return nil
	}
	checksum := namedChecksum(stream)
	checksum.Write(data[:end])
	if !bytes.Equal(checksum.Sum(nil), data[end:]) {
		return nil
	}
	r := pack.NewReader(data[len(blockIndexHeader):end])
	r.Uint() // messages
	r.Uint() // bytes
	first := readStamp(&r, 0)
	readStamp(&r, 0) // the last
	if subjects := r.Uint(); subjects != 1 {
		return nil
	}
	x := &blockIndex{subject: r.Text()}
	r.Uint() // the subject's messages
	r.Uint() // its first block
	r.Uint() // its last
	for range r.Count() {
		block := blockSummary{number: int(r.Uint()), bytes: r.Uint()}
		block.first = readStamp(&r, first.time)
		block.last = readStamp(&r, first.time)
		if gaps, lifetimes, schedules := r.Uint(), r.Uint(), r.Uint(); gaps|lifetimes|schedules != 0 {
			return nil
		}
		x.blocks = append(x.blocks, block)
	}
	r.Uint() // the last block's number
	if r.Err() != nil || len(x.blocks) == 0 || len(r.Rest()) != checksumBytes {
		return nil
	}
	x.tail = [checksumBytes]byte(r.Rest())
	return x
}

func appendStamp(data []byte, s stamp, since int64) []byte {
	return binary.AppendVarint(pack.AppendUint(data, s.seq), s.time-since)
}

func readStamp(r *pack.Reader, since int64) stamp {
	seq := r.Uint()
	zigzag := r.Uint()
	return stamp{seq, since + (int64(zigzag>>1) ^ -int64(zigzag&1))}
}
