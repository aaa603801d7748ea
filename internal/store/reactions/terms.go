package reactions

import (
	"context"
	"crypto/sha256"
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"github.com/millrace/millrace/internal/store/segment"
)

// termsVersion is that of the indexer.
const termsVersion = 1

// termKind is the first byte of a term. The values are stored.
type termKind byte

const (
	// These are followed by a digest.

	// onPost and byUser find all of a post's reactions, and all of a user's.
	onPost termKind = 'P'
	byUser termKind = 'U'
	// notifies finds the reactions that notify the author of their posts, and toAuthor the others to those posts.
	notifies termKind = 'N'
	toAuthor termKind = 'A'
	// duplicates finds those that are withheld because this linked author has made the same.
	duplicates termKind = 'D'
	// withRecord finds a reaction by its user and its record together.
	withRecord termKind = 'R'

	// countedAs is followed by a post's digest and a kind. Its postings are both the list and the count.
	countedAs termKind = 'C'
	// identifies is followed by a user's digest, a post's and a kind. So a user's terms lie together, and say what they
	// have reacted to without a document being read.
	identifies termKind = 'I'
	// ofKind is followed by a kind.
	ofKind termKind = 'K'
	// expiresAt is followed by a Unix second.
	expiresAt termKind = 'X'

	// These stand alone.

	isUnlisted termKind = 'H'
	isWaiting  termKind = 'W'
)

// digest stands for an id in terms. Counts cannot check it against the id, so eight of its bytes are from a hash that
// nobody can aim. The four before them are from one that is quick enough to rule out each post of each page.
type digest [12]byte

func digestOf(id []byte) (d digest) {
	binary.BigEndian.PutUint32(d[:], uint32(xxhash.Sum64(id)))
	strong := sha256.Sum256(id)
	copy(d[4:], strong[:])
	return d
}

func digestOfID(id string) digest { return digestOf([]byte(id)) }

// quickPart returns the start of a digest, and quickPartOf that of an id's.
func (d *digest) quickPart() uint32 { return binary.BigEndian.Uint32(d[:]) }
func quickPartOf(id string) uint32  { return uint32(xxhash.Sum64String(id)) }

// recordDigest parts its two by a control character, which no id has.
func recordDigest(user, record string) digest { return digestOfID(user + "\x00" + record) }

func (k termKind) append(dst []byte, digests ...digest) []byte {
	dst = append(dst, byte(k))
	for i := range digests {
		dst = append(dst, digests[i][:]...)
	}
	return dst
}

// of returns the term for an id.
func (k termKind) of(id string) []byte { return k.append(nil, digestOfID(id)) }

// anyOf holds for the reactions that have the term for any of the ids.
func (k termKind) anyOf(ids ...string) segment.Query {
	terms := make([]segment.Query, len(ids))
	for i, id := range ids {
		terms[i] = segment.Term(k.of(id))
	}
	return segment.Or(terms...)
}

// query holds for the reactions that have a term which stands alone.
func (k termKind) query() segment.Query { return segment.Term(k.append(nil)) }

func kindQuery(kind string) segment.Query { return segment.Term(append(ofKind.append(nil), kind...)) }

func countedQuery(post, kind string) segment.Query {
	return segment.Term(append(countedAs.of(post), kind...))
}

// isCounted holds for the reactions that anyone may see listed.
func isCounted() segment.Query {
	return segment.Not(segment.Or(isUnlisted.query(), kindQuery(Bookmark)))
}

func appendExpiryTerm(dst []byte, second int64) []byte {
	return binary.BigEndian.AppendUint64(expiresAt.append(dst), uint64(second))
}

func secondOf(expiryTerm []byte) int64 { return int64(binary.BigEndian.Uint64(expiryTerm[1:])) }

// indexer implements segment.Indexer.
type indexer struct {
	space [segment.MaxTermBytes]byte
}

func (x *indexer) Index(_ context.Context, d *segment.Document, add func([]byte)) (suspect bool, err error) {
	h, err := readHead(d.Head)
	if err != nil {
		return false, err
	}
	term := x.space[:0]
	post, user := digestOf(h.post), digestOf(h.user)
	add(onPost.append(term, post))
	add(byUser.append(term, user))
	add(append(identifies.append(term, user, post), h.kind...))
	add(append(ofKind.append(term), h.kind...))
	if !h.standing.isListed() {
		add(isUnlisted.append(term))
	} else if string(h.kind) != Bookmark {
		add(append(countedAs.append(term, post), h.kind...))
	}
	switch h.standing {
	case waiting:
		add(isWaiting.append(term))
	case notifying:
		add(notifies.append(term, digestOf(h.author)))
	default:
		add(toAuthor.append(term, digestOf(h.author)))
	}
	if h.standing == duplicate {
		add(duplicates.append(term, digestOf(h.original)))
	}
	if len(h.record) > 0 {
		add(withRecord.append(term, recordDigest(string(h.user), string(h.record))))
	}
	if h.expiresAt != 0 {
		add(appendExpiryTerm(term, h.expiresAt))
	}
	return false, nil
}

// Owners is asked only about the archive, which has no reactions.
func (*indexer) Owners([]byte) []string { return nil }

// termsNaming returns the terms of all the reactions that name a user.
func termsNaming(user string) [][]byte {
	return [][]byte{byUser.of(user), notifies.of(user), toAuthor.of(user), duplicates.of(user)}
}
