package api

import (
	"context"
	"net/http"
	"time"

	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/stream"
)

type keyRequest struct {
	Name    string       `json:"name" required:"false" doc:"A note on what the key is for."`
	Scopes  []auth.Scope `json:"scopes" minItems:"1" maxItems:"8" nullable:"false" doc:"admin, ingest, streams, timelines, spotlight, comments, partner or metrics."`
	Streams []string     `json:"streams,omitempty" minItems:"1" maxItems:"1000" doc:"The only streams that the key may use. Leave it out for all."`
}

type keyReply struct {
	ID        string       `json:"id"`
	Key       string       `json:"key,omitempty" doc:"The secret. It is shown only when the key is made."`
	Name      string       `json:"name"`
	Scopes    []auth.Scope `json:"scopes"`
	Streams   []string     `json:"streams,omitempty"`
	CreatedAt time.Time    `json:"created_at"`
}

type keyList struct {
	Keys []keyReply `json:"keys"`
}

func (s *Server) addKeyRoutes() {
	allowed := scopes(auth.Admin)
	op := operation("create-key", "POST /v1/keys", "Make a key")
	op.DefaultStatus = http.StatusCreated
	handle(s, route{Operation: op, scopes: allowed, bodyLimit: 256 << 10}, s.createKey)

	handle(s, route{Operation: operation("list-keys", "GET /v1/keys", "List keys, without their secrets"), scopes: allowed},
		func(context.Context, *struct{}) (*reply[keyList], error) {
			var list keyList
			for _, key := range s.Keys.List() {
				list.Keys = append(list.Keys, describeKey(key, ""))
			}
			return &reply[keyList]{list}, nil
		})

	handle(s, route{Operation: operation("revoke-key", "DELETE /v1/keys/{id}", "Revoke a key, and end its open requests"), scopes: allowed},
		func(ctx context.Context, in *struct {
			ID string `path:"id"`
		}) (*struct{}, error) {
			return nil, s.Keys.Revoke(ctx, in.ID)
		})
}

func (s *Server) createKey(ctx context.Context, in *struct{ Body keyRequest }) (*reply[keyReply], error) {
	if err := format.CheckID(`"name"`, in.Body.Name); err != nil {
		return nil, format.Refusal("invalid_key", err)
	}
	for _, name := range in.Body.Streams {
		if err := stream.CheckName(name); err != nil {
			return nil, err
		}
	}
	key, secret, err := s.Keys.Create(ctx, in.Body.Name, in.Body.Scopes, in.Body.Streams)
	if err != nil {
		return nil, err
	}
	return &reply[keyReply]{describeKey(key, secret)}, nil
}

func describeKey(key *auth.Key, secret string) keyReply {
	return keyReply{ID: key.ID, Key: secret, Name: key.Name, Scopes: key.Scopes, Streams: key.Streams, CreatedAt: key.CreatedAt}
}
