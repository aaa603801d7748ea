package api

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
)

// tokenFields is a JSON object that came with a user token. What is passed on is encoded from it afresh, so no later
// reader can find in the body what the checks did not.
type tokenFields map[string]jsontext.Value

// parseTokenFields refuses any field but those allowed, so that one which posts or profiles gain later starts out as the
// app's own. An id is left for the caller, as no edit can change one. code is that of a body which cannot be read.
func parseTokenFields(body []byte, code string, allowed []string) (tokenFields, error) {
	var fields tokenFields
	if err := json.Unmarshal(body, &fields, input.Lenient...); err != nil || fields == nil {
		return nil, fault.New(fault.Invalid, code, "The body must be a JSON object.")
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if name != "id" && !slices.Contains(allowed, name) {
			return nil, middleware.TokenForbidden("A token may not set %s here. It may set %s.",
				input.Quote(name), strings.Join(allowed, ", "))
		}
	}
	return fields, nil
}

// has is false for a field that is null, too.
func (f tokenFields) has(name string) bool { return f[name] != nil && f[name].Kind() != 'n' }

// text returns a field that is a string.
func (f tokenFields) text(name string) (value string, ok bool) {
	ok = f.has(name) && json.Unmarshal(f[name], &value, input.Lenient...) == nil
	return value, ok
}

func (f tokenFields) setText(name, value string) { f[name] = input.AppendString(nil, value) }

func (f tokenFields) encode() ([]byte, error) {
	return json.Marshal(f, json.JoinOptions(input.Lenient...), json.Deterministic(true))
}
