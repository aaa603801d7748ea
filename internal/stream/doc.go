// Package stream matches posts against the rules of all streams, and delivers the results.
//
// Changes to streams and rules go through the log (manager.go, change.go), so
// they have a place among the posts. The database follows them for listing and
// for restarts (catalog.go), and so does the matcher (matcher.go, rules.go).
//
// A match is a hit: a log position and the rules that matched there. The
// matcher puts hits in each stream's mailbox, where live readers find them at
// once (hub.go). About once a second they are saved to one of a fixed number of
// journals, where replays find them (segment.go, saver.go). Delivery need not
// wait for that: hits follow from the log alone, so after a crash the matcher
// goes back to what was saved and makes the same ones again.
//
// A reader is only a position (reader.go). It copies each post from the log as
// it sends it, after asking whether the post may still be shown.
package stream
