package segment

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/store/sqldb"
)

const (
	// Only merges of up to so many documents look for small blocks. Larger inputs have been through one, or came from
	// transactions that filled their blocks.
	maxRegroupDocuments = 4096
	// A block with fewer documents than smallBlockSlots, and under half its bytes, is worth packing with others.
	smallBlockSlots = 24
)

// regroup packs the small blocks of a merge's inputs into full ones. A server that gets one post at a time would
// otherwise keep a row for each, and compress none.
type regroup struct {
	blocks blockWriter
	// old are the blocks to replace.
	old map[int64]*block
}

// plan reads the blocks that are to be replaced.
func (r *regroup) plan(ctx context.Context, s *Snapshot, inputs []*mergeInput) error {
	r.blocks = blockWriter{index: s.index}
	r.old = map[int64]*block{}
	slots := map[int64]int{}
	segments := map[int64]int64{}
	// A purge that was cut short may have deleted a block whose documents are all doomed. Any other must be there.
	mustExist := map[int64]bool{}
	for _, in := range inputs {
		entries, err := s.readEntries(ctx, in.Segment, 0, len(in.documentPages))
		if err != nil {
			return err
		}
		in.entries = entries
		for document, e := range entries {
			if !in.marks[purged].has(uint32(document)) {
				slots[e.address.block()]++
				segments[e.address.block()] = in.id
			}
			if !in.marks[doomed].has(uint32(document)) {
				mustExist[e.address.block()] = true
			}
		}
	}
	var small []int64
	for id, count := range slots {
		if count < smallBlockSlots {
			small = append(small, id)
		}
	}
	for ids := range slices.Chunk(small, readAhead) {
		blocks, err := s.index.readBlocks(ctx, ids, func(block int64) int64 { return segments[block] })
		if err != nil {
			return err
		}
		for _, id := range ids {
			b := blocks[id]
			if b == nil && mustExist[id] {
				return s.segment(segments[id]).missingBlock(ctx, id)
			}
			// After a rebuild, another segment may have documents in the block too.
			if b != nil && b.file == "" && len(b.plain) < minPlainBytes && b.inUse() == slots[id] {
				r.old[id] = b
			}
		}
	}
	return nil
}

// inUse counts the slots that have not been purged.
func (b *block) inUse() (count int) {
	for i := range b.starts {
		if len(b.slot(i).Head) > 0 {
			count++
		}
	}
	return count
}

// move returns an entry as the output has it.
func (r *regroup) move(e entry) entry {
	b := r.old[e.address.block()]
	if b == nil {
		return e
	}
	d := b.slot(e.address.slot())
	d.Key = e.key
	return entry{e.key, r.blocks.add(&d)}
}

func (r *regroup) commit(ctx context.Context, tx sqldb.Tx) error {
	if len(r.old) == 0 {
		return nil
	}
	// A block that has been archived meanwhile must stay, or nothing would know of its text in the archive.
	remove := tx.Bulk(r.blocks.index.sql(`DELETE FROM @segment_blocks WHERE file = '' AND id IN (...)`), 1)
	for id := range r.old {
		remove.Add(ctx, id)
	}
	if err := remove.Flush(ctx); err != nil {
		return err
	}
	if remove.Changed() != int64(len(r.old)) {
		return errChanged
	}
	return r.blocks.flush(ctx, tx)
}
