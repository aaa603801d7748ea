package poststore

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/store/fulltext"
	"github.com/millrace/millrace/internal/store/segment"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/post"
)

// termKind is the first byte of one of the store's own terms. The values are stored. They are capital letters, which
// sort between the terms of package fulltext and those of feeds, whose kinds are small letters.
type termKind byte

const (
	// These are followed by the hash of a post's id, so whoever looks one up must check the id.

	// isOriginal and isRepost find the post with that id. They are apart so that an ordinary repost need not read the
	// post that it stands for to learn that it is no repost itself.
	isOriginal termKind = 'I'
	isRepost   termKind = 'R'
	// sharesPost finds the reposts and filings that stand for it.
	sharesPost termKind = 'S'
	// attachedTo finds its filings and pointers, which go when it does.
	attachedTo termKind = 'A'
	// carriesPost finds the posts that have it inside them.
	carriesPost termKind = 'C'

	// These are followed by a time.

	// importedAt finds the posts that have a key in that millisecond's range for history.
	importedAt termKind = 'M'
	// expiresAt finds the posts whose time in the store is up by that second.
	expiresAt termKind = 'X'

	// These stand alone.

	notAPost  termKind = 'N'
	isPointer termKind = 'O'
	isPrivate termKind = 'P'
	anyRepost termKind = 'Y'
	// copiesUnnamed finds the reposts that may have copied a post's content without carrying it, so without its author.
	copiesUnnamed termKind = 'K'
)

const (
	idHashBytes = 5
	timeBytes   = 6
)

// idTerm is a kind and the hash of an id. Letter case is left out of the hash, for conversation_id: ignores it.
type idTerm [1 + idHashBytes]byte

func termOfID[ID string | []byte](kind termKind, id ID) (term idTerm) {
	var space [128]byte
	lower := space[:0]
	for i := range len(id) {
		c := id[i]
		if c-'A' < 26 {
			c |= 0x20
		}
		lower = append(lower, c)
	}
	var hash [8]byte
	binary.BigEndian.PutUint64(hash[:], xxhash.Sum64(lower))
	term[0] = byte(kind)
	copy(term[1:], hash[:])
	return term
}

func (t idTerm) as(kind termKind) idTerm {
	t[0] = byte(kind)
	return t
}

func (t idTerm) query() segment.Query { return segment.Term(t[:]) }

func appendTimeTerm(dst []byte, kind termKind, at int64) []byte {
	var number [8]byte
	binary.BigEndian.PutUint64(number[:], uint64(min(at, 1<<(8*timeBytes)-1)))
	return append(append(dst, byte(kind)), number[8-timeBytes:]...)
}

func timeOfTerm(term []byte) (at int64) {
	for _, b := range term[1:] {
		at = at<<8 | int64(b)
	}
	return at
}

// expirySecond rounds up, so that no post goes early.
func expirySecond(unixMilli int64) int64 { return (unixMilli + 999) / 1000 }

func appendFeedTerm(dst []byte, kind FeedKind, name string) []byte {
	if kind.holdsActs() || kind == ofAnswers || kind == ofReposts {
		return appendActTerm(dst, kind, name)
	}
	return fulltext.Shorten(append(append(dst, byte(kind)), name...))
}

func (f Feed) term() []byte { return appendFeedTerm(nil, f.Kind(), f.Name()) }

func (k termKind) query() segment.Query { return segment.Term([]byte{byte(k)}) }

func inFeeds(feeds []Feed) segment.Query {
	terms := make([]segment.Query, len(feeds))
	var term []byte
	for i, feed := range feeds {
		term = appendFeedTerm(term[:0], feed.Kind(), feed.Name())
		terms[i] = segment.Term(term)
	}
	return segment.Or(terms...)
}

func withID(id string) segment.Query {
	term := termOfID(isOriginal, id)
	return segment.Or(term.query(), term.as(isRepost).query())
}

// indexer gives records their terms.
type indexer struct {
	restrictions *Restrictions
	record       record
	decoder      native.Decoder
	post         post.Post
	words        fulltext.Reader
	term         []byte
	add          func([]byte)
}

// Index implements segment.Indexer.
func (x *indexer) Index(ctx context.Context, d *segment.Document, add func([]byte)) (suspect bool, err error) {
	r := &x.record
	if err := r.decode(d); err != nil {
		return false, err
	}
	x.add = add
	if r.kind == reservationRecord {
		x.indexReservation(r)
		return false, nil
	}
	if r.kind == stubRecord {
		x.indexStub(r)
		return false, nil
	}
	if r.kind != postRecord {
		x.indexAttached(r)
		return false, nil
	}
	if r.Unstored {
		x.indexFeedStub(r)
		return false, nil
	}
	x.restrictions.prefetch(r.ID)
	x.indexHeader(r)
	if len(d.Body) == 0 {
		return false, nil // it is in the archive, and its segment is rebuilt later
	}
	if err := x.decoder.View(d.Body, &x.post); err != nil {
		return false, fmt.Errorf("indexing the post at key %d: %w", d.Key, err)
	}
	x.words.Read(&x.post, add)
	return x.indexCarried(ctx, r)
}

// Owners implements segment.Indexer.
func (x *indexer) Owners(head []byte) []string {
	if x.record.decode(&segment.Document{Head: head}) != nil {
		return nil // its block has passed a checksum, and it was read when it was indexed
	}
	return append(x.record.Carried, x.record.Author)
}

func (x *indexer) addID(kind termKind, id string) {
	term := termOfID(kind, id)
	x.term = append(x.term[:0], term[:]...)
	x.add(x.term)
}

func (x *indexer) addFeed(kind FeedKind, name string) {
	x.term = appendFeedTerm(x.term[:0], kind, name)
	x.add(x.term)
}

func (x *indexer) addTime(kind termKind, at int64) {
	x.term = appendTimeTerm(x.term[:0], kind, at)
	x.add(x.term)
}

func (x *indexer) addFlag(kind termKind) {
	x.term = append(x.term[:0], byte(kind))
	x.add(x.term)
}

func (x *indexer) indexAttached(r *record) {
	x.addFlag(notAPost)
	x.addID(attachedTo, r.ID)
	for _, feed := range r.feeds {
		x.addFeed(feed.Kind(), feed.Name())
	}
	if r.kind == pointerRecord {
		x.addFlag(isPointer)
	} else {
		x.addID(sharesPost, r.standsFor())
		for _, feed := range r.Backdated {
			x.addFeed(feed.Kind(), feed.Name())
		}
		x.addFeed(carrying, r.Author) // it has a copy of the header
	}
}

func (x *indexer) indexHeader(r *record) {
	if r.RepostOf == "" {
		x.addID(isOriginal, r.ID)
	} else {
		x.addID(isRepost, r.ID)
		x.addFlag(anyRepost)
		x.addID(sharesPost, r.RepostOf)
	}
	x.addFeed(OfUser, r.Author)
	for _, name := range r.Feeds {
		x.addFeed(Named, name)
	}
	for _, name := range r.Mentions {
		x.addFeed(Mentioned, MentionFeed(name).Name())
	}
	for _, feed := range r.Backdated {
		x.addFeed(feed.Kind(), feed.Name())
	}
	for _, author := range r.Carried {
		x.addFeed(carrying, author)
	}
	if r.Private {
		x.addFlag(isPrivate)
	}
	x.indexActs(r)
	x.indexTimes(r)
}

func (x *indexer) indexTimes(r *record) {
	if r.Key.IsImported() {
		x.addTime(importedAt, r.Key.UnixMilli())
	}
	if r.ExpiresAt != 0 {
		x.addTime(expiresAt, expirySecond(r.ExpiresAt))
	}
}

// indexCarried adds the terms by which a post is marked as suspect when something in it is withheld later, and
// reports whether anything is already.
func (x *indexer) indexCarried(ctx context.Context, r *record) (suspect bool, err error) {
	p := &x.post
	carried := Carried(p)
	for _, inner := range carried {
		x.addID(carriesPost, inner.ID)
	}
	unnamed := copiesByID(p) && !r.OwnWords
	for _, inner := range carried {
		unnamed = unnamed || copiesByID(inner)
	}
	if unnamed {
		x.addFlag(copiesUnnamed)
		return true, nil
	}
	ofPost, ofAuthor := x.restrictions.Suspects(x.restrictions.Probe(r.ID, r.Author))
	if ofPost&(Deleted|Hidden) != 0 || ofAuthor != 0 {
		return true, nil
	}
	suspect, err = x.restrictions.Strip(ctx, p, r.OwnWords, anyReason)
	if sqldb.IsUnavailable(err) {
		return true, nil // the partition of a carried post is down, which need not stop this one
	}
	return suspect, err
}

// copiesByID reports a repost that has content, and only the id of the post that it may have that from.
func copiesByID(p *post.Post) bool {
	return p.RepostOf != nil && p.RepostOf.Post == nil && native.HasContent(p)
}
