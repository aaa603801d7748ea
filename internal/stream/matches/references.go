package matches

import (
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/base/pack"
)

// A reference names a rule by its id, and says whether it has a tag, which readers then look up in the catalog. The id
// is kept as it stands between the quotes in JSON.
//
// Most ids are a number, or end in one. So a reference is a header, then the text before the number unless that is the
// same as in the hit's previous reference, then the number as a varint. The header is these flags, and above them the
// length of the text.
const (
	hasTag = 1 << iota
	hasNumber
	samePrefix
	flagBits = iota
)

// maxDigits always fit a uint64.
const maxDigits = 19

// The parts of the JSON that native.AppendMatchingRule writes.
const (
	idStart  = `{"id":"`
	tagStart = `","tag":"`
	ruleEnd  = `"}`
)

// referenceWriter writes the references of one hit.
type referenceWriter struct{ prefix string }

func (w *referenceWriter) append(dst []byte, id string, tagged bool) []byte {
	start := len(id)
	for start > 0 && len(id)-start < maxDigits && id[start-1]-'0' <= 9 {
		start--
	}
	for start < len(id)-1 && id[start] == '0' {
		start++ // a number would lose its leading zeros
	}
	var number uint64
	for _, digit := range []byte(id[start:]) {
		number = 10*number + uint64(digit-'0')
	}
	header := 0
	if tagged {
		header |= hasTag
	}
	if start < len(id) {
		header |= hasNumber
	}
	if prefix := id[:start]; prefix == w.prefix {
		dst = pack.AppendUint(dst, header|samePrefix)
	} else {
		w.prefix = prefix
		dst = pack.AppendUint(dst, header|len(prefix)<<flagBits)
		dst = append(dst, prefix...)
	}
	if header&hasNumber != 0 {
		dst = pack.AppendUint(dst, number)
	}
	return dst
}

// stringEnd returns the index of the quote that ends a JSON string, of which text has all but the opening quote.
func stringEnd(text string) int {
	for from := 0; ; {
		end := from + strings.IndexByte(text[from:], '"')
		backslashes := 0
		for backslashes < end && text[end-backslashes-1] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return end
		}
		from = end + 1
	}
}

// cutID returns the id of the first rule in some JSON, and whether that rule has a tag.
func cutID(rules string) (id string, tagged bool) {
	rules = rules[len(idStart):]
	end := stringEnd(rules)
	return rules[:end], rules[end+1] == ','
}

// appendReferences appends a reference for each of a hit's rules, which are JSON.
func appendReferences(dst []byte, rules string) []byte {
	var w referenceWriter
	for rules != "" {
		id, tagged := cutID(rules)
		dst = w.append(dst, id, tagged)
		rules = rules[len(idStart)+len(id):]
		if tagged {
			rules = rules[len(tagStart):]
			rules = rules[stringEnd(rules):]
		}
		rules = strings.TrimPrefix(rules[len(ruleEnd):], ",")
	}
	return dst
}

// EachReference passes on the rules that a hit refers to. id is escaped as in JSON, and is valid during the call.
func EachReference(references []byte, each func(id []byte, tagged bool)) error {
	var space [64]byte
	var prefix []byte
	for len(references) > 0 {
		r := pack.NewReader(references)
		header := r.Uint()
		if header&samePrefix == 0 {
			size := header >> flagBits
			if r.Err() != nil || size > uint64(len(r.Rest())) {
				return pack.ErrDamaged
			}
			prefix = r.Rest()[:size]
			r = pack.NewReader(r.Rest()[size:])
		}
		id := append(space[:0], prefix...)
		if header&hasNumber != 0 {
			id = strconv.AppendUint(id, r.Uint(), 10)
		}
		if r.Err() != nil {
			return r.Err()
		}
		each(id, header&hasTag != 0)
		references = r.Rest()
	}
	return nil
}

// ReferenceSize estimates the bytes of a reference to the rule with that id.
func ReferenceSize(id string) int {
	digits := min(len(id)-len(strings.TrimRight(id, "0123456789")), maxDigits)
	return 1 + len(id) - digits/2
}
