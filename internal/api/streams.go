package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/output"
	"github.com/millrace/millrace/internal/stream"
)

// StreamName is the part of an input that names a stream. It is exported for huma to see it when embedded.
type StreamName struct {
	Name string `path:"name" doc:"Up to 128 letters, digits and _ . : @ -"`
}

// streamRequest also takes the fields of a reply, and ignores them, so that a reply can be changed and sent back.
type streamRequest struct {
	Kind    stream.Kind   `json:"kind" required:"false" enum:"rules,firehose,sample,links,mentions" default:"rules" doc:"Fixed at creation."`
	Percent int           `json:"percent,omitempty" doc:"For kind sample: 1 to 100."`
	Users   []string      `json:"users,omitempty" doc:"For kind mentions: whose mentions to select."`
	Format  output.Format `json:"format" required:"false" enum:"native,original,as1,as2" default:"native" doc:"How events are written, for readers that connect from now on."`
	Enrich  []string      `json:"enrich" required:"false" doc:"With links, each post waits until its short links are expanded or its deadline passes. Fixed at creation."`
	Deletes string        `json:"deletes" required:"false" enum:"none,matched,all" default:"none" doc:"With all, the stream gets a delete, hide or unhide event about every public post. With matched, it gets those about the posts that it delivered, and their edits that no longer match."`
	Dedupe  string        `json:"dedupe,omitempty" maxLength:"32" example:"1h" doc:"Leave out a post whose words equal those of one delivered within this time."`
	Feed    *string       `json:"feed" required:"false" doc:"A feed to file the matches under, from now on."`
	Limits  *streamLimits `json:"limits" required:"false" doc:"Only a key that is not tied to streams may change them."`

	State     *streamState `json:"state" required:"false" readOnly:"true" doc:"What it has done and is doing. It is ignored in a request."`
	Name      string       `json:"name" required:"false" readOnly:"true" doc:"Its name in paths. It is ignored in a request."`
	Rules     int          `json:"rules" required:"false" readOnly:"true" doc:"How many it has."`
	CreatedAt time.Time    `json:"created_at" required:"false" readOnly:"true" doc:"When it was made. It is ignored in a request."`
}

type streamReply streamRequest

type streamOutput struct {
	Status int
	Body   streamReply
}

type streamList struct {
	Streams []streamReply `json:"streams" doc:"By name."`
	Next    string        `json:"next,omitempty" doc:"Absent on the last page."`
}

// reply is the output of a route that has only a body.
type reply[T any] struct{ Body T }

func (s *Server) addStreamRoutes() {
	allowed := route.Scopes(auth.Streams)
	op := route.Operation("put-stream", "PUT "+route.StreamPath, "Make a stream, or replace its settings")
	op.Description = "201 for a new stream. A stream selects the posts sent after it was made."
	router.Handle(s.Router, route.Route{Operation: op, Scopes: allowed, BodyLimit: input.MaxLineBytes}, s.putStream)

	op = route.Operation("get-stream", "GET "+route.StreamPath, "Read a stream's settings and state")
	router.Handle(s.Router, route.Route{Operation: op, Scopes: allowed}, s.getStream)

	op = route.Operation("list-streams", "GET /v1/streams", "List the streams that the key may use")
	router.Handle(s.Router, route.Route{Operation: op, Scopes: allowed}, s.listStreams)

	op = route.Operation("delete-stream", "DELETE "+route.StreamPath, "Delete a stream and its rules")
	router.Handle(s.Router, route.Route{Operation: op, Scopes: allowed}, s.deleteStream)
}

func (s *Server) deleteStream(ctx context.Context, in *StreamName) (*struct{}, error) {
	if !middleware.KeyOf(ctx).Tied() {
		return nil, s.Streams.Delete(ctx, in.Name)
	}
	return nil, s.Streams.DeleteKeepingUsage(ctx, in.Name)
}

func (s *Server) putStream(ctx context.Context, in *struct {
	StreamName
	Body *streamRequest
}) (*streamOutput, error) {
	var settings stream.Settings
	if b := in.Body; b != nil {
		settings = stream.Settings{
			Kind:           b.Kind,
			Percent:        b.Percent,
			Users:          b.Users,
			Format:         b.Format,
			Enrich:         b.Enrich,
			Notices:        b.Deletes == "all",
			MatchedNotices: b.Deletes == "matched",
			Dedupe:         b.Dedupe,
		}
		if b.Feed != nil {
			settings.Feed = *b.Feed
		}
		if b.Limits != nil {
			settings.Limits = b.Limits.limits()
		}
	}
	if key := middleware.KeyOf(ctx); key.Tied() {
		if err := s.keepOperatorSettings(ctx, key, in.Name, cmp.Or(in.Body, new(streamRequest)), &settings); err != nil {
			return nil, err
		}
	}
	made, isNew, err := s.Streams.Put(ctx, in.Name, settings)
	if err != nil {
		return nil, err
	}
	out := &streamOutput{Status: http.StatusOK}
	if isNew {
		out.Status = http.StatusCreated
	}
	out.Body, err = s.describeStream(ctx, made)
	return out, err
}

func (s *Server) getStream(ctx context.Context, in *StreamName) (*reply[streamReply], error) {
	found, err := s.Streams.Get(ctx, in.Name)
	if err != nil {
		return nil, err
	}
	body, err := s.describeStream(ctx, found)
	return &reply[streamReply]{body}, err
}

func (s *Server) listStreams(ctx context.Context, in *Page) (*reply[streamList], error) {
	streams, next, err := readPage(*in, func(after string, limit int) ([]stream.Stream, error) {
		return s.Streams.List(ctx, middleware.KeyOf(ctx).Streams, after, limit)
	}, func(st *stream.Stream) (name string, size int) {
		for _, user := range st.Users {
			size += len(user) + len(`"",`)
		}
		return st.Name, size
	})
	if err != nil {
		return nil, err
	}
	described, err := s.describeStreams(ctx, streams)
	return &reply[streamList]{streamList{described, next}}, err
}

func (s *Server) describeStream(ctx context.Context, st *stream.Stream) (streamReply, error) {
	described, err := s.describeStreams(ctx, []stream.Stream{*st})
	if err != nil {
		return streamReply{}, err
	}
	return described[0], nil
}

func (s *Server) describeStreams(ctx context.Context, streams []stream.Stream) ([]streamReply, error) {
	states, err := s.Matcher.States(ctx, streams)
	if err != nil {
		return nil, err
	}
	described := make([]streamReply, len(streams))
	for i := range streams {
		described[i] = replyFor(&streams[i], &states[i])
	}
	return described, nil
}

// deletesOf returns the setting that users know as "deletes".
func deletesOf(settings *stream.Settings) string {
	switch {
	case settings.Notices:
		return "all"
	case settings.MatchedNotices:
		return "matched"
	}
	return "none"
}

func replyFor(st *stream.Stream, state *stream.State) streamReply {
	body := streamReply{
		Limits:    describeLimits(st.Limits),
		State:     describeState(state),
		Rules:     int(state.Rules),
		Name:      st.Name,
		Kind:      st.Kind,
		Percent:   st.Percent,
		Users:     st.Users,
		Format:    cmp.Or(st.Format, output.Native),
		Enrich:    st.Enrich,
		Deletes:   deletesOf(&st.Settings),
		Dedupe:    st.Dedupe,
		CreatedAt: st.CreatedAt,
	}
	if st.Feed != "" {
		body.Feed = &st.Feed
	}
	return body
}
