package native

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/post"
)

// Patch is a JSON merge patch to a post.
type Patch struct {
	// Hidden is nil unless the patch hides or unhides the post, which is no edit.
	Hidden *bool
	// Private is likewise for a profile, and whether its account is private.
	Private *bool
	fields  map[string]jsontext.Value
}

// ParsePatch reads a merge patch.
func ParsePatch(data []byte) (Patch, error) { return parsePatch(data, false) }

// ParseProfilePatch is ParsePatch for a profile.
func ParseProfilePatch(data []byte) (Patch, error) { return parsePatch(data, true) }

func parsePatch(data []byte, ofProfile bool) (Patch, error) {
	if err := input.CheckJSON(data); err != nil {
		return Patch{}, err
	}
	patch := Patch{fields: map[string]jsontext.Value{}}
	var s input.Scanner
	s.Start(data)
	if s.Kind() == 'n' {
		return Patch{}, errors.New("a patch must be an object")
	}
	for name := range s.Fields {
		switch {
		case name == "hidden":
			patch.Hidden = new(s.Bool())
		case name == "private" && ofProfile:
			// A client that sends null for what it does not set must not make an account public.
			isNull := s.Kind() == 'n'
			if private := s.Bool(); !isNull {
				patch.Private = &private
			}
		default:
			patch.fields[name] = jsontext.Value(s.Raw())
		}
	}
	return patch, s.Finish()
}

// Apply returns the patched post. Entities that were found in the old text are found again in the new.
func (patch Patch) Apply(old *post.Post) (*post.Post, error) {
	var encoder Encoder
	base := *old
	found := post.Post{Text: old.Text}
	encoder.Complete(&found)
	if slices.Equal(base.Hashtags, found.Hashtags) {
		base.Hashtags = nil
	}
	if slices.Equal(base.Mentions, found.Mentions) {
		base.Mentions = nil
	}
	if slices.Equal(base.Cashtags, found.Cashtags) {
		base.Cashtags = nil
	}
	if slices.Equal(base.Links, found.Links) {
		base.Links = nil
	}
	if patch.fields["lang"] != nil || patch.fields["langs"] != nil {
		base.Lang = ""
		base.Langs = nil
	}

	before, err := encoder.Append(nil, &base)
	if err != nil {
		return nil, err
	}
	changes, err := json.Marshal(patch.fields, input.Lenient...)
	if err != nil {
		return nil, fmt.Errorf("encoding patch: %w", err)
	}
	after, err := jsonpatch.MergePatch(before, changes)
	if err != nil {
		return nil, fmt.Errorf("applying patch: %w", err)
	}
	// The library escapes more than it needs to, which must not count against the limit.
	if err := (*jsontext.Value)(&after).Format(input.Lenient...); err != nil {
		return nil, fmt.Errorf("applying patch: %w", err)
	}
	if len(after) > input.MaxLineBytes {
		return nil, &input.LimitError{What: "the edited post", Limit: "4 MiB"}
	}
	edited := new(post.Post)
	if err := new(Decoder).Decode(after, edited); err != nil {
		return nil, err
	}
	encoder.Complete(edited)
	return edited, nil
}

// SamePost reports whether two posts differ at most in the time of their last edit, which the server sets, and in the
// order of the fields of their meta.
func SamePost(a, b *post.Post) (bool, error) {
	first, err := canonicalJSON(a)
	if err != nil {
		return false, err
	}
	second, err := canonicalJSON(b)
	if err != nil {
		return false, err
	}
	return bytes.Equal(first, second), nil
}

// canonicalJSON encodes a post with the fields of every object in order of name.
func canonicalJSON(p *post.Post) (jsontext.Value, error) {
	compared := *p
	compared.EditedAt = time.Time{}
	encoded, err := new(Encoder).Append(nil, &compared)
	if err != nil {
		return nil, err
	}
	value := jsontext.Value(encoded)
	err = value.Format(append(slices.Clip(input.Lenient), jsontext.ReorderRawObjects(true))...)
	return value, err
}

// IsEmpty reports whether the patch changes no field, though it may set Hidden or Private.
func (patch Patch) IsEmpty() bool { return len(patch.fields) == 0 }
