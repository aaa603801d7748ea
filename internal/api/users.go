package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/openapi"
	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/api/wire"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/timeline"
)

// erasureWait is how long the reply to an erasure waits for it to finish.
const erasureWait = 20 * time.Second

// UserID is the part of an input that names a user. It is exported for huma to see it when embedded.
type UserID struct {
	User string `path:"user" doc:"The user's id, percent-encoded."`
}

type writtenUser struct {
	wire.User
	Ignored input.Ignored `json:"ignored_fields,omitempty" doc:"Up to 100 fields that are unknown, and were not stored."`
}

func (s *Server) addUserRoutes() {
	allowed := route.Scopes(auth.Timelines)
	op := route.Operation("put-user", "PUT "+userPath, "Replace a user's profile")
	s.addProfileWrite(op, "application/json", "User")

	op = route.Operation("edit-user", "PATCH "+userPath, "Change a user's profile, hide them, or make them private")
	s.addProfileWrite(op, "application/merge-patch+json", "ProfilePatch")

	op = route.Operation("erase-user", "DELETE "+userPath, "Erase a user and all that they wrote, for good")
	op.Description = "Nothing of theirs is served from now on. " +
		"202 if it is still being removed from disk after 20 seconds; " +
		"that carries on, and asking again tells when it is done."
	router.Handle(s.Router, route.Route{Operation: op, Scopes: allowed}, s.eraseUser)

	userReads{s, timeline.NewPostCounter()}.addRoutes()
	s.addTokenRoutes()
}

func (s *Server) addProfileWrite(op huma.Operation, mediaType, body string) {
	router.SchemaOf[wire.User](s.Router) // the bodies are derived from it
	op.Description = `The profile is laid over the author of each of their posts when it is read. ` +
		`Without "hidden" or "private", that stays as it is. A token sets neither "hidden", "verified" nor counts.`
	op.Parameters = []*huma.Param{userParam()}
	op.RequestBody = &huma.RequestBody{
		Required: true,
		Content:  route.Content(mediaType, openapi.Named(body)),
	}
	op.Responses = map[string]*huma.Response{"200": route.JSONReply("The profile.", router.SchemaOf[writtenUser](s.Router))}
	rt := route.Route{
		Operation: op,
		Scopes:    route.Scopes(auth.Timelines),
		Token:     route.WritesOwn,
		BodyLimit: native.MaxProfileBytes,
	}
	s.HandleRaw(rt, func(w http.ResponseWriter, r *http.Request) error {
		id, err := route.PathID(r, "user")
		if err != nil {
			return err
		}
		body, replace, err := s.profileChange(r, id)
		if err != nil {
			return err
		}
		ignored, err := native.IgnoredInProfile(body)
		if err != nil {
			return input.Refusal("invalid_profile", err)
		}
		// Update reports a body that cannot be read.
		if patch, err := native.ParseProfilePatch(body); err == nil && patch.Hidden != nil && *patch.Hidden {
			if err := s.Intake.KeepHidden(r.Context(), eventlog.UserHidden, id); err != nil {
				return err
			}
		}
		user, err := s.Users.Update(r.Context(), id, body, replace)
		if err == nil {
			respond.JSON(w, writtenUser{wire.User(user), ignored})
		}
		return err
	})
}

func (s *Server) eraseUser(ctx context.Context, in *UserID) (*struct{ Status int }, error) {
	if err := route.CheckID(in.User); err != nil {
		return nil, err
	}
	authors, err := s.Users.Authors(ctx, in.User)
	if err == nil {
		err = s.Users.Erase(ctx, in.User)
	}
	if err == nil {
		err = s.Keys.ForgetUser(ctx, in.User)
	}
	if key := s.Keys.OfDeveloper(in.User); err == nil && key != nil {
		err = s.Keys.Revoke(ctx, key.ID)
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, erasureWait)
	defer cancel()
	defer context.AfterFunc(s.Sessions.Draining(), cancel)()
	s.HurryErasures(ctx)
	for _, author := range authors {
		if !s.Maintenance.WaitErased(ctx, author) || !s.Reactions.WaitErased(ctx, author) {
			return &struct{ Status int }{http.StatusAccepted}, nil
		}
	}
	return &struct{ Status int }{http.StatusNoContent}, nil
}
