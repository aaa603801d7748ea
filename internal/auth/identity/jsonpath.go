package identity

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	json "github.com/go-json-experiment/json/v1"
)

// pathStep matches a field's name or a list's index. A dot inside a name has a backslash before it.
var pathStep = regexp.MustCompile(`(?:\\.|[^.])+`)

// scalarAt returns the string or the number at a path such as data.emails.0.id. A number keeps all its digits.
func scalarAt(document []byte, path string) (text string, found bool) {
	value := json.RawMessage(bytes.TrimPrefix(document, []byte("\ufeff")))
	for _, step := range pathStep.FindAllString(path, -1) {
		value = child(value, strings.ReplaceAll(step, `\.`, "."))
	}
	if string(value) == "null" {
		return "", false
	}
	if json.Unmarshal(value, &text) == nil {
		return text, true
	}
	var number json.Number
	err := json.Unmarshal(value, &number)
	return number.String(), err == nil
}

// child returns an object's field or a list's item, or nil.
func child(value json.RawMessage, step string) json.RawMessage {
	var object map[string]json.RawMessage
	if json.Unmarshal(value, &object) == nil {
		return object[step]
	}
	var list []json.RawMessage
	index, err := strconv.ParseUint(step, 10, 31)
	if err != nil || json.Unmarshal(value, &list) != nil || int(index) >= len(list) {
		return nil
	}
	return list[index]
}
