// Package poststore is the normalised record of posts, from which any timeline can be built.
//
// A post is a [Header], which says where it is filed, and a body, which moves
// to the archive with age (archiving.go). A [Feed] is a list of keys (feed.go).
// A key is a post's own, or that of a filing by a stream. A repost or a filing
// is also a [Share] of the post that it stands for, so that all the ways in
// which one post reaches a reader can be found from that post.
//
// The tables follow the log (apply.go). What may not be shown is known sooner,
// from the moment that a change is acknowledged (restrictions.go). The tables may be spread over several databases (shards.go).
package poststore
