package xapi

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/maypok86/otter/v2"

	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/caching"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/output"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/search"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

const (
	minResults = 10
	// rememberedIDs bounds Search.newestIDs.
	rememberedIDs = 50_000
)

// Search is X's routes for search and counts. They find public posts only.
type Search struct {
	Now     func() time.Time
	Log     *eventlog.Log
	Posts   *poststore.Store
	Service *search.Service

	// newestIDs has the keys of the posts that were served as a newest_id. A poller sends that back as its since_id,
	// by when the post may have been deleted.
	newestIDs caching.Cache[string, eventlog.SortKey]
}

// tier is one of X's two products.
type tier struct {
	name string
	// reach is how far back it goes, or zero for no limit.
	reach      time.Duration
	maxResults int
}

// AddRoutes adds the routes under /2.
func (s *Search) AddRoutes(r *router.Router) {
	s.newestIDs = caching.New(&otter.Options[string, eventlog.SortKey]{MaximumSize: rememberedIDs})
	scopes := route.Scopes(auth.Streams, auth.Timelines)
	for _, t := range []tier{{"recent", 7 * 24 * time.Hour, 100}, {"all", 0, 500}} {
		op := route.Operation("x-search-"+t.name, "GET /2/tweets/search/"+t.name, "Search "+t.name+" posts, as X does")
		op.Parameters = append(windowParams(),
			route.Param("query", "max_results", huma.TypeInteger, fmt.Sprintf("10, the default, to %d.", t.maxResults)),
			route.Param("query", "sort_order", huma.TypeString, "recency or relevancy. Both give the newest first."))
		for _, name := range []string{"expansions", "tweet.fields", "user.fields", "media.fields", "place.fields"} {
			op.Parameters = append(op.Parameters,
				route.Param("query", name, huma.TypeString, "Names, separated by commas. Unknown ones are ignored."))
		}
		op.Responses = map[string]*huma.Response{
			"200": route.JSONReply("A page, in X's shape.", &huma.Schema{Type: huma.TypeObject}),
		}
		r.HandleRaw(route.Route{Operation: op, Scopes: scopes}, func(w http.ResponseWriter, r *http.Request) error {
			return asXRefusal(r, s.search(w, r, t))
		})

		op = route.Operation("x-count-"+t.name, "GET /2/tweets/counts/"+t.name, "Count "+t.name+" posts, as X does")
		op.Parameters = append(windowParams(),
			route.Param("query", "granularity", huma.TypeString, "minute, hour (the default) or day."))
		op.Responses = map[string]*huma.Response{"200": route.JSONReply("Up to 31 days.", router.SchemaOf[xCounts](r))}
		r.HandleRaw(route.Route{Operation: op, Scopes: scopes}, func(w http.ResponseWriter, r *http.Request) error {
			return asXRefusal(r, s.count(w, r, t))
		})
	}
}

func (s *Search) search(w http.ResponseWriter, r *http.Request, t tier) error {
	query := r.URL.Query()
	limit := minResults
	if text := query.Get("max_results"); text != "" {
		limit, _ = strconv.Atoi(text) // what is no number is out of range too
		if limit < minResults || limit > t.maxResults {
			return badParameter{"max_results", fmt.Sprintf("max_results must be from %d to %d.", minResults, t.maxResults)}
		}
	}
	if order := query.Get("sort_order"); order != "" && order != "recency" && order != "relevancy" {
		return badParameter{"sort_order", "sort_order must be recency or relevancy."}
	}
	q, err := s.queryOf(r, query, t)
	if err != nil {
		return err
	}
	page, err := s.Service.Page(r.Context(), q, "", limit)
	if err != nil {
		return err
	}
	posts := make([]post.Post, len(page.Items))
	var decoder native.Decoder
	for i, item := range page.Items {
		if err := decoder.DecodeStored([]byte(item.Post), &posts[i]); err != nil {
			return fmt.Errorf("reading a stored post: %w", err)
		}
	}
	var next string
	if page.Next != 0 {
		next = s.tokenOf(page.Next)
	}
	body, err := output.XPage(posts, output.ParseXFields(query), next)
	if err != nil {
		return err
	}
	if len(posts) > 0 {
		s.newestIDs.Set(strings.Clone(posts[0].ID), page.Items[0].Key)
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	_, _ = w.Write(body) // the client has gone
	return nil
}

// badParameter is a query parameter that X would refuse.
type badParameter struct{ name, message string }

func (e badParameter) Error() string { return e.message }

// xParameterProblem is X's refusal of a parameter.
type xParameterProblem struct {
	respond.Problem
	Errors []xParameterError `json:"errors"`
}

// asXRefusal gives X's shape to a bad rule or parameter. It returns any other error as it is.
func asXRefusal(r *http.Request, err error) error {
	if refusal, ok := errors.AsType[*rule.Error](err); ok {
		err = badParameter{"query", "The query is not a valid rule: " + refusal.Error()}
	}
	bad, ok := errors.AsType[badParameter](err)
	if !ok {
		return err
	}
	sent := map[string][]string{bad.name: r.URL.Query()[bad.name]}
	return &xParameterProblem{*xInvalid(bad.message), []xParameterError{{Parameters: sent, Message: bad.message}}}
}
