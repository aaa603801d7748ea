package native

import (
	"errors"
	"fmt"
	"slices"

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
	if encoded, err = withPinned(encoded, merged); err != nil {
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

// MaxPinned is the most posts that a profile may pin.
const MaxPinned = 20

// PinnedIn returns the ids of the posts that a profile pins, in order and once each.
func PinnedIn(profile []byte) (pinned []string, err error) {
	var given struct {
		Pinned []string `json:"pinned"`
	}
	if json.Unmarshal(profile, &given, input.Lenient...) != nil || slices.Contains(given.Pinned, "") {
		return nil, errors.New(`"pinned" must be a list of the ids of posts, each a string`)
	}
	if len(given.Pinned) > MaxPinned {
		return nil, &input.LimitError{What: `"pinned"`, Limit: "20 posts"}
	}
	for _, id := range given.Pinned {
		if err := input.CheckID(`an id in "pinned"`, id); err != nil {
			return nil, err
		}
		if !slices.Contains(pinned, id) {
			pinned = append(pinned, id)
		}
	}
	return pinned, nil
}

// withPinned adds to an encoded profile the posts that were given as pinned, which are no part of an author.
func withPinned(encoded, given []byte) ([]byte, error) {
	pinned, err := PinnedIn(given)
	if err != nil || len(pinned) == 0 {
		return encoded, err
	}
	list, err := json.Marshal(pinned, input.Lenient...)
	return fmt.Appendf(encoded[:len(encoded)-1], `,"pinned":%s}`, list), err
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
