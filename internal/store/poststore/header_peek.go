package poststore

import "github.com/millrace/millrace/internal/base/pack"

// These answer one question about a stored header, for the paths of posts in bulk. They allocate nothing, and share
// the header's bytes.

// headerStart is the first fields of a stored header, with the reader of the rest.
type headerStart struct {
	author, repostOf []byte
	isStored         bool
	rest             pack.Reader
}

func peekHeader(header []byte) (h headerStart) {
	h.rest = pack.NewVersionedReader(header, headerVersion)
	h.author = h.rest.Bytes()
	h.isStored = h.rest.Uint()&unstoredFlag == 0
	h.repostOf = h.rest.Bytes()
	return h
}

// IsRepost reports whether a stored header is that of a repost.
func IsRepost(header []byte) bool { return len(peekHeader(header).repostOf) > 0 }

// LastingAuthor returns the author in a stored header, or nil if the post is a repost or will not be stored for good.
func LastingAuthor(header []byte) []byte {
	h := peekHeader(header)
	r := &h.rest
	r.Bytes() // CopyBy
	const lists = 3
	for range lists {
		for range r.Count() {
			r.Bytes()
		}
	}
	r.Uint() // ImportedAt
	expires := r.Uint() != 0
	if !h.isStored || len(h.repostOf) > 0 || expires || r.Err() != nil {
		return nil
	}
	return h.author
}
