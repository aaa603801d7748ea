package clause

import (
	"hash/maphash"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/text/words"
)

// MetaValue is a number in a post's meta.
type MetaValue struct {
	// Key is the [MetaKey] of its path, and Number is as [ParseNumber] gives it.
	Key    uint64
	Number int64
}

var metaSeed = maphash.MakeSeed()

// MetaKey stands for a dotted path in this process.
func MetaKey(path string) uint64 { return maphash.String(metaSeed, words.Fold(path)) }

// maxNumberBytes is more than any float64 needs.
const maxNumberBytes = 64

// ParseNumber reads a decimal number. The result is not its value, but is in the same order as the values are.
func ParseNumber(text string) (ordered int64, ok bool) {
	if text == "" || len(text) > maxNumberBytes || strings.Trim(text, "0123456789+-.eE") != "" {
		return 0, false
	}
	value, err := strconv.ParseFloat(text, 64)
	ordered = int64(math.Float64bits(math.Abs(value)))
	if value < 0 {
		ordered = -ordered
	}
	return ordered, err == nil
}

// HasMetaWithin reports whether a number under a key lies from least to most.
func (d *Document) HasMetaWithin(key uint64, least, most int64) bool {
	return slices.ContainsFunc(d.MetaValues(), func(v MetaValue) bool {
		return v.Key == key && least <= v.Number && v.Number <= most
	})
}

// MetaValues returns the numbers in the post's meta, with the strings that spell one.
func (d *Document) MetaValues() []MetaValue { return d.meta.values }

func (m *metaReader) noteNumber(value []byte) {
	if len(value) > maxNumberBytes {
		return
	}
	if number, ok := ParseNumber(string(value)); ok {
		m.values = append(m.values, MetaValue{maphash.Bytes(metaSeed, m.path), number})
	}
}
