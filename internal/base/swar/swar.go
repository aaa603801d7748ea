// Package swar tests eight bytes of text at once, in an ordinary integer ("SIMD within a register"), on any processor.
//
// A test returns a mask, with the top bit set in each byte that passes.
package swar

import "math/bits"

// Ones has a one in each byte, and High each byte's top bit.
const (
	Ones = 0x0101010101010101
	High = 0x8080808080808080
)

// Load returns the eight bytes from s[i], the first one lowest, with zeros past the end.
func Load(s string, i int) uint64 {
	if len(s)-i >= 8 {
		return Word(s[i:])
	}
	if len(s) >= 8 {
		return Word(s[len(s)-8:]) >> (8 * uint(i+8-len(s)))
	}
	var x uint64
	for j := len(s) - 1; j >= i; j-- {
		x = x<<8 | uint64(s[j])
	}
	return x
}

// Word returns the first eight bytes of s, which must have them. It compiles to one load.
func Word(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// Between returns the mask of the bytes from least to most, which must be ASCII.
func Between(x uint64, least, most byte) uint64 {
	// Adding 0x80-c to a seven-bit byte sets its top bit just when it is at least c.
	low := x &^ High
	return (low + Ones*uint64(0x80-least)) &^ (low + Ones*uint64(0x7F-most)) &^ x & High
}

// Equal returns the mask of the bytes that are c.
func Equal(x uint64, c byte) uint64 {
	x ^= Ones * uint64(c)
	return ^((x&^High + Ones*0x7F) | x) & High
}

// First returns the index of the first byte in a mask, or 8 if there is none.
func First(mask uint64) int { return bits.TrailingZeros64(mask) / 8 }
