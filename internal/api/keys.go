package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/auth/identity"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/relay"
	"github.com/millrace/millrace/internal/stream"
)

type keyRequest struct {
	Name    string       `json:"name" required:"false" doc:"A note on what the key is for."`
	Scopes  []auth.Scope `json:"scopes" minItems:"1" maxItems:"8" nullable:"false" doc:"admin, ingest, streams, timelines, spotlight, comments, partner or metrics."`
	Streams []string     `json:"streams,omitempty" minItems:"1" maxItems:"1000" doc:"The only streams that the key may use. Leave it out for all."`
	auth.Grants
}

type keyChangeRequest struct {
	Disabled   *bool     `json:"disabled,omitempty" doc:"Stops the key's account from using the relay, or lets it again."`
	Providers  *[]string `json:"providers,omitempty" maxItems:"100"`
	Blogs      *[]string `json:"blogs,omitempty" maxItems:"1000"`
	DailyLimit *int      `json:"daily_limit,omitempty" minimum:"0" maximum:"1000000000" doc:"0 brings back the default."`
}

type keyReply struct {
	ID        string       `json:"id"`
	Key       string       `json:"key,omitempty" doc:"The secret. It is shown only when the key is made."`
	Name      string       `json:"name"`
	Scopes    []auth.Scope `json:"scopes"`
	Streams   []string     `json:"streams,omitempty"`
	CreatedAt time.Time    `json:"created_at"`
	auth.Grants
	Disabled bool `json:"disabled,omitempty" doc:"The relay refuses the key."`
}

type keyList struct {
	Keys []keyReply `json:"keys"`
}

func (s *Server) addKeyRoutes() {
	allowed := route.Scopes(auth.Admin)
	op := route.Operation("create-key", "POST /v1/keys", "Make a key")
	op.DefaultStatus = http.StatusCreated
	router.Handle(s.Router, route.Route{Operation: op, Scopes: allowed, BodyLimit: 256 << 10}, s.createKey)

	router.Handle(s.Router, route.Route{
		Operation: route.Operation("list-keys", "GET /v1/keys", "List keys, without their secrets"),
		Scopes:    allowed,
	},
		func(ctx context.Context, _ *struct{}) (*reply[keyList], error) {
			disabled, err := s.Relay.Disabled(ctx)
			var list keyList
			for _, key := range s.Keys.List() {
				list.Keys = append(list.Keys, describeKey(key, "", disabled))
			}
			return &reply[keyList]{list}, err
		})
	router.Handle(s.Router, route.Route{
		Operation: route.Operation("edit-key", "PATCH /v1/keys/{id}", "Change what a key may do in the relay"),
		Scopes:    allowed,
		BodyLimit: 256 << 10,
	}, s.editKey)

	router.Handle(s.Router, route.Route{
		Operation: route.Operation("revoke-key", "DELETE /v1/keys/{id}", "Revoke a key, and end its open requests"),
		Scopes:    allowed,
	},
		func(ctx context.Context, in *struct {
			ID string `path:"id"`
		}) (*struct{}, error) {
			return nil, s.Keys.Revoke(ctx, in.ID)
		})
}

func (s *Server) createKey(ctx context.Context, in *struct{ Body keyRequest }) (*reply[keyReply], error) {
	if err := input.CheckID(`"name"`, in.Body.Name); err != nil {
		return nil, input.Refusal("invalid_key", err)
	}
	for _, name := range in.Body.Streams {
		if err := stream.CheckName(name); err != nil {
			return nil, err
		}
	}
	grants := in.Body.Grants
	grants.Terms = ""
	if len(grants.Providers)+len(grants.Blogs) > 0 && !slices.Contains(in.Body.Scopes, auth.Partner) {
		return nil, fault.New(fault.Invalid, "invalid_key", `"providers" and "blogs" are for a key with the scope "partner".`)
	}
	if err := cmp.Or(route.CheckID(grants.Owner), checkGrants(&grants.Providers, &grants.Blogs)); err != nil {
		return nil, err
	}
	key, secret, err := s.Keys.Create(ctx, in.Body.Name, in.Body.Scopes, in.Body.Streams, grants)
	if err != nil {
		return nil, err
	}
	return &reply[keyReply]{describeKey(key, secret, nil)}, nil
}

// checkGrants takes nil for a list that is not given, and gives each provider its one spelling.
func checkGrants(providers, blogs *[]string) (err error) {
	for i, name := range *cmp.Or(providers, new([]string)) {
		if (*providers)[i], err = identity.ProviderName(name); err != nil {
			return err
		}
	}
	for _, blog := range *cmp.Or(blogs, new([]string)) {
		if err := relay.CheckPageURL(blog); err != nil {
			return fault.New(fault.Invalid, "invalid_key", "The blog %s %v.", input.Quote(blog), err)
		}
	}
	return nil
}

func (s *Server) editKey(ctx context.Context, in *struct {
	ID   string `path:"id"`
	Body keyChangeRequest
}) (*reply[keyReply], error) {
	change := &in.Body
	if err := checkGrants(change.Providers, change.Blogs); err != nil {
		return nil, err
	}
	key, err := s.Keys.Regrant(ctx, in.ID, func(g *auth.Grants) {
		g.Providers, g.Blogs, g.DailyLimit = *cmp.Or(change.Providers,
			&g.Providers), *cmp.Or(change.Blogs, &g.Blogs), *cmp.Or(change.DailyLimit, &g.DailyLimit)
	})
	if err == nil && change.Disabled != nil {
		err = s.Relay.SetDisabled(ctx, key.Account(), *change.Disabled)
	}
	if err != nil {
		return nil, err
	}
	disabled, err := s.Relay.Disabled(ctx, key.Account())
	return &reply[keyReply]{describeKey(key, "", disabled)}, err
}

func describeKey(key *auth.Key, secret string, disabled map[string]time.Time) keyReply {
	return keyReply{
		ID:        key.ID,
		Key:       secret,
		Name:      key.Name,
		Scopes:    key.Scopes,
		Streams:   key.Streams,
		CreatedAt: key.CreatedAt,
		Grants:    key.Grants,
		Disabled:  !disabled[key.Account()].IsZero(),
	}
}
