//go:build linux

package main

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/test/fault/history"
	"github.com/millrace/millrace/test/harness"
)

// recoveryLimit is how soon service is promised to be back. A probe goes on for twice as long, to say by how much it
// was missed.
const recoveryLimit = 15 * time.Second

type service int

const (
	writes service = iota
	streams
	webhooks
	timelines
	searches
	spotlight
	relay
	services
)

func (s service) String() string {
	return [services]string{"write", "stream", "webhook", "timeline", "search", "spotlight", "relay"}[s]
}

// recovery is how long it took until each service had worked through every node that was asked.
type recovery [services]time.Duration

// probe tries every service through each of the nodes, widely enough to need every node's shards: a new post must
// reach all streams, homes and searches, entries must be paced in several countries, and a comment must reach the blog.
func (w *workload) probe(ctx context.Context, since history.Time, nodes []*harness.Node) (took recovery) {
	waiting, cancel := context.WithTimeout(ctx, 2*recoveryLimit)
	defer cancel()
	var probes sync.WaitGroup
	for i, node := range nodes {
		// Writes are never given up, or the history would have some that were not acknowledged.
		try := func(s service, do func(*caller)) {
			c := w.caller()
			c.nodes = []*harness.Node{node}
			c.eager = true
			probes.Go(func() {
				do(c)
				w.record(func() { took[s] = max(took[s], w.now()-since) })
			})
		}
		try(writes, func(c *caller) {
			id := c.newID("probe")
			from := map[string]string{}
			for stream := range w.history.Streams {
				from[stream] = w.bookmark(stream).cursor
			}
			c.post(ctx, draft{ID: id, Author: celebrity, Text: everyWord})
			for stream, cursor := range from {
				try(streams, func(c *caller) { c.awaitPost(waiting, stream, cursor, id) })
			}
			try(webhooks, func(*caller) { w.awaitDelivery(waiting, id) })
			for _, source := range w.lists() {
				// The checker verifies that they have the post.
				read := func(c *caller) { c.readPage(waiting, source, source.Kind == history.OfFeed) }
				switch source.Kind {
				case history.OfHome, history.OfFeed:
					try(timelines, read)
				case history.OfSearch:
					try(searches, read)
				}
			}
		})
		for j, country := range []string{"DE", "ES", "IT", "PL", "PT", "SE"} {
			if j%len(nodes) == i {
				try(spotlight, func(c *caller) { c.awaitTurn(ctx, waiting, country) })
			}
		}
		try(relay, func(c *caller) { w.awaitDelivery(waiting, c.comment(ctx, c.newID("Is anyone there no"))) })
	}
	probes.Wait()
	return took
}

func (c *caller) awaitPost(ctx context.Context, stream, cursor, id string) (found bool) {
	for !found && ctx.Err() == nil {
		c.listen(ctx, c.node(), get(streamEvents(stream, cursor)), func(e event, item history.Item) bool {
			cursor = e.Cursor
			found = item.ID == id
			return !found
		})
		if !found {
			sleep(ctx, retryPause)
		}
	}
	return found
}

// awaitTurn buys entries for two new members at once, so that one has to wait for the pacer, and looks until both show.
func (c *caller) awaitTurn(ctx, waiting context.Context, country string) {
	first := c.newID("member")
	second := c.newID("member")
	if !c.join(ctx, first, country) || !c.join(ctx, second, country) || !c.buy(ctx, first, "for-"+first) ||
		!c.buy(ctx, second, "for-"+second) {
		return
	}
	for {
		o := c.retry(waiting, get("/v1/spotlight/views/"+first), http.StatusOK)
		if !o.ok || slices.Contains(c.viewed(first, o.reply), second) || !sleep(waiting, retryPause) {
			return
		}
	}
}
