// Package match finds which of many rules a post satisfies. Its cost follows
// the words of the post and the rules that nearly match, not the number of rules.
//
// # How it works
//
// Every word and value that a rule names is a term with a small number
// (terms.go). A rule is compiled to a canonical program over those numbers
// (compile.go) and split at its top-level ORs into branches. Equal branches are
// one record, which lists the rules that share it (branch.go).
//
// A branch is filed under a few sets of terms, such that any post that it
// matches has all the terms of one set (plan.go). A set is an entry in the list
// of its rarest term, with the two next rarest inline (postings.go). Substrings,
// ranges and regions are filed the same way, under terms derived from them
// (derived.go), which a post offers beside its own (offer.go). So is a regular
// expression, by the substrings that its matches must have. A prefix is a term
// that each word offers, and a list one that a post offers if it has an item.
//
// To match, a post's terms are looked up and marked, their lists are scanned
// with two tests an entry, and the program is run for each branch that is left
// (matcher.go, run.go, phrase.go). Matchers count the terms that they see, and
// [Index.Tune] moves entries to the terms that prove rarer (tune.go). A branch
// that has lost its rules keeps its entries until a sweep (sweep.go).
//
// # Concurrency
//
// Lists and branches lie in an arena of plain words, which the garbage
// collector need not scan (arena.go). One writer at a time appends in place or
// swaps in a copy, and publishes with an atomic store. A block is reused only
// after every match that might have seen it has ended (grace.go), so matching
// takes no lock and never waits.
package match
