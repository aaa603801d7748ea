package rule

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A class is one instruction, but may be dear to read: \pL is hundreds of ranges, and the library folds a range's case
// one character at a time, which takes milliseconds for a wide one. So classes are weighed from the text, before it is
// parsed. A unit is about a microsecond. Streams' sizes are stored, so the weights must not change.
const (
	namedClassWeight = 100
	rangeCharacters  = 20
	// lastCased is the last character that has another case, past which nothing is folded.
	lastCased = 0x1E943
)

// weightOfClasses errs upwards: it takes a hyphen for a range even outside brackets.
func weightOfClasses(pattern string) (weight int) {
	var last, beforeLast rune
	for pattern != "" {
		if strings.HasPrefix(pattern, `\p`) || strings.HasPrefix(pattern, `\P`) {
			weight += namedClassWeight
		}
		r, size := firstCharacter(pattern)
		if last == '-' {
			weight += int(max(0, min(r, lastCased)-beforeLast)) / rangeCharacters
		}
		beforeLast, last = last, r
		pattern = pattern[size:]
	}
	return weight
}

// firstCharacter reads an escape as the character after its backslash, but for \x{…}: only that can be a high one.
func firstCharacter(pattern string) (r rune, size int) {
	if digits, isHex := strings.CutPrefix(pattern, `\x{`); isHex {
		rest := strings.TrimLeft(digits, "0123456789abcdefABCDEF")
		number, err := strconv.ParseInt(strings.TrimSuffix(digits, rest), 16, 32)
		if err == nil && number <= unicode.MaxRune && strings.HasPrefix(rest, "}") {
			return rune(number), len(pattern) - len(rest) + len("}")
		}
	}
	escaped := strings.TrimPrefix(pattern, `\`)
	r, size = utf8.DecodeRuneInString(escaped)
	return r, len(pattern) - len(escaped) + size
}
