package eventlog

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"

	"github.com/minio/highwayhash"
)

// A record in one of JetStream's block files is a header, a subject, the message and a checksum. The header is the
// record's length in 4 bytes, its sequence and its time in 8 each, and the subject's length in 2.
const (
	recordHeaderBytes = 22
	checksumBytes     = 8

	// hasHeadersBit is in the length. It means that 4 bytes follow the subject which the checksum leaves out.
	hasHeadersBit = 1 << 31
	// These are in the sequence. An erased record has been overwritten, and a tombstone removes an earlier message.
	erasedBit, tombstoneBit = 1 << 63, 1 << 62
)

var errBadRecord = errors.New("a record is cut short or damaged")

type blockRecord struct {
	stamp
	size         int64
	subjectBytes int64
	hasHeaders   bool
}

// stamp is a message's sequence, and its time in nanoseconds.
type stamp struct {
	seq  uint64
	time int64
}

// readRecords returns the records of a block file, and where the last of them ends. With errBadRecord, they are those
// before the bad one. Without a hash to check them by, it reads only their headers.
func readRecords(path string, checksum hash.Hash) (records []blockRecord, end int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, 0, err
	}
	return recordsIn(file, size, checksum)
}

func recordsIn(file io.ReaderAt, size int64, checksum hash.Hash) (records []blockRecord, end int64, _ error) {
	header := make([]byte, recordHeaderBytes)
	for end < size {
		if end+recordHeaderBytes > size {
			return records, end, errBadRecord
		}
		if _, err := file.ReadAt(header, end); err != nil {
			return nil, 0, err
		}
		record := decodeRecordHeader(header)
		if record.size < record.bodyStart()+checksumBytes || end+record.size > size {
			return records, end, errBadRecord
		}
		if checksum != nil {
			data := make([]byte, record.size)
			if _, err := file.ReadAt(data, end); err != nil {
				return nil, 0, err
			}
			if !record.isIntact(data, checksum) {
				return records, end, errBadRecord
			}
		}
		records = append(records, record)
		end += record.size
	}
	return records, end, nil
}

func decodeRecordHeader(header []byte) blockRecord {
	length := binary.LittleEndian.Uint32(header)
	return blockRecord{
		stamp:        stamp{binary.LittleEndian.Uint64(header[4:]), int64(binary.LittleEndian.Uint64(header[12:]))},
		size:         int64(length &^ hasHeadersBit),
		subjectBytes: int64(binary.LittleEndian.Uint16(header[20:])),
		hasHeaders:   length&hasHeadersBit != 0,
	}
}

func (r *blockRecord) bodyStart() int64 {
	if r.hasHeaders {
		return recordHeaderBytes + r.subjectBytes + 4
	}
	return recordHeaderBytes + r.subjectBytes
}

func (r *blockRecord) isIntact(data []byte, checksum hash.Hash) bool {
	end := r.size - checksumBytes
	checksum.Reset()
	checksum.Write(data[4:20])
	checksum.Write(data[recordHeaderBytes:][:r.subjectBytes])
	checksum.Write(data[r.bodyStart():end])
	return bytes.Equal(checksum.Sum(nil), data[end:])
}

// blockChecksum returns the hash of the records in one of a stream's blocks.
func blockChecksum(stream string, number int) hash.Hash {
	return namedChecksum(fmt.Sprintf("%s-%d", stream, number))
}

func namedChecksum(name string) hash.Hash {
	key := sha256.Sum256([]byte(name))
	checksum, _ := highwayhash.New64(key[:]) // fails only for a key of another length
	return checksum
}

// lastChecksum returns that of a block file's last record, or zeros if it has none.
func lastChecksum(path string) (sum [checksumBytes]byte, err error) {
	file, err := os.Open(path)
	if err != nil {
		return sum, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err == nil && size >= checksumBytes {
		_, err = file.ReadAt(sum[:], size-checksumBytes)
	}
	return sum, err
}

// cutBlock ends a block file at a size, durably.
func cutBlock(path string, size int64) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Truncate(size), file.Sync(), file.Close())
}
