package words

import (
	"unicode/utf8"
	"unsafe"
)

// Span is the bytes of a text from Start up to End.
type Span struct{ Start, End int }

// Locate is a slower Append for text with its URLs left out, which also says where each term stands.
func (sp *Splitter) Locate(s string, field Field, options Options) (terms []Term, spans []Span) {
	for i := 0; i < len(s); {
		until, resume := len(s), len(s)
		if start, end := findURL(s[i:]); start >= 0 {
			until, resume = i+start, i+end
		}
		for i < until {
			var end int
			terms, end = sp.appendWord(terms, s[:until], i, field, options)
			// A run of an unspaced script has a term for each character, unless folding has joined or split some.
			apart := len(terms)-len(spans) == utf8.RuneCountInString(s[i:end])
			for len(spans) < len(terms) {
				span := Span{i, end}
				if apart {
					_, size := utf8.DecodeRuneInString(s[i:])
					span.End, i = i+size, i+size
				}
				spans = append(spans, span)
			}
			i = end
		}
		i = resume
	}
	return terms, spans
}

// SpanOf returns where one of the [Entities] of s stands in it.
func SpanOf(s, entity string) Span {
	start := int(uintptr(unsafe.Pointer(unsafe.StringData(entity))) - uintptr(unsafe.Pointer(unsafe.StringData(s))))
	return Span{start, start + len(entity)}
}
