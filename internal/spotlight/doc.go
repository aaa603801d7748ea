// Package spotlight runs a paid, rotating block of nearby people.
//
// A country is divided into overlapping districts (atlas.go). Each district has
// a block for each audience, and an entry has a turn in every block of its
// member's: it waits, shows, and then rests until it rotates back (block.go).
//
// The truth is in SQL, and every change is one transaction (change.go). Whatever
// happens to a member, their photos or their country, one function brings their
// entries into line with it (reconcile.go). Time is one more cause of change (pacer.go).
//
// Viewers read a copy in memory of what is showing, which each change replaces before it returns (board.go, view.go).
package spotlight
