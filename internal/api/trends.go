package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/search"
	"github.com/millrace/millrace/internal/timeline"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

type trendList struct {
	Items []trendItem `json:"items" doc:"The fastest rising first."`
}

// trendItem describes what readTrends writes. That of a post is also a PostItem.
type trendItem struct {
	Name    string      `json:"name" doc:"The hashtag in lower case, the link, or the post's id."`
	Authors int         `json:"authors" doc:"How many people have used it in the last hour."`
	Usual   int         `json:"usual" doc:"How many did in the busiest hour of the week before."`
	Score   float64     `json:"score" doc:"How far it has risen against its own past."`
	Post    *post.Post  `json:"post,omitempty" doc:"For a post, this and the fields below are as in any item."`
	Counts  *itemCounts `json:"counts,omitempty" doc:"For a post: as in any item."`
	Viewer  *itemViewer `json:"viewer,omitempty" doc:"For a post, with a viewer: as in any item."`
	Parent  *itemPost   `json:"parent,omitempty" doc:"For a post: the one that it replies to."`
	Quoted  *itemPost   `json:"quoted,omitempty" doc:"For a post: the one that it quotes."`
}

// TrendRoutes adds the route of trends.
func TrendRoutes(s *Server) {
	kind := route.Param("query", "kind", huma.TypeString, "The default is hashtags.")
	kind.Schema.Enum = []any{string(search.Hashtags), string(search.Links), string(search.Posts)}
	op := route.Operation("read-trends", "GET /v1/trends", "Read what is rising among public posts")
	op.Parameters = []*huma.Param{
		kind,
		route.Param("query", "lang", huma.TypeString, "Only posts in this language, such as en."),
		route.Param("query", "limit", huma.TypeInteger, "1 to 200. The default is 20."),
		route.Param("query", "viewer", huma.TypeString, "Leave out the posts that this user blocks or mutes."),
		waitParam(),
	}
	op.Responses = map[string]*huma.Response{"200": route.JSONReply("The trends.", router.SchemaOf[trendList](s.Router))}
	s.HandleRaw(route.Route{Operation: op, Scopes: route.Scopes(auth.Timelines), Token: route.ReadsAsViewer}, s.readTrends)
}

var validLanguage = regexp.MustCompile(`^[a-z]{2,3}(-[a-z0-9]{1,8}){0,3}$`)

func trendQuery(r *http.Request) (q search.TrendQuery, err error) {
	query := r.URL.Query()
	q.Caller = search.CallerOf(middleware.KeyOf(r.Context()))
	q.Kind = cmp.Or(search.TrendKind(query.Get("kind")), search.Hashtags)
	if !slices.Contains([]search.TrendKind{search.Hashtags, search.Links, search.Posts}, q.Kind) {
		return q, fault.New(fault.Invalid, "invalid_request", "There is no kind %s. Use hashtags, links or posts.",
			input.Quote(string(q.Kind)))
	}
	if q.Lang = strings.ToLower(query.Get("lang")); q.Lang != "" {
		if _, err := rule.Parse("lang:" + q.Lang); err != nil || !validLanguage.MatchString(q.Lang) {
			return q, fault.New(fault.Invalid, "invalid_request", "Write lang as one language's code, such as en. %s is none.",
				input.Quote(q.Lang))
		}
	}
	q.Fresh, err = route.BoolQuery(r, "wait", false)
	return q, err
}

func (s *Server) readTrends(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	q, queryErr := trendQuery(r)
	limit, limitErr := limitOf(query, defaultLimit)
	if err := cmp.Or(queryErr, limitErr, route.CheckID(query.Get("viewer"))); err != nil {
		return err
	}
	if err := s.waitIfAsked(r, query); err != nil {
		return err
	}
	trends, err := s.Trends.Rising(r.Context(), q)
	if err != nil {
		return err
	}
	var items []timeline.Item
	if q.Kind == search.Posts {
		if trends, items, err = s.trendingPosts(r.Context(), query.Get("viewer"), trends); err != nil {
			return err
		}
	}
	out := s.newPageWriter(w)
	out.text(`{"items":[`)
	for i, trend := range trends[:min(len(trends), limit)] {
		switch {
		case q.Kind == search.Posts:
			out.openItem(i, &items[i])
			out.text(",")
		case i > 0:
			out.text(",{")
		default:
			out.text("{")
		}
		out.out = input.AppendString(append(out.out, `"name":`...), trend.Name)
		out.out = fmt.Appendf(out.out, `,"authors":%d,"usual":%d,"score":%.6g}`, trend.Authors, trend.Usual, trend.Score)
	}
	out.text("]}")
	out.finish()
	return nil
}

// trendingPosts returns the trends whose posts are public and not excluded by the viewer, one for each author, and
// their items.
func (s *Server) trendingPosts(
	ctx context.Context, user string, trends []search.Trend,
) (kept []search.Trend, items []timeline.Item, err error) {
	ids := make([]string, len(trends))
	for i := range trends {
		ids[i] = trends[i].Name
	}
	public, err := s.Timelines.Items(ctx, "", ids)
	if err != nil {
		return nil, nil, err
	}
	viewer, err := s.Timelines.Viewer(ctx, user)
	if err != nil {
		return nil, nil, err
	}
	ids = nil
	shown := map[string]bool{}
	for i := range public {
		party, err := s.Intake.Parties().Of(ctx, public[i].Author())
		if err != nil {
			return nil, nil, err
		}
		if !shown[party.User()] && !viewer.Mutes(public[i].Author()) {
			shown[party.User()] = true
			ids = append(ids, public[i].ID)
		}
	}
	items, err = s.Timelines.Items(ctx, user, ids)
	for _, trend := range trends {
		if len(kept) < len(items) && items[len(kept)].ID == trend.Name {
			kept = append(kept, trend)
		}
	}
	return kept, items, err
}
