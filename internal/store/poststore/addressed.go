package poststore

import (
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/segment"
)

// A post is addressed to the authors of its targets, and to those whom it mentions. It has a term for each, so their
// notifications need no record of their own. An imported post is addressed to nobody.

// These kinds of feed lie just below firstActFeed, and their names are hashed as those of acts are.
const (
	ofAnswers = firstActFeed - 2
	ofReposts = firstActFeed - 1
)

// AnswersFeed holds the replies to an author's posts and the quotes of them, other than the author's own.
func AnswersFeed(author string) Feed { return Feed(string(ofAnswers) + author) }

// RepostedFeed holds the reposts of an author's posts, other than the author's own.
func RepostedFeed(author string) Feed { return Feed(string(ofReposts) + author) }

func (x *indexer) indexAddressees(r *record) {
	for kind, target := range r.Targets {
		switch {
		case target.Author == "" || target.Author == r.Author || target.Refused || r.Key.IsImported():
		case ActKind(kind) == Repost:
			x.addFeed(ofReposts, target.Author)
		default:
			x.addFeed(ofAnswers, target.Author)
		}
	}
}

// AddresseesTopic is for the authors and the mentioned names to whom a post that came, changed or went was addressed,
// and for the authors of those that changed or went. A firehose has very many, so each name is a run of their hashes,
// which [AddresseesIn] reads.
const AddresseesTopic projection.Topic = "posts.addressees"

// HashOfAddressee returns what stands for an author or a mentioned name in [AddresseesTopic].
func HashOfAddressee(name string) uint32 { return uint32(xxhash.Sum64String(name)) }

// AddresseesIn yields the hashes in a name of [AddresseesTopic].
func AddresseesIn(name string) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for rest := name; len(rest) >= 4; rest = rest[4:] {
			if !yield(binary.LittleEndian.Uint32([]byte(rest[:4]))) {
				return
			}
		}
	}
}

func (c *Changes) noteAddressee(name string) {
	if name != "" {
		c.addressees = binary.LittleEndian.AppendUint32(c.addressees, HashOfAddressee(name))
	}
}

// noteAddressees is for a record that has come. With existed, it is for one that has changed or gone.
func (c *Changes) noteAddressees(r *record, existed bool) {
	if r.kind != postRecord {
		return
	}
	if existed {
		c.noteAddressee(r.Author)
	}
	if r.Key.IsImported() {
		return
	}
	for i := range r.Targets {
		c.noteAddressee(r.Targets[i].Author)
	}
	for _, name := range r.Mentions {
		c.noteAddressee(name)
	}
}

// Addressed selects the posts that are in any of some feeds.
type Addressed struct {
	In []Feed
	// AlsoIn, if it is set, is a feed that they must be in too.
	AlsoIn Feed
	NotIn  []Feed
	// NotBy are authors.
	NotBy []string
}

func (a *Addressed) query() segment.Query {
	parts := []segment.Query{inFeeds(a.In), segment.Not(segment.Or(notAPost.query(), inFeeds(a.NotIn), byAuthors(a.NotBy)))}
	if a.AlsoIn != "" {
		parts = append(parts, segment.Term(a.AlsoIn.term()))
	}
	return segment.And(parts...)
}

// Addressed returns the first such posts in a span and in its order, whoever may see them, and without the bodies that
// are in the archive. It leaves out imports.
func (s *Store) Addressed(ctx context.Context, which Addressed, span eventlog.Span, limit int) (posts []Stored, err error) {
	q := which.query()
	err = s.index.Read(ctx, func(snapshot *segment.Snapshot) (err error) {
		var hits []segment.Hit
		for scan := snapshot.Scan(q, span); len(hits) < limit && !scan.Done(); {
			if hits, err = scan.Next(ctx, hits, limit); err != nil {
				return err
			}
			hits = slices.DeleteFunc(hits, func(hit segment.Hit) bool { return hit.Key.IsImported() })
		}
		posts, err = readPosts(ctx, snapshot, hits)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading the posts that are addressed to a user: %w", err)
	}
	return posts, nil
}

// CountAddressed returns how many such posts in a span anyone may see, from postings alone, and the others.
func (s *Store) CountAddressed(
	ctx context.Context, which Addressed, span eventlog.Span,
) (certain int, unsure []Stored, err error) {
	q := which.query()
	doubt := segment.Or(segment.Suspect(), isPrivate.query())
	err = s.index.Read(ctx, func(snapshot *segment.Snapshot) (err error) {
		if certain, err = snapshot.Total(ctx, segment.And(q, segment.Not(doubt)), span); err != nil {
			return err
		}
		unsure, err = nextPosts(ctx, snapshot, snapshot.Scan(segment.And(q, doubt), span), math.MaxInt)
		return err
	})
	if err != nil {
		return 0, nil, fmt.Errorf("counting the posts that are addressed to a user: %w", err)
	}
	return certain, unsure, nil
}

// Outline returns as much of a header as says whose homes and whose counts the post was in. It names no other user.
func (h *Header) Outline() *Header {
	outline := &Header{Author: h.Author, Private: h.Private, RepostOf: h.RepostOf, Feeds: h.Feeds}
	for kind, target := range h.Targets {
		outline.Targets[kind].ID = target.ID
	}
	return outline
}
