package input

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/jsonscan"
)

// ErrBareReturns is a file whose lines have run together.
const ErrBareReturns = SyntaxError("lines end in a carriage return alone; save the file with LF or CRLF line endings")

// Scanner reads users' JSON, and describes what is wrong with it. The first error sticks, so a caller reads straight
// through and checks once, with Finish.
type Scanner struct{ Cursor jsonscan.Cursor }

// Lenient are the options for reading what users send.
// Lone surrogates are common in posts that were cut short; they become U+FFFD.
var Lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// Start begins on a copy of data. Strings without escapes are slices of that copy, which
// saves an allocation each.
func (s *Scanner) Start(data []byte) { s.Cursor.Reset(string(data)) }

// StartShared begins on data itself, which must not change while any string from it is in use.
func (s *Scanner) StartShared(data []byte) {
	s.Cursor.Reset(unsafe.String(unsafe.SliceData(data), len(data)))
}

// Err returns the first error so far.
func (s *Scanner) Err() error {
	if err := s.Cursor.Err(); err != nil {
		return Reword(err)
	}
	return nil
}

// Finish returns the first error, or one for anything that follows the value.
func (s *Scanner) Finish() error {
	_, rest := s.Cursor.Split()
	switch {
	case s.Cursor.Err() != nil || strings.TrimSpace(rest) == "":
		return s.Err()
	case rest[0] == '\r' && rest[1] != '\n':
		return ErrBareReturns
	default:
		return SyntaxError("more follows the JSON value; put each on a line of its own, with no comma after it")
	}
}

// Failf records an error that names the value that was read last.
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

// Text reads a string. Like every reader of a scalar, it takes null for the zero value.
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

// Bool reads true or false, also in quotes.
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

// Number reads a number within bounds, also in quotes. It is nil for null.
func (s *Scanner) Number(least, most float64) *float64 {
	if n, isSet := s.number(least, most); isSet {
		return new(n)
	}
	return nil
}

func (s *Scanner) number(least, most float64) (n float64, isSet bool) {
	raw := s.Raw()
	if raw == "null" {
		return 0, false
	}
	n, err := strconv.ParseFloat(strings.Trim(raw, `"`), 64)
	if err != nil || math.IsNaN(n) || n < least || n > most {
		s.Failf("must be a number from %.0f to %.0f", least, most)
	}
	return n, true
}

// Whole reads a whole number that JSON can carry exactly.
func (s *Scanner) Whole(most int64) (count int64, isSet bool) {
	n, isSet := s.number(0, float64(most))
	if n != float64(int64(n)) {
		s.Failf("must be a whole number")
	}
	return int64(n), isSet
}

// Count is Whole with nil for null.
func (s *Scanner) Count(most int64) *int64 {
	if n, isSet := s.Whole(most); isSet {
		return new(n)
	}
	return nil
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
func List[T any](s *Scanner, element func() T) []T { return ListIn(s, []T{}, element) }

// ListIn is List in space that is empty but not nil, for as long as that has room.
func ListIn[T any](s *Scanner, space []T, element func() T) []T {
	if !s.Enter('[', "a list") {
		return nil
	}
	elements := space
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

// itemsLeft counts the rest of the open array, from the item that More has just moved to.
func (s *Scanner) itemsLeft() int {
	count := 1
	for ahead := s.Cursor; ahead.Element(); {
		count++
	}
	return count
}
