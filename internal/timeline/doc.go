// Package timeline reads home timelines, and every other list of posts, a page at a time.
//
// Home timelines use fan-out on write: package fanout pushes each new post's key to its readers' queues. Posts
// themselves are joined on when a page is read, by the [Service], in three steps (builder.go):
//
//  1. It takes candidate keys from the queues, or from the store where those are short, cold or unreachable (keys.go).
//  2. It looks up the post that each key stands for, through a cache (cached_post.go, cache.go, stamps.go).
//  3. It decides, from that post and the reader's relations alone, whether the post belongs at that key (filter.go).
//
// Only the last step decides what is shown. So a page is the same whatever is in memory, and a follow, a block or a
// delete acts on all of history at once, without a change to any queue.
//
// An item is then completed with what a card shows (complete.go). Its counts are cached apart from its post, as the
// bytes to send (counts.go). Threads (thread.go, replies.go) and ranked lists (ranked.go) are made from the same parts.
package timeline
