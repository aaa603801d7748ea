package api

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/reactions"
	"github.com/millrace/millrace/internal/timeline"
	"github.com/millrace/millrace/post"
)

// maxReactionsPassed is about the most reactions that one page passes over. It then ends short, with a cursor.
const maxReactionsPassed = 10_000

// ReactionItem is a reaction in a list. It is exported for huma to see it when embedded.
type ReactionItem struct {
	Cursor    string      `json:"cursor" doc:"Its place in the list."`
	User      post.Author `json:"user" doc:"The profile of who reacted or, for a linked identity, of its owner."`
	Kind      string      `json:"kind" example:"like" doc:"The app's own kind, such as like."`
	CreatedAt time.Time   `json:"created_at" doc:"When it was made."`
	PostID    string      `json:"post_id" doc:"The post that it is a reaction to."`
}

type reactionPage struct {
	Items  []ReactionItem `json:"items" doc:"Newest first."`
	Next   string         `json:"next,omitempty" doc:"Absent on the last page."`
	Newest string         `json:"newest" doc:"Send it as after, to get what comes later."`
}

type userReactionItem struct {
	ReactionItem
	PostItem
}

type userReactionPage struct {
	Items  []userReactionItem `json:"items" doc:"Newest first."`
	Next   string             `json:"next,omitempty" doc:"Absent on the last page."`
	Newest string             `json:"newest" doc:"Send it as after, to get what comes later."`
}

func (s *Server) addReactionLists() {
	add := func(id, pattern, summary string, owner *huma.Param, page *huma.Schema, open func(*reactionReader, *http.Request) error) {
		op := route.Operation(id, pattern, summary)
		op.Parameters = append([]*huma.Param{
			owner,
			route.Param("query", "kind", huma.TypeString, "Only reactions of this kind."),
			route.Param("query", "viewer", huma.TypeString, "Who is looking. Without one, it is the public."),
		}, pagingParams()...)
		op.Responses = map[string]*huma.Response{"200": route.JSONReply("A page.", page)}
		rt := route.Route{Operation: op, Scopes: route.Scopes(auth.Timelines), Token: route.ReadsAsViewer}
		s.HandleRaw(rt, func(w http.ResponseWriter, r *http.Request) error {
			reader, err := s.newReactionReader(r)
			if err != nil {
				return err
			}
			if err := open(reader, r); err != nil {
				return err
			}
			return reader.serve(r.Context(), w)
		})
	}
	add("list-post-reactions", "GET /v1/posts/{id}/reactions", "List the reactions to a post", reactedPostParam(),
		router.SchemaOf[reactionPage](s.Router), (*reactionReader).openPost)
	add("list-user-reactions", "GET "+userPath+"/reactions", "List a user's reactions", userParam(),
		router.SchemaOf[userReactionPage](s.Router), (*reactionReader).openUser)
}

// reactionReader reads one page of reactions.
type reactionReader struct {
	*Server
	viewer *timeline.Viewer
	kind   string
	span   eventlog.Span
	limit  int
	newest eventlog.SortKey

	list reactions.List
	// withPosts gives each reaction its post's item.
	withPosts bool
	// keep returns those of some reactions that are for the viewer.
	keep func(context.Context, []reactions.Reaction) ([]reactions.Reaction, error)
}

func (s *Server) newReactionReader(r *http.Request) (reader *reactionReader, err error) {
	query := r.URL.Query()
	reader = &reactionReader{Server: s, kind: query.Get("kind")}
	if err := reactions.CheckKind(reader.kind); err != nil && reader.kind != "" {
		return nil, input.Refusal("invalid_reaction", err)
	}
	if err := route.CheckID(query.Get("viewer")); err != nil {
		return nil, err
	}
	if reader.span, reader.limit, err = s.openPage(r, query, defaultLimit); err != nil {
		return nil, err
	}
	if wait, _ := route.BoolQuery(r, "wait", false); wait { // openPage has checked it
		if err := s.Reactions.Stage.SyncAll(r.Context()); err != nil {
			return nil, err
		}
	}
	if reader.newest, err = s.Timelines.Newest(r.Context()); err != nil {
		return nil, err
	}
	reader.span.Before = min(reader.span.Before, reader.newest+1)
	reader.viewer, err = s.Timelines.Viewer(r.Context(), query.Get("viewer"))
	return reader, err
}

func (p *reactionReader) openPost(r *http.Request) error {
	id, err := route.PathID(r, "id")
	if err != nil {
		return err
	}
	stored, err := p.reactedPost(r.Context(), p.viewer.User(), id, p.Posts.FindHeader)
	if err != nil {
		return err
	}
	p.list = reactions.ToPost(stored.ID, p.kind)
	p.keep = func(_ context.Context, found []reactions.Reaction) ([]reactions.Reaction, error) {
		excluded := func(r reactions.Reaction) bool { return p.viewer.Blocks(r.User) || p.viewer.Mutes(r.User) }
		return slices.DeleteFunc(found, excluded), nil
	}
	return p.checkVisible(r.Context(), p.viewer, &stored)
}

func (p *reactionReader) openUser(r *http.Request) error {
	user, err := p.livingUser(r)
	if err != nil {
		return err
	}
	p.keep = p.withVisiblePosts
	p.withPosts = true
	if visible, err := p.viewer.MaySeeUser(r.Context(), user); err != nil || !visible {
		return err // the list is empty
	}
	authors, err := p.Users.Authors(r.Context(), user)
	p.list = reactions.ByUser(authors, p.kind, p.viewer.Owns(user))
	return err
}

func (p *reactionReader) withVisiblePosts(ctx context.Context, found []reactions.Reaction) ([]reactions.Reaction, error) {
	ids := make([]string, len(found))
	for i := range found {
		ids[i] = found[i].Post
	}
	headers, err := p.Posts.Headers(ctx, slices.Compact(slices.Sorted(slices.Values(ids))))
	if err != nil {
		return nil, err
	}
	kept := found[:0]
	for _, r := range found {
		header, stored := headers[r.Post]
		if !stored || p.viewer.Mutes(header.Author) {
			continue
		}
		visible, err := p.viewer.MaySee(ctx, r.Post, &header)
		if err != nil {
			return nil, err
		}
		if visible {
			kept = append(kept, r)
		}
	}
	return kept, nil
}

// read returns the page's reactions in the span's order, and the key to read on from, which is zero at its end.
func (p *reactionReader) read(ctx context.Context) (page []reactions.Reaction, next eventlog.SortKey, err error) {
	span := p.span
	for step, passed := p.limit+1, 0; passed < maxReactionsPassed; step = min(2*step, 1000) {
		found, err := p.Reactions.Read(ctx, p.list, span, step)
		if err != nil {
			return nil, 0, err
		}
		atEnd := len(found) < step
		if !atEnd {
			next = found[len(found)-1].Key
			span = span.Past(next)
			passed += len(found)
		}
		if found, err = p.keep(ctx, found); err != nil {
			return nil, 0, err
		}
		page = append(page, found...)
		for end := p.limit; end < len(page); end++ {
			if page[end].Key != page[end-1].Key { // a cursor cannot part two with the same key
				return page[:end], page[end-1].Key, nil
			}
		}
		if atEnd {
			return page, 0, nil
		}
	}
	return page, next, nil
}

func (p *reactionReader) serve(ctx context.Context, w http.ResponseWriter) error {
	found, next, err := p.read(ctx)
	if err != nil {
		return err
	}
	if p.span.Forward {
		slices.Reverse(found)
	}
	users := make([]string, len(found))
	for i := range found {
		users[i] = found[i].User
	}
	profiles, err := p.Users.Bylines(ctx, users)
	if err != nil {
		return err
	}
	page := reactionPage{Items: make([]ReactionItem, len(found)), Newest: p.listCursor(p.newest, backward)}
	for i, r := range found {
		page.Items[i] = ReactionItem{
			Cursor:    p.listCursor(r.Key, backward),
			User:      post.Author{ID: r.User},
			Kind:      r.Kind,
			CreatedAt: r.Key.Time(),
			PostID:    r.Post,
		}
		profiles[r.User].LayOver(&page.Items[i].User)
	}
	if next != 0 {
		page.Next = p.listCursor(next, directionOf(p.span))
	}
	w.Header().Set("Cache-Control", "no-store")
	if p.withPosts {
		return p.serveWithPosts(ctx, w, &page)
	}
	respond.JSON(w, page)
	return nil
}

// serveWithPosts sends a userReactionPage.
func (p *reactionReader) serveWithPosts(ctx context.Context, w http.ResponseWriter, page *reactionPage) error {
	ids := make([]string, len(page.Items))
	for i := range page.Items {
		ids[i] = page.Items[i].PostID
	}
	items, err := p.Timelines.Items(ctx, p.viewer.User(), ids)
	if err != nil {
		return err
	}
	joined := []jsontext.Value{}
	for i := range page.Items {
		at := slices.IndexFunc(items, func(item timeline.Item) bool { return item.ID == ids[i] })
		if at < 0 {
			continue // it has just gone
		}
		fields, err := json.Marshal(&page.Items[i], input.Lenient...)
		if err != nil {
			return err
		}
		joined = append(joined, p.appendItem(nil, &items[at], ","+string(fields[1:len(fields)-1])))
	}
	respond.JSON(w, struct {
		Items  []jsontext.Value `json:"items"`
		Next   string           `json:"next,omitempty"`
		Newest string           `json:"newest"`
	}{joined, page.Next, page.Newest})
	return nil
}
