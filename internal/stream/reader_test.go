package stream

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
	"github.com/millrace/millrace/internal/stream/enrich"
)

// deliveryOf returns the delivery of one stream, on a real log and database.
func deliveryOf(t *testing.T, name string) *Delivery {
	ctx := t.Context()
	quiet := slog.New(slog.DiscardHandler)
	nats, err := eventlog.StartEmbedded(t.TempDir(), quiet)
	require.NoError(t, err)
	t.Cleanup(nats.Close)
	db, err := sqldb.OpenSQLite(ctx, filepath.Join(t.TempDir(), "db"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	log, err := eventlog.Open(ctx, nats.Streams, eventlog.Checkpoint{}, time.Now, quiet)
	require.NoError(t, err)
	results, err := enrich.OpenResults(ctx, nats.Streams, log, enrich.Config{Now: time.Now}, quiet)
	require.NoError(t, err)
	catalog := NewCatalog(db)
	store := projection.NewStage(db, log, eventlog.Checkpoint{}, quiet)
	matches, err := OpenMatches(ctx, nats.Streams, log, catalog, results, quiet)
	require.NoError(t, err)
	sequencer := eventlog.NewSequencer(log, eventlog.SequencerConfig{MaxLag: 100, Patience: time.Minute})
	matcher, err := matches.OpenMatcher(ctx, sequencer, time.Now)
	require.NoError(t, err)

	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	for _, run := range []func(context.Context) error{sequencer.Run, matcher.Run, func(ctx context.Context) error {
		return store.Run(ctx, catalog)
	}} {
		running.Go(func() { assert.NoError(t, run(ctx)) })
	}
	_, _, err = NewManager(catalog, sequencer, store, nil).Put(ctx, name, Settings{})
	require.NoError(t, err)
	return NewDelivery(matches, nil, time.Minute)
}

func TestReadersAreRefusedPastTheirLimitUntilOneLeaves(t *testing.T) {
	d := deliveryOf(t, "s")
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
