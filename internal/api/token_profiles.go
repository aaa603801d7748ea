package api

import (
	"context"
	"net/http"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
)

// The fields of a profile that a token's PUT clears if it leaves them out, and all that users may set themselves.
var (
	replacedProfileFields = []string{"handle", "name", "bio", "location", "avatar_url", "bot", "meta", "pinned"}
	ownProfileFields      = slices.Concat(replacedProfileFields, []string{"private"})
)

// profileChange returns what a request is to apply to a user's profile, and whether that replaces it. A token's PUT
// becomes a patch, so that it leaves what only the app may set.
func (s *Server) profileChange(r *http.Request, user string) (body []byte, replace bool, err error) {
	ctx := r.Context()
	body = middleware.BodyOf(r)
	if middleware.KeyOf(ctx).User == "" {
		return body, r.Method == http.MethodPut, nil
	}
	fields, err := parseTokenFields(body, "invalid_profile", ownProfileFields)
	if err != nil {
		return nil, false, err
	}
	current, err := s.Users.User(ctx, user)
	if err != nil {
		return nil, false, err
	}
	if err := s.checkOwnHandle(ctx, &current, fields); err != nil {
		return nil, false, err
	}
	if r.Method == http.MethodPut {
		for _, name := range replacedProfileFields {
			if fields[name] == nil {
				fields[name] = []byte("null")
			}
		}
		if len(current.Meta) > 0 && fields["meta"].Kind() == '{' {
			if fields["meta"], err = jsonpatch.CreateMergePatch(current.Meta, fields["meta"]); err != nil {
				return nil, false, input.Refusal("invalid_profile", err)
			}
		}
	}
	body, err = fields.encode()
	return body, false, err
}

// checkOwnHandle refuses a new handle that is another user's id. Its holder would pass for them, and get their mentions.
func (s *Server) checkOwnHandle(ctx context.Context, user *graph.User, fields tokenFields) error {
	if !fields.has("handle") {
		return nil
	}
	given, ok := fields.text("handle")
	if !ok || input.CheckID("", given) != nil {
		return fault.New(fault.Invalid, "invalid_profile",
			`"handle" must be a string of up to 512 bytes, with no control characters.`)
	}
	handle := graph.HandleKey(given)
	if handle == "" || handle == graph.HandleKey(user.Handle) || handle == strings.ToLower(user.ID) {
		return nil
	}
	for _, id := range slices.Compact([]string{handle, given}) {
		known, err := s.isKnownUser(ctx, id)
		if err != nil {
			return err
		}
		if known {
			return fault.New(fault.Conflict, "handle_taken", "The handle %s is another user's id. Choose another.",
				input.Quote(given))
		}
	}
	return nil
}

// isKnownUser reports whether a user has a profile or a post.
func (s *Server) isKnownUser(ctx context.Context, id string) (bool, error) {
	profiles, err := s.Users.Profiles(ctx, []string{id})
	if err != nil || len(profiles) > 0 {
		return true, err
	}
	return s.Posts.Concerns(ctx, poststore.Subject{ID: id, IsUser: true})
}
