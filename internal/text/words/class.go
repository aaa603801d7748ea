// Package words splits text into the words, tags and links that rules see, and
// folds them for comparison. Rules and posts go through the same code, so the
// two cannot disagree about what a word is.
package words

import (
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// class is the part that a character plays in splitting.
type class uint8

const (
	separator class = iota
	letter          // a letter or digit of a script that puts spaces between words
	unspaced        // a letter, digit or mark of a script that does not
	mark            // belongs to whatever word it follows
	selector        // a variation selector: never compared, never a boundary
	emoji
	flagHalf // a regional indicator; two make a flag
	skinTone
)

const (
	zeroWidthJoiner = '\u200d'
	keycap          = '\u20e3'
)

// trait packs a character's class (low byte) with the one character that it
// folds to whatever surrounds it (the rest), or zero if there is none such.
type trait uint32

func (t trait) class() class { return class(t) }
func (t trait) folded() rune { return rune(t >> 8) }

// traitPages covers the two planes where nearly all text lives. A page is worked out when it is first needed.
var traitPages [0x200]atomic.Pointer[[256]trait]

func traitOf(r rune) trait {
	if page := traitPages[r>>8&0x1FF].Load(); page != nil && r < 0x20000 {
		return page[byte(r)]
	}
	return learnTrait(r)
}

func learnTrait(r rune) trait {
	if r >= 0x20000 {
		return trait(classify(r))
	}
	var page [256]trait
	var folder Folder
	var char, folded []byte
	for i := range page {
		r := r&^0xFF | rune(i)
		page[i] = trait(classify(r))
		if !unicode.IsGraphic(r) || page[i].class() == selector {
			continue
		}
		char = utf8.AppendRune(char[:0], r)
		folded = folder.appendInContext(folded[:0], char)
		to, size := utf8.DecodeRune(folded)
		if size > 0 && size == len(folded) && norm.NFKC.Properties(char).BoundaryBefore() &&
			norm.NFKC.Properties(folded).BoundaryBefore() {
			page[i] |= trait(to) << 8
		}
	}
	traitPages[r>>8].Store(&page)
	return page[byte(r)]
}

// decode and appendRune are those of package utf8, but quicker for the two-byte characters of most spaced scripts.
func decode(s string) (rune, int) {
	if len(s) > 1 && s[0]-0xC2 < 0x1E && s[1]&0xC0 == 0x80 {
		return rune(s[0]&0x1F)<<6 | rune(s[1]&0x3F), 2
	}
	return utf8.DecodeRuneInString(s)
}

func appendRune(dst []byte, r rune) []byte {
	if uint32(r-0x80) < 0x780 {
		return append(dst, 0xC0|byte(r>>6), 0x80|byte(r)&0x3F)
	}
	return utf8.AppendRune(dst, r)
}

// classAt returns the class and byte length of the character at s[i].
func classAt(s string, i int) (class, int) {
	if i >= len(s) {
		return separator, 0
	}
	if c := s[i]; c < utf8.RuneSelf {
		if isAlnum(c) {
			return letter, 1
		}
		return separator, 1
	}
	r, size := utf8.DecodeRuneInString(s[i:])
	return traitOf(r).class(), size
}

func isAlnum(c byte) bool { return isDigit(c) || (c|0x20)-'a' < 26 }
func isDigit(c byte) bool { return c-'0' < 10 }

func classify(r rune) class {
	switch {
	case unicode.Is(unicode.Variation_Selector, r):
		return selector
	case r >= 0x1F3FB && r <= 0x1F3FF:
		return skinTone
	case unicode.Is(unicode.Regional_Indicator, r):
		return flagHalf
	case unicode.Is(pictographic, r):
		return emoji
	case r == keycap || !unicode.In(r, unicode.L, unicode.N, unicode.M):
		return separator
	case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unspacedByExtension):
		return unspaced
	case unicode.IsMark(r):
		return mark
	default:
		return letter
	}
}
