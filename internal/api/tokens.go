package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
)

type tokenRequest struct {
	Seconds  int               `json:"ttl_seconds,omitempty" minimum:"1" maximum:"31536000" doc:"The default is an hour."`
	Scopes   []auth.TokenScope `json:"scopes,omitempty" enum:"read,write" minItems:"1" maxItems:"2" doc:"read opens all that the user may see, and write what they do in their own name. Without any, the token reads only their own timelines and spotlight."`
	Comments bool              `json:"comments,omitempty" doc:"Also lets the token send the user's comments."`
}

type tokenInput struct {
	UserID
	Body *tokenRequest
}

type tokenReply struct {
	Token     string            `json:"token"`
	Scopes    []auth.TokenScope `json:"scopes,omitempty" enum:"read,write"`
	ExpiresAt time.Time         `json:"expires_at"`
}

func (s *Server) addTokenRoutes() {
	allowed := route.Scopes(auth.Timelines, auth.Spotlight)
	op := route.Operation("create-token", "POST "+userPath+"/tokens", "Make a token for a user's browser")
	op.DefaultStatus = http.StatusCreated
	router.Handle(s.Router, route.Route{Operation: op, Scopes: allowed, BodyLimit: route.SmallBody}, s.createToken)
}

func (s *Server) createToken(ctx context.Context, in *tokenInput) (*reply[tokenReply], error) {
	if err := cmp.Or(route.CheckID(in.User), s.Users.CheckNotErased(ctx, in.User)); err != nil {
		return nil, err
	}
	request := cmp.Or(in.Body, new(tokenRequest))
	maker := middleware.KeyOf(ctx)
	if err := request.checkWithin(maker); err != nil {
		return nil, err
	}
	token, expires, err := s.Keys.NewToken(maker, auth.TokenGrant{
		User:     in.User,
		Life:     cmp.Or(time.Duration(request.Seconds)*time.Second, time.Hour),
		Scopes:   request.Scopes,
		Comments: request.Comments,
	})
	return &reply[tokenReply]{tokenReply{Token: token, Scopes: request.Scopes, ExpiresAt: expires}}, err
}

// checkWithin refuses a token that would do more than the key that makes it.
func (t *tokenRequest) checkWithin(maker *auth.Key) error {
	needs := func(asked string, scope auth.Scope) error {
		return fault.New(fault.Forbidden, "scope_missing",
			"A token does no more than its key. For %q, use a key that has the scope %q too.", asked, scope)
	}
	switch {
	case t.Comments && !maker.Allows(auth.Comments):
		return needs("comments", auth.Comments)
	case len(t.Scopes) > 0 && !maker.Allows(auth.Timelines):
		return needs("scopes", auth.Timelines)
	case slices.Contains(t.Scopes, auth.Write) && !maker.Allows(auth.Ingest):
		return needs("write", auth.Ingest)
	}
	return nil
}
