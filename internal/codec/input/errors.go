// Package input checks and scans what users send: JSON within its limits, ids and times. Its errors are worded for
// users, and the other codecs build on it.
package input

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/base/fault"
)

// LimitError is input past a stated limit, as opposed to malformed input.
type LimitError struct{ What, Limit string }

func (e *LimitError) Error() string { return e.What + " is over the limit of " + e.Limit }

// SyntaxError is input that is not JSON at all.
type SyntaxError string

func (e SyntaxError) Error() string { return string(e) }

// Reword puts an error of the JSON library in users' terms.
func Reword(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return SyntaxError("invalid JSON: it ends too soon")
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !ok:
		return err
	case syntax.ByteOffset == 0:
		return SyntaxError("invalid JSON: an object starts with {. If this is CSV or plain text, convert it to JSON lines")
	default:
		return SyntaxError(fmt.Sprintf("invalid JSON at byte %d: %v", syntax.ByteOffset+1, syntax.Err))
	}
}

// Refusal turns an error of this package into a refusal. code is for input that is well-formed and within limits.
func Refusal(code string, err error) error {
	if _, ok := errors.AsType[*LimitError](err); ok {
		return fault.New(fault.TooLarge, "too_large", "%v", err)
	}
	if _, ok := errors.AsType[SyntaxError](err); ok {
		return fault.New(fault.Malformed, "invalid_json", "%v", err)
	}
	return fault.New(fault.Invalid, code, "%v", err)
}

// Quote quotes a user's value for a message, cut to a readable length.
func Quote(value string) string {
	const most = 60
	if len(value) > most {
		value = strings.ToValidUTF8(value[:most], "") + "…"
	}
	return strconv.Quote(value)
}

// LineError is a fault in one line of a file.
type LineError struct {
	Line int
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *LineError) Unwrap() error { return e.Err }
