package words

import (
	"bytes"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// accents are the marks that a reader may leave out. Vowel signs of Indic and
// South-East Asian scripts, and the voicing marks of kana, make other words and stay.
var accents = &unicode.RangeTable{R16: []unicode.Range16{
	{0x0300, 0x036F, 1}, {0x0591, 0x05C7, 1}, {0x064B, 0x065F, 1}, {0x0670, 0x0670, 1},
	{0x1AB0, 0x1AFF, 1}, {0x1DC0, 0x1DFF, 1},
}}

// Unaccented returns the comparison form of s without its accents and ligatures.
func Unaccented(s string) string {
	var f Folder
	return string(f.withoutAccents(f.Append(nil, s)))
}

// withoutAccents strips a folded word. The result is valid until f's next use.
func (f *Folder) withoutAccents(word []byte) []byte {
	plain := plainRunes()
	f.b = f.b[:0]
	for rest := word; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if int(r) >= len(plain) || !plain[r].known {
			return f.stripInContext(word)
		}
		f.b = append(f.b, plain[r].text[:plain[r].size]...)
		rest = rest[size:]
	}
	return f.b
}

// plainRune is a character without its accents. It is known unless it is long, or keeps a mark that normalising could
// move among its neighbours.
type plainRune struct {
	text  [4]byte
	size  uint8
	known bool
}

// plainRunes covers the alphabets.
var plainRunes = sync.OnceValue(func() *[0x2000]plainRune {
	var f Folder
	all := new([0x2000]plainRune)
	mayMove := func(r rune) bool { return norm.NFD.PropertiesString(string(r)).CCC() != 0 }
	for r := range all {
		text := f.stripInContext(utf8.AppendRune(nil, rune(r)))
		all[r].size = uint8(copy(all[r].text[:], text))
		all[r].known = int(all[r].size) == len(text) && !bytes.ContainsFunc(text, mayMove)
	}
	return all
})

// stripInContext is the general path of withoutAccents.
func (f *Folder) stripInContext(word []byte) []byte {
	f.a = f.normalise(norm.NFD, f.a[:0], word)
	f.b = f.b[:0]
	for rest := f.a; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		rest = rest[size:]
		if !unicode.Is(accents, r) {
			f.b = appendPlain(f.b, r)
		}
	}
	return f.b
}

// plainLetters spells the letters with a stroke, and the ligatures, that Unicode does not decompose.
var plainLetters = map[rune]string{
	'ø': "o", 'ł': "l", 'đ': "d", 'ħ': "h", 'ŧ': "t", 'ı': "i",
	'æ': "ae", 'œ': "oe", 'ᵫ': "ue", 'ꜳ': "aa", 'ꜵ': "ao", 'ꜷ': "au", 'ꜹ': "av", 'ꜽ': "ay", 'ꝏ': "oo",
	'\u05f0': "\u05d5\u05d5", '\u05f1': "\u05d5\u05d9", '\u05f2': "\u05d9\u05d9", // Yiddish
}

func appendPlain(dst []byte, r rune) []byte {
	if r >= utf8.RuneSelf {
		if plain, ok := plainLetters[r]; ok {
			return append(dst, plain...)
		}
	}
	return utf8.AppendRune(dst, r)
}
