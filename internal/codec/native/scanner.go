// Package native reads and writes what users send and receive: native posts,
// the files that hold posts and rules, and the events of a stream.
package native

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/jsonscan"
)

// ErrBareReturns is a file whose lines have run together.
const ErrBareReturns = SyntaxError("lines end in a carriage return alone; save the file with LF or CRLF line endings")

// scanner reads users' JSON, and words what is wrong with it. A caller reads straight through and checks once, in finish.
type scanner struct{ cursor jsonscan.Cursor }

// Lone surrogates are common in posts that were cut short; they become U+FFFD.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// start copies data. Strings without escapes are slices of that copy, which spares an allocation each.
func (s *scanner) start(data []byte) { s.cursor.Reset(string(data)) }

func (s *scanner) err() error {
	if err := s.cursor.Err(); err != nil {
		return Reword(err)
	}
	return nil
}

func (s *scanner) finish() error {
	switch _, rest := s.cursor.Split(); {
	case s.cursor.Err() != nil || strings.TrimSpace(rest) == "":
		return s.err()
	case rest[0] == '\r' && rest[1] != '\n':
		return ErrBareReturns
	default:
		return SyntaxError("more follows the JSON value; put each on a line of its own, with no comma after it")
	}
}

// failf blames the value that was read last.
func (s *scanner) failf(format string, args ...any) {
	if s.cursor.Err() != nil {
		return
	}
	name := strings.ReplaceAll(strings.TrimPrefix(string(s.cursor.Pointer()), "/"), "/", ".")
	if name == "" {
		name = "the JSON value"
	} else {
		name = Quote(name)
	}
	s.cursor.Fail(errors.New(name + " " + fmt.Sprintf(format, args...)))
}

// kind returns the kind of the next value, or zero after an error.
func (s *scanner) kind() jsontext.Kind { return s.cursor.Kind() }

// raw consumes the next value and returns it as written.
func (s *scanner) raw() string { return s.cursor.Raw() }

// Each reader of a scalar takes null for the zero value.

func (s *scanner) string() string {
	if s.kind() == '"' {
		return s.cursor.String()
	}
	if s.raw() != "null" {
		s.failf("must be a string")
	}
	return ""
}

// name reads a string, or a whole number as its exact digits.
func (s *scanner) name() string {
	if s.kind() != '0' {
		return s.string()
	}
	digits := s.raw()
	if strings.ContainsAny(digits, ".eE") {
		s.failf("must be a string or a whole number, not %s", Quote(digits))
	}
	return digits
}

func (s *scanner) bool() bool {
	switch strings.ToLower(strings.Trim(s.raw(), `"`)) {
	case "true":
		return true
	case "false", "null":
	default:
		s.failf("must be true or false")
	}
	return false
}

// number also takes one that an export has put in quotes. It is nil for null.
func (s *scanner) number(least, most float64) *float64 {
	raw := s.raw()
	if raw == "null" {
		return nil
	}
	n, err := strconv.ParseFloat(strings.Trim(raw, `"`), 64)
	if err != nil || n != n || n < least || n > most {
		s.failf("must be a number from %.0f to %.0f", least, most)
	}
	return &n
}

// count reads a whole number that JSON can carry exactly. It is nil for null.
func (s *scanner) count(most int64) *int64 {
	n := s.number(0, float64(most))
	if n == nil {
		return nil
	}
	if *n != float64(int64(*n)) {
		s.failf("must be a whole number")
	}
	return new(int64(*n))
}

// enter consumes the start of an object or array, and is false for null.
func (s *scanner) enter(kind jsontext.Kind, what string) bool {
	if s.kind() == kind {
		s.cursor.Enter()
		return true
	}
	if s.raw() != "null" {
		s.failf("must be %s", what)
	}
	return false
}

// more reports whether the open array goes on, and otherwise consumes its end.
func (s *scanner) more() bool { return s.cursor.Element() }

// fields yields the names in an object, in lower case. A value that the loop's body leaves is passed over.
func (s *scanner) fields(yield func(string) bool) {
	for open := s.enter('{', "an object"); open; {
		name, ok := s.cursor.Field()
		open = ok && yield(strings.ToLower(name))
	}
}

// list reads an array. It is nil for null, and empty but not nil for [].
func list[T any](s *scanner, element func() T) []T {
	if !s.enter('[', "a list") {
		return nil
	}
	elements := []T{}
	for s.more() {
		if len(elements) == longList {
			elements = slices.Grow(elements, s.itemsLeft())
		}
		elements = append(elements, element())
	}
	return elements
}

// longList is where a list is worth counting ahead: growing by steps allocates five times its size.
const longList = 64

// itemsLeft counts the rest of the open array, from the item that more has just come to.
func (s *scanner) itemsLeft() int {
	count := 1
	for ahead := s.cursor; ahead.Element(); {
		count++
	}
	return count
}
