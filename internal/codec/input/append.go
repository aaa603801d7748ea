package input

import (
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/base/swar"
	"github.com/millrace/millrace/internal/codec/jsonscan"
)

// AppendString appends s as a JSON string.
func AppendString[Text ~string | ~[]byte](dst []byte, s Text) []byte {
	if text, ok := any(s).(string); ok && isVerbatim(text) {
		dst = append(dst, '"')
		dst = append(dst, text...)
		return append(dst, '"')
	}
	dst, _ = jsontext.AppendQuote(dst, s) // it only reports invalid UTF-8, which it has replaced
	return dst
}

// isVerbatim reports whether s needs no escape and no repair.
func isVerbatim(s string) bool {
	var seen uint64
	for i := 0; ; i += 8 {
		x := swar.Load(s, i)
		seen |= x
		if jsonscan.Special(x) != 0 {
			return i+swar.First(jsonscan.Special(x)) == len(s) && (seen&swar.High == 0 || utf8.ValidString(s))
		}
	}
}
