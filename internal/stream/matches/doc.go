// Package matches holds what the matcher has found, for readers in any process.
//
// A match is a [Hit]: a log position and the rules that matched there. The matcher adds hits to each stream's mailbox in
// a [Hub], where live readers find them at once. About once a second the hub seals a generation, and a [Saver] writes it
// as one segment to the journal of each shard, where replays find it (segment.go, journals.go). Delivery does not wait
// for that write: hits follow from the log, so after a crash the matcher goes back to what was saved and makes the same
// ones again.
//
// In memory a hit has its rules as JSON, ready to send. Saved, it has only their ids (references.go).
//
// A throttled stream is matched apart from the others, and its hits go to a [StreamJournal] of its own. In their place
// its shard has hits of kind [Throttled], which send readers there. Only those journals can lose a stream's matches
// before the log loses the posts (retention.go).
//
// Each segment also has its streams' counts of matches, which are copied to the catalog from there (counts.go).
//
// In a cluster, each matcher broadcasts its hits (broadcast.go), and every node with readers mirrors them in hubs of its
// own (mirror.go).
package matches
