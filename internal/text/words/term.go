package words

import (
	"encoding/binary"
	"hash/maphash"
)

// Field says which part of a post a term came from. It is below 64; this
// package gives it no further meaning.
type Field uint8

// Term is a folded word or value with its field, in sixteen bytes with no
// pointer. Up to inlineBytes are held as they are. Anything longer is a
// 112-bit hash, seeded anew in each process so that nobody can craft a
// collision. Terms are therefore never stored or sent.
//
// The zero Term is Gap.
type Term struct {
	// Lo holds bytes 0-7. Hi holds bytes 8-13, the length, the field, the prefix bit and the joined bit.
	Lo, Hi uint64
}

// Gap stands between two texts of one field, so that no phrase runs across.
var Gap Term

const (
	inlineBytes = 14
	hashedSize  = 0xFF
	prefixBit   = 1 << 62
	joinedBit   = 1 << 63
)

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

// NewTerm returns the term for bytes that are already folded.
func NewTerm(field Field, folded []byte) Term {
	if len(folded) > inlineBytes {
		return pack(field, maphash.Bytes(seeds[0], folded), maphash.Bytes(seeds[1], folded)>>16, hashedSize)
	}
	var b [16]byte
	copy(b[:], folded)
	return pack(field, binary.LittleEndian.Uint64(b[:]), binary.LittleEndian.Uint64(b[8:]), len(folded))
}

// ShortTerm is a quicker NewTerm(field, text[:size]), for a size of at most eight.
func ShortTerm(field Field, text []byte, size int) Term {
	if len(text) < 8 {
		return NewTerm(field, text[:size])
	}
	return pack(field, binary.LittleEndian.Uint64(text)&(1<<(8*uint(size))-1), 0, size)
}

// NumberTerm returns a term made of a number and a scale, which Size gives back.
func NumberTerm(field Field, scale uint8, n uint64) Term {
	return pack(field, n, 0, int(scale))
}

func pack(field Field, lo, hi uint64, size int) Term {
	return Term{lo, hi | uint64(size)<<48 | uint64(field)<<56}
}

// Field returns the term's field.
func (t Term) Field() Field { return Field(t.Hi >> 56 & 0x3F) }

// Size returns the length in bytes, or 255 for a term too long to hold.
func (t Term) Size() uint8 { return uint8(t.Hi >> 48) }

// Joined reports whether the term is a character of an unspaced script that
// directly follows the one before. A rule's joined term matches only a joined
// one in a post, while a term that is not joined matches either.
func (t Term) Joined() bool { return t.Hi&joinedBit != 0 }

// Bare returns the term without its joined bit.
func (t Term) Bare() Term { return Term{t.Lo, t.Hi &^ joinedBit} }
