// Package jsonscan is a fast JSON scanner for the formats that carry nearly all traffic. It reads text in place, several
// times faster than a tokenizer. It accepts exactly what jsontext does when that allows duplicate names and invalid
// UTF-8, and takes its syntax errors from jsontext.
package jsonscan

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// maxDepth is jsontext's.
const maxDepth = 10000

// Cursor reads one JSON value. The first error sticks and ends every loop, so a caller reads straight
// through and checks once. Strings that it returns are slices of its text, unless they had escapes.
type Cursor struct {
	text string
	at   int
	// unread is the start of the value that Field or Element last moved to. If at is still there, the value is skipped.
	unread         int
	depth, deepest int
	// opened is set from the start of an object or array until its first member.
	opened bool
	// escaped is set if the last string had a backslash.
	escaped   bool
	unescaped []byte
	err       error
}

// Reset starts on a new text.
func (c *Cursor) Reset(text string) { *c = Cursor{text: text, unread: -1, unescaped: c.unescaped} }

// Err returns the first error: what was given to Fail, or jsontext's for bad syntax.
func (c *Cursor) Err() error { return c.err }

// Fail stops the cursor with an error, unless it has one.
func (c *Cursor) Fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *Cursor) failSyntax() {
	if c.err != nil {
		return
	}
	_, c.err = c.decoder().ReadValue()
	if c.err == nil {
		c.err = errors.New("jsonscan: read out of turn")
	}
}

func (c *Cursor) decoder() *jsontext.Decoder {
	return jsontext.NewDecoder(strings.NewReader(c.text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// Pointer locates the value that was read last. It reads the text again, so it is for errors only.
func (c *Cursor) Pointer() jsontext.Pointer {
	d := c.decoder()
	for int(d.InputOffset()) < c.at {
		if _, err := d.ReadToken(); err != nil {
			break
		}
	}
	return d.StackPointer()
}

// Split returns the text that has been read, and the rest.
func (c *Cursor) Split() (read, rest string) { return c.text[:c.at], c.text[c.at:] }

// Depth returns how many objects and arrays are open.
func (c *Cursor) Depth() int { return c.depth }

// Deepest returns the most that have been open at once.
func (c *Cursor) Deepest() int { return c.deepest }

// peek passes over space and returns the next byte. It is zero at the end, and after an error.
func (c *Cursor) peek() byte {
	for ; c.at < len(c.text) && c.err == nil; c.at++ {
		if b := c.text[c.at]; b > ' ' || b != ' ' && b != '\n' && b != '\t' && b != '\r' {
			return b
		}
	}
	return 0
}

// Kind returns the kind of the next value, or zero after an error.
func (c *Cursor) Kind() jsontext.Kind {
	b := c.peek()
	if b == '-' || isDigit(b) {
		return '0'
	}
	return jsontext.Kind(b)
}

// Enter consumes the start of an object or array. The caller has checked its Kind.
func (c *Cursor) Enter() {
	c.at++
	c.depth++
	c.opened = true
	c.deepest = max(c.deepest, c.depth)
	if c.depth > maxDepth {
		c.failSyntax()
	}
}

// more passes over a value that was left unread, and then consumes a comma or the given end.
func (c *Cursor) more(end byte) bool {
	if c.at == c.unread {
		c.skip()
	}
	b := c.peek()
	first := c.opened
	c.opened = false
	switch {
	case b == end:
		c.at++
		c.depth--
		return false
	case first:
		return c.err == nil
	case b == ',':
		c.at++
		return true
	}
	c.failSyntax()
	return false
}

// Element moves to the next value of the open array, or consumes its end. The value need not be read.
func (c *Cursor) Element() bool {
	if !c.more(']') {
		return false
	}
	c.peek()
	c.unread = c.at
	return true
}

// Field moves to the next value of the open object and returns its name, or consumes its end. The value need not be read.
func (c *Cursor) Field() (name string, ok bool) {
	if !c.more('}') {
		return "", false
	}
	name = c.String()
	if c.peek() != ':' {
		c.failSyntax()
		return "", false
	}
	c.at++
	c.peek()
	c.unread = c.at
	return name, true
}

// String consumes a string. Any other value is an error.
func (c *Cursor) String() string {
	if c.peek() != '"' {
		c.failSyntax()
		return ""
	}
	start := c.at
	c.skipString()
	switch {
	case c.err != nil:
		return ""
	case !c.escaped:
		return c.text[start+1 : c.at-1]
	}
	c.unescaped, _ = jsontext.AppendUnquote(c.unescaped[:0], c.text[start:c.at]) // fails only on what it has replaced
	return string(c.unescaped)
}

// Raw consumes the next value and returns it as written. It is "null" after an error.
func (c *Cursor) Raw() string {
	c.peek()
	start := c.at
	c.skip()
	if c.err != nil {
		return "null"
	}
	return c.text[start:c.at]
}
