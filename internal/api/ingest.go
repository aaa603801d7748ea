package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/openapi"
	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/api/wire"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/ingest"
	"github.com/millrace/millrace/post"
)

const (
	maxIngests = 256
	// An ingest may go on for ever, but not be silent for longer than this.
	ingestSilence = 10 * time.Minute
)

// ingestProblem ends an ingest part of the way through.
type ingestProblem struct {
	respond.Problem
	wire.Result
	NextLine int `json:"next_line" doc:"Every line before this one has been dealt with. Resume here."`
}

func (s *Server) addIngestRoute() {
	op := route.Operation("ingest", "POST /v1/ingest", "Add posts in bulk")
	op.Description = "The body is JSON lines of any length, or a feed, plain or compressed. " +
		"A broken line is reported, and the lines around it go through."
	op.Parameters = []*huma.Param{
		route.Param("query", "format", huma.TypeString, network.Names+"."),
		route.Param("query", "follows", huma.TypeBoolean, "Take Bluesky's follows too."),
		route.Param("query", "likes", huma.TypeBoolean, "Take Bluesky's likes too, as reactions."),
		route.Param("query", "source", huma.TypeString, "Given to each post that names no source, for source: rules."),
		route.Param("query", "author", huma.TypeString, "Whose posts they are, for Twitter's archive or Mastodon's outbox."),
		route.Param("query", "visibility", huma.TypeString, "For Twitter's archive only: public or followers."),
		route.Param("query", "import", huma.TypeBoolean,
			"Take the posts as history: place each by its created_at, and send none to streams."),
	}
	op.RequestBody = &huma.RequestBody{
		Required: true,
		Content:  route.Content("application/x-ndjson", openapi.Named("NewPost")),
	}
	op.Responses = s.bulkResponses("Every accepted post is on disk.")
	s.HandleRaw(route.Route{Operation: op, Scopes: route.Scopes(auth.Ingest)}, s.ingest)
}

func (s *Server) bulkResponses(done string) map[string]*huma.Response {
	problems := []*huma.Schema{router.SchemaOf[ingestProblem](s.Router), router.SchemaOf[respond.Problem](s.Router)}
	partial := &huma.Response{
		Description: "Stopped part of the way through or, without next_line, before the first line.",
		Content:     route.Content(respond.ProblemType, &huma.Schema{AnyOf: problems}),
	}
	return map[string]*huma.Response{
		"200": route.JSONReply(done, router.SchemaOf[wire.Result](s.Router)),
		"429": partial,
		"503": partial,
	}
}

func (s *Server) ingest(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	f, err := network.ParseFormat(query.Get("format"))
	if err != nil {
		return fault.New(fault.Malformed, "unknown_format", "There is no input format %s. Use %s.",
			input.Quote(query.Get("format")), network.Names)
	}
	if err := input.CheckID("source", query.Get("source")); err != nil {
		return input.Refusal("invalid_request", err)
	}
	if err := input.CheckID("author", query.Get("author")); err != nil {
		return input.Refusal("invalid_request", err)
	}
	visibility := post.Visibility(query.Get("visibility"))
	if visibility != "" && visibility != post.Public && visibility != post.Followers {
		return fault.New(fault.Malformed, "invalid_request", "visibility must be public or followers.")
	}
	history, err := route.BoolQuery(r, "import", false)
	if err != nil {
		return err
	}
	follows, err := route.BoolQuery(r, "follows", false)
	if err != nil {
		return err
	}
	likes, err := route.BoolQuery(r, "likes", false)
	if err != nil {
		return err
	}
	return s.serveBulk(w, r, func(ctx context.Context, body io.Reader) (ingest.Result, error) {
		return s.Intake.Ingest(ctx, body, ingest.Options{
			Format:      f,
			ContentType: r.Header.Get("Content-Type"),
			Author:      query.Get("author"),
			Visibility:  visibility,
			Source:      query.Get("source"),
			Import:      history,
			Follows:     follows,
			Likes:       likes,
		})
	})
}

// serveBulk passes a body of any length to take, and replies with how far that got.
func (s *Server) serveBulk(
	w http.ResponseWriter, r *http.Request, take func(context.Context, io.Reader) (ingest.Result, error),
) error {
	body := s.ingests.Begin(w, r.Body)
	if !body.Acquire(1) {
		return fault.New(fault.Busy, "overloaded",
			"The limit of %d ingests at once has been reached. Send this again shortly.", maxIngests)
	}
	defer body.Release()

	ctx, end := s.Sessions.BeginWrite(r.Context())
	defer end()
	control := http.NewResponseController(w)
	stop := middleware.AfterFunc(ctx, func() { _ = control.SetReadDeadline(time.Now()) })
	// What has been read is written to the log, even if the body breaks off.
	result, err := take(context.WithoutCancel(ctx), readerFunc(func(p []byte) (int, error) {
		_ = control.SetReadDeadline(time.Now().Add(ingestSilence))
		if ctx.Err() != nil {
			return 0, context.Cause(ctx)
		}
		return body.Read(p)
	}))
	stop()

	_ = control.SetWriteDeadline(time.Now().Add(middleware.ReplyTimeout))
	interrupted, ok := errors.AsType[*ingest.Interrupted](err)
	if !ok {
		respond.JSON(w, wire.Result(result))
		return nil
	}
	if refusal, ok := errors.AsType[*fault.Error](context.Cause(ctx)); ok && interrupted.Reading {
		err = refusal
	} else if interrupted.Reading {
		err = middleware.Unreadable(interrupted.Cause)
	}
	// Without this, net/http would wait for more of the body before it replied.
	w.Header().Set("Connection", "close")
	return &ingestProblem{*respond.PlainProblemFor(ctx, s.Logger, err), wire.Result(result), interrupted.NextLine}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
