// Package spotlight runs a paid, rotating block of photos of nearby members.
//
// A country is divided into overlapping districts (districts.go), and each district has a block for each audience. A
// member buys an entry, which has a turn in each of the member's blocks. A turn waits in a queue, is shown, and then
// rests until it rotates back in (block.go).
//
// SQL is the source of truth, and every change is one transaction (change.go) that locks its countries (scope.go).
// Whatever happens to a member, their photos or their country, reconcile updates their entries to match
// (reconcile.go). Moderators' verdicts on photos are in verdict.go. The pacer makes the changes that are due to time
// alone (pacer.go).
//
// Viewers read an immutable snapshot of each country, which a change replaces before it returns (snapshot.go, view.go).
// Other nodes of a cluster are sent invalidations (invalidation.go).
package spotlight
