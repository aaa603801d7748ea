package native

import (
	"errors"
	"slices"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/post"
)

// The values with which an alias of a guard asks for a restriction.
var (
	yes        = []string{"true", "1", "yes"}
	no         = []string{"false", "0", "no"}
	restricted = []string{"followers", "followersonly", "private", "protected", "friends", "direct", "members"}
)

var hiddenGuard = input.Guard{
	Name:    "hidden",
	Typos:   1,
	Aliases: map[string][]string{"hide": yes, "ishidden": yes, "invisible": yes, "visible": no, "isvisible": no},
	Advice:  `to hide, send a PATCH with "hidden":true`,
}

var postGuards = []input.Guard{
	hiddenGuard,
	{
		Name:   "visibility",
		Typos:  2,
		Except: []string{"viability"},
		Aliases: map[string][]string{
			"private": yes, "isprivate": yes, "protected": yes, "isprotected": yes, "followersonly": yes,
			"public": no, "ispublic": no,
			"privacy": restricted, "audience": restricted, "scope": restricted, "access": restricted,
			"visible": restricted, "visibleto": restricted, "postvisibility": restricted,
		},
		Advice: `to restrict a post, write "visibility":"followers"`,
	},
	// A private feed is its posts' audience.
	{Name: "feeds", Typos: 1, Except: []string{"fees", "feels"}},
	{Name: "content_warning", Typos: 2},
	{Name: "labels", Typos: 1, Except: []string{"label"}},
	{
		Name:    "deleted_at",
		Typos:   1,
		Aliases: map[string][]string{"deleted": yes, "isdeleted": yes},
		Advice:  "to delete a post, send a DELETE",
	},
}

var profileGuards = []input.Guard{
	hiddenGuard,
	{
		Name:  "private",
		Typos: 1,
		Aliases: map[string][]string{
			"isprivate": yes, "protected": yes, "isprotected": yes, "locked": yes, "public": no, "ispublic": no,
			"visibility": restricted, "privacy": restricted,
		},
		Advice: `to show a user's posts only to their followers, write "private":true`,
	},
}

// passOver notes a field of the outermost post that is not known. prefix names the object that it is in.
func (d *Decoder) passOver(prefix, name string) {
	if d.depth == 0 {
		d.unknown = append(d.unknown, prefix+name)
	}
}

// guard fails the decoding if the unknown field whose value comes next is a near miss of a guard.
func (d *Decoder) guard(name string, guards []input.Guard) {
	if err := input.CheckUnknown(name, d.in.Raw(), guards); err != nil {
		d.in.Cursor.Fail(err)
	}
}

// IgnoredInPatch returns the unknown fields of a patch to a post, and refuses a near miss of a guard. Any other fault
// is left for Patch.Apply to find.
func IgnoredInPatch(data []byte) (input.Ignored, error) {
	return ignoredIn(data, func(d *Decoder) { d.post(new(post.Post)) }, "hidden")
}

// IgnoredInProfile is IgnoredInPatch for a profile, or a patch to one. A user who was read may be sent back, so it does
// not name the fields that only a reply has.
func IgnoredInProfile(data []byte) (input.Ignored, error) {
	read := func(d *Decoder) { d.author(new(post.Author)) }
	return ignoredIn(data, read, "hidden", "private", "pinned", "counts", "viewer")
}

// ignoredIn reads each field of a patch by itself, since a null or a part of an object is valid only once merged, and
// must not keep the other fields from being looked at. It passes over the fields that are read elsewhere.
func ignoredIn(data []byte, read func(*Decoder), readElsewhere ...string) (input.Ignored, error) {
	var ignored input.Ignored
	var patch input.Scanner
	d := Decoder{profileGuards: profileGuards}
	patch.Start(data)
	for name := range patch.Fields {
		if slices.Contains(readElsewhere, name) {
			continue
		}
		field := input.AppendString([]byte("{"), name)
		field = append(field, ":"+patch.Raw()+"}"...)
		d.start(field, maxCarried)
		read(&d)
		if miss, ok := errors.AsType[*input.NearMissError](d.in.Err()); ok {
			return nil, miss
		}
		ignored.Add(d.unknown...)
	}
	return ignored, nil
}
