package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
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
	Feeds    []string          `json:"feeds,omitempty" maxItems:"50" doc:"Open feeds that the token may post to, beside the writable ones and the private ones that its user is a member of. Their names may have 2,000 bytes together."`
	Comments bool              `json:"comments,omitempty" doc:"Also lets the token send the user's comments."`
}

type tokenInput struct {
	UserID
	Body *tokenRequest
}

type tokenReply struct {
	Token     string            `json:"token" doc:"Send it in place of a key. It is shown this once."`
	Scopes    []auth.TokenScope `json:"scopes,omitempty" enum:"read,write" doc:"What it opens."`
	ExpiresAt time.Time         `json:"expires_at" doc:"When it stops working."`
}

func (s *Server) addTokenRoutes() {
	s.CheckUser = s.Users.CheckNotErased
	allowed := route.Scopes(auth.Timelines, auth.Spotlight)
	op := route.Operation("create-token", "POST "+userPath+"/tokens", "Make a token for a user's browser")
	op.DefaultStatus = http.StatusCreated
	rt := route.Route{Operation: op, Scopes: allowed, BodyLimit: route.SmallBody, StoresNothing: true}
	router.Handle(s.Router, rt, s.createToken)

	op = route.Operation("revoke-tokens", "DELETE "+userPath+"/tokens", "Revoke all of a user's tokens")
	op.Description = "Their open requests end. Tokens that are made afterwards are valid."
	router.Handle(s.Router, route.Route{Operation: op, Scopes: allowed}, s.revokeTokens)
}

func (s *Server) revokeTokens(ctx context.Context, in *UserID) (*struct{}, error) {
	if err := route.CheckID(in.User); err != nil {
		return nil, err
	}
	return nil, s.Keys.RevokeTokens(ctx, in.User)
}

func (s *Server) createToken(ctx context.Context, in *tokenInput) (*reply[tokenReply], error) {
	if err := cmp.Or(route.CheckID(in.User), s.Users.CheckNotErased(ctx, in.User)); err != nil {
		return nil, err
	}
	request := cmp.Or(in.Body, new(tokenRequest))
	maker := middleware.KeyOf(ctx)
	if err := cmp.Or(request.checkFeeds(), request.checkWithin(maker)); err != nil {
		return nil, err
	}
	token, expires, err := s.Keys.NewToken(maker, auth.TokenGrant{
		User:     in.User,
		Life:     cmp.Or(time.Duration(request.Seconds)*time.Second, time.Hour),
		Scopes:   request.Scopes,
		Feeds:    request.Feeds,
		Comments: request.Comments,
	})
	return &reply[tokenReply]{tokenReply{Token: token, Scopes: request.Scopes, ExpiresAt: expires}}, err
}

// maxTokenFeedBytes keeps a token short enough for the headers that proxies pass.
const maxTokenFeedBytes = 2000

func (t *tokenRequest) checkFeeds() error {
	switch {
	case len(t.Feeds) > 0 && !slices.Contains(t.Scopes, auth.Write):
		return fault.New(fault.Invalid, "invalid_request", `"feeds" would have no effect without the scope "write". Add that.`)
	case len(strings.Join(t.Feeds, "")) > maxTokenFeedBytes:
		return fault.New(fault.Invalid, "invalid_request", `The names in "feeds" may have 2,000 bytes together.`)
	}
	return route.CheckID(t.Feeds...)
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
