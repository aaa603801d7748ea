package segment

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/archive"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/store/sqldb/sqldbtest"
)

// fields is an indexer whose terms are a document's head and the words of its body.
type fields struct{}

func (fields) Index(_ context.Context, d *Document, add func([]byte)) (bool, error) {
	add(d.Head)
	for word := range bytes.FieldsSeq(d.Body) {
		add(word)
	}
	return false, nil
}

func (fields) Owners([]byte) []string { return []string{"someone"} }

type plainDocument struct {
	key   eventlog.SortKey
	id    string
	words []string
}

// fixture is an index beside a plain list of what it should hold.
type fixture struct {
	*Index
	t      *testing.T
	rng    *rand.Rand
	folder string
	plain  []plainDocument
	made   int
	newest eventlog.SortKey
}

// New returns an index that has the caches to itself.
func New(config Config) *Index { return newIndex(config, 1) }

func newFixture(t *testing.T, db *sqldb.DB, seed uint64) *fixture {
	f := &fixture{t: t, rng: rand.New(rand.NewPCG(seed, 1)), folder: t.TempDir(), newest: eventlog.KeyAt(time.Unix(1e9, 0))}
	files, err := archive.Open(t.Context(), f.folder)
	require.NoError(t, err)
	f.Index = New(Config{DB: db, Archive: files, Version: 1, NewIndexer: func() Indexer { return fields{} }})
	return f
}

func openSQLite(t *testing.T) *sqldb.DB {
	db, err := sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "test.db"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

func (f *fixture) word() string {
	return "w" + strconv.Itoa(int(f.rng.ExpFloat64()*f.rng.ExpFloat64()*6))
}

// add stores documents, of which a few have keys in the past.
func (f *fixture) add(count int, extra ...string) {
	var documents []Document
	for range count {
		f.made++
		f.newest += eventlog.SortKey(2 * (1 + f.rng.IntN(1<<20)))
		d := plainDocument{key: f.newest, id: "#" + strconv.Itoa(f.made), words: append([]string{"all", f.word(), f.word()}, extra...)}
		if f.rng.IntN(20) == 0 {
			d.key -= eventlog.SortKey(2*f.rng.IntN(1<<32) + 1)
		}
		f.plain = append(f.plain, d)
		documents = append(documents, Document{Key: d.key, Head: []byte(d.id), Body: []byte(strings.Join(d.words, " "))})
	}
	require.NoError(f.t, f.Update(f.t.Context(), func(w *Writer) error { return w.Add(f.t.Context(), documents) }))
}

func (f *fixture) remove(doomed func(plainDocument) bool) {
	require.NoError(f.t, f.Update(f.t.Context(), func(w *Writer) error {
		for _, d := range f.plain {
			if doomed(d) {
				hits, err := w.Lookup(f.t.Context(), []byte(d.id), 2)
				require.NoError(f.t, err)
				require.Len(f.t, hits, 1)
				w.Delete(hits[0])
			}
		}
		return nil
	}))
	f.plain = slices.DeleteFunc(f.plain, doomed)
}

// MergeAll does the merges that are due, one after another, and returns once none is.
func (f *fixture) MergeAll(ctx context.Context) (err error) {
	for tier := range Tiers {
		for merged := true; merged; {
			if merged, err = f.MergeTier(ctx, tier, slog.New(slog.DiscardHandler)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *fixture) mergeAll() { require.NoError(f.t, f.MergeAll(f.t.Context())) }

func (f *fixture) rewriteAll() error {
	waiting, err := f.RewriteFilesOf(f.t.Context(), []string{"someone"})
	assert.Empty(f.t, waiting)
	return err
}

func (f *fixture) query(depth int) (Query, func(plainDocument) bool) {
	if depth == 0 || f.rng.IntN(3) == 0 {
		word := []string{"all", f.word(), f.word(), f.word()}[f.rng.IntN(4)]
		return Term([]byte(word)), func(d plainDocument) bool { return slices.Contains(d.words, word) }
	}
	a, inA := f.query(depth - 1)
	b, inB := f.query(depth - 1)
	switch f.rng.IntN(3) {
	case 0:
		return And(a, b), func(d plainDocument) bool { return inA(d) && inB(d) }
	case 1:
		return Or(a, b), func(d plainDocument) bool { return inA(d) || inB(d) }
	default:
		return Not(a), func(d plainDocument) bool { return !inA(d) }
	}
}

func (f *fixture) randomSpan() eventlog.Span {
	span := eventlog.Span{Before: eventlog.MaxKey, Forward: f.rng.IntN(2) == 0}
	if len(f.plain) > 0 && f.rng.IntN(2) == 0 {
		a, b := f.plain[f.rng.IntN(len(f.plain))].key, f.plain[f.rng.IntN(len(f.plain))].key
		span.After, span.Before = min(a, b), max(a, b)
	}
	return span
}

func (f *fixture) check() {
	ctx := f.t.Context()
	q, holds := f.query(3)
	span := f.randomSpan()
	bucketOf := func(key eventlog.SortKey) int64 { return int64(key >> 29) }
	var want []plainDocument
	wantBuckets := map[int64]int{}
	for _, d := range f.plain {
		if d.key > span.After && d.key < span.Before && holds(d) {
			want = append(want, d)
			wantBuckets[bucketOf(d.key)]++
		}
	}
	slices.SortFunc(want, func(a, b plainDocument) int { return cmp.Compare(a.key, b.key) })
	if !span.Forward {
		slices.Reverse(want)
	}
	s, err := f.Snapshot(ctx)
	require.NoError(f.t, err)
	require.Equal(f.t, len(f.plain), s.Stats().Documents)
	hits, err := s.Scan(q, span).Next(ctx, nil, len(want)+1)
	require.NoError(f.t, err)
	require.Len(f.t, hits, len(want))
	documents, err := s.Documents(ctx, hits)
	require.NoError(f.t, err)
	for i, d := range documents {
		require.NoError(f.t, f.FetchBody(ctx, hits[i], &d))
		if d.Key != want[i].key || string(d.Head) != want[i].id || string(d.Body) != strings.Join(want[i].words, " ") {
			f.t.Fatalf("result %d is %d %s %s, and should be %v", i, d.Key, d.Head, d.Body, want[i])
		}
	}
	buckets := map[int64]int{}
	for rest := span; rest.After+1 < rest.Before; {
		part := s.NewestPart(rest, 2000)
		require.NoError(f.t, s.Count(ctx, q, part, bucketOf, buckets))
		rest.Before = part.After + 1
	}
	require.Equal(f.t, wantBuckets, buckets)
	total, err := s.Total(ctx, q, span)
	require.NoError(f.t, err)
	require.Equal(f.t, len(want), total)
	if len(want) > 0 {
		at, err := s.At(ctx, want[0].key, 2)
		require.NoError(f.t, err)
		require.Equal(f.t, hits[:1], at)
	}
}

func (f *fixture) play(steps int) {
	ctx := f.t.Context()
	for range steps {
		switch f.rng.IntN(16) {
		case 0:
			f.add(1 + f.rng.IntN(3000))
		case 1, 2:
			word := f.word()
			f.remove(func(d plainDocument) bool { return d.words[1] == word && d.key%3 == 0 })
		case 3:
			require.NoError(f.t, f.PurgeDeleted(ctx, f.rng.IntN(2) == 0))
			require.NoError(f.t, f.rewriteAll())
		case 4:
			_, err := f.ArchiveOld(ctx, time.UnixMilli(f.newest.UnixMilli()-500))
			require.NoError(f.t, err)
		case 5:
			f.Index = New(f.Config) // as after a restart
		default:
			f.add(1 + f.rng.IntN(12))
		}
		f.mergeAll()
		f.check()
	}
}

func TestTheIndexEqualsAPlainList(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		t.Run("SQLite", func(t *testing.T) {
			t.Parallel()
			if seed > 0 && testing.Short() {
				t.Skip("one seed shows the race detector all the goroutines")
			}
			steps := 200
			if testing.Short() {
				steps = 80 // each step reads all that came before, so these take a sixth of the time
			}
			newFixture(t, openSQLite(t), seed).play(steps)
		})
	}
	t.Run("two PostgreSQL databases", func(t *testing.T) {
		t.Parallel()
		db, err := sqldb.OpenPostgres(t.Context(), sqldbtest.URLs(t, 2), "test")
		require.NoError(t, err)
		defer db.Close()
		newFixture(t, db, 7).play(100)
	})
}

func TestLongPostingsSurviveMergesAndPurges(t *testing.T) {
	t.Parallel()
	f := newFixture(t, openSQLite(t), 3)
	for range mergeWidth {
		f.add(9000)
	}
	f.remove(func(d plainDocument) bool { return d.key%7 == 0 })
	f.mergeAll()
	first := f.plain[0].key
	f.remove(func(d plainDocument) bool { return d.key < first+1<<33 })
	require.NoError(t, f.PurgeDeleted(t.Context(), false))
	s, err := f.Snapshot(t.Context())
	require.NoError(t, err)
	assert.Equal(t, Stats{Segments: 1, Documents: len(f.plain)}, s.Stats())
	for range 20 {
		f.check()
	}
}

// everything returns what the database and the archive hold, unpacked.
func (f *fixture) everything() string {
	var all bytes.Buffer
	ctx := f.t.Context()
	require.NoError(f.t, sqldb.EachRow(ctx, f.DB, func(rows *sql.Rows) error {
		var id int64
		var data []byte
		require.NoError(f.t, rows.Scan(&id, &data))
		payload, _, err := f.unseal(id, data)
		all.Write(payload)
		return err
	}, `SELECT id, data FROM segment_pages`))
	ids, err := sqldb.Column[int64](ctx, f.DB, `SELECT id FROM segment_blocks`)
	require.NoError(f.t, err)
	blocks, err := f.readBlocks(ctx, ids, unknownSegment)
	require.NoError(f.t, err)
	for _, b := range blocks {
		all.Write(b.plain)
	}
	files, err := filepath.Glob(filepath.Join(f.folder, "*"))
	require.NoError(f.t, err)
	for _, file := range files {
		data, err := os.ReadFile(file)
		require.NoError(f.t, err)
		for len(data) > 0 {
			r := pack.NewReader(data[1:])
			plain, err := decompressor().DecodeAll(r.Bytes(), nil)
			require.NoError(f.t, err)
			all.Write(plain)
			data = r.Rest()
		}
	}
	return all.String()
}

func TestAPurgeLeavesNoWordBehind(t *testing.T) {
	t.Parallel()
	f := newFixture(t, openSQLite(t), 4)
	for i := range 20 {
		f.add(30)
		f.add(2, "by:bob", "!xyzzy") // it sorts first, so the directory names a page by it
		if i == 10 {
			_, err := f.ArchiveOld(t.Context(), time.Now())
			require.NoError(t, err)
		}
		f.mergeAll()
	}
	before, err := f.Snapshot(t.Context())
	require.NoError(t, err)
	f.remove(func(d plainDocument) bool { return slices.Contains(d.words, "by:bob") })
	require.Contains(t, f.everything(), "xyzzy")
	require.NoError(t, f.PurgeTerms(t.Context(), [][]byte{[]byte("by:bob")}))
	require.NoError(t, f.rewriteAll())
	assert.NotContains(t, f.everything(), "xyzzy")
	f.check()

	_, err = before.Scan(Term([]byte("by:bob")), eventlog.Span{Before: eventlog.MaxKey}).Next(t.Context(), nil, 100)
	assert.ErrorIs(t, err, errStale, "an older snapshot must not take a purged page for a whole one")
}

func TestAnOutdatedSegmentIsRebuilt(t *testing.T) {
	t.Parallel()
	f := newFixture(t, openSQLite(t), 5)
	f.add(rebuildDocuments + 500)
	_, err := f.ArchiveOld(t.Context(), time.Now())
	require.NoError(t, err)
	f.remove(func(d plainDocument) bool { return d.key%5 == 0 })
	f.Version = 2
	f.Index = New(f.Config)
	for steps := 0; ; steps++ {
		f.check()
		worked, err := f.Rebuild(t.Context())
		require.NoError(t, err)
		if !worked {
			assert.Equal(t, 2, steps)
			break
		}
		f.remove(func(d plainDocument) bool { return d.key%11 == eventlog.SortKey(steps) })
		require.NoError(t, f.PurgeDeleted(t.Context(), true))
	}
	s, err := f.Snapshot(t.Context())
	require.NoError(t, err)
	assert.Zero(t, s.Stats().Outdated)
}

func TestADeleteDuringAMergeHolds(t *testing.T) {
	t.Parallel()
	f := newFixture(t, openSQLite(t), 6)
	f.add(100)
	f.add(100)
	s, err := f.Snapshot(t.Context())
	require.NoError(t, err)
	m, err := s.newMerge([]int64{s.segments[0].id, s.segments[1].id})
	require.NoError(t, err)
	f.remove(func(d plainDocument) bool { return d.key%4 == 0 })
	require.NoError(t, m.run(t.Context()))
	for range 10 {
		f.check()
	}
}

func TestAMergeThatDiesBetweenItsTransactionsLeavesNothing(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	f := newFixture(t, openSQLite(t), 7)
	for range 2 {
		words := make([]string, shortTurnBytes/40)
		for i := range words {
			words[i] = fmt.Sprintf("%x%040d", f.rng.Uint64(), 0)
		}
		f.add(2, words...)
	}
	inputs := f.numbers(`SELECT id FROM @segments ORDER BY id`)
	pages := f.numbers(`SELECT id FROM @segment_pages ORDER BY id`)
	s, err := f.Snapshot(ctx)
	require.NoError(t, err)
	m, err := s.newMerge(inputs)
	require.NoError(t, err)
	f.trickledAt.Store(new(time.Now().Add(time.Hour))) // so that its turns are short
	require.NoError(t, m.mergeDocuments(ctx))
	_, err = m.mergeTerms(ctx)
	require.NoError(t, err)
	require.Len(t, f.numbers(`SELECT id FROM @segments WHERE state = $1`, building), 1)

	f.Index = New(f.Config)
	f.check()
	require.NoError(t, f.retireUnfinished(ctx))
	require.NoError(t, f.DeleteRetired(ctx))
	assert.Equal(t, pages, f.numbers(`SELECT id FROM @segment_pages ORDER BY id`))
	require.NoError(t, f.merge(ctx, inputs))
	f.check()
}

func TestPostsThatComeOneAtATimeEndInFullBlocks(t *testing.T) {
	t.Parallel()
	f := newFixture(t, openSQLite(t), 8)
	for range 128 {
		f.add(1)
		f.mergeAll()
	}
	blocks, err := sqldb.Column[int](t.Context(), f.DB, `SELECT COUNT(*) FROM segment_blocks`)
	require.NoError(t, err)
	assert.Equal(t, []int{2}, blocks)
}

func FuzzPages(f *testing.F) {
	f.Add(appendTerm(appendTerm(nil, nil, []byte("ab"), []byte{1, 2}), []byte("ab"), []byte("ac"), []byte{3}), "ac")
	f.Add((&directory{documents: 1, documentPages: []documentPageRef{{id: 1}}}).encode(), "a")
	f.Fuzz(func(t *testing.T, data []byte, term string) {
		for _, document := range decodePostings(nil, findTerm(data, term), 100) {
			require.Less(t, document, uint32(100))
		}
		for r := (termReader{rest: data}); r.next(); {
			require.NotEmpty(t, r.term)
		}
		_, _ = decodeEntries(data, 3)
		_ = new(marks).add(data, 1000)
		if d, err := decodeDirectory(data); err == nil {
			d.pagesOf(term)
		}
		b := &block{id: 1}
		if ix := new(Index); b.decode(ix, ix.sealBlock(1, data)) == nil {
			b.inUse()
		}
	})
}
