package segment

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/archive"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// A block is a zstd frame of slots. Each is a head and then a body or, in a block that has been archived, where in
// the block's file the body lies. A purged slot has an empty head. Keys are in the document pages.
const (
	// packedBlockBytes is what a block should take once compressed. It trades the ratio of compression against the cost
	// of reading one document. It is also two of SQLite's overflow pages and a little, where one of another size would
	// leave much of a leaf page empty.
	packedBlockBytes = 8950
	// A block's size before compression follows from the ratio of those before it, within these bounds.
	minPlainBytes, usualPlainBytes, maxPlainBytes = 12 << 10, 24 << 10, 48 << 10
	blockSlots                                    = 1 << slotBits
	// maxBlockBytes bounds what damaged bytes can make a reader allocate.
	maxBlockBytes = 2 * archive.MaxBodyBytes
)

var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
			zstd.WithWindowSize(64<<10), zstd.WithLowerEncoderMem(true)) // the options are valid
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(maxBlockBytes))
		return decoder
	})
)

// ArchivedBody says where in the archive a body is. Its zero value says that it is not there.
type ArchivedBody struct {
	archive.Block
	// Key and Version are those of its record in that block.
	Key     int64
	Version int
}

// block is a row of segment_blocks. One that has been cloned never changes.
type block struct {
	id int64
	// file is empty until the block has been archived.
	file string
	// archiveKey is the newest key in a block that is to be archived, and otherwise null.
	archiveKey sql.NullInt64
	plain      []byte
	// starts are the slots' places in plain.
	starts []uint32
}

func (b *block) weight() int { return cap(b.plain) + 4*cap(b.starts) }

func (b *block) clone() *block {
	own := *b
	own.plain = slices.Clone(b.plain)
	own.starts = slices.Clone(b.starts)
	return &own
}

func appendSlot(plain []byte, d *Document) []byte {
	plain = pack.AppendBytes(plain, d.Head)
	plain = pack.AppendUint(plain, uint64(d.Archived.Length))
	if d.Archived.Length == 0 {
		return pack.AppendBytes(plain, d.Body)
	}
	plain = pack.AppendUint(plain, uint64(d.Archived.Offset))
	plain = pack.AppendUint(plain, uint64(d.Archived.Key))
	return pack.AppendUint(plain, d.Archived.Version)
}

func readSlot(r *pack.Reader, file string) (d Document) {
	d.Head = r.Bytes()
	length := int64(r.Uint())
	if length == 0 {
		d.Body = r.Bytes()
		return d
	}
	d.Archived.Block = archive.Block{File: file, Offset: int64(r.Uint()), Length: length}
	d.Archived.Key = int64(r.Uint())
	d.Archived.Version = int(r.Uint())
	return d
}

// slot returns a document without its key. It shares the block's bytes.
func (b *block) slot(i int) Document {
	if i >= len(b.starts) {
		return Document{}
	}
	r := pack.NewReader(b.plain[b.starts[i]:])
	d := readSlot(&r, b.file)
	d.Transient = !b.archiveKey.Valid && b.file == ""
	return d
}

func (b *block) decode(ix *Index, data []byte) error {
	payload, _, err := ix.unseal(b.id, data)
	if err != nil {
		return err
	}
	b.plain, err = decompressor().DecodeAll(payload, b.plain[:0])
	if err != nil {
		return fmt.Errorf("%w: %w", pack.ErrDamaged, err)
	}
	b.starts = b.starts[:0]
	r := pack.NewReader(b.plain)
	for len(r.Rest()) > 0 && len(b.starts) < blockSlots {
		b.starts = append(b.starts, uint32(len(b.plain)-len(r.Rest())))
		readSlot(&r, b.file)
	}
	return r.Err()
}

// readBlocks returns those of the blocks that exist. It does not use the cache.
func (ix *Index) readBlocks(ctx context.Context, ids []int64, of segmentOf) (map[int64]*block, error) {
	blocks := make(map[int64]*block, len(ids))
	err := ix.eachBlock(ctx, ids, of, func(b *block) { blocks[b.id] = b.clone() })
	if err != nil {
		return nil, err
	}
	return blocks, nil
}

var spareBlocks = sync.Pool{New: func() any { return new(block) }}

// eachBlock passes on those of the blocks that exist, all in the same memory. One that is to be kept must be cloned.
func (ix *Index) eachBlock(ctx context.Context, ids []int64, of segmentOf, each func(*block)) error {
	b := spareBlocks.Get().(*block)
	defer spareBlocks.Put(b)
	err := sqldb.EachIn(ctx, ix.DB, func(rows *sql.Rows) error {
		var data sql.RawBytes
		if err := rows.Scan(&b.id, &b.archiveKey, &b.file, &data); err != nil {
			return err
		}
		if err := b.decode(ix, data); err != nil {
			return ix.damage(of(b.id), blockName(b.id), err)
		}
		each(b)
		return nil
	}, ix.sql(`SELECT id, archive_key, file, data FROM @segment_blocks WHERE id IN (...)`), ids)
	if sqldb.IsCorrupt(err) {
		return ix.corruptBlock(ctx, ids, of, err)
	}
	if err != nil {
		return fmt.Errorf("reading blocks: %w", err)
	}
	return nil
}

// corruptBlock finds which of some blocks the database cannot read, as its error does not say.
func (ix *Index) corruptBlock(ctx context.Context, ids []int64, of segmentOf, cause error) error {
	if len(ids) == 1 {
		return ix.damage(of(ids[0]), blockName(ids[0]), cause)
	}
	for _, id := range ids {
		if _, err := ix.readBlocks(ctx, []int64{id}, of); err != nil {
			return err
		}
	}
	return ix.damage(0, "a block", cause)
}

// blockRow is a block on its way to the database.
type blockRow struct {
	id         int64
	archiveKey sql.NullInt64
	file       string
	data       []byte
}

func (ix *Index) sealBlock(id int64, plain []byte) []byte {
	return ix.seal(id, 0, compressor().EncodeAll(plain, make([]byte, 0, len(plain)/2+64)))
}

// blockClass is what the documents of one block have in common.
type blockClass struct {
	file      string
	transient bool
}

type openBlock struct {
	id     int64
	plain  []byte
	slots  int
	newest eventlog.SortKey
}

var spareOpenBlocks = sync.Pool{New: func() any { return new(openBlock) }}

// blockWriter packs documents into new blocks.
type blockWriter struct {
	index *Index
	open  map[blockClass]*openBlock
	rows  []blockRow
}

func (w *blockWriter) add(d *Document) address {
	class := blockClass{file: d.Archived.File, transient: d.Transient || len(d.Body) == 0 && d.Archived.File == ""}
	b := w.open[class]
	if b == nil {
		b = spareOpenBlocks.Get().(*openBlock)
		if w.open == nil {
			w.open = map[blockClass]*openBlock{}
		}
		w.open[class] = b
	}
	if b.slots == 0 {
		b.id = w.index.newID()
	}
	placed := addressOf(b.id, b.slots)
	b.plain = appendSlot(b.plain, d)
	b.newest = max(b.newest, d.Key)
	b.slots++
	if b.slots == blockSlots || len(b.plain) >= w.index.plainBlockBytes() {
		full := len(b.plain)
		w.close(class, b)
		w.index.learnRatio(full, len(w.rows[len(w.rows)-1].data))
	}
	return placed
}

// plainBlockBytes is the size at which a block is closed.
func (ix *Index) plainBlockBytes() int { return int(ix.plainBytes.Load()) }

func (ix *Index) learnRatio(plain, packed int) {
	const weight = 8
	size := ix.plainBlockBytes()
	wanted := min(max(size*packedBlockBytes/packed, minPlainBytes), maxPlainBytes)
	// A block that ran out of slots, or ends with a large document, says little about the next.
	if plain >= size && plain < size+size/weight {
		ix.plainBytes.Store(int64(size + (wanted-size)/weight))
	}
}

func (w *blockWriter) close(class blockClass, b *openBlock) {
	archiveKey := sql.NullInt64{Int64: int64(b.newest), Valid: class == blockClass{}}
	data := w.index.sealBlock(b.id, b.plain)
	w.rows = append(w.rows, blockRow{id: b.id, archiveKey: archiveKey, file: class.file, data: data})
	*b = openBlock{plain: b.plain[:0]}
}

func (w *blockWriter) flush(ctx context.Context, tx sqldb.Tx) error {
	for class, b := range w.open {
		if b.slots > 0 {
			w.close(class, b)
		}
		if cap(b.plain) <= 2*maxPlainBytes {
			spareOpenBlocks.Put(b)
		}
	}
	clear(w.open)
	insert := tx.Bulk(w.index.sql(`INSERT INTO @segment_blocks (id, archive_key, file, data) VALUES ...`), 4)
	for _, row := range w.rows {
		insert.Add(ctx, row.id, row.archiveKey, row.file, row.data)
	}
	w.rows = nil
	return insert.Flush(ctx)
}
