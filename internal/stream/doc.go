// Package stream matches posts against the rules of all streams, and delivers the results.
//
// Changes to streams and rules go through the log (manager.go, change.go), so
// they have a place among the posts. The database follows them for listing and
// for restarts (catalog.go), and so does the matcher (matcher.go, rules.go).
//
// The matcher has two lanes, each with its own streams, index and journals
// (lane.go). The plain one follows the log, and the enriched one follows package
// enrich, whose results are as durable as the log.
//
// A match is a hit: a log position and the rules that matched there. The
// matcher puts hits in each stream's mailbox, where live readers find them at
// once (hub.go). About once a second they are saved to one of a fixed number of
// journals, where replays find them (segment.go, saver.go). Delivery need not
// wait for that: hits follow from what is durable, so after a crash a lane
// goes back to what was saved and makes the same ones again.
//
// A reader is only a position (reader.go). It copies each post from the log as
// it sends it, after asking whether the post may still be shown, and writes it
// in the stream's format (render.go, recent.go).
//
// In a cluster, each matcher takes some of the shards and broadcasts its hits (broadcast.go). Every
// node with readers keeps them in hubs of its own (mirror.go). Either way, readers start from [Matches].
//
// What an operator asks about rules and matches is worked out when they ask, from the
// log and the hub (sample.go, ranking.go, tail.go). Matching and delivery keep nothing for it.
package stream
