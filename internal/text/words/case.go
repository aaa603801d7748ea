package words

import (
	"encoding/binary"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/millrace/millrace/internal/base/swar"
)

// appendCasedWords is appendWords for the option KeepCase.
func (sp *Splitter) appendCasedWords(dst []Term, s string, field Field) []Term {
	for i := 0; i < len(s); {
		if c := s[i]; c < utf8.RuneSelf && !isAlnum(c) && c != '#' && c != '*' {
			i++
			continue
		}
		lo, size := casedPrefix(swar.Load(s, i))
		var hi uint64
		if size == 8 {
			var more int
			hi, more = casedPrefix(swar.Load(s, i+8))
			size += more
		}
		if end := i + size; size > 0 && size <= inlineBytes && (end == len(s) || s[end] < utf8.RuneSelf) {
			dst = append(dst, pack(field, lo, hi, size))
			i = end
			continue
		}
		// A word that folding leaves alone has no capitals, and is in its normal form.
		if end := sp.quickWord(s, i); end > i && string(sp.word) == s[i:end] {
			dst = append(dst, sp.Spellings.NewTerm(field, sp.word))
			i = end
			continue
		}
		dst, i = sp.appendWord(dst, s, i, field, KeepCase)
	}
	return dst
}

// casedPrefix is alnumPrefix with the letters as they are.
func casedPrefix(x uint64) (prefix uint64, size int) {
	_, size = alnumPrefix(x)
	return x & (1<<(8*uint(size)) - 1), size
}

// appendCased is Append without the folding of letter case.
func (f *Folder) appendCased(dst []byte, s string) []byte {
	f.b = appendCompared(f.b[:0], s)
	if norm.NFKC.QuickSpan(f.b) == len(f.b) {
		return append(dst, f.b...)
	}
	return f.normalise(norm.NFKC, dst, f.b)
}

// AppendSimplyFolded appends s with each character replaced by [SimplyFolded]. Unlike [Fold] it joins and drops nothing,
// which is how a regular expression ignores case.
func AppendSimplyFolded(dst []byte, s string) []byte {
	for i := 0; i < len(s); {
		if s[i] < utf8.RuneSelf {
			eight := swar.Load(s, i)
			ascii := min(swar.First(eight&swar.High), len(s)-i)
			dst = binary.LittleEndian.AppendUint64(dst, lowerASCII(eight))[:len(dst)+ascii]
			i += ascii
			continue
		}
		r, size := decode(s[i:])
		dst = appendRune(dst, SimplyFolded(r))
		i += size
	}
	return dst
}

// SimplyFolded returns one character for all those that differ from r only in case.
func SimplyFolded(r rune) rune {
	if r >= utf8.RuneSelf {
		return simplyFoldedBeyondASCII(r)
	}
	if uint32(r-'A') < 26 {
		return r | 0x20
	}
	return r
}

func simplyFoldedBeyondASCII(r rune) rune {
	if folds := twoByteFolds(); int(r) < len(folds) {
		return rune(folds[r])
	}
	return leastOfItsCases(r)
}

var twoByteFolds = sync.OnceValue(func() *[0x800]uint16 {
	var folds [0x800]uint16
	for r := range folds {
		folds[r] = uint16(leastOfItsCases(rune(r)))
	}
	return &folds
})

// leastOfItsCases returns the lowest such character, but in ASCII the lower case.
func leastOfItsCases(r rune) rune {
	least := r
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		least = min(least, other)
	}
	if least >= 'A' && least <= 'Z' {
		return least | 0x20
	}
	return least
}
