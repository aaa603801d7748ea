package segment

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

func (f *fixture) exec(statement string, args ...any) {
	require.NoError(f.t, f.DB.Exec(f.t.Context(), f.sql(statement), args...))
}

func (f *fixture) numbers(query string, args ...any) []int64 {
	found, err := sqldb.Column[int64](f.t.Context(), f.DB, f.sql(query), args...)
	require.NoError(f.t, err)
	return found
}

// reopen leaves nothing in memory.
func (f *fixture) reopen() { f.Index = New(f.Config) }

// readAll reads every row of the index, and compares what it gets with the plain list.
func (f *fixture) readAll() error {
	ctx := f.t.Context()
	return f.Read(ctx, func(s *Snapshot) error {
		hits, err := s.Scan(Term([]byte("all")), eventlog.Span{Before: eventlog.MaxKey}).Next(ctx, nil, f.made+1)
		if err != nil {
			return err
		}
		documents, err := s.Documents(ctx, hits)
		if err != nil {
			return err
		}
		var want, got []string
		for i := range documents {
			if err := f.FetchBody(ctx, hits[i], &documents[i]); err != nil {
				return err
			}
			got = append(got, fmt.Sprintf("%s [%s]", documents[i].Head, documents[i].Body))
		}
		for _, d := range f.plain {
			want = append(want, fmt.Sprint(d.id, " ", d.words))
		}
		slices.Sort(want)
		slices.Sort(got)
		require.True(f.t, slices.Equal(want, got), "%d documents were served in place of %d", len(got), len(want))
		return nil
	})
}

func flip(data []byte, at int) []byte {
	data = slices.Clone(data)
	data[at] ^= 2
	return data
}

// harms change the bytes of a row.
var harms = map[string]func([]byte) []byte{
	"its version flipped": func(data []byte) []byte { return flip(data, 0) },
	"a bit flipped":       func(data []byte) []byte { return flip(data, len(data)/2) },
	"cut short":           func(data []byte) []byte { return data[:len(data)-1] },
	"emptied":             func(data []byte) []byte { return data[:0] },
}

func requireNamed(t *testing.T, err error, table string, segment int64, about string) {
	t.Helper()
	damage, found := errors.AsType[*DamageError](err)
	require.True(t, found, "%s: %v", about, err)
	require.ErrorIs(t, err, pack.ErrDamaged, about)
	require.Equal(t, table, damage.Table, about)
	require.Equal(t, segment, damage.Segment, "%s: %v", about, err)
	require.ErrorContains(t, err, "restore a backup", about)
}

func TestDamageToAnyRowIsNamedAndNeverServed(t *testing.T) {
	t.Parallel()
	db := openSQLite(t)
	// The two indexes have the same ids in their rows, and other words.
	var both []*fixture
	for seed, prefix := range []string{"", "reaction_"} {
		f := newFixture(t, db, uint64(seed))
		f.Prefix = prefix
		f.reopen()
		f.add(20)
		f.add(20)
		for _, id := range []string{"#3", "#4", "#25"} {
			f.remove(func(d plainDocument) bool { return d.id == id })
		}
		both = append(both, f)
	}
	for i, f := range both {
		other := both[1-i].Prefix
		segments := f.numbers(`SELECT id FROM @segments ORDER BY id`)
		// try damages a table, reads, and puts the table back.
		try := func(table string, segment int64, statement string, args ...any) {
			f.exec(`CREATE TABLE sound AS SELECT * FROM @` + table)
			f.exec(statement, args...)
			f.reopen()
			requireNamed(t, f.readAll(), f.Prefix+"segments", segment, fmt.Sprint(statement, args))
			requireNamed(t, NewSet(db, f.Config).Verify(t.Context()), f.Prefix+"segments", segment, fmt.Sprint(statement, args))
			f.exec(`DELETE FROM @` + table + `; INSERT INTO @` + table + ` SELECT * FROM sound; DROP TABLE sound`)
		}
		for _, table := range []string{"segment_pages", "segment_blocks", "segment_marks"} {
			ids := f.numbers(`SELECT id FROM @` + table + ` ORDER BY id`)
			require.Greater(t, len(ids), 1)
			for n, id := range ids {
				segment := segments[min(n, 1)]
				if table != "segment_blocks" {
					segment = f.numbers(`SELECT segment FROM @`+table+` WHERE id = $1`, id)[0]
				}
				data, err := sqldb.Column[[]byte](t.Context(), db, f.sql(`SELECT data FROM @`+table+` WHERE id = $1`), id)
				require.NoError(t, err)
				for _, harm := range harms {
					try(table, segment, `UPDATE @`+table+` SET data = $1 WHERE id = $2`, harm(data[0]), id)
				}
				try(table, segment, `DELETE FROM @`+table+` WHERE id = $1`, id)
				try(table, segment, `UPDATE @`+table+` SET data = (SELECT data FROM @`+table+` WHERE id = $1) WHERE id = $2`,
					ids[(n+1)%len(ids)], id)
				if len(f.numbers(`SELECT id FROM `+other+table+` WHERE id = $1`, id)) > 0 {
					try(table, segment, `UPDATE @`+table+` SET data = (SELECT data FROM `+other+table+` WHERE id = $1) WHERE id = $1`, id)
				}
			}
		}
		first, second := segments[0], segments[1]
		try("segments", first, `DELETE FROM @segments WHERE id = $1`, first)
		try("segments", second, `UPDATE @segments SET state = 3 WHERE id = $1`, second)
		try("segments", first, `UPDATE @segments SET directory = (SELECT MAX(directory) FROM @segments)`)
		try("segment_marks", first, `UPDATE @segment_marks SET segment = $1`, second)
		try("segment_serial", 0, `UPDATE @segment_serial SET serial = serial - 1`)
		try("segment_serial", 0, `UPDATE @segment_serial SET listing = NULL`)
		try("segment_serial", first, `DELETE FROM @segment_serial`)
		f.reopen()
		require.NoError(t, f.readAll())
		require.NoError(t, NewSet(db, f.Config).Verify(t.Context()))
	}
}

func TestALiveSegmentThatPassesForRetiredIsNotDeleted(t *testing.T) {
	t.Parallel()
	f := newFixture(t, openSQLite(t), 1)
	f.add(20)
	require.NoError(t, f.readAll())
	f.exec(`UPDATE @segments SET state = $1`, retired)
	require.ErrorIs(t, f.DeleteRetired(t.Context()), pack.ErrDamaged)
	f.exec(`UPDATE @segments SET state = $1`, live)
	f.reopen()
	require.NoError(t, f.readAll())
}

func TestADamagedSegmentIsNotMergedAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	for name, statement := range map[string]string{
		"a term page is harmed":   `UPDATE @segment_pages SET data = substr(data, 2) WHERE id = $1`,
		"a term page is lost":     `DELETE FROM @segment_pages WHERE id = $1`,
		"a document page is lost": `DELETE FROM @segment_pages WHERE id = $2`,
		"a block is harmed":       `UPDATE @segment_blocks SET data = substr(data, 2) WHERE id = $3`,
		"a block is lost":         `DELETE FROM @segment_blocks WHERE id = $3`,
	} {
		ctx := t.Context()
		f := newFixture(t, openSQLite(t), 1)
		for range mergeWidth + 1 {
			f.add(2)
		}
		f.remove(func(d plainDocument) bool { return d.id == "#1" || d.id == "#5" })
		s, err := f.Snapshot(ctx)
		require.NoError(t, err)
		hurt := s.segments[0]
		f.exec(statement+` AND $1 + $2 + $3 > 0`,
			hurt.termPages[0].id, hurt.documentPages[0].id, f.numbers(`SELECT MIN(id) FROM @segment_blocks`)[0])
		f.reopen()

		requireNamed(t, f.MergeAll(ctx), "segments", hurt.id, name)
		require.NoError(t, f.MergeAll(ctx), name)
		left := f.numbers(`SELECT id FROM @segments WHERE state = $1 ORDER BY id`, live)
		require.Len(t, left, 2, name)
		assert.Equal(t, hurt.id, left[0], name)

		_ = f.PurgeDeleted(ctx, true) // it fails unless the block is lost, which leaves nothing to purge there
		s, err = f.Snapshot(ctx)
		require.NoError(t, err)
		assert.Equal(t, 1, s.segments[1].marks[purged].count, name)
		requireNamed(t, f.readAll(), "segments", hurt.id, name)
	}
}

func TestAPurgeThatWasCutShortIsNotTakenForDamage(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	f := newFixture(t, openSQLite(t), 1)
	for range mergeWidth {
		f.add(1)
	}
	f.remove(func(d plainDocument) bool { return d.id == "#1" })
	require.NoError(t, f.Update(ctx, func(w *Writer) error {
		w.mark(w.segments[0], doomed, 0)
		return nil
	}))
	s, err := f.Snapshot(ctx)
	require.NoError(t, err)
	require.NoError(t, s.purgeBlocks(ctx, s.segments[0], []uint32{0}))
	require.Len(t, f.numbers(`SELECT id FROM @segment_blocks`), mergeWidth-1)

	require.NoError(t, NewSet(f.DB, f.Config).Verify(ctx))
	f.mergeAll()
	require.NoError(t, f.PurgeDeleted(ctx, true))
	require.NoError(t, f.readAll())
}

func TestADamagedBlockHoldsUpNoArchiving(t *testing.T) {
	t.Parallel()
	f := newFixture(t, openSQLite(t), 1)
	f.add(5)
	f.add(5)
	f.exec(`UPDATE @segment_blocks SET data = substr(data, 2) WHERE id = (SELECT MIN(id) FROM @segment_blocks)`)
	_, err := f.ArchiveOld(t.Context(), time.Now())
	require.ErrorIs(t, err, pack.ErrDamaged)
	assert.Equal(t, []int64{0, 1}, f.numbers(`SELECT file <> '' FROM @segment_blocks ORDER BY id`))
}

func TestDamageToAnArchiveFileIsNamedAndNeverServed(t *testing.T) {
	t.Parallel()
	f := newFixture(t, openSQLite(t), 1)
	for range 2 {
		f.add(5)
		_, err := f.ArchiveOld(t.Context(), time.Now())
		require.NoError(t, err)
	}
	paths, err := filepath.Glob(filepath.Join(f.folder, "*"))
	require.NoError(t, err)
	require.Len(t, paths, 2)
	sound, err := os.ReadFile(paths[0])
	require.NoError(t, err)
	another, err := os.ReadFile(paths[1])
	require.NoError(t, err)
	damaged := [][]byte{another, sound[:len(sound)-1], nil}
	for at := range sound {
		damaged = append(damaged, flip(sound, at))
	}
	refused := 0
	for _, data := range damaged {
		require.NoError(t, f.Archive.Put(t.Context(), filepath.Base(paths[0]), data))
		// A bit that a frame does not use may be flipped with no effect.
		if err := f.readAll(); err != nil {
			refused++
			require.ErrorIs(t, err, pack.ErrDamaged)
			require.ErrorContains(t, err, filepath.Base(paths[0]))
			require.ErrorContains(t, err, "put the file back")
		}
	}
	assert.Greater(t, refused, len(sound)-8)
}
