package words

import (
	"strings"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"github.com/millrace/millrace/internal/base/swar"
)

// Splitter cuts text into terms. Like Folder it is scratch space for one
// goroutine, and its zero value is ready.
type Splitter struct {
	Folder
	// Spellings, if set, is told of each long term.
	Spellings *Spellings
	word      []byte
}

// Options vary how text is split.
type Options uint8

// The ways to vary splitting.
const (
	// SkipURLs leaves out the words inside URLs.
	SkipURLs Options = 1 << iota
	// NoAccents strips accents from each word, and spells out its ligatures.
	NoAccents
	// DotlessI reads a capital I as ı.
	DotlessI
	// KeepCase leaves letter case as it is. It goes with SkipURLs only.
	KeepCase
)

// Append appends the words of s to dst. In an unspaced script each character
// is a term, joined to the one before, which makes a keyword a substring there.
func (sp *Splitter) Append(dst []Term, s string, field Field, options Options) []Term {
	for options&SkipURLs != 0 {
		start, end := findURL(s)
		if start < 0 {
			break
		}
		dst = sp.appendWords(dst, s[:start], field, options)
		s = s[end:]
	}
	return sp.appendWords(dst, s, field, options)
}

// Value returns the one term for the whole of s, folded.
func (sp *Splitter) Value(field Field, s string) Term {
	if len(s) <= inlineBytes {
		if lo, hi := swar.Load(s, 0), swar.Load(s, min(8, len(s))); (lo|hi)&swar.High == 0 {
			return pack(field, lowerASCII(lo), lowerASCII(hi), len(s))
		}
	}
	sp.word = sp.Folder.Append(sp.word[:0], s)
	return sp.Spellings.NewTerm(field, sp.word)
}

// DotlessValue is Value with each capital I read as ı.
func (sp *Splitter) DotlessValue(field Field, s string) Term {
	sp.word = sp.AppendDotless(sp.word[:0], s)
	return sp.Spellings.NewTerm(field, sp.word)
}

func (sp *Splitter) appendWords(dst []Term, s string, field Field, options Options) []Term {
	if options&KeepCase != 0 {
		return sp.appendCasedWords(dst, s, field)
	}
	if options&DotlessI != 0 {
		for i := 0; i < len(s); {
			dst, i = sp.appendWord(dst, s, i, field, options)
		}
		return dst
	}
	for i := 0; i < len(s); {
		c := s[i]
		if c >= utf8.RuneSelf {
			dst, i = sp.appendUnusual(dst, s, i, field, options)
			continue
		}
		if !isAlnum(c) {
			if (c == '#' || c == '*') && keycapEnd(s, i) > i {
				dst, i = sp.appendWord(dst, s, i, field, options)
			} else {
				i++
			}
			continue
		}
		// A short ASCII word, eight bytes at a time.
		lo, size := alnumPrefix(swar.Load(s, i))
		var hi uint64
		if size == 8 {
			var more int
			hi, more = alnumPrefix(swar.Load(s, i+8))
			size += more
		}
		if end := i + size; size <= inlineBytes && (end == len(s) || s[end] < utf8.RuneSelf) {
			dst = append(dst, pack(field, lo, hi, size))
			i = end
		} else {
			dst, i = sp.appendUnusual(dst, s, i, field, options)
		}
	}
	return dst
}

// alnumPrefix returns the leading ASCII letters and digits of x in lower case, and their count.
func alnumPrefix(x uint64) (lower uint64, size int) {
	lower = x | swar.Ones*0x20 // digits have this bit already
	size = swar.First(^(swar.Between(x, '0', '9') | swar.Between(lower, 'a', 'z')) & swar.High)
	return lower & (1<<(8*uint(size)) - 1), size
}

func lowerASCII(x uint64) uint64 { return x | swar.Between(x, 'A', 'Z')>>2 }

// quickWord folds a word of a spaced script as it reads it, into sp.word, and returns its end.
// It returns i if there is no such word at s[i], or if the word has a character that needs the general path.
func (sp *Splitter) quickWord(s string, i int) (end int) {
	word := sp.word[:0]
	for end = i; end < len(s); {
		if c := s[end]; c < utf8.RuneSelf {
			if !isAlnum(c) {
				break
			}
			word = append(word, c|0x20)
			end++
			continue
		}
		r, size := decode(s[end:])
		t := traitOf(r)
		if c := t.class(); c != letter && c != mark {
			if c == ignorable || r == keycap || r == circledM {
				return i
			}
			break
		}
		if t.folded() == 0 {
			return i
		}
		word = appendRune(word, t.folded())
		end += size
	}
	sp.word = word
	return end
}

// appendUnusual takes the word or separator at s[i] that is not a short ASCII word, and returns its end.
func (sp *Splitter) appendUnusual(dst []Term, s string, i int, field Field, options Options) ([]Term, int) {
	if end := sp.quickWord(s, i); end > i && options&NoAccents == 0 {
		return append(dst, sp.Spellings.NewTerm(field, sp.word)), end
	}
	return sp.appendWord(dst, s, i, field, options)
}

// appendWord is the general path. It takes the word or separator at s[i] and returns its end.
func (sp *Splitter) appendWord(dst []Term, s string, i int, field Field, options Options) ([]Term, int) {
	first, size := classAt(s, i)
	end := keycapEnd(s, i)
	switch {
	case end > i:
	case first == emoji || first == flagHalf:
		end = emojiEnd(s, i)
	case first == letter || first == mark || first == unspaced:
		end = runEnd(s, i+size, first == unspaced)
		switch {
		case options&DotlessI != 0:
			sp.word = sp.AppendDotless(sp.word[:0], s[i:end])
		case options&KeepCase != 0 && first != unspaced:
			sp.word = sp.appendCased(sp.word[:0], s[i:end])
		default:
			sp.word = sp.Folder.Append(sp.word[:0], s[i:end])
		}
		if first == unspaced {
			return appendCharacters(dst, sp.word, field), end
		}
		word := sp.word
		if options&NoAccents != 0 {
			word = sp.withoutAccents(word)
		}
		if len(word) > 0 {
			dst = append(dst, sp.Spellings.NewTerm(field, word))
		}
		return dst, end
	default:
		return dst, i + size
	}
	return append(dst, sp.emojiTerm(field, s[i:end])), end
}

// emojiTerm leaves out the skin tones and variation selectors of an emoji.
func (sp *Splitter) emojiTerm(field Field, emoji string) Term {
	sp.word = sp.word[:0]
	for _, r := range emoji {
		if c := traitOf(r).class(); c != ignorable && c != skinTone || r == zeroWidthJoiner {
			sp.word = utf8.AppendRune(sp.word, r)
		}
	}
	return sp.Spellings.NewTerm(field, sp.word)
}

func appendCharacters(dst []Term, run []byte, field Field) []Term {
	var joined uint64
	for len(run) > 0 {
		_, size := utf8.DecodeRune(run)
		term := NewTerm(field, run[:size])
		term.Hi |= joined
		dst = append(dst, term)
		run = run[size:]
		joined = joinedBit
	}
	return dst
}

// runEnd returns the end of a word that continues at s[i].
func runEnd(s string, i int, inUnspaced bool) int {
	for i < len(s) {
		c, size := classAt(s, i)
		sameScript := (c == unspaced || c == softBreak) && inUnspaced || c == letter && !inUnspaced && keycapEnd(s, i) == i
		if !sameScript && c != mark && c != ignorable {
			break
		}
		i += size
	}
	return i
}

// keycapEnd returns the end of the keycap emoji at s[i], or i if there is none.
func keycapEnd(s string, i int) int {
	if c := s[i]; !isDigit(c) && c != '#' && c != '*' {
		return i
	}
	rest, ok := strings.CutPrefix(strings.TrimPrefix(s[i+1:], "\ufe0f"), string(keycap))
	if !ok {
		return i
	}
	return len(s) - len(rest)
}

// emojiEnd returns the end of the flag, or the emoji with all that is joined to it, at s[i].
func emojiEnd(s string, i int) int {
	first, size := classAt(s, i)
	i += size
	if first == flagHalf {
		if next, size := classAt(s, i); next == flagHalf {
			i += size
		}
		return i
	}
	for i < len(s) {
		r, size := utf8.DecodeRuneInString(s[i:])
		c, _ := classAt(s, i)
		if r == zeroWidthJoiner {
			next, more := classAt(s, i+size)
			if next != emoji {
				break
			}
			size += more
		} else if c != ignorable && c != skinTone && !isFlagTag(r) {
			break
		}
		i += size
	}
	return i
}

// LosesCharacters reports whether splitting would drop something from s that
// is likely to be meant, as in "c++". Punctuation between words is not lost:
// it makes a phrase.
func LosesCharacters(s string) bool {
	_, size := utf8.DecodeLastRuneInString(s)
	first, _ := classAt(s, 0)
	last, _ := classAt(s, len(s)-size)
	return s != "" && (first == separator || last == separator) && !strings.HasSuffix(s, string(keycap))
}

// HasIgnoredLetter reports whether s has a character that Unicode counts as part of a word, such as the Arabic tatweel,
// although it makes no word here.
func HasIgnoredLetter(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool {
		return r == modifierApostrophe ||
			traitOf(r).class() == ignorable && !unicode.In(r, unicode.Cf, unicode.Variation_Selector)
	})
}

// WithoutAccents returns the folded text of one term as the option NoAccents would have made it. It is valid until the
// splitter's next use.
func (sp *Splitter) WithoutAccents(folded []byte) []byte {
	text := unsafe.String(unsafe.SliceData(folded), len(folded)) // it is not kept
	// A word may start with a character of any other class once it is folded, as ⑴ and ㊀ do.
	first, size := classAt(text, 0)
	if first == emoji || first == flagHalf || first == unspaced && size == len(text) || keycapEnd(text, 0) > 0 {
		return folded
	}
	return sp.withoutAccents(folded)
}
