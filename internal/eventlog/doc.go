// Package eventlog is the one ordered log that everything else follows.
//
// The [Sequencer] is its only writer. Whatever arrives during one fsync becomes
// the next [Frame], which is an entry of a [Journal] on NATS JetStream. Every
// event has a [Position], and a cursor is a position with the log's epoch.
//
// A [Stage] is a consumer that must not miss anything: the log is never purged
// past one, and intake waits for one that is too far behind. Stream readers are
// not stages, so they hold nobody up.
//
// A backup copies a [Cut]. The [Loader] gives that a new epoch, and a [Lineage]
// by which the cursors from before the cut are still known.
package eventlog
