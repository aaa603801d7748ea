package words

import (
	"bytes"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/cases"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// Folder brings text to the form in which it is compared: NFKC, case folded,
// without variation selectors. It holds scratch space, so it allocates nothing
// once warm and serves one goroutine. The zero value is ready.
type Folder struct {
	caser transform.Transformer
	iter  norm.Iter
	a, b  []byte
}

// Fold returns the comparison form of s.
func Fold(s string) string {
	var f Folder
	return string(f.Append(nil, s))
}

// Append appends the comparison form of s to dst.
func (f *Folder) Append(dst []byte, s string) []byte {
	start := len(dst)
	for i := 0; i < len(s); {
		if c := s[i]; c < utf8.RuneSelf {
			if c-'A' < 26 {
				c |= 0x20
			}
			dst = append(dst, c)
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		switch t := traitOf(r); {
		case t.folded() != 0:
			dst = utf8.AppendRune(dst, t.folded())
		case t.class() != selector:
			f.b = appendWithout(f.b[:0], s, selector)
			return f.appendInContext(dst[:start], f.b)
		}
		i += size
	}
	return dst
}

// AppendBytes is Append for bytes, which must not overlap dst.
func (f *Folder) AppendBytes(dst, s []byte) []byte {
	return f.Append(dst, unsafe.String(unsafe.SliceData(s), len(s))) // Append keeps no reference
}

// appendInContext is the general path, for characters that combine or expand.
// Folding can undo normalisation, hence the second pass. src may be f.b.
func (f *Folder) appendInContext(dst, src []byte) []byte {
	if f.caser == nil {
		f.caser = cases.Fold()
	}
	f.a = f.normalise(norm.NFKC, f.a[:0], src)
	f.b, _, _ = transform.Append(f.caser, f.b[:0], f.a) // folding has no failure
	if bytes.Equal(f.a, f.b) {
		return append(dst, f.a...)
	}
	return f.normalise(norm.NFKC, dst, f.b)
}

// normalise is Form.Append without its allocation.
func (f *Folder) normalise(form norm.Form, dst, src []byte) []byte {
	for f.iter.Init(form, src); !f.iter.Done(); {
		dst = append(dst, f.iter.Next()...)
	}
	return dst
}

func appendWithout(dst []byte, s string, unwanted class) []byte {
	for i := 0; i < len(s); {
		c, size := classAt(s, i)
		if c != unwanted {
			dst = append(dst, s[i:i+size]...)
		}
		i += size
	}
	return dst
}

// accents are the marks that a reader may leave out. Vowel signs of Indic and
// South-East Asian scripts, and the voicing marks of kana, make other words and stay.
var accents = &unicode.RangeTable{R16: []unicode.Range16{
	{0x0300, 0x036F, 1}, {0x0591, 0x05C7, 1}, {0x064B, 0x065F, 1}, {0x0670, 0x0670, 1},
	{0x1AB0, 0x1AFF, 1}, {0x1DC0, 0x1DFF, 1},
}}

// Unaccented returns the comparison form of s without its accents.
func Unaccented(s string) string {
	var f Folder
	return string(f.withoutAccents(f.Append(nil, s)))
}

// withoutAccents strips a folded word. The result is valid until f's next use.
func (f *Folder) withoutAccents(word []byte) []byte {
	f.a = f.normalise(norm.NFD, f.a[:0], word)
	f.b = f.b[:0]
	for rest := f.a; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		rest = rest[size:]
		if !unicode.Is(accents, r) {
			f.b = utf8.AppendRune(f.b, withoutStroke(r))
		}
	}
	return f.b
}

// withoutStroke covers the accented letters that Unicode does not decompose.
func withoutStroke(r rune) rune {
	switch r {
	case 'ø':
		return 'o'
	case 'ł':
		return 'l'
	case 'đ':
		return 'd'
	case 'ħ':
		return 'h'
	case 'ı':
		return 'i'
	}
	return r
}
