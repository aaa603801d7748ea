// Package segment stores documents and an inverted index of their terms, as immutable segments in SQL rows.
//
// It is a log-structured store in the manner of Lucene. Each transaction appends one segment (writer.go, builder.go),
// and background merges join segments of like size (merge.go). Nothing is written at a random place, so a write costs
// the same however much is stored. SQL supplies transactions, replication and backup.
//
// A segment numbers its documents in the order of their sort keys, and has:
//
//   - term pages, which hold sorted terms and each one's postings, the numbers of its documents (terms.go);
//   - document pages, which give each number its sort key and the address of its content (documents.go);
//   - a Bloom filter of its terms (filter.go) and a directory of its pages (directory.go), both kept in memory;
//   - marks, which are sets of its documents, such as the deleted ones (marks.go).
//
// The content is in compressed blocks (block.go), which a merge does not copy. A document has a head and a body, and
// the body moves to the archive with age (archiving.go).
//
// A reader works on a [Snapshot] of the manifest (manifest.go). It looks up a term (snapshot.go), scans the results of
// a [Query] in order (query.go, scan.go) or counts them (count.go).
//
// A delete only marks a document. A purge later takes it out of its block and postings (purge.go). Purging and
// archiving change a row in place, but never so that a cached copy gives a wrong answer, so any node may cache rows.
// A reader that needs a row which has gone, or has been purged since its snapshot, starts again on a newer one.
//
// Each partition of the store has an index of its own. A [Set] reads them as one (set.go), and the commands that move
// data divide documents among them (split.go, shared_files.go).
//
// One process at a time may write to an index. The package knows nothing of posts: an [Indexer] gives each document its terms.
package segment
