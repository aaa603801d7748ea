// Package reactions keeps who reacted to which post, and how, in a segment index of its own.
//
// A reaction is a document (record.go), found by its post, its user and its post's author (terms.go). Making one
// appends, and undoing one marks, so nothing is written at a random place. No count is stored: it is the length of a
// term's postings, less the marked documents (counts.go). A count and its list read the same postings, so they cannot
// drift apart.
//
// A reaction that exists but must not count, such as a hidden user's, is withheld: its document is replaced, under
// the same key, by one without the terms that counts and lists read. The projection first applies a transaction's
// events to the set of reactions (apply.go), and then settles the standing of each one that they touched (settle.go).
//
// Reactions stay under the id that made them. Where a user's linked identities have made the same one, the oldest
// counts and the others are withheld, so an unlink gives each its own back.
package reactions
