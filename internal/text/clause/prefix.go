package clause

import (
	"math/bits"
	"slices"

	"github.com/millrace/millrace/internal/text/words"
)

// AppendText appends the folded text of one of Terms. The document must have been read with [Spelled]. It is quickest
// to ask for terms in their order.
func (d *Document) AppendText(dst []byte, term words.Term) []byte {
	return d.spellings.Append(dst, term)
}

// AppendPrefixes appends the prefixes of one of Terms, for each size that has a bit in sizes.
func (d *Document) AppendPrefixes(dst []words.Term, term words.Term, sizes uint64) []words.Term {
	if !term.IsLong() {
		for sizes &= 2<<term.Size() - 1; sizes != 0; sizes &= sizes - 1 {
			dst = append(dst, term.Prefix(bits.TrailingZeros64(sizes)))
		}
		return dst
	}
	d.word = d.AppendText(d.word[:0], term)
	for sizes &= 2<<min(len(d.word), words.MaxPrefixBytes) - 1; sizes != 0; sizes &= sizes - 1 {
		dst = append(dst, words.NewPrefix(term.Field(), d.word[:bits.TrailingZeros64(sizes)]))
	}
	return dst
}

// Fits reports whether one of Terms satisfies a term of a rule, which may be a prefix.
func (d *Document) Fits(want, got words.Term) bool {
	if !want.IsPrefix() || want.Field() != got.Field() {
		return want == got || want == got.Bare()
	}
	var space [1]words.Term
	return slices.Contains(d.AppendPrefixes(space[:0], got, 1<<want.Size()), want)
}

// HasPrefixed reports whether the document has a phrase, some of whose terms are prefixes, within a slop. Its steps are
// the phrase's terms times the document's.
func (d *Document) HasPrefixed(phrase []words.Term, slop int) (held bool, steps int) {
	d.units = AppendUnits(d.units[:0], phrase, words.Term.Joined)
	d.places = d.places[:0]
	for i := range d.units {
		u := &d.units[i]
		start := len(d.places)
		d.places = d.appendPlaces(d.places, phrase[u.Offset:][:u.Len])
		u.Places = d.places[start:]
		steps += u.Len * len(d.Terms)
		if len(u.Places) == 0 {
			return false, steps
		}
	}
	held, more := Near(d.units, slop)
	return held, steps + more
}

func (d *Document) appendPlaces(dst []int, unit []words.Term) []int {
	gaps := 0
	for i, term := range d.Terms {
		if term == words.Gap {
			gaps++
		} else if slices.EqualFunc(unit, d.Terms[i:min(i+len(unit), len(d.Terms))], d.Fits) {
			dst = append(dst, i+gaps*GapWidth)
		}
	}
	return dst
}
