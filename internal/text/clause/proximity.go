package clause

import "slices"

// Limits on phrases. They bound what one clause can cost against the longest post.
const (
	MaxSlop           = 50
	MaxPhraseTerms    = 512
	MaxProximityTerms = 64
)

// GapWidth is the number of positions that a words.Gap takes up: more than any phrase can span.
const GapWidth = 2 * (MaxSlop + MaxProximityTerms)

// Unit is one word of a proximity phrase. In an unspaced script it is a run of
// joined terms, which stay together.
type Unit struct {
	// Offset is the position of the unit's first term in the phrase, and Len its number of terms.
	Offset, Len int
	// Twin is the index of the nearest earlier unit with the same terms, or -1.
	Twin int
	// Places lists where the unit starts in the post, rising.
	Places []int
}

// AppendUnits divides a phrase into units, which have no Places yet. dst must be empty.
func AppendUnits[T comparable](dst []Unit, terms []T, joined func(T) bool) []Unit {
	for start := 0; start < len(terms); {
		end := start + 1
		for end < len(terms) && joined(terms[end]) {
			end++
		}
		unit := Unit{Offset: start, Len: end - start, Twin: -1}
		for i, earlier := range slices.Backward(dst) {
			if slices.Equal(terms[earlier.Offset:][:earlier.Len], terms[start:end]) {
				unit.Twin = i
				break
			}
		}
		dst, start = append(dst, unit), end
	}
	return dst
}

// Near reports whether each unit can be given a place of its own such that
// their shifts from the exact phrase differ by at most slop, which is how
// Lucene counts. It consumes Places, and its steps are at most linear in their total length.
func Near(units []Unit, slop int) (held bool, steps int) {
	// The least shift only ever rises, and so does each unit's first usable place.
	least := units[0].Places[0] - slop
attempt:
	for {
		for i := range units {
			u := &units[i]
			earliest := least + u.Offset
			if u.Twin >= 0 {
				earliest = max(earliest, units[u.Twin].Places[0]+u.Len)
			}
			for stride := 1; u.Places[0] < earliest; steps++ {
				// Strides double while they fall short, so a long way is soon covered.
				if stride < len(u.Places) && u.Places[stride-1] < earliest {
					u.Places, stride = u.Places[stride:], 2*stride
				} else if stride /= 2; stride == 0 {
					return false, steps
				}
			}
			steps++
			if shift := u.Places[0] - u.Offset; shift > least+slop {
				least = shift - slop
				continue attempt
			}
		}
		return true, steps
	}
}
