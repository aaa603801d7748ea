package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/api/xapi"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/search"
	"github.com/millrace/millrace/internal/stream/catalog"
	"github.com/millrace/millrace/internal/timeline"
	"github.com/millrace/millrace/rule"
)

type searchCounts struct {
	Total         int            `json:"total" doc:"The sum of the buckets."`
	Buckets       []searchBucket `json:"buckets" doc:"Oldest first. Empty ones are left out."`
	Complete      bool           `json:"complete" doc:"False if the count ended early."`
	CompleteSince time.Time      `json:"complete_since,omitzero" doc:"If it did: the counts are exact from this time on, and have nothing earlier. Send it as until for the rest."`
}

type searchBucket struct {
	Start time.Time `json:"start" doc:"The start of its interval."`
	Count int       `json:"count" doc:"The posts that match in that interval."`
}

// SearchRoutes adds the routes that search stored posts.
func SearchRoutes(s *Server) {
	q := route.Param("query", "q", huma.TypeString, "A rule.")
	q.Required = true
	shared := []*huma.Param{
		q,
		route.Param("query", "since", huma.TypeString, "Only posts from this time on, in the order of timelines."),
		route.Param("query", "until", huma.TypeString, "Only posts from before this time."),
	}

	viewer := route.Param("query", "viewer", huma.TypeString,
		"Find what this user may see. It needs the scope timelines. The default is public posts only.")
	page := s.listRoute("search", "/v1/search", "Find stored posts that match a rule",
		slices.Concat(shared, []*huma.Param{viewer, highlightParam()})...)
	page.Description = "A repost is an item of its own. A search that has used its time ends its page early, with next."
	page.Scopes = route.Scopes(auth.Timelines, auth.Streams)
	page.ForUser = true
	page.Token = route.ReadsAsViewer
	s.HandleRaw(page, s.searchPosts)

	op := route.Operation("count-search", "GET /v1/search/counts", "Count stored public posts that match a rule")
	op.Parameters = slices.Concat(shared, []*huma.Param{
		route.Param("query", "interval", huma.TypeString, "minute, hour (the default) or day, in UTC."),
		waitParam(),
	})
	op.Responses = map[string]*huma.Response{"200": route.JSONReply("The counts.", router.SchemaOf[searchCounts](s.Router))}
	s.HandleRaw(route.Route{Operation: op, Scopes: page.Scopes}, s.countPosts)

	x := &xapi.Search{Now: s.Now, Log: s.Log, Posts: s.Posts, Service: s.Search}
	x.AddRoutes(s.Router)
}

func (s *Server) searchPosts(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	viewer, err := searchViewer(middleware.KeyOf(r.Context()), query)
	if err != nil {
		return err
	}
	q, err := searchQuery(r, query)
	if err != nil {
		return err
	}
	if q.Highlight, err = route.BoolQuery(r, "highlight", false); err != nil {
		return err
	}
	q.WithPrivate = query.Get("viewer") != ""
	return s.servePages(w, r, query, pageSource{List: timeline.List{Viewer: viewer}, search: &q})
}

// readSearchPage passes to use the first results that are within both the search's times and the cursors' span.
func (s *Server) readSearchPage(
	ctx context.Context, source pageSource, span eventlog.Span, limit int, use func(*timeline.Page) error,
) error {
	q := *source.search
	q.Span.After = max(q.Span.After, span.After)
	q.Span.Before = min(q.Span.Before, span.Before)
	q.Span.Forward = span.Forward
	page, err := s.Search.Page(ctx, q, source.Viewer, limit)
	if err != nil {
		return refusalOf(q, err)
	}
	return use(page)
}

// searchViewer returns whose relations apply to a search. With a user's token they are always that user's, so that
// leaving viewer out is no way round a block.
func searchViewer(key *auth.Key, query url.Values) (string, error) {
	viewer := cmp.Or(key.User, query.Get("viewer"))
	if viewer != "" && !key.Allows(auth.Timelines) {
		return "", fault.New(fault.Forbidden, "scope_missing", `"viewer" needs a key with the scope "timelines". Leave it out.`)
	}
	return viewer, route.CheckID(viewer)
}

func (s *Server) countPosts(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	q, err := searchQuery(r, query)
	if err != nil {
		return err
	}
	interval, err := search.ParseInterval(query.Get("interval"))
	if err != nil {
		return err
	}
	if err := s.waitIfAsked(r, query); err != nil {
		return err
	}
	counts, err := s.Search.Count(r.Context(), q, interval)
	if err != nil {
		return refusalOf(q, err)
	}
	body := searchCounts{
		Total:         counts.Total,
		Buckets:       make([]searchBucket, len(counts.Buckets)),
		Complete:      counts.CompleteSince.IsZero(),
		CompleteSince: counts.CompleteSince,
	}
	for i, bucket := range counts.Buckets {
		body.Buckets[i] = searchBucket(bucket)
	}
	w.Header().Set("Cache-Control", "no-store")
	respond.JSON(w, body)
	return nil
}

// searchQuery reads the parameters that pages and counts share.
func searchQuery(r *http.Request, query url.Values) (search.Query, error) {
	q := search.Query{Caller: search.CallerOf(middleware.KeyOf(r.Context())), Rule: query.Get("q")}
	if !query.Has("q") {
		return q, fault.New(fault.Invalid, "invalid_request", "Say what to look for, as a rule: ?q=otter.")
	}
	since, err := timeQuery(query, "since")
	if err != nil {
		return q, err
	}
	until, err := timeQuery(query, "until")
	if err != nil {
		return q, err
	}
	if !until.IsZero() && since.After(until) {
		return q, fault.New(fault.Invalid, "invalid_request", "since is later than until, so nothing could be found.")
	}
	q.Span = search.Within(eventlog.Span{Before: eventlog.MaxKey}, since, until)
	return q, nil
}

// timeQuery returns the zero time for a parameter that is left out.
func timeQuery(query url.Values, name string) (time.Time, error) {
	text := query.Get(name)
	if text == "" {
		return time.Time{}, nil
	}
	t, ok := input.ParseTime(text)
	if !ok {
		return t, fault.New(fault.Invalid, "invalid_request",
			"Write %s as a time such as 2026-01-31T09:00:00Z, with %%2B for a plus sign. %s is none.", name, input.Quote(text))
	}
	return t, nil
}

// refusalOf reports a bad rule just as adding it to a stream would. It returns any other error as it is.
func refusalOf(q search.Query, err error) error {
	if _, isBadRule := errors.AsType[*rule.Error](err); !isBadRule {
		return err
	}
	var bad catalog.BadRules
	bad.Add(0, rulefile.Rule{Value: q.Rule}, err)
	return &bad
}
