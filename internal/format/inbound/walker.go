package inbound

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// walker reads the shapes that make up most of a tweet, where five fields in six are of no use.
// Passing over those as whole values takes half the time that reflection does. The first error ends every loop.
type walker struct {
	*jsontext.Decoder
	err error
}

var errWrongType = errors.New("wrong type")

// next consumes a value. It is empty after an error.
func (w *walker) next() (value jsontext.Value) {
	if w.err == nil {
		value, w.err = w.ReadValue()
	}
	return value
}

// null consumes the next value if it is null.
func (w *walker) null() bool {
	if w.err == nil && w.PeekKind() != 'n' {
		return false
	}
	w.next()
	return true
}

func (w *walker) expect(kind jsontext.Kind) bool {
	if w.null() {
		return false
	}
	var token jsontext.Token
	if token, w.err = w.ReadToken(); w.err == nil && token.Kind() != kind {
		w.err = errWrongType
	}
	return w.err == nil
}

// more consumes the end of the open object or array, if it has come.
func (w *walker) more() bool {
	if w.err == nil && (w.PeekKind() == '}' || w.PeekKind() == ']') {
		_, w.err = w.ReadToken()
		return false
	}
	return w.err == nil
}

// object calls read with each name, which is valid until read consumes the value. A value that it leaves is passed over.
func (w *walker) object(read func(name []byte)) {
	for open := w.expect('{'); open && w.more(); {
		if name := w.next(); w.err == nil {
			at := w.InputOffset()
			if read(name[1 : len(name)-1]); w.InputOffset() == at {
				w.next()
			}
		}
	}
}

func (w *walker) string() string {
	switch value := w.next(); {
	case w.err != nil || value[0] == 'n':
	case value[0] != '"':
		w.err = errWrongType
	case bytes.IndexByte(value, '\\') < 0:
		return string(value[1 : len(value)-1])
	default:
		var space [256]byte
		text, _ := jsontext.AppendUnquote(space[:0], value) // fails only on what it has replaced
		return string(text)
	}
	return ""
}

func (w *walker) optionalString() *string {
	if w.null() {
		return nil
	}
	return new(w.string())
}

func (w *walker) value(into json.UnmarshalerFrom) {
	if w.err == nil {
		w.err = into.UnmarshalJSONFrom(w.Decoder)
	}
}

// reflected reads one of the rarer fields by its struct tags.
func reflected[T any](w *walker, into *T) {
	if !w.null() {
		w.err = json.UnmarshalDecode(w.Decoder, into)
	}
}

// optional reads a value into a new T, and is nil for null.
func optional[T any](w *walker, read func(*T, *walker)) *T {
	if w.null() {
		return nil
	}
	value := new(T)
	read(value, w)
	return value
}

func elements[T any](w *walker, read func(*T, *walker)) (all []T) {
	for open := w.expect('['); open && w.more(); {
		all = append(all, *new(T))
		read(&all[len(all)-1], w)
	}
	return all
}

func walk[T any](d *jsontext.Decoder, into *T, read func(*T, *walker)) error {
	w := walker{Decoder: d}
	if read(into, &w); errors.Is(w.err, errWrongType) {
		return &json.SemanticError{JSONPointer: d.StackPointer()}
	}
	return w.err
}
