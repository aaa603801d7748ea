// Package clause defines the syntax tree of a rule, and the document that a post is read into for matching.
// The plain evaluator and the indexes share both, so that they give the same answers.
package clause

import "github.com/millrace/millrace/internal/text/words"

// The parts of a post that a rule can ask about.
const (
	_ words.Field = iota // words.Gap has field zero

	// Split into words.
	Keyword
	Text
	Unaccented
	Cased
	URL
	URLTitle
	URLDescription
	Bio
	BioName
	BioLocation

	// Compared whole.
	Hashtag
	Mention
	Cashtag
	From
	To
	RepostsOf
	Host
	Lang
	Is
	Has
	Place
	PlaceCountry
	Conversation
	ReplyToID
	RepostOfID
	QuoteOfID
	Label
	Source
	Type
	Meta

	// Searched for substrings.
	Contains
	URLContains
	// Written is the texts that keywords see, for regular expressions.
	Written

	// Numbers.
	Followers
	Following
	Posts
	Listed
	Sample
	MetaNumber

	Location

	// No post has terms of these. They name a list or an expression, and ask for what it takes to try one.
	AuthorList
	WordList
	RegexSource
	// Spelled asks for the text of long terms to be kept, as prefixes need.
	Spelled
)

// Fields is a set of fields.
type Fields uint64

// AllFields holds every field.
const AllFields = ^Fields(0)

// Has reports whether f is in the set.
func (s Fields) Has(f words.Field) bool { return s>>f&1 != 0 }

// With returns the set with f added.
func (s Fields) With(f words.Field) Fields { return s | 1<<f }

// withNeeds adds the fields that lists and expressions are tried on.
func (s Fields) withNeeds() Fields {
	if s.Has(AuthorList) {
		s |= fieldsOfItems(AuthorList)
	}
	if s.Has(WordList) {
		s |= fieldsOfItems(WordList).With(Spelled)
	}
	if s.Has(RegexSource) {
		s = s.With(Written)
	}
	return s
}
