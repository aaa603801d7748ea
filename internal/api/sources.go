package api

import (
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/internal/ingest/source"
)

// SourceName is the part of an input that names a source. It is exported for huma to see it when embedded.
type SourceName struct {
	Name string `path:"name" doc:"Up to 128 letters, digits and _ . : @ -"`
}

// sourceRequest also takes the fields of a reply, and ignores them, so that a reply can be changed and sent back.
type sourceRequest struct {
	Kind            source.Kind       `json:"kind" enum:"http,bluesky,mastodon,feed" doc:"The protocol to read it with."`
	URL             string            `json:"url" doc:"Its password, and parameters that may be secret, are served as REDACTED."`
	FallbackHosts   []string          `json:"fallback_hosts,omitempty" doc:"For kind bluesky: other hosts to fail over to, with the same path and query."`
	AppView         string            `json:"appview,omitempty" doc:"For kind bluesky: where accounts' labels are looked up. The default is https://public.api.bsky.app."`
	Title           string            `json:"title,omitempty" doc:"Your own label for it."`
	Headers         map[string]string `json:"headers,omitempty" doc:"Sent with each request. The values are served as REDACTED; send that back to keep one."`
	Token           string            `json:"token,omitempty" doc:"Sent as a bearer token, and served as REDACTED."`
	Format          string            `json:"format,omitempty" doc:"For kind http: an input format. The default is auto."`
	Follows         bool              `json:"follows,omitempty" doc:"Take Bluesky's follows too."`
	Likes           bool              `json:"likes,omitempty" doc:"Take Bluesky's likes too, as reactions."`
	Store           string            `json:"store" required:"false" doc:"How long its posts are stored: forever, none, or a time such as 36h or 7d. The default is forever for a feed, and otherwise 7d."`
	IntervalSeconds int               `json:"interval_seconds,omitempty" doc:"For kind feed: the time between polls. The default is 900."`
	SilenceSeconds  int               `json:"silence_seconds" required:"false" doc:"Hang up on a server that is silent for this long. The default is 60."`
	Paused          bool              `json:"paused" required:"false" doc:"It keeps its place, and reads nothing."`

	Name      string       `json:"name" required:"false" readOnly:"true" doc:"Its name in paths. It is ignored in a request."`
	Author    string       `json:"author,omitempty" readOnly:"true" doc:"For kind feed: the author id of its posts."`
	CreatedAt time.Time    `json:"created_at" required:"false" readOnly:"true" doc:"When it was made. It is ignored in a request."`
	State     source.State `json:"state" required:"false" readOnly:"true" enum:"connecting,connected,idle,retrying,paused" doc:"What it is doing. It is ignored in a request."`
	Status    sourceStatus `json:"status" required:"false" readOnly:"true" doc:"Its counts and its last fault. It is ignored in a request."`
}

type sourceStatus struct {
	Since         time.Time `json:"since,omitzero" doc:"When it came into its state."`
	NextAttemptAt time.Time `json:"next_attempt_at,omitzero" doc:"When it will connect or poll next."`
	LastEventAt   time.Time `json:"last_event_at,omitzero" doc:"When it last received anything."`
	Error         string    `json:"error,omitempty" doc:"Why the last attempt failed, until one succeeds."`
	Notice        string    `json:"notice,omitempty" doc:"The last warning, such as of a gap."`
	Rejection     string    `json:"rejection,omitempty" doc:"Why a record was last rejected."`
	Cursor        string    `json:"cursor,omitempty" doc:"The sender's own. All before it is on disk."`
	Taken         int       `json:"taken" doc:"Posts and other events, less repeats, since the source was made. It survives a restart."`
	Accepted      int       `json:"accepted" doc:"This and the counts after it are since the server started."`
	Repeats       int       `json:"repeats" doc:"Accepted events that changed nothing."`
	Skipped       int       `json:"skipped" doc:"Notices, and kinds of event that are of no use here."`
	Rejected      int       `json:"rejected" doc:"Events that could not be read."`
	Connections   int       `json:"connections" doc:"Connections or polls that were answered."`
}

type sourceReply sourceRequest

type sourceOutput struct {
	Status int
	Body   sourceReply
}

type sourceList struct {
	Sources []sourceReply `json:"sources" doc:"By name."`
	Next    string        `json:"next,omitempty" doc:"Absent on the last page."`
}

// addSourceRoutes adds them for admin keys only, as a source makes the server send requests.
func (s *Server) addSourceRoutes() {
	const path = "/v1/sources/{name}"
	rt := adminRoute("put-source", "PUT "+path, "Make a source, or replace its settings", input.MaxLineBytes)
	rt.Description = "201 for a new source. The server keeps it running, across restarts."
	router.Handle(s.Router, rt, s.putSource)

	rt = adminRoute("get-source", "GET "+path, "Read a source's settings and state", 0)
	router.Handle(s.Router, rt, func(ctx context.Context, in *SourceName) (*reply[sourceReply], error) {
		found, err := s.Sources.Get(ctx, in.Name)
		return &reply[sourceReply]{describeSource(&found)}, err
	})

	router.Handle(s.Router, adminRoute("list-sources", "GET /v1/sources", "List the sources", 0), s.listSources)

	rt = adminRoute("delete-source", "DELETE "+path, "Stop a source and forget it", 0)
	router.Handle(s.Router, rt, func(ctx context.Context, in *SourceName) (*struct{}, error) {
		return nil, s.Sources.Delete(ctx, in.Name)
	})

	op := route.Operation("import-sources", "POST /v1/sources", "Make a source of each feed in an OPML file")
	op.Parameters = []*huma.Param{
		route.Param("query", "store", huma.TypeString, "As for one source."),
		route.Param("query", "interval_seconds", huma.TypeInteger, "As for one source."),
		route.Param("query", "paused", huma.TypeBoolean, "Make them without polling them."),
	}
	op.RequestBody = &huma.RequestBody{
		Required: true,
		Content:  route.Content("text/x-opml", &huma.Schema{Type: huma.TypeString}),
	}
	op.Responses = map[string]*huma.Response{
		"200": route.JSONReply("The sources have been made.", router.SchemaOf[source.Imported](s.Router)),
	}
	s.HandleRaw(route.Route{Operation: op, Scopes: route.Scopes(auth.Admin)}, s.importSources)
}

func (s *Server) putSource(ctx context.Context, in *struct {
	SourceName
	Body sourceRequest
}) (*sourceOutput, error) {
	b := &in.Body
	made, isNew, err := s.Sources.Put(ctx, in.Name, source.Settings{
		Kind:            b.Kind,
		URL:             b.URL,
		Title:           b.Title,
		FallbackHosts:   b.FallbackHosts,
		AppView:         b.AppView,
		Headers:         b.Headers,
		Token:           b.Token,
		Format:          network.Format(b.Format),
		Follows:         b.Follows,
		Likes:           b.Likes,
		Store:           b.Store,
		IntervalSeconds: b.IntervalSeconds,
		SilenceSeconds:  b.SilenceSeconds,
		Paused:          b.Paused,
	})
	out := &sourceOutput{http.StatusOK, describeSource(&made)}
	if isNew {
		out.Status = http.StatusCreated
	}
	return out, err
}

func (s *Server) listSources(ctx context.Context, in *Page) (*reply[sourceList], error) {
	// Each call of List sorts all sources, so the whole page is taken in one.
	after, err := in.after()
	if err != nil {
		return nil, err
	}
	rest, err := s.Sources.List(ctx, after, in.Limit+1)
	if err != nil {
		return nil, err
	}
	sources, next, err := readPage(*in, func(_ string, limit int) (some []source.Source, _ error) {
		limit = min(limit, len(rest))
		some, rest = rest[:limit], rest[limit:]
		return some, nil
	}, func(s *source.Source) (string, int) { return s.Name, len(s.URL) })
	list := sourceList{make([]sourceReply, len(sources)), next}
	for i := range sources {
		list.Sources[i] = describeSource(&sources[i])
	}
	return &reply[sourceList]{list}, err
}

func describeSource(s *source.Source) sourceReply {
	now := &s.Status
	return sourceReply{
		Name:            s.Name,
		Kind:            s.Kind,
		URL:             s.URL,
		Title:           s.Title,
		FallbackHosts:   s.FallbackHosts,
		AppView:         s.AppView,
		Headers:         s.Headers,
		Token:           s.Token,
		Format:          string(s.Format),
		Follows:         s.Follows,
		Likes:           s.Likes,
		Store:           s.Store,
		IntervalSeconds: s.IntervalSeconds,
		SilenceSeconds:  s.SilenceSeconds,
		Paused:          s.Paused,
		Author:          s.Author,
		CreatedAt:       s.CreatedAt,
		State:           now.State,
		Status: sourceStatus{
			Since:         now.Since,
			NextAttemptAt: now.NextAttemptAt,
			LastEventAt:   now.LastEventAt,
			Error:         now.Error,
			Notice:        now.Notice,
			Rejection:     now.Rejection,
			Cursor:        now.Cursor,
			Taken:         now.Taken,
			Accepted:      now.Accepted,
			Repeats:       now.Repeats,
			Skipped:       now.Skipped,
			Rejected:      now.Rejected,
			Connections:   now.Connections,
		},
	}
}

func (s *Server) importSources(w http.ResponseWriter, r *http.Request) (err error) {
	like := source.Settings{Store: r.URL.Query().Get("store")}
	if like.Paused, err = route.BoolQuery(r, "paused", false); err != nil {
		return err
	}
	if seconds := r.URL.Query().Get("interval_seconds"); seconds != "" {
		if like.IntervalSeconds, err = strconv.Atoi(seconds); err != nil {
			return fault.New(fault.Malformed, "invalid_request", "interval_seconds must be a whole number.")
		}
	}
	// The reader has the limit, which it applies after gzip.
	body := s.Bodies.Meter(w, r, math.MaxInt64, middleware.BodyTimeout)
	defer body.Release()
	var document recordio.Record
	records, err := recordio.NewPostReader(body, true, nil)
	if err == nil {
		records.SetContentType(r.Header.Get("Content-Type"))
		document, err = records.Next()
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return middleware.Unreadable(err)
	}
	if document.Err != nil {
		return input.Refusal("invalid_opml", document.Err)
	}
	imported, err := s.Sources.ImportOPML(r.Context(), document.Data, like)
	if err == nil {
		respond.JSON(w, imported)
	}
	return err
}
