package format

import (
	"cmp"
	"errors"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/post"
)

// MaxProfileBytes is the limit of a profile as JSON.
const MaxProfileBytes = 64 << 10

// PatchProfile applies a merge patch to a user's stored profile, which is empty if there is none, and returns the new one.
func PatchProfile(user string, stored []byte, patch Patch) ([]byte, error) {
	if len(stored) == 0 {
		stored = []byte("{}")
	}
	changes, err := json.Marshal(patch.fields, lenient...)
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
	encoded, err := json.Marshal(&profile, lenient...)
	if err == nil && len(encoded) > MaxProfileBytes {
		return nil, &LimitError{"the profile", "64 KiB"}
	}
	return encoded, err
}

// DecodeProfile reads a profile into a.
func DecodeProfile(data []byte, a *post.Author) error {
	var d Decoder
	d.start(data)
	d.author(a)
	return d.finish()
}

// JoinProfile lays what a profile says over what a post says of its author.
func JoinProfile(a, profile *post.Author) {
	a.Handle, a.Name, a.Bio = cmp.Or(profile.Handle, a.Handle), cmp.Or(profile.Name, a.Name), cmp.Or(profile.Bio, a.Bio)
	a.Location, a.AvatarURL, a.Verified = cmp.Or(profile.Location, a.Location), cmp.Or(profile.AvatarURL, a.AvatarURL), profile.Verified || a.Verified
	a.FollowersCount, a.FollowingCount = cmp.Or(profile.FollowersCount, a.FollowersCount), cmp.Or(profile.FollowingCount, a.FollowingCount)
	a.PostsCount, a.ListedCount = cmp.Or(profile.PostsCount, a.PostsCount), cmp.Or(profile.ListedCount, a.ListedCount)
	if profile.Meta != nil {
		a.Meta = profile.Meta
	}
}

// Rewrite returns an encoded post as change leaves it.
func Rewrite(body []byte, change func(*post.Post) *post.Post) ([]byte, error) {
	var p post.Post
	if err := new(Decoder).DecodeStored(body, &p); err != nil {
		return nil, fmt.Errorf("reading a stored post: %w", err)
	}
	return new(Encoder).Append(nil, change(&p))
}
