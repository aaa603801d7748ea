package stream

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/rule"
)

// Limits bound what a stream may hold and match. Zero means that a limit is not set. Their JSON form is stored.
type Limits struct {
	Rules int64 `json:"rules,omitzero"`
	// Terms bounds the sum of [CountTerms] over the rules.
	Terms int64 `json:"terms,omitzero"`
	// MatchesPerDay bounds the posts and edits that the stream gets in a [Day].
	MatchesPerDay int64 `json:"matches_per_day,omitzero"`
}

// The limits on what a tied key adds to a stream that does not set its own.
const (
	TiedRules = 25_000
	TiedTerms = 500_000
	// TiedLists and TiedListTerms bound a stream's own lists. Where a stream sets Terms, that covers its lists too.
	TiedLists     = 1000
	TiedListTerms = 2_000_000
)

// ForTiedKey returns the limits with the defaults for a tied key filled in.
func (l Limits) ForTiedKey() Limits {
	l.Rules = cmp.Or(l.Rules, TiedRules)
	l.Terms = cmp.Or(l.Terms, TiedTerms)
	return l
}

// Size is what a stream's rules add up to.
type Size struct {
	Rules, Terms int64
}

// Add counts a rule with the given value.
func (s *Size) Add(value string) {
	s.Rules++
	s.Terms += CountTerms(value)
}

// Remove undoes Add.
func (s *Size) Remove(value string) {
	s.Rules--
	s.Terms -= CountTerms(value)
}

// termBytes of a word count as one more term, since long words and unspaced scripts compile to many.
const termBytes = 32

// CountTerms counts a rule's words and operators: the runs of text between spaces and parentheses, apart from OR and
// AND. It parses only a rule with a regular expression, so the catalog can afford it for every rule. Sums of it are stored.
func CountTerms(value string) int64 {
	terms := countWords(value)
	if strings.Contains(value, ":") && strings.Contains(strings.ToLower(value), "regex:") {
		if parsed, err := rule.ParseStored(value); err == nil {
			terms += int64(parsed.RegexSize() / termRegexSize)
		}
	}
	return terms
}

// CheckRegexes refuses a change whose regular expressions alone, of some size so far, are past the limit on terms. So
// the rest of them need not be read.
func (l Limits) CheckRegexes(size int) error {
	if l.Terms > 0 && int64(size/termRegexSize) > l.Terms {
		return fault.New(fault.Invalid, "term_limit",
			`The regular expressions in these rules are over the stream's limit of %d "terms". Nothing was changed.`, l.Terms)
	}
	return nil
}

// termRegexSize of a regular expression counts as one more term, since a short one may compile to much.
const termRegexSize = 4

// CountItemTerms is CountTerms for the items of a list.
func CountItemTerms(items ...string) (terms int64) {
	for _, item := range items {
		terms += max(1, countWords(item), (countPieces(item)+termPieces-1)/termPieces)
	}
	return terms
}

// termPieces count as a term, so that a DID or a handle is one.
const termPieces = 4

// countPieces is about the most words that an item can be split into, each of which takes memory: punctuation parts them,
// and in some scripts each character is one.
func countPieces(item string) (pieces int64) {
	const firstUnspaced = 0x0E00 // Thai
	inWord := false
	for _, r := range item {
		continues := r < firstUnspaced && (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r))
		if r >= firstUnspaced || continues && !inWord {
			pieces++
		}
		inWord = continues
	}
	return pieces
}

func countWords(value string) (terms int64) {
	separates := func(r rune) bool { return r == '(' || r == ')' || unicode.IsSpace(r) }
	for word := range strings.FieldsFuncSeq(value, separates) {
		if word != "OR" && word != "AND" {
			terms += int64(1 + (len(word)-1)/termBytes)
		}
	}
	return terms
}

// CheckGrowth refuses a change to rules that takes a stream past a limit. A stream whose limit was lowered below its
// size may still shrink.
func (l Limits) CheckGrowth(before, after Size) error {
	const cure = `Nothing was changed. Delete some rules or items, or have the operator raise the stream's "limits".`
	switch {
	case l.Rules > 0 && after.Rules > max(l.Rules, before.Rules):
		return fault.New(fault.Invalid, "rule_limit",
			`The stream would have %d rules, and its limit on "rules" is %d. %s`, after.Rules, l.Rules, cure)
	case l.Terms > 0 && after.Terms > max(l.Terms, before.Terms):
		return fault.New(fault.Invalid, "term_limit",
			`The stream's rules and lists would have %d terms, and its limit on "terms" is %d. %s`, after.Terms, l.Terms, cure)
	}
	return nil
}
