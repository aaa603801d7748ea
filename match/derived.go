package match

import (
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
)

// Substrings, ranges and regions are turned into terms that a matching post
// must have. Each kind has two halves here, which must agree: the terms that a
// rule is filed under, and the terms that a post offers. A post also offers its words' prefixes, and a term for each
// list that it satisfies (offer.go).

// fieldsInUse records what rules ask about, so that a post yields only the terms that could be wanted.
type fieldsInUse struct {
	fields atomic.Uint64 // a clause.Fields
	// scales holds, for each derived field, a bit for each size of gram, block or cell.
	scales [clause.Location - clause.Contains + 1][4]atomic.Uint64
	// prefixSizes holds, for each field, a bit for each size of prefix.
	prefixSizes [64]atomic.Uint64
}

// fieldTerm is a term that no post has. A program uses it to have a field read
// when it is filed under none of that field's terms.
func fieldTerm(f words.Field) words.Term { return words.NumberTerm(f, 0, math.MaxUint64) }

func (s *fieldsInUse) add(term words.Term) {
	setBit(&s.fields, uint8(term.Field()))
	if term.IsPrefix() {
		setBit(&s.fields, uint8(clause.Spelled))
		setBit(&s.prefixSizes[term.Field()], term.Size())
	}
	if term.Field() >= clause.Contains && term.Field() <= clause.Location && term != fieldTerm(term.Field()) {
		setBit(&s.scales[term.Field()-clause.Contains][term.Size()/64], term.Size()%64)
	}
}

// setBit leaves the cache line shared when there is nothing to do.
func setBit(word *atomic.Uint64, bit uint8) {
	if word.Load()>>bit&1 == 0 {
		word.Or(1 << bit)
	}
}

func (s *fieldsInUse) set(to *fieldsInUse) {
	s.fields.Store(to.fields.Load())
	for i := range s.prefixSizes {
		s.prefixSizes[i].Store(to.prefixSizes[i].Load())
	}
	for i := range s.scales {
		for j := range s.scales[i] {
			s.scales[i][j].Store(to.scales[i][j].Load())
		}
	}
}

// appendScales appends the sizes in use for a derived field.
func (s *fieldsInUse) appendScales(dst []uint8, f words.Field) []uint8 {
	for i := range s.scales[f-clause.Contains] {
		for set := s.scales[f-clause.Contains][i].Load(); set != 0; set &= set - 1 {
			dst = append(dst, uint8(64*i+bits.TrailingZeros64(set)))
		}
	}
	return dst
}

// Substrings. A rule needs each tile of its text; a post offers the gram at
// every offset. Unlike an automaton, this needs no rebuilding when rules change.

func appendTiles(dst []words.Term, f words.Field, text []byte) []words.Term {
	size := min(len(text), 8)
	for i := 0; i < len(text); i += size {
		dst = append(dst, words.ShortTerm(f, text[min(i, len(text)-size):], size))
	}
	return dst
}

// Ranges. A rule needs one of the aligned blocks, each a power of two long,
// that make up its range; a post offers the block of each length that holds its
// number. A range with no upper end finishes in one tail: 2^k and above.

const tailScale = 64 // added to k

func appendBlocks(dst []words.Term, f words.Field, least, most uint64) []words.Term {
	for least <= most {
		if most == math.MaxInt64 && bits.OnesCount64(least) == 1 {
			return append(dst, words.NumberTerm(f, tailScale+uint8(bits.TrailingZeros64(least)), 0))
		}
		scale := uint8(min(bits.TrailingZeros64(least), bits.Len64(most-least+1)-1))
		dst = append(dst, words.NumberTerm(f, scale, least>>scale))
		least += 1 << scale
	}
	return dst
}

func appendBlocksHolding(dst []words.Term, f words.Field, scales []uint8, n uint64) []words.Term {
	for _, scale := range scales {
		if scale < tailScale {
			dst = append(dst, words.NumberTerm(f, scale, n>>scale))
		} else if n>>(scale-tailScale) != 0 {
			dst = append(dst, words.NumberTerm(f, scale, 0))
		}
	}
	return dst
}

// Ranges in meta. These are blocks too, of a number's leading bits, and mixed with a hash of the key. All 64 bits of
// a bound such as 9.99 would take twice the blocks, to rule out nearly nothing.

const metaDroppedBits = 20

func leadingBits(number int64) uint64 { return (uint64(number) ^ 1<<63) >> metaDroppedBits }

func appendMetaBlocks(dst []words.Term, key uint64, least, most int64) []words.Term {
	return withKey(appendBlocks(dst, clause.MetaNumber, leadingBits(least), leadingBits(most)), len(dst), key)
}

func appendMetaBlocksHolding(dst []words.Term, scales []uint8, v clause.MetaValue) []words.Term {
	return withKey(appendBlocksHolding(dst, clause.MetaNumber, scales, leadingBits(v.Number)), len(dst), v.Key)
}

func withKey(blocks []words.Term, from int, key uint64) []words.Term {
	for i := from; i < len(blocks); i++ {
		blocks[i].Lo ^= key
	}
	return blocks
}

// Regions. A rule needs one of the few grid cells that cover it; a post offers
// the cell that holds its south-west corner in each grid. Each axis has sixteen
// grids of its own, so that a long thin box gets long thin cells.

// cellDegrees steps most finely among the sizes that people ask for, and ends at about 30 m.
var cellDegrees = [16]float64{360, 90, 30, 12, 6, 3, 1.5, 0.75, 0.36, 0.18, 0.09, 0.04, 0.018, 0.006, 0.002, 0.0003}

// levelFor returns the finest grid in which an extent touches at most three cells.
func levelFor(extent float64) (level uint8) {
	for level < 15 && cellDegrees[level+1]*2 >= extent {
		level++
	}
	return level
}

func cellOf(degrees float64, level uint8) uint64 {
	return uint64(max(degrees+180, 0) / cellDegrees[level])
}

func appendCells(dst []words.Term, bounds clause.Box) []words.Term {
	const margin = 1e-7 // covers rounding, and lets 180 meet -180
	across := levelFor(bounds.Width())
	up := levelFor(bounds.North - bounds.South)
	west := bounds.West - margin
	east := west + bounds.Width() + 2*margin
	for _, turn := range [...]float64{-360, 0, 360} {
		from := max(west+turn, -180)
		to := min(east+turn, 180)
		for x := cellOf(from, across); from <= to && x <= cellOf(to, across); x++ {
			for y := cellOf(bounds.South-margin, up); y <= cellOf(bounds.North+margin, up); y++ {
				dst = append(dst, words.NumberTerm(clause.Location, across<<4|up, x<<32|y))
			}
		}
	}
	return dst
}

func appendCellsHolding(dst []words.Term, scales []uint8, area clause.Box) []words.Term {
	for _, scale := range scales {
		dst = append(dst, words.NumberTerm(clause.Location, scale,
			cellOf(area.West, scale>>4)<<32|cellOf(area.South, scale&15)))
	}
	return dst
}
