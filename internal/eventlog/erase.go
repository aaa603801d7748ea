package eventlog

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/millrace/millrace/internal/base/durable"
)

// JetStream keeps a block file until its last message goes. It can overwrite a message, but writes and syncs the whole
// block for each, and appends wait meanwhile. A block of single posts has thousands. So on the embedded server, a block
// that is no longer appended to is instead written once, without the messages that have been purged.

// Erase is Purge for messages that must leave the disk now.
func (j *Journal) Erase(ctx context.Context, seq uint64) error {
	if !j.blocks.isBeforeNewest(seq) {
		return j.overwrite(ctx, seq)
	}
	if err := j.Purge(ctx, seq); err != nil {
		return err
	}
	return j.trim(ctx)
}

// trim takes purged messages out of the oldest block, where it can. It may not run beside a purge.
func (j *Journal) trim(ctx context.Context) error {
	if j.blocks == nil {
		return nil
	}
	extent, err := j.Extent(ctx)
	if err != nil {
		return err
	}
	if err := j.blocks.trimOldest(extent.First); err != nil {
		return fmt.Errorf("erasing the start of %s: %w", j.subject, err)
	}
	return nil
}

// overwrite erases one by one the messages that may share a block with one that stays, and purges the rest.
func (j *Journal) overwrite(ctx context.Context, seq uint64) error {
	extent, err := j.Extent(ctx)
	if err != nil {
		return err
	}
	from := seq + 1
	for size := 0; from > extent.First; {
		p, err := j.piece(ctx, from-1)
		if err != nil {
			return err
		}
		from--
		size += len(p.data)
		if size >= blockBytes && p.number == 0 {
			break
		}
	}
	if from > extent.First {
		if err := j.Purge(ctx, from-1); err != nil {
			return err
		}
	}
	for ; from <= seq; from++ {
		err := j.blocks.change(func() error { return j.stream.SecureDeleteMsg(ctx, from) })
		if err != nil {
			return fmt.Errorf("erasing message %d of %s: %w", from, j.subject, err)
		}
	}
	return nil
}

// isBeforeNewest reports whether a message is known to be in a block other than the newest.
func (f *blockFolder) isBeforeNewest(seq uint64) bool {
	if f == nil {
		return false
	}
	numbers, _ := listBlocks(f.path) // what cannot be read is not known
	if len(numbers) < 2 {
		return false
	}
	// The last record may be half written, and the others are enough.
	records, _, _ := readRecords(blockPath(f.path, numbers[len(numbers)-1]), nil)
	first := slices.IndexFunc(records, func(r blockRecord) bool { return r.seq&tombstoneBit == 0 })
	return first >= 0 && seq < records[first].seq&^erasedBit
}

// trimOldest drops the records before a message from the oldest block, unless that is the newest too. JetStream does the
// same to a block that is mostly purged, and finds the records of a block anew whenever it reads the file.
func (f *blockFolder) trimOldest(first uint64) error {
	numbers, err := listBlocks(f.path)
	if err != nil || len(numbers) < 2 {
		return err
	}
	path := blockPath(f.path, numbers[0])
	// JetStream may replace the file at any moment, so it is read only once.
	block, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	records, _, err := recordsIn(bytes.NewReader(block), int64(len(block)), nil)
	kept := slices.IndexFunc(records, func(r blockRecord) bool { return r.seq == first })
	if err != nil || kept <= 0 {
		return err
	}
	for _, record := range records[:kept] {
		block = block[record.size:]
	}
	// Not under the block's own temporary name, which is JetStream's.
	trimmed := filepath.Join(f.path, "trimmed")
	if err := durable.WriteFile(trimmed, block); err != nil {
		return err
	}
	return durable.Rename(trimmed, path)
}
