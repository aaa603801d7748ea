package native

import (
	"cmp"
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
	} else if profile.ID != user {
		return nil, errors.New(`"id" is not the one in the path; leave it out`)
	}
	// An empty value is kept, since it takes away what a post says. A field was given if it replaces any start.
	over := post.Author{Handle: "?", Name: "?", Bio: "?", Location: "?", AvatarURL: "?", Verified: true, Bot: true}
	err = DecodeProfile(merged, &over)
	encoded, encodeErr := json.Marshal(&profile, input.Lenient...)
	if err = cmp.Or(err, encodeErr); err != nil {
		return nil, err
	}
	encoded = encoded[:len(encoded)-1]
	for _, field := range [...][2]string{{"handle", over.Handle}, {"name", over.Name}, {"bio", over.Bio},
		{"location", over.Location}, {"avatar_url", over.AvatarURL}} {
		if field[1] == "" {
			encoded = fmt.Appendf(encoded, `,%q:""`, field[0])
		}
	}
	if !over.Verified {
		encoded = append(encoded, `,"verified":false`...)
	}
	if !over.Bot {
		encoded = append(encoded, `,"bot":false`...)
	}
	encoded = append(encoded, '}')
	if len(encoded) > MaxProfileBytes {
		return nil, &input.LimitError{"the profile", "64 KiB"}
	}
	return encoded, nil
}

// DecodeProfile lays a profile over a, whose other fields stay.
func DecodeProfile(data []byte, a *post.Author) error {
	var d Decoder
	d.in.Start(data)
	d.author(a)
	return d.in.Finish()
}

// Rewrite returns an encoded post as change leaves it.
func Rewrite(body []byte, change func(*post.Post) *post.Post) ([]byte, error) {
	var p post.Post
	if err := new(Decoder).DecodeStored(body, &p); err != nil {
		return nil, fmt.Errorf("reading a stored post: %w", err)
	}
	return new(Encoder).Append(nil, change(&p))
}
