// Package timeline builds home timelines, and every other list of posts.
//
// After each transaction of the store, package fanout pushes its new keys to the
// queues of followers, and then publishes how far reads may go.
//
// The [Joiner] makes a page in three steps. It takes candidate keys from queues,
// or from the store where they are short, cold or unreachable (keys.go). It
// looks up the post that each stands for, through caches (card.go, cache.go).
// Then it decides from that post and the reader's relations alone whether the
// post stands at that key (judge.go). As nothing but the last step decides what
// is shown, a page is the same whatever is in memory, and every change acts on history at once.
package timeline
