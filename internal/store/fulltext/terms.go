// Package fulltext turns posts into the terms of a stored index, and rules into queries on those terms.
//
// Both sides start from what the matcher uses: package clause's view of a post, and its tree of a rule. So a rule
// means the same for stored posts as for new ones. A term is its field's number and then its folded text, so the
// words with one prefix lie together.
package fulltext

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
	"github.com/millrace/millrace/post"
)

// Version changes whenever a post's terms do: with the word rules, or with what this package makes of them.
const Version = words.Version*100 + 1

// FirstFreeKind is above the first byte of every term of this package.
const FirstFreeKind = 64

// maxTermBytes is the longest term that is kept whole. A longer one ends in a hash of the whole instead.
const (
	maxTermBytes  = 80
	termHashBytes = 16
)

// Shorten makes a term fit the index, in place.
func Shorten(term []byte) []byte {
	if len(term) < maxTermBytes {
		return term
	}
	hash := sha256.Sum256(term)
	return append(term[:maxTermBytes-termHashBytes], hash[:termHashBytes]...)
}

// indexed are the fields that have terms of their own. The words of text:, url_title: and url_description: are among
// the keywords. Substrings, numbers and places have no terms.
var indexed = func() (fields clause.Fields) {
	for field := clause.Keyword; field < clause.Contains; field++ {
		if !isAmongKeywords(field) {
			fields = fields.With(field)
		}
	}
	return fields
}()

func isAmongKeywords(field words.Field) bool {
	return field == clause.Text || field == clause.URLTitle || field == clause.URLDescription
}

// isPostID reports the fields whose values are hashed, as they are long and seldom repeat.
func isPostID(field words.Field) bool {
	return field == clause.Conversation || field == clause.ReplyToID || field == clause.RepostOfID
}

// appendTerm appends the stored form of a term to an empty buffer.
func appendTerm(dst []byte, field words.Field, term words.Term, spellings *words.Spellings) []byte {
	dst = spellings.Append(append(dst, byte(field)), term)
	if isPostID(field) {
		return binary.BigEndian.AppendUint64(dst[:1], xxhash.Sum64(dst[1:]))[:7]
	}
	return Shorten(dst)
}

// Reader finds the terms of posts. It serves one goroutine.
type Reader struct {
	document  clause.Document
	spellings words.Spellings
	term      []byte
}

// Read calls add with each of a post's terms. encoded is the post in the native format.
func (r *Reader) Read(p *post.Post, encoded []byte, add func(term []byte)) {
	fields := indexed
	if isASCII(encoded) {
		fields &^= 1 << clause.Unaccented
	}
	r.spellings.Reset()
	r.document.KeepSpellings(&r.spellings)
	r.document.Read(p, fields)
	// Most posts start a conversation, and a query finds those by their ids.
	startsConversation := p.ConversationID == "" && p.ReplyTo == nil && isASCII(p.ID)
	// keywords are those of the text that was split last, and start is where the present text's terms begin.
	var keywords []words.Term
	start := 0
	for i, term := range r.document.Terms {
		field := term.Field()
		switch {
		case term == words.Gap:
			if start < i && r.document.Terms[start].Field() == clause.Keyword {
				keywords = r.document.Terms[start:i]
			}
			start = i + 1
			continue
		case field > clause.BioLocation:
			start = i + 1
			if field == clause.Conversation && startsConversation {
				continue
			}
		case field == clause.Unaccented && i-start < len(keywords) && words.SameText(term, keywords[i-start]):
			continue // a word without accents is found among the keywords
		}
		r.term = appendTerm(r.term[:0], field, term, &r.spellings)
		add(r.term)
	}
}

func isASCII[Text string | []byte](text Text) bool {
	var seen byte
	for i := range len(text) {
		seen |= text[i]
	}
	return seen < 0x80
}
