// Package delivery sends a stream's matches to its readers.
//
// A reader is only a position, with no queue of its own, and one loop serves replay and live (reader.go). It finds its
// next hits in memory or in a journal (next.go), copies each post from the log after asking whether it may still be
// shown, fills in the tags of its rules if the hit was saved (tags.go), and writes it in the stream's format (render.go,
// encodings.go).
//
// What an operator asks about rules and matches is worked out on demand, from the log and the hub (sample.go,
// ranking.go, tail.go). Matching and delivery keep nothing for it.
package delivery
