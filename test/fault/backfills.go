//go:build linux

package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/millrace/millrace/test/fault/history"
)

// Every draft has the word of its era. Late in each era that word becomes a rule of one stream, with a backfill, so the
// rule has both past and live matches.

const backfilled = "backfilled"

// longestEra lets some backfills take several batches.
const longestEra = 10 * time.Second

func (w *workload) eraWord() string { return fmt.Sprint("era", w.era.Load()) }

// backfiller returns one client's job of adding an era's rule, and on its next turn ending the era.
func (w *workload) backfiller() func(*caller, context.Context) {
	var due history.Time
	hasRule := false
	return func(c *caller, ctx context.Context) {
		switch {
		case hasRule:
			w.era.Add(1)
			hasRule = false
			due = w.now() + time.Duration(c.random.Int64N(int64(longestEra)))
		case w.now() >= due:
			word := w.eraWord()
			o := c.retry(ctx, request{
				method: http.MethodPost,
				path:   "/v1/streams/" + backfilled + "/rules",
				body:   object{"add": []object{{"id": word, "value": word}}, "backfill": "24h"},
			}, http.StatusOK)
			w.record(func() { w.history.Backfills[word] = o.span() })
			hasRule = true
		}
	}
}

// awaitBackfills waits until all have finished.
func (c *caller) awaitBackfills(ctx context.Context, deadline history.Time) {
	for {
		var stream struct{ State struct{ Backfill object } }
		o := c.retry(ctx, get("/v1/streams/"+backfilled), http.StatusOK)
		if !o.ok || !c.decode(o.body, &stream) || stream.State.Backfill == nil {
			return
		}
		if c.now() > deadline || !sleep(ctx, retryPause) {
			c.anomaly("a backfill is stuck at %v", stream.State.Backfill)
			return
		}
	}
}
