// Package matcher runs each post in the log against the rules of all streams.
//
// There are two lanes, each with its own streams, index and journals (lane.go). The plain one follows the log, and the
// enriched one follows package enrich. A lane keeps the rules of all its streams in one shared index (ruleset.go),
// matches runs of posts on several cores (workers.go), and gives the hits to package matches. Matches for a feed go back
// into the log (filer.go).
//
// # Throttling
//
// The lane counts the work that each post takes and the bytes that each stream saves (budget.go). When streams use more
// than the budget, the greediest is throttled (throttle.go): its rules leave the shared index, and a runner matches it
// alone, from a position of its own, on a bounded share of the CPU (runner.go). Nothing waits for a runner. Once the
// stream is cheap again and has caught up, the runner hands it back (rejoin.go).
//
// Throttling changes when a stream gets its hits, and never which. So it need not be deterministic, and a restart only
// has to learn from the journals which streams were throttled, and since where.
package matcher
