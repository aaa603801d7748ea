// Package fulltext turns posts into the terms of a stored index, and rules into queries on those terms.
//
// Both sides start from what the matcher uses: package clause's view of a post, and its tree of a rule. So a rule
// means the same for stored posts as for new ones. A term is its field's number and then its folded text, so the
// words with one prefix lie together.
package fulltext

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"strings"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
	"github.com/millrace/millrace/post"
)

// Version changes whenever a post's terms do: with the word rules, or with what this package makes of them.
const Version = words.Version*100 + 2

// AuthorKind starts the term, with an author's id, under which the store itself lists that author's posts. It spares
// this package a term for nearly every post. The kinds of this package's own terms are below segment.FirstFilteredKind.
const AuthorKind = 'u'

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

// indexed are the fields that have terms of their own. The words of text:, case:, url_title: and url_description: are
// among the keywords, and those of fold: are made from them. Substrings, numbers and places have no terms.
var indexed = func() (fields clause.Fields) {
	for field := clause.Keyword; field < clause.Contains; field++ {
		if !isAmongKeywords(field) && field != clause.Unaccented && field != clause.Cased {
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
	return field == clause.Conversation || field == clause.ReplyToID || field == clause.RepostOfID ||
		field == clause.QuoteOfID
}

// stored turns a field and its text into a term, in place.
func stored(term []byte) []byte {
	if isPostID(words.Field(term[0])) {
		const hashBytes = 6
		return binary.BigEndian.AppendUint64(term[:1], xxhash.Sum64(term[1:]))[:1+hashBytes]
	}
	return Shorten(term)
}

// Reader finds the terms of posts. It serves one goroutine.
type Reader struct {
	document clause.Document
	splitter words.Splitter
	term     []byte
	plain    []byte
}

// Read calls add with each of a post's terms.
func (r *Reader) Read(p *post.Post, add func(term []byte)) {
	r.document.Read(p, indexed.With(clause.Spelled))
	// Most posts start a conversation, and a query finds those by their ids.
	startsConversation := p.ConversationID == "" && p.ReplyTo == nil && isASCII(p.ID)
	for _, term := range r.document.Terms {
		field := term.Field()
		if term == words.Gap || field == clause.Conversation && startsConversation {
			continue
		}
		r.term = r.document.AppendText(append(r.term[:0], byte(field)), term)
		if field == clause.From && string(r.term[1:]) == p.Author.ID {
			continue // see AuthorKind
		}
		if field == clause.Keyword && !term.IsShortASCII() {
			r.addUnaccented(r.term[1:], add)
		}
		add(stored(r.term))
	}
}

// addUnaccented adds a word's term for fold:, unless it has no accents and so is found among the keywords.
func (r *Reader) addUnaccented(word []byte, add func([]byte)) {
	if plain := r.splitter.WithoutAccents(word); len(plain) > 0 && !bytes.Equal(plain, word) {
		r.plain = append(append(r.plain[:0], byte(clause.Unaccented)), plain...)
		add(stored(r.plain))
	}
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}
