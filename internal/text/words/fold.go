package words

import (
	"bytes"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/cases"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// Folder brings text to the form in which it is compared: NFKC, case folded,
// without invisible characters, and with İ as i. It holds scratch space, so it allocates nothing
// once warm and serves one goroutine. The zero value is ready.
type Folder struct {
	caser   transform.Transformer
	iter    norm.Iter
	a, b    []byte
	dotless []byte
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
		case !t.class().dropped():
			f.b = appendCompared(f.b[:0], s)
			return f.appendInContext(dst[:start], f.b)
		}
		i += size
	}
	return dst
}

// AppendDotless is Append with each capital I read as ı, as Turkish and Azerbaijani do.
func (f *Folder) AppendDotless(dst []byte, s string) []byte {
	f.dotless = f.dotless[:0]
	for i := range len(s) {
		if s[i] == 'I' && !strings.HasPrefix(s[i+1:], dotAbove) {
			f.dotless = append(f.dotless, "ı"...)
		} else {
			f.dotless = append(f.dotless, s[i])
		}
	}
	return f.AppendBytes(dst, f.dotless)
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
	f.b = simplify(f.b)
	if bytes.Equal(f.a, f.b) {
		return append(dst, f.a...)
	}
	return f.normalise(norm.NFKC, dst, f.b)
}

const dotAbove = "\u0307"

// simplify works in place on folded text. It removes the dot that folding İ leaves above the i, and replaces the
// modifier apostrophe by the plain one.
func simplify(folded []byte) []byte {
	kept := folded[:0]
	for rest := folded; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		switch {
		case r == modifierApostrophe:
			kept = append(kept, '\'')
		case string(rest[:size]) != dotAbove || !bytes.HasSuffix(kept, []byte("i")):
			kept = append(kept, rest[:size]...)
		}
		rest = rest[size:]
	}
	return kept
}

// normalise is Form.Append without its allocation.
func (f *Folder) normalise(form norm.Form, dst, src []byte) []byte {
	for f.iter.Init(form, src); !f.iter.Done(); {
		dst = append(dst, f.iter.Next()...)
	}
	return dst
}

// appendCompared appends s without the characters that are never compared.
func appendCompared(dst []byte, s string) []byte {
	for i := 0; i < len(s); {
		c, size := classAt(s, i)
		if !c.dropped() {
			dst = append(dst, s[i:i+size]...)
		}
		i += size
	}
	return dst
}
