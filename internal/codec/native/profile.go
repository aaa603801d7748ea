package native

import (
	"errors"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/post"
)

// MaxProfileBytes is the limit of a profile as JSON.
const MaxProfileBytes = 64 << 10

// PatchProfile applies a merge patch to a user's stored profile, which is empty if there is none, and returns the new
// one.
func PatchProfile(user string, stored []byte, patch Patch) ([]byte, error) {
	if len(stored) == 0 {
		stored = []byte("{}")
	}
	changes, err := json.Marshal(patch.fields, input.Lenient...)
	if err != nil {
		return nil, fmt.Errorf("encoding patch: %w", err)
	}
	merged, err := jsonpatch.MergePatch(stored, changes)
	if err != nil {
		return nil, fmt.Errorf("applying patch: %w", err)
	}
	profile := post.Author{ID: user}
	if err := DecodeProfile(merged, &profile); err != nil {
		return nil, err
	}
	if profile.ID != user {
		return nil, errors.New(`"id" is not the one in the path; leave it out`)
	}
	encoded, err := json.Marshal(&profile, input.Lenient...)
	if err != nil {
		return nil, err
	}
	if encoded, err = withClearedFields(encoded, merged); err != nil {
		return nil, err
	}
	if len(encoded) > MaxProfileBytes {
		return nil, &input.LimitError{What: "the profile", Limit: "64 KiB"}
	}
	return encoded, nil
}

// withClearedFields adds to an encoded profile the fields that were given as empty or false. The encoder leaves those
// out, but in a profile they override what a post says of its author.
func withClearedFields(encoded, given []byte) ([]byte, error) {
	// A field that is still set after decoding over this was not cleared.
	probe := post.Author{Handle: "?", Name: "?", Bio: "?", Location: "?", AvatarURL: "?", Verified: true, Bot: true}
	if err := DecodeProfile(given, &probe); err != nil {
		return nil, err
	}
	encoded = encoded[:len(encoded)-1]
	addIf := func(cleared bool, member string) {
		if cleared {
			encoded = append(encoded, member...)
		}
	}
	addIf(probe.Handle == "", `,"handle":""`)
	addIf(probe.Name == "", `,"name":""`)
	addIf(probe.Bio == "", `,"bio":""`)
	addIf(probe.Location == "", `,"location":""`)
	addIf(probe.AvatarURL == "", `,"avatar_url":""`)
	addIf(!probe.Verified, `,"verified":false`)
	addIf(!probe.Bot, `,"bot":false`)
	return append(encoded, '}'), nil
}

// DecodeProfile sets the fields of a that a profile has, and leaves the others.
func DecodeProfile(data []byte, a *post.Author) error {
	var d Decoder
	d.in.Start(data)
	d.author(a)
	return d.in.Finish()
}

// Rewrite decodes a stored post, and encodes the post that change returns for it.
func Rewrite(body []byte, change func(*post.Post) *post.Post) ([]byte, error) {
	var p post.Post
	if err := new(Decoder).DecodeStored(body, &p); err != nil {
		return nil, fmt.Errorf("reading a stored post: %w", err)
	}
	return new(Encoder).Append(nil, change(&p))
}
