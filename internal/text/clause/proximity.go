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
	// SameAs is the index of the nearest earlier unit with the same terms, or -1.
	SameAs int
	// Places lists the positions in the post where the unit starts, in ascending order.
	Places []int
}

// AppendUnits divides a phrase into units, which have no Places yet. dst must be empty.
func AppendUnits[T comparable](dst []Unit, terms []T, joined func(T) bool) []Unit {
	for start := 0; start < len(terms); {
		end := start + 1
		for end < len(terms) && joined(terms[end]) {
			end++
		}
		unit := Unit{Offset: start, Len: end - start, SameAs: -1}
		for i, earlier := range slices.Backward(dst) {
			if slices.Equal(terms[earlier.Offset:][:earlier.Len], terms[start:end]) {
				unit.SameAs = i
				break
			}
		}
		dst = append(dst, unit)
		start = end
	}
	return dst
}

// Near reports whether the units stand within slop of the exact phrase, as Lucene counts it. Each unit needs a position
// of its own. A unit's shift is its position less its Offset, and the shifts may differ by at most slop.
// Near consumes Places, and its steps are at most linear in their total length.
func Near(units []Unit, slop int) (held bool, steps int) {
	// The least shift only ever rises, and so does each unit's first usable place.
	least := units[0].Places[0] - slop
attempt:
	for {
		for i := range units {
			u := &units[i]
			earliest := least + u.Offset
			if u.SameAs >= 0 {
				earliest = max(earliest, units[u.SameAs].Places[0]+u.Len)
			}
			for stride := 1; u.Places[0] < earliest; steps++ {
				// A galloping search: the stride doubles for as long as it falls short.
				if stride < len(u.Places) && u.Places[stride-1] < earliest {
					u.Places = u.Places[stride:]
					stride *= 2
					continue
				}
				stride /= 2
				if stride == 0 {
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
