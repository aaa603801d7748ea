package api

import (
	"context"
	"fmt"
	"net/http"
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

const maxKeyBytes = 256 << 10

// KeyID is the part of an input that names a key. It is exported for huma to see it when embedded.
type KeyID struct {
	ID string `path:"id" doc:"The key's id, not its secret."`
}

// KeySettings are in both the request that makes a key and the reply. It is exported for huma to see it when embedded.
type KeySettings struct {
	Streams    []string `json:"streams,omitempty" minItems:"1" maxItems:"1000" doc:"The only streams that the key may use. Leave it out for all."`
	Feeds      []string `json:"feeds,omitempty" maxItems:"1000" doc:"For a key with streams: the feeds that those may fill, and that it may read, clean and make secret URLs for."`
	ReadOnly   bool     `json:"read_only,omitempty" doc:"The key changes nothing."`
	Disabled   bool     `json:"disabled,omitempty" doc:"The key is refused. Also shown when only the relay refuses its account, for spam."`
	DailyLimit int      `json:"daily_limit,omitempty" minimum:"1" maximum:"1000000000" doc:"Requests in 24 hours, but for removals. By default only the relay has a limit: 500, and none for a partner."`
	DailyBytes int64    `json:"daily_bytes,omitempty" minimum:"1" maximum:"1000000000000" doc:"For a key with streams: the bytes of rules and settings that it may add in 24 hours. The default is 64 MiB."`
	User       string   `json:"user,omitempty" doc:"Whose comments the key sends. The default is the key's own id."`
	Providers  []string `json:"providers,omitempty" maxItems:"100" doc:"The providers whose users a partner may vouch for."`
	Blogs      []string `json:"blogs,omitempty" maxItems:"1000" doc:"The URLs of a partner's own blogs, whose standing comments it may supply."`
}

type keyRequest struct {
	Name   string       `json:"name" required:"false" doc:"A note on what the key is for."`
	Scopes []auth.Scope `json:"scopes" minItems:"1" maxItems:"8" nullable:"false" doc:"admin, ingest, streams, timelines, spotlight, comments, partner or metrics."`
	KeySettings
	Terms string `json:"terms,omitempty" readOnly:"true" doc:"Only the account page sets it, on a developer's key."`
}

type keyChangeRequest struct {
	Feeds      *[]string `json:"feeds,omitempty" maxItems:"1000" doc:"Replaces the feeds that a tied key may fill and read."`
	ReadOnly   *bool     `json:"read_only,omitempty" doc:"Closes every route that changes anything to the key."`
	Disabled   *bool     `json:"disabled,omitempty" doc:"Refuses the key and ends its open requests, or undoes that. For a key that may comment, it does the same to its account in the relay."`
	DailyLimit *int      `json:"daily_limit,omitempty" minimum:"0" maximum:"1000000000" doc:"0 brings back the default."`
	DailyBytes *int64    `json:"daily_bytes,omitempty" minimum:"0" maximum:"1000000000000" doc:"0 brings back the default."`
	Providers  *[]string `json:"providers,omitempty" maxItems:"100" doc:"Replaces the providers whose users it may send comments for."`
	Blogs      *[]string `json:"blogs,omitempty" maxItems:"1000" doc:"Replaces the blogs that it may send comments to."`
}

type keyReply struct {
	ID        string       `json:"id" doc:"Names the key in paths. It is no secret."`
	Key       string       `json:"key,omitempty" doc:"The secret. It is shown only when the key is made."`
	Name      string       `json:"name" doc:"Your own label for it."`
	Scopes    []auth.Scope `json:"scopes" doc:"The groups of routes that it may use."`
	CreatedAt time.Time    `json:"created_at" doc:"When it was made."`
	KeySettings
	Terms string `json:"terms,omitempty" doc:"For a developer's key, the SHA-256 of the terms that they accepted."`
}

type keyList struct {
	Keys []keyReply `json:"keys" doc:"The keys, without their secrets."`
	Next string     `json:"next,omitempty" doc:"Absent on the last page."`
}

func (s *Server) addKeyRoutes() {
	create := adminRoute("create-key", "POST /v1/keys", "Make a key", maxKeyBytes)
	create.DefaultStatus = http.StatusCreated
	router.Handle(s.Router, create, s.createKey)
	router.Handle(s.Router, adminRoute("list-keys", "GET /v1/keys", "List keys, without their secrets", 0), s.listKeys)
	router.Handle(s.Router, adminRoute("get-key", "GET /v1/keys/{id}", "Read a key, without its secret", 0), s.getKey)
	edit := adminRoute("edit-key", "PATCH /v1/keys/{id}", "Change what a key may do", maxKeyBytes)
	router.Handle(s.Router, edit, s.editKey)
	revoke := adminRoute("revoke-key", "DELETE /v1/keys/{id}", "Revoke a key, and end its open requests", 0)
	router.Handle(s.Router, revoke, func(ctx context.Context, in *KeyID) (*struct{}, error) {
		return nil, s.Keys.Revoke(ctx, in.ID)
	})
}

func (s *Server) createKey(ctx context.Context, in *struct{ Body keyRequest }) (*reply[keyReply], error) {
	b := &in.Body
	if err := input.CheckID(`"name"`, b.Name); err != nil {
		return nil, input.Refusal("invalid_key", err)
	}
	if b.Terms != "" {
		return nil, fault.New(fault.Invalid, "invalid_key",
			`"terms" would have no effect: only a developer who accepts the terms gets it. Leave it out.`)
	}
	for _, name := range b.Streams {
		if err := stream.CheckName(name); err != nil {
			return nil, err
		}
	}
	if err := route.CheckID(b.User); err != nil {
		return nil, err
	}
	grants := auth.Grants{
		Feeds:      b.Feeds,
		ReadOnly:   b.ReadOnly,
		Disabled:   b.Disabled,
		DailyLimit: b.DailyLimit,
		DailyBytes: b.DailyBytes,
		Owner:      b.User,
		Providers:  b.Providers,
		Blogs:      b.Blogs,
	}
	if err := checkGrantLists(&grants); err != nil {
		return nil, err
	}
	key, secret, err := s.Keys.Create(ctx, b.Name, b.Scopes, b.Streams, grants)
	if err != nil {
		return nil, err
	}
	described := describeKey(key, nil)
	described.Key = secret
	return &reply[keyReply]{described}, nil
}

// checkGrantLists refuses a name that nothing can have, and gives each provider its one spelling.
func checkGrantLists(grants *auth.Grants) (err error) {
	for _, feed := range grants.Feeds {
		if feed == "" || input.CheckID("", feed) != nil {
			return fault.New(fault.Invalid, "invalid_key",
				"%s cannot name a feed. Use 1 to 512 bytes, with no control characters.", input.Quote(feed))
		}
	}
	for i, name := range grants.Providers {
		if grants.Providers[i], err = identity.ProviderName(name); err != nil {
			return err
		}
	}
	for _, blog := range grants.Blogs {
		if err := relay.CheckPageURL(blog); err != nil {
			return fault.New(fault.Invalid, "invalid_key", "The blog %s %v.", input.Quote(blog), err)
		}
	}
	return nil
}

func (s *Server) listKeys(ctx context.Context, in *OptionalPage) (*reply[keyList], error) {
	oldestFirst := func(key *auth.Key) string { return fmt.Sprintf("%015d %s", key.CreatedAt.UnixMilli(), key.ID) }
	keys, next, err := slicePage(*in, s.Keys.List(), oldestFirst)
	if err != nil {
		return nil, err
	}
	disabledAccounts, err := s.Relay.Disabled(ctx)
	list := keyList{Next: next}
	for _, key := range keys {
		list.Keys = append(list.Keys, describeKey(key, disabledAccounts))
	}
	return &reply[keyList]{list}, err
}

func (s *Server) getKey(ctx context.Context, in *KeyID) (*reply[keyReply], error) {
	key, err := s.Keys.Get(in.ID)
	if err != nil {
		return nil, err
	}
	disabledAccounts, err := s.Relay.Disabled(ctx, key.Account())
	return &reply[keyReply]{describeKey(key, disabledAccounts)}, err
}

func (s *Server) editKey(ctx context.Context, in *struct {
	KeyID
	Body keyChangeRequest
}) (*reply[keyReply], error) {
	change := &in.Body
	key, err := s.Keys.Regrant(ctx, in.ID, func(grants *auth.Grants) error {
		setIfGiven(&grants.Feeds, change.Feeds)
		setIfGiven(&grants.ReadOnly, change.ReadOnly)
		setIfGiven(&grants.Disabled, change.Disabled)
		setIfGiven(&grants.DailyLimit, change.DailyLimit)
		setIfGiven(&grants.DailyBytes, change.DailyBytes)
		setIfGiven(&grants.Providers, change.Providers)
		setIfGiven(&grants.Blogs, change.Blogs)
		return checkGrantLists(grants)
	})
	if err != nil {
		return nil, err
	}
	if change.Disabled != nil && usesRelay(key) {
		if err := s.Relay.SetDisabled(ctx, key.Account(), *change.Disabled); err != nil {
			return nil, err
		}
	}
	return s.getKey(ctx, &in.KeyID)
}

func setIfGiven[T any](field, given *T) {
	if given != nil {
		*field = *given
	}
}

func usesRelay(key *auth.Key) bool { return key.Allows(auth.Comments, auth.Partner) }

func describeKey(key *auth.Key, disabledAccounts map[string]time.Time) keyReply {
	_, accountDisabled := disabledAccounts[key.Account()]
	return keyReply{
		ID:        key.ID,
		Name:      key.Name,
		Scopes:    key.Scopes,
		CreatedAt: key.CreatedAt,
		KeySettings: KeySettings{
			Streams:    key.Streams,
			Feeds:      key.Feeds,
			ReadOnly:   key.ReadOnly,
			Disabled:   key.Disabled || accountDisabled && usesRelay(key),
			DailyLimit: key.DailyLimit,
			DailyBytes: key.DailyBytes,
			User:       key.Owner,
			Providers:  key.Providers,
			Blogs:      key.Blogs,
		},
		Terms: key.Terms,
	}
}
