package jsonscan

import (
	"strings"

	"github.com/millrace/millrace/internal/base/swar"
)

// skip checks the next value and passes over it.
func (c *Cursor) skip() {
	switch c.peek() {
	case '"':
		c.skipString()
	case '{':
		c.Enter()
		for _, ok := c.Field(); ok; _, ok = c.Field() {
			c.skip()
		}
	case '[':
		c.Enter()
		for c.Element() {
			c.skip()
		}
	case 'n':
		c.skipWord("null")
	case 't':
		c.skipWord("true")
	case 'f':
		c.skipWord("false")
	default:
		c.skipNumber()
	}
}

func (c *Cursor) skipWord(word string) {
	if strings.HasPrefix(c.text[c.at:], word) {
		c.at += len(word)
	} else {
		c.failSyntax()
	}
}

// Special marks the bytes that cannot stand for themselves in a JSON string. Only the first mark is exact.
func Special(x uint64) uint64 {
	// Subtracting borrows from the top bit of a byte that is too small. Bit 1 is flipped to bring the quote next to the
	// controls.
	return ((x ^ swar.Ones*0x02 - swar.Ones*0x21) | (x ^ swar.Ones*'\\' - swar.Ones)) &^ x & swar.High
}

func (c *Cursor) skipString() {
	text := c.text
	c.escaped = false
	for i := c.at + 1; ; {
		var marks uint64
		for ; i+8 <= len(text); i += 8 {
			marks = Special(swar.Word(text[i:]))
			if marks != 0 {
				break
			}
		}
		if marks == 0 {
			marks = Special(swar.Load(text, i)) // the zeros past the end are special
		}
		i += swar.First(marks)
		if i < len(text) && text[i] == '"' {
			c.at = i + 1
			return
		}
		size := escapeSize(text[i:])
		if size == 0 {
			c.failSyntax()
			return
		}
		c.escaped = true
		i += size
	}
}

// escapeSize returns the length of the escape that s starts with, or zero.
func escapeSize(s string) int {
	if len(s) < 2 || s[0] != '\\' {
		return 0
	}
	switch s[1] {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return 2
	case 'u':
		const fourMarks = swar.High >> 32
		x := swar.Load(s, 2)
		hexadecimal := swar.Between(x, '0', '9') | swar.Between(x|swar.Ones*0x20, 'a', 'f')
		if hexadecimal&fourMarks == fourMarks {
			return 6
		}
	}
	return 0
}

func (c *Cursor) skipNumber() {
	c.accept('-', '-')
	if !c.accept('0', '0') {
		c.skipDigits()
	}
	if c.accept('.', '.') {
		c.skipDigits()
	}
	if c.accept('e', 'E') {
		c.accept('+', '-')
		c.skipDigits()
	}
}

// accept consumes the next byte if it is one of two.
func (c *Cursor) accept(a, b byte) bool {
	found := c.at < len(c.text) && (c.text[c.at] == a || c.text[c.at] == b)
	if found {
		c.at++
	}
	return found
}

// skipDigits passes over one or more digits.
func (c *Cursor) skipDigits() {
	end := c.at
	for end < len(c.text) && isDigit(c.text[end]) {
		end++
	}
	if end == c.at {
		c.failSyntax()
	}
	c.at = end
}

func isDigit(b byte) bool { return b-'0' < 10 }
