// Package timeline builds home timelines, and every other list of posts.
//
// After each transaction of the store, the fan-out pushes its new keys to the
// queues of followers (fanout.go), and then publishes how far reads may go,
// to the [Front] of this process (direct.go) or to those of all nodes (spread.go, news.go).
//
// The [Joiner] makes a page in three steps. It takes candidate keys from queues,
// or from the store where they are short, cold or unreachable (keys.go). It
// looks up the post that each stands for, through caches (card.go, cache.go).
// Then it decides from that post and the reader's relations alone whether the
// post stands at that key (judge.go). As nothing but the last step decides what
// is shown, a page is the same whatever is in memory, and every change acts on history at once.
package timeline
