// Package respond writes JSON replies, and turns errors into problems (RFC 9457).
package respond

import (
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// JSON sends a value as the reply's body.
func JSON[T any](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_ = Marshal(w, value) // the client has gone
}

// JSONStatus is JSON with a status other than 200.
func JSONStatus[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	JSON(w, value)
}

// Marshal writes a value as JSON. It ends with a newline, for the sake of terminals.
func Marshal(w io.Writer, value any) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.AllowInvalidUTF8(true)), value,
		jsonv1.OmitEmptyWithLegacySemantics(true))
}
