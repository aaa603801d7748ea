package delivery

import (
	"context"
	"log/slog"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/catalog"
	"github.com/millrace/millrace/internal/stream/enrich"
	"github.com/millrace/millrace/internal/stream/matcher"
	"github.com/millrace/millrace/post"
)

// advancer passes a runner's progress on to its tracker.
type advancer struct{ *projection.Tracker }

func (a advancer) Committed(_ context.Context, c *projection.Commit)            { a.Advance(c.Progress) }
func (advancer) Committing(context.Context, sqldb.Tx, *projection.Commit) error { return nil }

func (advancer) Watched(context.Context) bool { return false }

// deliveryOf returns the delivery of one stream, on a real log and database.
func deliveryOf(t *testing.T, name string) (*Delivery, *eventlog.Sequencer) {
	ctx := t.Context()
	quiet := slog.New(slog.DiscardHandler)
	nats, err := eventlog.StartEmbedded(t.TempDir(), quiet)
	require.NoError(t, err)
	t.Cleanup(nats.Close)
	db, err := sqldb.OpenSQLite(ctx, filepath.Join(t.TempDir(), "db"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	log, err := eventlog.Open(ctx, nats.Broker, eventlog.Checkpoint{}, time.Now, quiet, stream.Kinds()...)
	require.NoError(t, err)
	results, err := enrich.OpenResults(ctx, nats.Broker, log, enrich.Config{Now: time.Now}, quiet)
	require.NoError(t, err)
	streams := catalog.New(db)
	tracker := projection.NewTracker(db, log, 0)
	store := tracker.Shared()
	specs := []projection.Spec{{Name: "streams", Projection: projection.Uncached(streams.Apply), Required: true}}
	runner, err := projection.OpenRunner(ctx, db, log, specs, quiet)
	require.NoError(t, err)
	service, err := matcher.Open(ctx, matcher.Config{
		NATS: nats.Broker, Log: log, Catalog: streams, Stage: store, Results: results, Now: time.Now, Logger: quiet,
	})
	require.NoError(t, err)
	sequencer := eventlog.NewSequencer(log, eventlog.SequencerConfig{MaxLag: 100, Patience: time.Minute})
	lanes, err := service.OpenMatcher(ctx, sequencer)
	require.NoError(t, err)

	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	for _, run := range []func(context.Context) error{sequencer.Run, lanes.Run, func(ctx context.Context) error {
		return runner.Run(ctx, advancer{tracker}, tracker.Awaited(0))
	}} {
		running.Go(func() { assert.NoError(t, run(ctx)) })
	}
	_, _, err = catalog.NewManager(streams, sequencer, store, nil).Put(ctx, name, stream.Settings{Kind: stream.Firehose})
	require.NoError(t, err)
	return New(service, showAll{}, time.Minute), sequencer
}

func TestReadersAreRefusedPastTheirLimitUntilOneLeaves(t *testing.T) {
	d, _ := deliveryOf(t, "s")
	var last *Reader
	for range MaxReaders {
		var err error
		last, err = d.Open(t.Context(), "s", Request{Follow: true})
		require.NoError(t, err)
	}
	for range 2 { // a refusal takes no place
		_, err := d.Open(t.Context(), "s", Request{Follow: true})
		var refusal *fault.Error
		require.ErrorAs(t, err, &refusal)
		assert.Equal(t, "too_many_readers", refusal.Code)
	}
	last.Close()
	_, err := d.Open(t.Context(), "s", Request{Follow: true})
	assert.NoError(t, err)
}

// showAll is the screen of a server on which nothing is restricted.
type showAll struct{ Screen }

func (showAll) ForStream(_ context.Context, e *eventlog.Event) ([]byte, error) { return e.Body, nil }

// lineSink keeps what it is sent.
type lineSink struct{ lines []string }

func (s *lineSink) Send(_ []byte, add func([]byte) []byte) error {
	s.lines = append(s.lines, string(add(nil)))
	return nil
}

func (*lineSink) Flush() error { return nil }

func TestAPostThatCannotBeDecodedStopsNothing(t *testing.T) {
	d, sequencer := deliveryOf(t, "s")
	for id, body := range map[string]string{"bad": `{"id":"bad","text":[`, "good": `{"id":"good","text":"x"}`, "worse": "7"} {
		_, _, err := sequencer.Write(t.Context(), &eventlog.Event{Kind: eventlog.PostCreated, ID: []byte(id), Body: []byte(body)})
		require.NoError(t, err)
	}
	reader, err := d.Open(t.Context(), "s", Request{Cursor: "start"})
	require.NoError(t, err)
	defer reader.Close()
	var sink lineSink
	require.NoError(t, reader.Run(t.Context(), &sink))
	require.Len(t, sink.lines, 2, "a post and a checkpoint")
	assert.Contains(t, sink.lines[0], `"good"`)

	sampled, err := d.eachRecent(t.Context(), false, func(_, _ *post.Post) bool { return true })
	require.NoError(t, err)
	assert.Equal(t, 1, sampled.Posts)
}
