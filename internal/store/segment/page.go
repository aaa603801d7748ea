package segment

import (
	"context"
	"database/sql"
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// formatVersion covers every row that this package writes.
const formatVersion = 1

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A row's data is the format version, the serial number at which it was last purged, its payload and a checksum. The
// checksum covers the row's id and its index's prefix, so that no row can pass for another.

func (ix *Index) seal(id, purgedAt int64, payload []byte) []byte {
	data := make([]byte, 0, 1+binary.MaxVarintLen64+len(payload)+crc32.Size)
	data = append(data, formatVersion)
	data = pack.AppendUint(data, uint64(purgedAt))
	data = append(data, payload...)
	return binary.LittleEndian.AppendUint32(data, ix.checksum(id, data))
}

func (ix *Index) checksum(id int64, data []byte) uint32 {
	return crc32.Update(uint32(id)^ix.prefixSum, castagnoli, data)
}

func (ix *Index) unseal(id int64, data []byte) (payload []byte, purgedAt int64, err error) {
	// The checksum comes first, or a damaged version would be taken for a newer one.
	end := len(data) - crc32.Size
	if end < 0 || binary.LittleEndian.Uint32(data[end:]) != ix.checksum(id, data[:end]) {
		return nil, 0, pack.ErrDamaged
	}
	r := pack.NewVersionedReader(data[:end], formatVersion)
	purgedAt = int64(r.Uint())
	return r.Rest(), purgedAt, r.Err()
}

// page is a row of segment_pages.
type page struct {
	payload []byte
	// purgedAt is the serial number of the snapshot whose deleted documents it has lost. No older one may use it.
	purgedAt int64
}

// readPages returns a segment's pages, in the order of their distinct ids. It does not use the caches.
func (s *Segment) readPages(ctx context.Context, ids []int64) ([]page, error) {
	found := make(map[int64][]byte, len(ids))
	err := sqldb.EachIn(ctx, s.index.DB, func(rows *sql.Rows) error {
		var id int64
		var data []byte
		err := rows.Scan(&id, &data)
		found[id] = data
		return err
	}, s.index.sql(`SELECT id, data FROM @segment_pages WHERE id IN (...)`), ids)
	if sqldb.IsCorrupt(err) {
		return nil, s.index.damage(s.id, "a page", err)
	}
	if err != nil {
		return nil, fmt.Errorf("reading segment %d: %w", s.id, err)
	}
	pages := make([]page, len(ids))
	for i, id := range ids {
		data, exists := found[id]
		if !exists {
			return nil, s.missingPage(ctx, id)
		}
		payload, purgedAt, err := s.index.unseal(id, data)
		if err != nil {
			return nil, s.damagedPage(id, err)
		}
		if purgedAt > s.serial {
			return nil, &staleError{s, pageName(id)}
		}
		pages[i] = page{payload, purgedAt}
	}
	return pages, nil
}

// pageRow is a page on its way to the database.
type pageRow struct {
	id   int64
	data []byte
}

// pageBuffer collects the pages of a new segment until they are written.
type pageBuffer struct {
	index   *Index
	segment int64
	rows    []pageRow
	bytes   int
}

// add copies a page, and returns its id.
func (b *pageBuffer) add(payload []byte) int64 {
	id := b.index.newID()
	b.rows = append(b.rows, pageRow{id, b.index.seal(id, 0, payload)})
	b.bytes += len(payload)
	return id
}

func (b *pageBuffer) flush(ctx context.Context, tx sqldb.Tx) error {
	insert := tx.Bulk(b.index.sql(`INSERT INTO @segment_pages (id, segment, data) VALUES ...`), 3)
	for _, row := range b.rows {
		insert.Add(ctx, row.id, b.segment, row.data)
	}
	b.rows = nil
	b.bytes = 0
	return insert.Flush(ctx)
}
