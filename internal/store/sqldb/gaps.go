package sqldb

import (
	"context"
	"database/sql"
	"encoding/binary"
	"hash/maphash"
	"slices"
)

// SQLite's secure_delete zeroes a row where it lies when it is deleted. But when a B-tree is rebalanced, rows that move
// leave copies in the gap between a page's cell pointers and its cells, and those outlast the delete. This file finds
// the gaps that are not blank, and zeroes them. The layout is that of https://sqlite.org/fileformat2.html#b_tree_pages.

const (
	// pageStep pages are read by one query, or cleared in one transaction.
	pageStep = 500
	// maxPasses bounds how often a tree is gone through while writes keep changing the pages that are to be cleared.
	maxPasses = 3
)

// The first byte of a B-tree page.
const (
	indexInterior = 2
	tableInterior = 5
	indexLeaf     = 10
	tableLeaf     = 13
)

// treePage is a page of a B-tree, other than the file's first.
type treePage []byte

func (p treePage) isInterior() bool { return p[0] == indexInterior || p[0] == tableInterior }
func (p treePage) isLeaf() bool     { return p[0] == indexLeaf || p[0] == tableLeaf }
func (p treePage) cells() int       { return int(binary.BigEndian.Uint16(p[3:])) }

func (p treePage) headerBytes() int {
	if p.isInterior() {
		return 12
	}
	return 8
}

// gap returns the unused bytes between the cell pointers and the cells.
func (p treePage) gap() []byte {
	start := p.headerBytes() + 2*p.cells()
	end := int(binary.BigEndian.Uint16(p[5:]))
	if end == 0 {
		end = 1 << 16
	}
	if start > end || end > len(p) {
		return nil
	}
	return p[start:end]
}

func (p treePage) isDirty() bool {
	return slices.ContainsFunc(p.gap(), func(b byte) bool { return b != 0 })
}

func (p treePage) appendChildren(numbers []int64) []int64 {
	if !p.isInterior() {
		return numbers
	}
	for i := range p.cells() {
		cell := binary.BigEndian.Uint16(p[p.headerBytes()+2*i:])
		numbers = append(numbers, int64(binary.BigEndian.Uint32(p[cell:])))
	}
	return append(numbers, int64(binary.BigEndian.Uint32(p[8:])))
}

// isSurelyInTree tells a B-tree's page from one of overflow or of the free list, which starts with a page's number.
func (p treePage) isSurelyInTree(filePages int64) bool {
	return (p.isInterior() || p.isLeaf()) && int64(binary.BigEndian.Uint32(p)) > filePages
}

// dirtyPage is a page whose gap is to be cleared, with a hash of the content that it was found with.
type dirtyPage struct {
	number int64
	hash   uint64
}

func (db *DB) clearGaps(ctx context.Context, wanted func(table string) bool) error {
	var roots []int64
	err := EachRow(ctx, db.Reader, func(rows *sql.Rows) error {
		var table string
		var root int64
		err := rows.Scan(&table, &root)
		if wanted(table) {
			roots = append(roots, root)
		}
		return err
	}, `SELECT tbl_name, rootpage FROM sqlite_schema WHERE rootpage > 1`)
	if err != nil {
		return err
	}
	for _, root := range roots {
		if err := db.clearTree(ctx, root); err != nil {
			return err
		}
	}
	return nil
}

// clearTree goes through a tree again if a page changed before it was cleared, since a rebalancing may have given its
// content another number.
func (db *DB) clearTree(ctx context.Context, root int64) error {
	seed := maphash.MakeSeed()
	for pass, changed := 0, true; changed && pass < maxPasses; pass++ {
		dirty, err := db.dirtyPages(ctx, root, seed)
		if err != nil {
			return err
		}
		changed = false
		for some := range slices.Chunk(dirty, pageStep) {
			err := db.Transact(ctx, func(tx Tx) error {
				anyChanged, err := clearPages(ctx, tx, some, seed)
				changed = changed || anyChanged
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// dirtyPages walks a tree as it stands at one moment, which holds up no write. It reads no overflow page.
func (db *DB) dirtyPages(ctx context.Context, root int64, seed maphash.Seed) (dirty []dirtyPage, err error) {
	tx, err := db.Reader.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback() //nolint:errcheck // nothing was written
	for level := []int64{root}; len(level) > 0; {
		var below []int64
		slices.Sort(level)
		err := eachPage(ctx, tx, level, func(number int64, page treePage) {
			below = page.appendChildren(below)
			if page.isDirty() {
				dirty = append(dirty, dirtyPage{number, maphash.Bytes(seed, page)})
			}
		})
		if err != nil {
			return nil, err
		}
		level = below
	}
	return dirty, nil
}

// clearPages reads pages again under the write lock, and reports whether any has changed since it was found.
func clearPages(ctx context.Context, tx Tx, dirty []dirtyPage, seed maphash.Seed) (changed bool, err error) {
	// The write comes first, so that the transaction has the lock before it reads.
	if _, err := tx.ExecContext(ctx, `UPDATE log_checkpoint SET epoch = epoch`); err != nil {
		return false, err
	}
	var filePages int64
	if err := tx.QueryRowContext(ctx, `PRAGMA page_count`).Scan(&filePages); err != nil {
		return false, err
	}
	hashes := make(map[int64]uint64, len(dirty))
	numbers := make([]int64, len(dirty))
	for i, page := range dirty {
		hashes[page.number] = page.hash
		numbers[i] = page.number
	}
	cleared := map[int64][]byte{}
	err = eachPage(ctx, tx, numbers, func(number int64, page treePage) {
		same := maphash.Bytes(seed, page) == hashes[number]
		changed = changed || !same
		if same || page.isSurelyInTree(filePages) {
			page = slices.Clone(page)
			clear(page.gap())
			cleared[number] = page
		}
	})
	if err != nil {
		return false, err
	}
	update := tx.Each(`UPDATE sqlite_dbpage SET data = $1 WHERE pgno = $2`, 2)
	for number, page := range cleared {
		update.Add(ctx, page, number)
	}
	return changed, update.Flush(ctx)
}

// eachPage passes on some of the file's pages. each must not keep them.
func eachPage(ctx context.Context, tx Querier, numbers []int64, each func(number int64, page treePage)) error {
	scan := func(rows *sql.Rows) error {
		var number int64
		var page sql.RawBytes
		if err := rows.Scan(&number, &page); err != nil {
			return err
		}
		each(number, treePage(page))
		return nil
	}
	for some := range slices.Chunk(numbers, pageStep) {
		args := make([]any, len(some))
		for i, number := range some {
			args[i] = number
		}
		list := expand(`SELECT pgno, data FROM sqlite_dbpage WHERE pgno IN (...)`, len(some), 1, func(int) string {
			return "?"
		})
		if err := EachRow(ctx, tx, scan, list, args...); err != nil {
			return err
		}
	}
	return nil
}
