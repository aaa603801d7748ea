package archive

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/klauspost/compress/zstd"

	"github.com/millrace/millrace/internal/base/pack"
)

// A block is its format version, a length, and a zstd frame with a checksum. The frame holds records: each is the
// difference between its key and the one before (modulo 2^64, so any order will do), its version and its body.
const (
	blockVersion = 1
	// blockBytes trades the ratio of compression against the cost of reading one post.
	blockBytes = 64 << 10
	// MaxBodyBytes is the limit of a record's body, well above any post that the server accepts.
	MaxBodyBytes = 32 << 20
	// maxBlockBytes bounds what damaged bytes can make a reader allocate.
	maxBlockBytes = MaxBodyBytes + 1<<20
)

// codec works on whole buffers only, so it has no goroutines and needs no closing.
type codec struct {
	encoder *zstd.Encoder
	decoder *zstd.Decoder
}

func newCodec() (*codec, error) {
	encoder, encoderErr := zstd.NewWriter(nil, zstd.WithEncoderCRC(true), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(2*blockBytes), zstd.WithLowerEncoderMem(true))
	decoder, decoderErr := zstd.NewReader(nil, zstd.WithDecoderConcurrency(2), zstd.WithDecoderMaxMemory(maxBlockBytes))
	return &codec{encoder, decoder}, errors.Join(encoderErr, decoderErr)
}

// appendBlock appends one block of the first few records, and says how many it took.
func (c *codec) appendBlock(dst []byte, records []Record) (_ []byte, count int, err error) {
	plain := make([]byte, 0, blockBytes)
	var previous int64
	for _, r := range records {
		if len(r.Body) > MaxBodyBytes {
			return nil, 0, fmt.Errorf("record %d is over the limit of %d MiB", r.Key, MaxBodyBytes>>20)
		}
		if count > 0 && len(plain)+len(r.Body) > blockBytes {
			break
		}
		plain = pack.AppendUint(plain, uint64(r.Key-previous))
		plain = pack.AppendUint(plain, r.Version)
		plain = pack.AppendBytes(plain, r.Body)
		previous = r.Key
		count++
	}
	return pack.AppendBytes(append(dst, blockVersion), c.encoder.EncodeAll(plain, nil)), count, nil
}

// checkBlocks decodes the whole blocks that data starts with, and returns what follows them.
func (c *codec) checkBlocks(data []byte) (rest []byte, err error) {
	for len(data) > 1 && err == nil {
		length, n := binary.Uvarint(data[1:])
		if n < 0 || length > maxBlockBytes {
			return nil, pack.ErrDamaged
		}
		end := 1 + n + int(length)
		if n == 0 || end > len(data) {
			break
		}
		_, err = c.decodeBlock(data[:end])
		data = data[end:]
	}
	return data, err
}

func (c *codec) decodeBlock(data []byte) ([]Record, error) {
	block := pack.NewVersionedReader(data, blockVersion)
	frame := block.Bytes()
	if err := block.Err(); err != nil {
		return nil, err
	}
	var header zstd.Header
	if header.Decode(frame) != nil || !header.HasCheckSum || len(block.Rest()) > 0 {
		return nil, pack.ErrDamaged
	}
	plain, err := c.decoder.DecodeAll(frame, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", pack.ErrDamaged, err)
	}
	var records []Record
	var key int64
	r := pack.NewReader(plain)
	for len(r.Rest()) > 0 && len(records) < blockBytes {
		key += int64(r.Uint())
		records = append(records, Record{key, int(r.Uint()), r.Bytes()})
	}
	if r.Err() != nil || len(r.Rest()) > 0 || len(records) == 0 {
		return nil, pack.ErrDamaged
	}
	return records, nil
}
