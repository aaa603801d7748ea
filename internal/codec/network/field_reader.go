package network

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/jsonscan"
)

// fieldReader decodes a tweet field by field. Five fields in six are not needed, and skipping them by hand is several
// times faster than reflection.
type fieldReader struct{ jsonscan.Cursor }

// wrongType fails with a type error, at a pointer that is relative to the last value read.
func (w *fieldReader) wrongType(inside jsontext.Pointer) {
	if w.Err() == nil {
		w.Fail(&json.SemanticError{JSONPointer: w.Pointer() + inside})
	}
}

// ended reports whether all of the text has been read, without an error.
func (w *fieldReader) ended() bool {
	_, rest := w.Split()
	return w.Err() == nil && strings.Trim(rest, " \t\r\n") == ""
}

// null consumes the next value if it is null. It is also true after an error.
func (w *fieldReader) null() bool {
	if w.Kind() != 'n' && w.Err() == nil {
		return false
	}
	w.Raw()
	return true
}

// expect reports whether the next value is of a kind. If not it is consumed, and must be null.
func (w *fieldReader) expect(kind jsontext.Kind) bool {
	if w.Kind() == kind {
		return true
	}
	if w.Raw() != "null" {
		w.wrongType("")
	}
	return false
}

// object calls read with each name. A value that it leaves is passed over.
func (w *fieldReader) object(read func(name string)) {
	if w.expect('{') {
		w.Enter()
		for name, ok := w.Field(); ok; name, ok = w.Field() {
			read(name)
		}
	}
}

func (w *fieldReader) string() string {
	if w.expect('"') {
		return w.String()
	}
	return ""
}

func (w *fieldReader) optionalString() *string {
	if w.null() {
		return nil
	}
	return new(w.string())
}

func (w *fieldReader) verbatim() verbatim {
	switch w.Kind() {
	case '"':
		return verbatim(w.String())
	case '0':
		return verbatim(w.Raw())
	}
	w.Raw()
	return ""
}

func (w *fieldReader) count() count { return countOf(w.Raw()) }

// unmarshalField reads one of the rarer fields by its struct tags.
func unmarshalField[T any](w *fieldReader, into *T) {
	if w.null() {
		return
	}
	if err := json.UnmarshalRead(strings.NewReader(w.Raw()), into, lenient); err != nil {
		w.wrongType(pointerOf(err))
	}
}

func pointerOf(err error) jsontext.Pointer {
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return semantic.JSONPointer
	}
	return ""
}

// optional reads a value into a new T, and is nil for null.
func optional[T any](w *fieldReader, read func(*T, *fieldReader)) *T {
	if w.null() {
		return nil
	}
	value := new(T)
	read(value, w)
	return value
}

func elements[T any](w *fieldReader, read func(*T, *fieldReader)) (all []T) {
	if w.expect('[') {
		for w.Enter(); w.Element(); {
			all = append(all, *new(T))
			read(&all[len(all)-1], w)
		}
	}
	return all
}

// walk decodes one field of a struct with a fieldReader, while the JSON library decodes the rest.
func walk[T any](d *jsontext.Decoder, into *T, read func(*T, *fieldReader)) error {
	value, err := d.ReadValue()
	if err != nil {
		return err
	}
	var w fieldReader
	w.Reset(string(value))
	read(into, &w)
	if w.Err() != nil {
		return &json.SemanticError{JSONPointer: d.StackPointer() + pointerOf(w.Err())}
	}
	return nil
}
