package words

import "unsafe"

// Span is the bytes of a text from Start up to End.
type Span struct{ Start, End int }

// Locate is a slower Append for text with its URLs left out, which also says where each term stands.
func (sp *Splitter) Locate(s string, field Field, options Options) (terms []Term, spans []Span) {
	for i := 0; i < len(s); {
		until, resume := nextURL(s, i)
		for i < until {
			var end int
			terms, end = sp.appendWord(terms, s[:until], i, field, options)
			spans = appendSpans(spans, s, Span{i, end}, len(terms)-len(spans))
			i = end
		}
		i = resume
	}
	return terms, spans
}

// appendSpans appends a span for each of the terms that one word gave. A run of an unspaced script has a term for each
// character. If folding has joined or split some, each term gets the whole run.
func appendSpans(spans []Span, s string, word Span, terms int) []Span {
	first := len(spans)
	if terms > 1 {
		for i := word.Start; i < word.End; {
			c, size := classAt(s, i)
			if !c.dropped() {
				spans = append(spans, Span{i, i + size})
			}
			i += size
		}
		if len(spans)-first == terms {
			return spans
		}
	}
	spans = spans[:first]
	for range terms {
		spans = append(spans, word)
	}
	return spans
}

// SpanOf returns where one of the [Entities] of s stands in it.
func SpanOf(s, entity string) Span {
	start := int(uintptr(unsafe.Pointer(unsafe.StringData(entity))) - uintptr(unsafe.Pointer(unsafe.StringData(s))))
	return Span{start, start + len(entity)}
}
