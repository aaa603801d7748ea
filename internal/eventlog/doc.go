// Package eventlog is the ordered, durable log of every change, which all other parts of the server follow.
//
// The [Sequencer] is its only writer, and uses group commit: whatever arrives
// during one fsync becomes the next [Frame], which is one entry of a [Journal] on
// NATS JetStream. Every event has a [Position], and a cursor is a position with
// the log's epoch.
//
// A [Stage] is a consumer that must not miss anything. The log is never purged
// past one, and one that is too far behind puts backpressure on writers. Stream
// readers are not stages, so they hold nobody up.
//
// A backup copies a [Cut]. The [Loader] gives that a new epoch, and a [Lineage]
// by which the cursors from before the cut are still known.
package eventlog
