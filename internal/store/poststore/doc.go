// Package poststore is the record of every post, from which timelines are built and which is searched.
//
// It keeps three kinds of record in a segment index (record.go, package segment): posts, filings of a post under a
// feed by a stream, and pointers. A post is a [Header], which says where it is listed, and a body, which moves to the
// archive with age. Everything that finds records is a term of that index (terms.go): a word, a post's id, and a
// [Feed], which is a list of sort keys. A repost or a filing is also a [Share] of the post that it stands for, so all
// the ways in which one post reaches a reader can be found from that post.
//
// Each [Partition] has the records of its own posts, by id, and a read by term asks them all. A repost and its post may
// be in two (others.go), and all must agree on the keys of imports (import_keys.go).
//
// The index follows the log (apply.go, writer.go). What may not be shown is known sooner, from the moment that a
// change is acknowledged (restrictions.go). [Maintenance] takes deleted text off the disk.
package poststore
