//go:build linux

package main

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/millrace/millrace/test/fault/history"
	"github.com/millrace/millrace/test/harness"
)

// leastOutage is longer than a lease, so that the nodes notice.
const leastOutage = 6 * time.Second

// checkOutage checks what is promised while a database other than the first is stopped. Posts are still taken and
// streamed, and those of other databases can be read. A list or a search that must have the new posts is refused.
func (w *workload) checkOutage(ctx context.Context) {
	began := w.now()
	waiting, cancel := context.WithTimeout(ctx, recoveryLimit)
	defer cancel()
	if ids := w.ingestAndStream(ctx, waiting); ids != nil {
		var checks sync.WaitGroup
		for _, node := range w.cluster.Nodes {
			checks.Go(func() { w.awaitAnyPost(waiting, node, ids) })
			for _, source := range []history.Source{
				{Kind: history.OfHome, Name: w.users[0]},
				{Kind: history.OfAuthor, Name: celebrity},
				{Kind: history.OfFeed, Name: groupFeed},
				{Kind: history.OfSearch, Name: everyWord},
			} {
				checks.Go(func() { w.expectRefusal(ctx, node, source) })
			}
		}
		checks.Wait()
	}
	// These need not wait, so they may be answered from memory. The checker finds any that is short.
	for _, source := range w.lists() {
		w.readEverywhere(ctx, source)
	}
	sleep(ctx, began+leastOutage-w.now())
	w.record(func() { w.outages = append(w.outages, history.Span{Sent: began, Acked: w.now()}) })
}

// lengthOutsideOutages is called with the lock held.
func (w *workload) lengthOutsideOutages(s history.Span) time.Duration {
	length := s.Acked - s.Sent
	for _, outage := range w.outages {
		length -= max(0, min(s.Acked, outage.Acked)-max(s.Sent, outage.Sent))
	}
	return length
}

// ingestUntilTaken sends enough posts for every database to get some, and returns their ids, or nil if none were taken
// in time. An id that the stopped database's filters cannot rule out is refused until it is back, so other posts are
// tried every few seconds. All are still sent until they are taken, as the history needs.
func (w *workload) ingestUntilTaken(ctx, waiting context.Context) []string {
	const patience = 3 * time.Second
	taken := make(chan []string, recoveryLimit/patience+1)
	for {
		var ids []string
		drafts := make([]draft, 24*len(w.cluster.Postgres))
		for i := range drafts {
			drafts[i] = draft{ID: w.newID("outage"), Author: celebrity, Text: everyWord, Feeds: []string{groupFeed}}
			ids = append(ids, drafts[i].ID)
		}
		w.writing.Go(func() {
			c := w.caller()
			c.eager = true
			c.ingest(ctx, drafts)
			taken <- ids
		})
		select {
		case ids := <-taken:
			return ids
		case <-time.After(patience):
		case <-waiting.Done():
			return nil
		}
	}
}

// ingestAndStream sends posts, and waits until each node has streamed the last. It returns nil if none were taken.
func (w *workload) ingestAndStream(ctx, waiting context.Context) []string {
	from := w.bookmark(hooked).cursor
	ids := w.ingestUntilTaken(ctx, waiting)
	if ids == nil {
		w.anomaly("no node took posts while a database was stopped")
		return nil
	}
	var readers sync.WaitGroup
	for _, node := range w.cluster.Nodes {
		c := w.caller()
		c.nodes = []*harness.Node{node}
		readers.Go(func() {
			if !c.awaitPost(waiting, hooked, from, ids[len(ids)-1]) {
				w.anomaly("%s did not stream while a database was stopped", node.Name)
			}
		})
	}
	readers.Wait()
	return ids
}

// awaitAnyPost reads posts by their ids until one is served. HTTP does not show which database has which.
func (w *workload) awaitAnyPost(ctx context.Context, node *harness.Node, ids []string) {
	for i := 0; sleep(ctx, retryPause/4); i++ {
		q := get("/v1/posts/" + ids[i%len(ids)])
		if w.expect(q, w.try(ctx, node, q, requestTimeout), http.StatusOK) {
			return
		}
	}
	w.anomaly("%s served no post by its id while one database was stopped", node.Name)
}

func (w *workload) expectRefusal(ctx context.Context, node *harness.Node, source history.Source) {
	q := get(listPath(source, "wait", "true"))
	if r := w.try(ctx, node, q, recoveryLimit); r.status != http.StatusServiceUnavailable {
		w.anomaly("%s answered %s with %d while a database was stopped, and not with 503", node.Name, q.path, r.status)
	}
}
