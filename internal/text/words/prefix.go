package words

import (
	"hash/maphash"
	"strings"
	"unicode/utf8"
)

// A prefix has at least MinPrefixCharacters and at most MaxPrefixBytes, once it is folded.
const (
	MinPrefixCharacters = 2
	MaxPrefixBytes      = 63
)

// IsPrefix reports whether the term stands for every word that starts with its text. Its Size is then that of the text,
// however long. Posts have no such terms.
func (t Term) IsPrefix() bool { return t.Hi&prefixBit != 0 }

// IsLong reports whether the term is too long to hold its own text.
func (t Term) IsLong() bool { return t.Size() > inlineBytes }

// NewPrefix returns the prefix term for up to MaxPrefixBytes that are already folded.
func NewPrefix(field Field, folded []byte) Term {
	if len(folded) <= inlineBytes {
		return NewTerm(field, folded).Prefix(len(folded))
	}
	return pack(field, maphash.Bytes(seeds[0], folded), maphash.Bytes(seeds[1], folded)>>16|prefixBit, len(folded))
}

// Prefix is a quicker NewPrefix for the first size bytes of a term that is not long.
func (t Term) Prefix(size int) Term {
	if size <= 8 {
		return pack(t.Field(), t.Lo&(1<<(8*uint(size))-1), prefixBit, size)
	}
	return pack(t.Field(), t.Lo, t.Hi&(1<<(8*uint(size-8))-1)|prefixBit, size)
}

// PrefixStar returns the offset of the first * in s that ends a word, or -1. One inside a word is punctuation, and so
// are several in a row, as in "f***". In an unspaced script a keyword is a substring already.
func PrefixStar(s string) int {
	for from := 0; ; {
		star := strings.IndexByte(s[from:], '*')
		if star < 0 {
			return -1
		}
		star += from
		from = star + 1
		_, size := utf8.DecodeLastRuneInString(s[:star])
		before, _ := classAt(s, star-size)
		after, _ := classAt(s, from)
		endsWord := (before == letter || before == mark) && after != letter && after != unspaced
		if endsWord && !strings.HasPrefix(s[from:], "*") && keycapEnd(s, star) == star {
			return star
		}
	}
}

// AppendPattern is Append for the text of a rule, where a word that ends in * is a prefix. If one is too short or too
// long for that, it stays a word and ok is false. The splitter must have Spellings.
func (sp *Splitter) AppendPattern(dst []Term, s string, field Field, options Options) (_ []Term, ok bool) {
	ok = true
	for star := PrefixStar(s); star >= 0; star = PrefixStar(s) {
		before := len(dst)
		dst = sp.Append(dst, s[:star], field, options)
		if last := len(dst) - 1; last >= before && !dst[last].Joined() {
			var fits bool
			dst[last], fits = sp.ToPrefix(dst[last])
			ok = ok && fits
		}
		s = s[star+1:]
	}
	return sp.Append(dst, s, field, options), ok
}

// ToPrefix turns a term that the splitter has made into a prefix. If it is too short or too long, it stays as it is.
func (sp *Splitter) ToPrefix(term Term) (_ Term, ok bool) {
	sp.word = sp.Spellings.Append(sp.word[:0], term)
	if utf8.RuneCount(sp.word) < MinPrefixCharacters || len(sp.word) > MaxPrefixBytes {
		return term, false
	}
	prefix := NewPrefix(term.Field(), sp.word)
	sp.Spellings.remember(prefix, sp.word)
	return prefix, true
}
