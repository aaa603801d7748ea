package words

import (
	"encoding/binary"
	"slices"

	"github.com/millrace/millrace/internal/base/swar"
)

// Spellings remembers the text of the terms that are too long to hold it. An index that is stored needs it, since the
// hash in such a term means nothing to another process.
type Spellings struct {
	terms []Term
	ends  []int
	text  []byte
	// Append looks outwards from last, as terms are mostly asked for in the order in which they were made.
	last int
}

// Reset forgets every term.
func (s *Spellings) Reset() {
	*s = Spellings{terms: s.terms[:0], ends: s.ends[:0], text: s.text[:0]}
}

// Clone returns a copy, or nil if no term was long.
func (s *Spellings) Clone() *Spellings {
	if len(s.terms) == 0 {
		return nil
	}
	return &Spellings{terms: slices.Clone(s.terms), ends: slices.Clone(s.ends), text: slices.Clone(s.text)}
}

// NewTerm is the package's NewTerm, and remembers a long term. A nil Spellings remembers nothing.
func (s *Spellings) NewTerm(field Field, folded []byte) Term {
	term := NewTerm(field, folded)
	s.remember(term, folded)
	return term
}

func (s *Spellings) remember(term Term, folded []byte) {
	if s != nil && len(folded) > inlineBytes {
		s.terms = append(s.terms, term)
		s.text = append(s.text, folded...)
		s.ends = append(s.ends, len(s.text))
	}
}

// Append appends the folded text of a term. A long one must have been made by s.
func (s *Spellings) Append(dst []byte, term Term) []byte {
	if size := int(term.Size()); size <= inlineBytes {
		end := len(dst) + size
		dst = binary.LittleEndian.AppendUint64(dst, term.Lo)
		return binary.LittleEndian.AppendUint64(dst, term.Hi)[:end]
	}
	for try := range 2 * len(s.terms) {
		i := s.last + (try+1)/2
		if try%2 == 0 {
			i = s.last - try/2
		}
		if i < 0 || i >= len(s.terms) || s.terms[i] != term.Bare() {
			continue
		}
		s.last = i
		if i == 0 {
			return append(dst, s.text[:s.ends[0]]...)
		}
		return append(dst, s.text[s.ends[i-1]:s.ends[i]]...)
	}
	panic("words: the spelling of a term was not kept")
}

// IsShortASCII reports whether a term holds its own text, and that is all ASCII.
func (t Term) IsShortASCII() bool {
	const textOfHi = 1<<48 - 1
	return t.Size() <= inlineBytes && (t.Lo|t.Hi&textOfHi)&swar.High == 0
}
