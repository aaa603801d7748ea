package reactions

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/segment"
)

// Reaction is one user's reaction of one kind to one post.
type Reaction struct {
	// Key is its place in time, which a repeat does not change.
	Key eventlog.SortKey
	// User is the id that made it, which may be a linked identity.
	Post, User, Kind string
	// Author is the post's. It is empty while the reaction waits for its post.
	Author string
	// Record is as in [Change].
	Record string
}

// standing says whether a reaction is listed and, unless it is a bookmark, counted. The values are stored.
type standing uint8

const (
	// waiting is for a reaction whose post is not stored.
	waiting standing = iota
	// notifying and silent ones are listed. An import is silent, and so is a reaction to one's own post.
	notifying
	silent
	// userHidden and duplicate ones are withheld.
	userHidden
	duplicate
)

func (s standing) isListed() bool { return s == notifying || s == silent }

// record is a reaction as it is stored.
type record struct {
	Reaction
	standing standing
	// original is, for a duplicate, the linked author whose reaction counts in its place.
	original string
	// expiresAt is the Unix second at which its post leaves the store, or at which it stops waiting. Zero is never.
	expiresAt int64
}

const recordVersion = 1

func (r *record) appendHead(dst []byte) []byte {
	dst = append(dst, recordVersion, byte(r.standing))
	for _, field := range [...]string{r.Post, r.User, r.Kind, r.Author, r.Record, r.original} {
		dst = pack.AppendBytes(dst, field)
	}
	return pack.AppendUint(dst, uint64(r.expiresAt))
}

// head is a stored record whose fields share the document's bytes.
type head struct {
	standing                                   standing
	post, user, kind, author, record, original []byte
	expiresAt                                  int64
}

func readHead(data []byte) (head, error) {
	r := pack.NewVersionedReader(data, recordVersion)
	h := head{
		standing:  standing(r.Uint()),
		post:      r.Bytes(),
		user:      r.Bytes(),
		kind:      r.Bytes(),
		author:    r.Bytes(),
		record:    r.Bytes(),
		original:  r.Bytes(),
		expiresAt: int64(r.Uint()),
	}
	if r.Err() != nil {
		return head{}, fmt.Errorf("reading a stored reaction: %w", r.Err())
	}
	return h, nil
}

// readRecords returns the records of hits, in their order.
func readRecords(ctx context.Context, s *segment.Snapshot, hits []segment.Hit) ([]record, error) {
	if len(hits) == 0 {
		return nil, nil
	}
	documents, err := s.Documents(ctx, hits)
	if err != nil {
		return nil, err
	}
	records := make([]record, len(documents))
	for i := range documents {
		h, err := readHead(documents[i].Head)
		if err != nil {
			return nil, err
		}
		records[i] = record{
			Reaction: Reaction{
				Key:    documents[i].Key,
				Post:   string(h.post),
				User:   string(h.user),
				Kind:   string(h.kind),
				Author: string(h.author),
				Record: string(h.record),
			},
			standing:  h.standing,
			original:  string(h.original),
			expiresAt: h.expiresAt,
		}
	}
	return records, nil
}
