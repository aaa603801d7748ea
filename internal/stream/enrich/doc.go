// Package enrich adds to posts what has to be fetched, such as the targets of short links.
//
// The [Stage] follows the log. A post that an [Enricher] has lookups for waits,
// in order, until they are done or its deadline passes (stage.go, window.go).
// Lookups are tasks in a queue in memory, which fetchers pull from as they have
// room (queue.go). What is known when a post goes on is written to a journal,
// under the post's position, before anyone may see it (journal.go, batch.go).
// So matching again after a crash, and every replay, get the same results.
//
// [Links] is the one enricher so far (links.go). It follows redirects by hand
// (chain.go, request.go, location.go, page.go), and spares the hosts that it asks (hosts.go).
package enrich
