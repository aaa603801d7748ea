// Package enrich adds data that has to be fetched to posts, such as the targets of short links.
//
// The [Stage] follows the log. If an [Enricher] has lookups for a post, the post waits, in log order, until they are
// done or its deadline passes (stage.go, waiting.go). Lookups are tasks in an in-memory queue, which fetchers pull from
// (queue.go, fetchers.go, cluster.go). When a post is released, its results are saved to a journal before the matcher
// sees them (journal.go, batch.go). A link may resolve differently the next time, and saving is what makes a replay, or
// matching again after a crash, give the same events.
//
// [Links] is the one enricher (links.go). It follows redirects itself (chain.go, request.go, location.go, page.go), and
// limits the load on each host (hosts.go).
package enrich
