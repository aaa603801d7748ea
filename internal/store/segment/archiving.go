package segment

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/archive"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Archiving moves the bodies of whole blocks to a file, and leaves each block's row with the heads and where their
// bodies went. The index and the heads stay in the database, so the archive is searched like the rest, and nothing
// that writes has to read it.

// One file takes blocks up to these sizes, before compression.
const (
	fileBlocks = 1024
	fileBytes  = 32 << 20
)

// FetchBody fills in the body of a document that is archived.
func (ix *Index) FetchBody(ctx context.Context, hit Hit, d *Document) error {
	if d.Archived.File == "" {
		return nil
	}
	body, err := ix.readBody(ctx, d.Archived)
	if !errors.Is(err, archive.ErrMissing) {
		d.Body = body
		return err
	}
	// The file may have been rewritten since the block was cached.
	ix.cache.forgetBlock(hit.address.block())
	blocks, readErr := ix.readBlocks(ctx, []int64{hit.address.block()}, func(int64) int64 { return hit.segment.id })
	b := blocks[hit.address.block()]
	if readErr != nil || b != nil && b.file == d.Archived.File {
		return errors.Join(err, readErr)
	}
	if b == nil || len(b.slot(hit.address.slot()).Head) == 0 {
		return &staleError{hit.segment, blockName(hit.address.block())}
	}
	d.Archived = b.slot(hit.address.slot()).Archived
	return ix.FetchBody(ctx, hit, d)
}

// FetchBody is [Index.FetchBody] in the hit's own index.
func (*Set) FetchBody(ctx context.Context, hit Hit, d *Document) error {
	return hit.segment.index.FetchBody(ctx, hit, d)
}

// IsStale reports whether an error of FetchBody means that the document has been purged since it was found. Return
// such an error to [Index.Read].
func IsStale(err error) bool { return errors.Is(err, errStale) }

func (ix *Index) readBody(ctx context.Context, at ArchivedBody) ([]byte, error) {
	records, err := ix.Archive.Read(ctx, at.Block)
	if errors.Is(err, pack.ErrNewer) {
		// No checksum covers a block's version, and a release that wrote a newer one would have marked the database too.
		err = fmt.Errorf("reading %s from the archive, at byte %d: %w", at.File, at.Offset, pack.ErrDamaged)
	}
	if err != nil && !isLost(err) {
		return nil, err
	}
	for _, r := range records {
		if r.Key == at.Key && r.Version == at.Version {
			return r.Body, nil
		}
	}
	if err == nil {
		err = fmt.Errorf("reading %s from the archive, at byte %d: %w: the block is another's", at.File, at.Offset, pack.ErrDamaged)
	}
	return nil, fmt.Errorf("%w; put the file back from a backup", err)
}

// ArchiveOld moves one file's worth of the bodies from before a time to the archive, and reports whether there may
// be more. A damaged block stays where it is, and holds up no other.
func (ix *Index) ArchiveOld(ctx context.Context, before time.Time) (more bool, err error) {
	if err := ix.deleteUnusedFiles(ctx); err != nil {
		return false, err
	}
	type candidate struct{ id, key int64 }
	var old []candidate
	err = sqldb.EachRow(ctx, ix.DB, func(rows *sql.Rows) error {
		var c candidate
		err := rows.Scan(&c.id, &c.key)
		old = append(old, c)
		return err
	}, ix.sql(`SELECT id, archive_key FROM @segment_blocks WHERE archive_key < $1 ORDER BY archive_key LIMIT $2`),
		int64(eventlog.KeyAt(before)), fileBlocks+1)
	if err != nil || len(old) == 0 {
		return false, err
	}
	var blocks []*block
	var damage error
	taken := 0
	for size := 0; taken < min(len(old), fileBlocks) && size < fileBytes; taken++ {
		found, err := ix.readBlocks(ctx, []int64{old[taken].id}, unknownSegment)
		if errors.Is(err, pack.ErrDamaged) {
			damage = errors.Join(damage, err)
		} else if err != nil {
			return false, err
		}
		if b := found[old[taken].id]; b != nil && b.file == "" {
			blocks = append(blocks, b)
			size += len(b.plain)
		}
	}
	day := eventlog.SortKey(old[0].key).Time().Format(time.DateOnly)
	err = ix.writeFile(ctx, day, blocks, "")
	if errors.Is(err, errChanged) {
		return true, nil
	}
	return taken < len(old), errors.Join(err, damage)
}

// RewriteFilesOf replaces each file that holds purged text of some owners by one without it. It returns the owners who
// still have any. A file that cannot be read holds up only its own.
func (ix *Index) RewriteFilesOf(ctx context.Context, owners []string) (waiting []string, err error) {
	lost, err := ix.leaveSharedFiles(ctx)
	if err != nil {
		return owners, err
	}
	var names []string
	err = sqldb.EachIn(ctx, ix.DB, sqldb.AppendTo(&names),
		`SELECT file FROM archive_authors WHERE author IN (...)`, owners)
	if err != nil {
		return owners, err
	}
	slices.Sort(names)
	_, failures := ix.rewriteFiles(ctx, slices.Compact(names), math.MaxInt)
	failures = errors.Join(lost, failures)
	err = sqldb.EachIn(ctx, ix.DB, sqldb.AppendTo(&waiting),
		`SELECT DISTINCT author FROM archive_authors WHERE author IN (...)`, owners)
	if err != nil {
		return owners, errors.Join(failures, err)
	}
	return waiting, failures
}

// RewriteSomeFiles rewrites a few of the files that hold anyone's purged text, and reports whether there are more.
func (ix *Index) RewriteSomeFiles(ctx context.Context) (more bool, err error) {
	const few = 8
	names, err := sqldb.Column[string](ctx, ix.DB, `SELECT name FROM archive_files WHERE dirty = 1 AND live = 1`)
	if err != nil {
		return false, err
	}
	return ix.rewriteFiles(ctx, names, few)
}

func (ix *Index) rewriteFiles(ctx context.Context, names []string, most int) (more bool, failures error) {
	for _, name := range names {
		more = most == 0
		if more {
			break
		}
		err := ix.rewriteFile(ctx, name)
		if err == nil {
			most--
			continue
		}
		failures = errors.Join(failures, fmt.Errorf("rewriting the archive file %s: %w", name, err))
		if !isLost(err) {
			break
		}
	}
	return more, errors.Join(failures, ix.deleteUnusedFiles(ctx))
}

// isLost reports an error that is one file's own. After any other, the rest of the archive would fail too.
func isLost(err error) bool {
	return errors.Is(err, archive.ErrMissing) || errors.Is(err, pack.ErrDamaged)
}

func (ix *Index) rewriteFile(ctx context.Context, name string) error {
	ids, err := sqldb.Column[int64](ctx, ix.DB,
		ix.sql(`SELECT id FROM @segment_blocks WHERE file = $1 AND file <> ''`), name)
	if err != nil {
		return err
	}
	slices.Sort(ids)
	found, err := ix.readBlocks(ctx, ids, unknownSegment)
	if err != nil {
		return err
	}
	blocks := make([]*block, 0, len(found))
	for _, id := range ids {
		if found[id] != nil {
			blocks = append(blocks, found[id])
		}
	}
	return ix.writeFile(ctx, name[:min(len(name), len(time.DateOnly))], blocks, name)
}

// writeFile puts the bodies of blocks in a new file, and points the blocks at it. They were in the file that it
// replaces, or with none in the database.
func (ix *Index) writeFile(ctx context.Context, day string, blocks []*block, replaces string) error {
	records, err := ix.recordsOf(ctx, blocks)
	if err != nil {
		return err
	}
	name := day + "-" + strings.ToLower(rand.Text()[:16]) + ".posts"
	var places []archive.Block
	if len(records) > 0 {
		// Noted first, so that a file which a crash leaves behind is known and deleted.
		if err := ix.DB.Exec(ctx, `INSERT INTO archive_files (name, live) VALUES ($1, 0)`, name); err != nil {
			return err
		}
		written, counts, err := ix.Archive.Write(ctx, name, records)
		if err != nil {
			return err
		}
		for i, count := range counts {
			places = append(places, slices.Repeat(written[i:i+1], count)...)
		}
	}
	err = ix.Update(ctx, func(w *Writer) error {
		if err := w.pointAt(ctx, name, blocks, places); err != nil {
			return err
		}
		if _, err := w.tx.ExecContext(ctx, `UPDATE archive_files SET live = 0 WHERE name = $1`, replaces); err != nil {
			return err
		}
		return w.makeLive(ctx, name, places)
	})
	ix.rewrites.Add(1)
	for _, b := range blocks {
		ix.cache.forgetBlock(b.id)
	}
	return err
}

// recordsOf returns the bodies in blocks. Each record's key is its address.
func (ix *Index) recordsOf(ctx context.Context, blocks []*block) (records []archive.Record, err error) {
	for _, b := range blocks {
		for i := range b.starts {
			d := b.slot(i)
			if d.Archived.File != "" {
				d.Body, err = ix.readBody(ctx, d.Archived)
				if err != nil {
					return nil, err
				}
			}
			if len(d.Head) > 0 {
				records = append(records, archive.Record{Key: int64(addressOf(b.id, i)), Body: d.Body})
			}
		}
	}
	return records, nil
}

// pointAt rewrites blocks without their bodies, whose places in a file are given in order.
func (w *Writer) pointAt(ctx context.Context, name string, blocks []*block, places []archive.Block) error {
	update := w.tx.Each(w.index.sql(`UPDATE @segment_blocks SET archive_key = NULL, file = $1, data = $2 WHERE id = $3`), 3)
	var plain []byte
	for _, b := range blocks {
		plain = plain[:0]
		for i := range b.starts {
			d := Document{Head: b.slot(i).Head}
			if len(d.Head) > 0 {
				d.Archived = ArchivedBody{Block: places[0], Key: int64(addressOf(b.id, i))}
				places = places[1:]
			}
			plain = appendSlot(plain, &d)
		}
		update.Add(ctx, name, w.index.sealBlock(b.id, plain), b.id)
	}
	if err := update.Flush(ctx); err != nil {
		return err
	}
	if update.Changed() != int64(len(blocks)) {
		return errChanged // a merge has regrouped one
	}
	return nil
}

func (w *Writer) makeLive(ctx context.Context, name string, places []archive.Block) error {
	if len(places) == 0 {
		return nil
	}
	last := places[len(places)-1]
	kept, err := sqldb.Column[int](ctx, w.tx,
		`UPDATE archive_files SET live = 1, size = $1 WHERE name = $2 AND live = 0 RETURNING 1`, last.Offset+last.Length, name)
	if err != nil || len(kept) > 0 {
		return err
	}
	gaveUp := fmt.Errorf("another node gave up the archive file %s while it was being written", name)
	return errors.Join(gaveUp, w.index.Archive.Delete(ctx, name))
}

// deleteUnusedFiles deletes the files that no block points at.
func (ix *Index) deleteUnusedFiles(ctx context.Context) error {
	names, err := sqldb.Column[string](ctx, ix.DB, `SELECT name FROM archive_files WHERE live <= 0`)
	if err != nil || len(names) == 0 {
		return err
	}
	// Marked first, since a transaction that makes one of them live may still be on its way, from another node or a
	// lost connection.
	err = ix.DB.Transact(ctx, func(tx sqldb.Tx) (err error) {
		names, err = sqldb.Column[string](ctx, tx, `UPDATE archive_files SET live = -1 WHERE live <= 0 RETURNING name`)
		return err
	})
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := ix.deleteUnlessShared(ctx, name); err != nil {
			return err
		}
		err := ix.DB.Transact(ctx, func(tx sqldb.Tx) error {
			if _, err := tx.ExecContext(ctx, `DELETE FROM archive_authors WHERE file = $1`, name); err != nil {
				return err
			}
			_, err := tx.ExecContext(ctx, `DELETE FROM archive_files WHERE name = $1`, name)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// ArchiveFile is a file that blocks point at.
type ArchiveFile struct {
	Name string
	Size int64
}

// ArchiveFiles lists the files that the blocks of any partition point at.
func ArchiveFiles(ctx context.Context, db *sqldb.DB) (files []ArchiveFile, err error) {
	err = sqldb.EachRowOfAll(ctx, db, func(rows *sql.Rows) error {
		var f ArchiveFile
		err := rows.Scan(&f.Name, &f.Size)
		files = append(files, f)
		return err
	}, `SELECT name, size FROM archive_files WHERE live = 1`)
	if err != nil {
		return nil, fmt.Errorf("listing the archive's files: %w", err)
	}
	slices.SortFunc(files, func(a, b ArchiveFile) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(files), nil
}
