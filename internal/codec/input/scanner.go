package input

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

// Scanner reads users' JSON, and words what is wrong with it. A caller reads straight through and checks once, in finish.
type Scanner struct{ Cursor jsonscan.Cursor }

// Lone surrogates are common in posts that were cut short; they become U+FFFD.
var Lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// Start copies data. Strings without escapes are slices of that copy, which spares an allocation each.
func (s *Scanner) Start(data []byte) { s.Cursor.Reset(string(data)) }

func (s *Scanner) Err() error {
	if err := s.Cursor.Err(); err != nil {
		return Reword(err)
	}
	return nil
}

func (s *Scanner) Finish() error {
	switch _, rest := s.Cursor.Split(); {
	case s.Cursor.Err() != nil || strings.TrimSpace(rest) == "":
		return s.Err()
	case rest[0] == '\r' && rest[1] != '\n':
		return ErrBareReturns
	default:
		return SyntaxError("more follows the JSON value; put each on a line of its own, with no comma after it")
	}
}

// Failf blames the value that was read last.
func (s *Scanner) Failf(format string, args ...any) {
	if s.Cursor.Err() != nil {
		return
	}
	name := strings.ReplaceAll(strings.TrimPrefix(string(s.Cursor.Pointer()), "/"), "/", ".")
	if name == "" {
		name = "the JSON value"
	} else {
		name = Quote(name)
	}
	s.Cursor.Fail(errors.New(name + " " + fmt.Sprintf(format, args...)))
}

// Kind returns the kind of the next value, or zero after an error.
func (s *Scanner) Kind() jsontext.Kind { return s.Cursor.Kind() }

// Raw consumes the next value and returns it as written.
func (s *Scanner) Raw() string { return s.Cursor.Raw() }

// Each reader of a scalar takes null for the zero value.

func (s *Scanner) Text() string {
	if s.Kind() == '"' {
		return s.Cursor.String()
	}
	if s.Raw() != "null" {
		s.Failf("must be a string")
	}
	return ""
}

// Name reads a string, or a whole number as its exact digits.
func (s *Scanner) Name() string {
	if s.Kind() != '0' {
		return s.Text()
	}
	digits := s.Raw()
	if strings.ContainsAny(digits, ".eE") {
		s.Failf("must be a string or a whole number, not %s", Quote(digits))
	}
	return digits
}

func (s *Scanner) Bool() bool {
	switch strings.ToLower(strings.Trim(s.Raw(), `"`)) {
	case "true":
		return true
	case "false", "null":
	default:
		s.Failf("must be true or false")
	}
	return false
}

// Number also takes one that an export has put in quotes. It is nil for null.
func (s *Scanner) Number(least, most float64) *float64 {
	raw := s.Raw()
	if raw == "null" {
		return nil
	}
	n, err := strconv.ParseFloat(strings.Trim(raw, `"`), 64)
	if err != nil || n != n || n < least || n > most {
		s.Failf("must be a number from %.0f to %.0f", least, most)
	}
	return &n
}

// Count reads a whole number that JSON can carry exactly. It is nil for null.
func (s *Scanner) Count(most int64) *int64 {
	n := s.Number(0, float64(most))
	if n == nil {
		return nil
	}
	if *n != float64(int64(*n)) {
		s.Failf("must be a whole number")
	}
	return new(int64(*n))
}

// Enter consumes the start of an object or array, and is false for null.
func (s *Scanner) Enter(kind jsontext.Kind, what string) bool {
	if s.Kind() == kind {
		s.Cursor.Enter()
		return true
	}
	if s.Raw() != "null" {
		s.Failf("must be %s", what)
	}
	return false
}

// More reports whether the open array goes on, and otherwise consumes its end.
func (s *Scanner) More() bool { return s.Cursor.Element() }

// Fields yields the names in an object, in lower case. A value that the loop's body leaves is passed over.
func (s *Scanner) Fields(yield func(string) bool) {
	for open := s.Enter('{', "an object"); open; {
		name, ok := s.Cursor.Field()
		open = ok && yield(strings.ToLower(name))
	}
}

// List reads an array. It is nil for null, and empty but not nil for [].
func List[T any](s *Scanner, element func() T) []T {
	if !s.Enter('[', "a list") {
		return nil
	}
	elements := []T{}
	for s.More() {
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
func (s *Scanner) itemsLeft() int {
	count := 1
	for ahead := s.Cursor; ahead.Element(); {
		count++
	}
	return count
}
