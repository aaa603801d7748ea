package input

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-json-experiment/json"
)

// DecodeStrictly reads a JSON object into a struct. A field that it does not know is refused, since a mistyped
// setting must not pass for one that was left out. Any error is a refusal.
func DecodeStrictly[T any](data []byte, into *T) error {
	err := cmp.Or(CheckJSON(data), CheckValues("the object", data))
	if err == nil {
		err = json.Unmarshal(data, into, json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true))
	}
	if bad, ok := errors.AsType[*json.SemanticError](err); ok {
		name := Quote(strings.ReplaceAll(strings.TrimPrefix(string(bad.JSONPointer), "/"), "/", "."))
		switch {
		case errors.Is(err, json.ErrUnknownName):
			err = fmt.Errorf("there is no field %s", name)
		case bad.JSONPointer == "" || bad.GoType == nil:
			err = errors.New("the JSON value must be an object")
		default:
			err = fmt.Errorf("%s must be %s", name, nounOf(bad.GoType.Kind()))
		}
	}
	if err != nil {
		return Refusal("invalid_request", Reword(err))
	}
	return nil
}

func nounOf(kind reflect.Kind) string {
	switch kind {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Struct:
		return "an object"
	}
	return "a number"
}

// PatchStrictly is DecodeStrictly for a merge patch to what the struct holds.
func PatchStrictly[T any](patch []byte, into *T) error {
	// On its own first, so that an error's place is in what the user sent.
	var fresh T
	if err := DecodeStrictly(patch, &fresh); err != nil {
		return err
	}
	if string(bytes.TrimSpace(patch)) == "null" {
		return Refusal("invalid_request", errors.New("a patch must be an object"))
	}
	before, err := json.Marshal(into)
	if err == nil {
		before, err = jsonpatch.MergePatch(before, patch)
	}
	if err != nil {
		return fmt.Errorf("applying patch: %w", err)
	}
	*into = *new(T)
	// A name that the patch spells in another letter case is now there twice. The later one is the patch's, and wins.
	return json.Unmarshal(before, into, json.MatchCaseInsensitiveNames(true), Lenient[0])
}
