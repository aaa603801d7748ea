package words

import (
	"strings"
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
	ignorable       // invisible, or only stretches a word: never compared, never a boundary
	softBreak       // the zero-width space: never compared, and a boundary only in spaced scripts
	emoji
	flagHalf // a regional indicator; two make a flag
	skinTone
)

const (
	zeroWidthJoiner = '\u200d'
	zeroWidthSpace  = '\u200b'
	keycap          = '\u20e3'
	// Unicode calls these three letters. The first two stretch a word of Arabic or N'Ko.
	tatweel            = '\u0640'
	lajanyalan         = '\u07fa'
	modifierApostrophe = '\u02bc'
	// circledM is both an emoji and a letter of the circled alphabet.
	circledM = 'Ⓜ'
)

// dropped reports whether folding removes the characters of a class.
func (c class) dropped() bool { return c == ignorable || c == softBreak }

// trait holds a character's class in its low byte, and the character that it folds to above that. The latter is zero
// if the character folds to several, or if its folding depends on its neighbours.
type trait uint32

func (t trait) class() class { return class(t) }
func (t trait) folded() rune { return rune(t >> 8) }

// traitPages covers the two planes where nearly all text lives. A page is computed when it is first needed.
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
		if !unicode.IsGraphic(r) || page[i].class().dropped() {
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
	if r == circledM && besideCircledLetter(s[:i], s[i+size:]) {
		return letter, size
	}
	return traitOf(r).class(), size
}

func besideCircledLetter(before, after string) bool {
	previous, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(before, "\ufe0f"))
	next, _ := utf8.DecodeRuneInString(strings.TrimPrefix(after, "\ufe0f"))
	circled := func(r rune) bool { return r >= 'Ⓐ' && r <= 'ⓩ' && r != circledM }
	return circled(previous) || circled(next)
}

// continuesAddress reports whether the character at s[i] is one that a tag or a URL may have inside but not at its end,
// because it cannot be seen. Marks of writing direction are not among them: apps put those around tags and links.
func continuesAddress(s string, i int) bool {
	if s[i] < utf8.RuneSelf {
		return false
	}
	r, _ := utf8.DecodeRuneInString(s[i:])
	return traitOf(r).class() == ignorable && !unicode.Is(unicode.Bidi_Control, r)
}

func isAlnum(c byte) bool { return isDigit(c) || (c|0x20)-'a' < 26 }
func isDigit(c byte) bool { return c-'0' < 10 }

func classify(r rune) class {
	switch {
	case r == zeroWidthSpace:
		return softBreak
	case isIgnorable(r):
		return ignorable
	case r >= 0x1F3FB && r <= 0x1F3FF:
		return skinTone
	case unicode.Is(unicode.Regional_Indicator, r):
		return flagHalf
	case unicode.Is(pictographic, r):
		return emoji
	case unicode.Is(unicode.So, r):
		return classifySymbol(r)
	case r == keycap || r == modifierApostrophe || !unicode.In(r, unicode.L, unicode.N, unicode.M):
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

// isIgnorable follows Unicode's Default_Ignorable_Code_Point. It leaves out the Hangul fillers, which people use as
// blanks, and the tag characters, which tell one region's flag from another's.
func isIgnorable(r rune) bool {
	switch {
	case r == tatweel, r == lajanyalan, unicode.Is(unicode.Variation_Selector, r):
		return true
	case unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r):
		return unicode.IsMark(r)
	default:
		return unicode.Is(unicode.Cf, r) && !unicode.Is(unicode.Prepended_Concatenation_Mark, r) && !isFlagTag(r)
	}
}

// isFlagTag reports whether r is one of the characters that spell a region after a black flag.
func isFlagTag(r rune) bool { return r >= 0xE0020 && r <= 0xE007F }

// classifySymbol gives a symbol that is another form of a letter, such as ⓐ, 🄰 or ㋐, the class of that letter.
// Abbreviations such as № and ℠ stay separators, so that the word beside them is still found.
func classifySymbol(r rune) class {
	plain := []rune(norm.NFKC.String(string(r)))
	for _, c := range plain {
		if !unicode.IsLetter(c) {
			return separator
		}
	}
	c := classify(plain[0])
	if len(plain) > 1 && c != unspaced {
		return separator
	}
	return c
}
