package projection

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

var quiet = slog.New(slog.DiscardHandler)

// fixture is a log and a database, whose runner the test steps itself.
type fixture struct {
	t         *testing.T
	db        *sqldb.DB
	log       *eventlog.Log
	sequencer *eventlog.Sequencer
	commits   []Commit
}

func newFixture(t *testing.T) *fixture {
	nats, err := eventlog.StartUnsynced(t.TempDir(), quiet)
	require.NoError(t, err)
	t.Cleanup(nats.Close)
	f := &fixture{t: t}
	f.db, err = sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "db"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, f.db.Close()) })
	_, err = f.db.Writer.ExecContext(t.Context(), `CREATE TABLE seen (name TEXT, id TEXT, event_key BIGINT)`)
	require.NoError(t, err)
	f.log, err = eventlog.Open(t.Context(), nats.Broker, eventlog.Checkpoint{}, time.Now, quiet)
	require.NoError(t, err)
	f.sequencer = eventlog.NewSequencer(f.log, eventlog.SequencerConfig{MaxLag: 1000, Patience: time.Minute})
	done := make(chan error)
	go func() { done <- f.sequencer.Run(t.Context()) }()
	t.Cleanup(func() { assert.NoError(t, <-done) })
	return f
}

func (f *fixture) Committed(_ context.Context, c *Commit)            { f.commits = append(f.commits, *c) }
func (*fixture) Committing(context.Context, sqldb.Tx, *Commit) error { return nil }
func (*fixture) Watched(context.Context) bool                        { return false }

func (f *fixture) open(recorders ...Projection) *Runner {
	specs := []Spec{{Name: "base", Projection: &recorder{name: "base"}, Required: true}}
	for _, r := range recorders {
		specs = append(specs, Spec{Name: "other", Projection: r})
	}
	r, err := OpenRunner(f.t.Context(), f.db, f.log, specs, quiet)
	require.NoError(f.t, err)
	return r
}

// store writes an event for each id, and has the runner take one shared step.
func (f *fixture) store(r *Runner, ids ...string) eventlog.Position {
	for _, id := range ids {
		_, _, err := f.sequencer.Write(f.t.Context(), &eventlog.Event{Kind: eventlog.PostHidden, ID: []byte(id)})
		require.NoError(f.t, err)
	}
	_, err := r.stepShared(f.t.Context(), f)
	require.NoError(f.t, err)
	return f.log.Head()
}

func (f *fixture) stepApart(r *Runner) {
	clear(r.retries)
	_, err := r.stepApart(f.t.Context(), f)
	require.NoError(f.t, err)
}

func (f *fixture) seen(name string) []string {
	ids, err := sqldb.Column[string](f.t.Context(), f.db, `SELECT id FROM seen WHERE name = $1 ORDER BY id`, name)
	require.NoError(f.t, err)
	return ids
}

// recorder writes a row for each event, so that a repeat would show. If broken, it fails after writing.
type recorder struct {
	name   string
	broken bool
}

func (r *recorder) Apply(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) (stale Invalidations, _ error) {
	for e := range eventlog.Events(frames...) {
		if _, err := tx.ExecContext(ctx, `INSERT INTO seen VALUES ($1, $2, $3)`, r.name, string(e.ID), int64(e.Key)); err != nil {
			return nil, err
		}
		stale.Add(Topic(r.name), string(e.ID))
	}
	if r.broken {
		return stale, errors.New("broken")
	}
	return stale, nil
}

// copier is a recorder that is filled from the base projection, a row at a time.
type copier struct{ recorder }

func (c *copier) Fill(ctx context.Context, tx sqldb.Tx, until eventlog.SortKey, cursor string) (string, error) {
	after, _ := strconv.ParseInt(cursor, 10, 64)
	keys, err := sqldb.Column[string](ctx, tx, `INSERT INTO seen SELECT $1, id, event_key FROM seen
		WHERE name = 'base' AND event_key > $2 AND event_key <= $3 ORDER BY event_key LIMIT 1 RETURNING event_key`,
		c.name, after, int64(until))
	if err != nil || len(keys) == 0 {
		return "", err
	}
	return keys[0], nil
}

func TestProjectionsAtOnePlaceShareATransaction(t *testing.T) {
	f := newFixture(t)
	head := f.store(f.open(&recorder{name: "other"}), "a", "b")
	require.Len(t, f.commits, 1)
	assert.Equal(t, Invalidations{"base": {"a", "b"}, "other": {"a", "b"}}, f.commits[0].Invalidations)
	assert.Equal(t, Progress{0, head, head, map[string]eventlog.Position{"base": head, "other": head}, 1}, f.commits[0].Progress)
}

func TestAFailingProjectionIsLeftBehindAndRejoins(t *testing.T) {
	f := newFixture(t)
	other := &recorder{name: "other"}
	r := f.open(other)
	before := f.store(r, "a")
	other.broken = true
	f.store(r, "b")
	assert.Equal(t, Invalidations{"base": {"b"}}, f.commits[1].Invalidations)

	r = f.open(other)
	f.stepApart(r)
	head := f.store(r, "c")
	assert.Equal(t, Progress{0, head, before, map[string]eventlog.Position{"base": head, "other": before}, 3}, r.Progress())
	assert.Equal(t, []string{"a"}, f.seen("other"))

	other.broken = false
	f.stepApart(r)
	assert.Equal(t, Invalidations{"other": {"b", "c"}}, f.commits[len(f.commits)-1].Invalidations)
	f.store(r, "d")
	assert.Equal(t, []string{"base", "other"}, f.commits[len(f.commits)-1].Applied)
	assert.Equal(t, []string{"a", "b", "c", "d"}, f.seen("base"))
	assert.Equal(t, []string{"a", "b", "c", "d"}, f.seen("other"))
}

func TestNothingGetsAheadOfARequiredProjection(t *testing.T) {
	f := newFixture(t)
	r := f.open(&recorder{name: "other"})
	f.store(r, "a")
	r.specs[0].Projection = &recorder{name: "base", broken: true}
	_, _, err := f.sequencer.Write(t.Context(), &eventlog.Event{Kind: eventlog.PostHidden, ID: []byte("b")})
	require.NoError(t, err)
	_, err = r.stepShared(t.Context(), f)
	require.ErrorContains(t, err, "broken")
	assert.Equal(t, []string{"a"}, f.seen("other"))
}

func TestAFillResumesAndCannotBeReadUntilItEnds(t *testing.T) {
	f := newFixture(t)
	f.store(f.open(), "a", "b")
	other := &copier{recorder{name: "other"}}
	r := f.open(other)
	f.stepApart(r)
	f.store(r, "c")
	assert.Equal(t, []string{"a", "c"}, f.seen("other"))

	r = f.open(other)
	f.stepApart(r)
	assert.Zero(t, r.Progress().Complete["other"])
	f.stepApart(r)
	assert.Equal(t, f.log.Head(), r.Progress().Complete["other"])
	assert.Equal(t, []string{"a", "b", "c"}, f.seen("other"))
}

func TestAProjectionMissesNothingWhileAReleaseWithoutItRuns(t *testing.T) {
	f := newFixture(t)
	other := &recorder{name: "other"}
	f.store(f.open(other), "a")
	f.store(f.open(), "b")
	f.stepApart(f.open(other))
	assert.Equal(t, []string{"a", "b"}, f.seen("other"))
}

func TestACommitInDoubtIsReportedOnceIfItTookEffect(t *testing.T) {
	f := newFixture(t)
	r := f.open()
	before := r.stored
	f.store(r, "a")
	// As if the database had committed, and the answer had been lost.
	r.inDoubt = &transaction{next: r.stored, commit: f.commits[0]}
	r.stored = before
	f.commits = nil
	f.store(r, "b")
	require.Len(t, f.commits, 2)
	assert.Equal(t, Invalidations{"base": {"a"}}, f.commits[0].Invalidations)
	assert.Equal(t, []string{"a", "b"}, f.seen("base"))
}

func TestASecondRunnerFencesTheFirst(t *testing.T) {
	f := newFixture(t)
	first := f.open()
	f.store(f.open(), "a")
	assert.ErrorIs(t, first.Run(t.Context(), f, nil), errFenced)
}

func FuzzMessages(f *testing.F) {
	f.Add((&Invalidations{"posts": {"a", ""}, Everything: nil}).Encode())
	f.Add(Report{Progress{1, 3, 2, map[string]eventlog.Position{"posts": 3}, 7}, Invalidations{"posts": {"a"}}}.Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		if stale, err := DecodeInvalidations(data); err == nil {
			again, err := DecodeInvalidations(stale.Encode())
			require.NoError(t, err)
			require.Equal(t, stale, again)
		}
		if progress, err := DecodeReport(data); err == nil {
			again, err := DecodeReport(progress.Encode())
			require.NoError(t, err)
			require.Equal(t, progress, again)
		}
	})
}
