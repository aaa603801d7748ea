package api

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/api/sink"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/tabular"
	"github.com/millrace/millrace/internal/ingest"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/reactions"
	"github.com/millrace/millrace/internal/timeline"
)

const reactionPath = "/v1/posts/{id}/reactions/{kind}/{user}"

type reactionRequest struct {
	Exclusive bool `json:"exclusive,omitempty" doc:"Remove the user's other reactions to the post, but not a bookmark."`
}

type reactionLine struct {
	Post      string    `json:"post" doc:"The post's id. The post may come later."`
	User      string    `json:"user" doc:"Who reacted."`
	Kind      string    `json:"kind" example:"like" doc:"The app's own kind, such as like."`
	CreatedAt time.Time `json:"created_at,omitzero" required:"false" doc:"Its place in lists, for an import."`
}

// ReactionRoutes adds the routes that make, undo and list reactions.
func ReactionRoutes(s *Server) {
	params := func() []*huma.Param {
		return []*huma.Param{
			reactedPostParam(),
			route.Param("path", "kind", huma.TypeString, `The app's own name, such as "like". "bookmark" is private.`),
			userParam(),
			route.Param("query", "wait", huma.TypeBoolean, "Answer only once every read shows the change."),
		}
	}
	done := func() map[string]*huma.Response {
		return map[string]*huma.Response{"204": {Description: "It is on disk."}}
	}
	allowed := route.Scopes(auth.Timelines)

	op := route.Operation("put-reaction", "PUT "+reactionPath, "React to a post")
	op.Description = "A repeat changes nothing. The user must be one who may see the post."
	op.Parameters = params()
	op.RequestBody = &huma.RequestBody{Content: route.Content("application/json", router.SchemaOf[reactionRequest](s.Router))}
	op.Responses = done()
	s.HandleRaw(route.Route{Operation: op, Scopes: allowed, Token: route.WritesOwn, BodyLimit: route.SmallBody}, s.react)

	op = route.Operation("delete-reaction", "DELETE "+reactionPath, "Undo a reaction")
	op.Description = "It is no error if there is none."
	op.Parameters = params()
	op.Responses = done()
	s.HandleRaw(route.Route{Operation: op, Scopes: allowed, Token: route.WritesOwn}, s.unreact)

	s.addBulkReactionRoute()
	s.addReactionLists()
	s.AddUserExport(s.exportOwnReactions)
	s.AddExport(Export{
		Name:        "reactions",
		Summary:     "Export every reaction",
		Description: `Each is {"post","user","kind","created_at"}, oldest first. Bookmarks and hidden users' are among them.`,
		Write:       s.exportReactions,
	})
}

func reactedPostParam() *huma.Param {
	return route.Param("path", "id", huma.TypeString, "The post's id, percent-encoded. A repost stands for its original.")
}

func (s *Server) addBulkReactionRoute() {
	op := route.Operation("add-reactions", "POST /v1/reactions", "Add reactions in bulk")
	op.Description = "The body is JSON lines of any length, plain or compressed. A reaction may come before its post. " +
		"A broken line is reported, and the lines around it go through."
	op.Parameters = []*huma.Param{route.Param("query", "import", huma.TypeBoolean,
		"Take them as history: place each by its created_at, and notify nobody.")}
	op.RequestBody = &huma.RequestBody{
		Required: true,
		Content:  route.Content(sink.LinesType, router.SchemaOf[reactionLine](s.Router)),
	}
	op.Responses = s.bulkResponses("Every accepted reaction is on disk.")
	rt := route.Route{Operation: op, Scopes: route.Scopes(auth.Timelines, auth.Ingest)}
	s.HandleRaw(rt, func(w http.ResponseWriter, r *http.Request) error {
		history, err := route.BoolQuery(r, "import", false)
		if err != nil {
			return err
		}
		return s.serveBulk(w, r, func(ctx context.Context, body io.Reader) (ingest.Result, error) {
			return s.Intake.IngestReactions(ctx, body, s.Reactions, history)
		})
	})
}

// changeIn returns the reaction that a request's path names.
func changeIn(r *http.Request) (reactions.Change, error) {
	c := reactions.Change{Post: r.PathValue("id"), Kind: r.PathValue("kind"), User: r.PathValue("user")}
	if err := reactions.CheckKind(c.Kind); err != nil {
		return c, input.Refusal("invalid_reaction", err)
	}
	return c, route.CheckID(c.Post, c.User)
}

func (s *Server) react(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	c, err := changeIn(r)
	if err != nil {
		return err
	}
	if body := middleware.BodyOf(r); len(body) > 0 {
		var request reactionRequest
		if err := input.DecodeStrictly(body, &request); err != nil {
			return input.Refusal("invalid_reaction", err)
		}
		c.Exclusive = request.Exclusive
	}
	if err := s.Users.CheckNotErased(ctx, c.User); err != nil {
		return err
	}
	if c.Post, err = s.postToReactTo(ctx, c.User, c.Post); err != nil {
		return err
	}
	if err := s.Reactions.NewKindLimiter(nil).Admit(ctx, &c); err != nil {
		return err
	}
	return s.writeReaction(w, r, c)
}

// unreact checks nothing of the post, so that a reaction can be taken back from one that the user no longer sees.
func (s *Server) unreact(w http.ResponseWriter, r *http.Request) error {
	c, err := changeIn(r)
	if err != nil {
		return err
	}
	c.Undo = true
	if c.Post, err = s.Intake.OriginalOf(r.Context(), c.Post); err != nil {
		return err
	}
	return s.writeReaction(w, r, c)
}

func (s *Server) writeReaction(w http.ResponseWriter, r *http.Request, c reactions.Change) error {
	wait, err := route.BoolQuery(r, "wait", false)
	if err == nil {
		err = s.Reactions.Write(r.Context(), c, wait)
	}
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

// postToReactTo returns the id under which a user's reaction to a post is kept, unless they may not make one.
func (s *Server) postToReactTo(ctx context.Context, user, id string) (string, error) {
	stored, err := s.reactedPost(ctx, user, id, s.Reactions.FindPost)
	if err != nil {
		return "", err
	}
	parties := s.Intake.Parties()
	reactor, err := parties.Of(ctx, user)
	if err != nil {
		return "", err
	}
	blocked, err := parties.Refuses(ctx, stored.Author, user)
	if err != nil {
		return "", err
	}
	_, blocking := reactor.Blocks[stored.Author]
	blocked = blocked || blocking
	// Most posts are public, and the user's follows need not be loaded for those. A refusal for a block must not tell of
	// any other post.
	err = s.checkVisibleTo(ctx, "", &stored)
	if err != nil && !blocked {
		if stored, err = s.reactedPost(ctx, user, id, s.Posts.FindHeader); err == nil {
			err = s.checkVisibleTo(ctx, reactor.User(), &stored)
		}
	}
	if err == nil && blocked {
		err = fault.New(fault.Forbidden, "blocked",
			"One of these users blocks the other, so neither can react to the other's posts until that ends.")
	}
	return stored.ID, err
}

func (s *Server) checkVisibleTo(ctx context.Context, user string, stored *poststore.Stored) error {
	viewer, err := s.Timelines.Viewer(ctx, user)
	if err != nil {
		return err
	}
	return s.checkVisible(ctx, viewer, stored)
}

// reactedPost returns a post or, for a repost, its original. The version is zero if there is none. It waits for the
// post's partition only before it says that. It refuses a repost that the user may not see, whose original is then a
// secret too.
func (s *Server) reactedPost(
	ctx context.Context, user, id string, find func(context.Context, string) (poststore.Stored, error),
) (poststore.Stored, error) {
	// A repost may be stored before its original is, in another partition.
	findOrWait := func(id string) (poststore.Stored, error) {
		if stored, err := find(ctx, id); err != nil || stored.Version != 0 {
			return stored, err
		}
		if err := s.SharedStage.For(id).SyncAll(ctx); err != nil {
			return poststore.Stored{}, err
		}
		return find(ctx, id)
	}
	stored, err := findOrWait(id)
	if err == nil && stored.RepostOf != "" {
		if err := s.checkVisibleTo(ctx, user, &stored); err != nil {
			return stored, err
		}
		id = stored.RepostOf
		stored, err = findOrWait(id)
	}
	stored.ID = id
	return stored, err
}

// checkVisible refuses a post that is not for a viewer exactly as one that does not exist.
func (s *Server) checkVisible(ctx context.Context, viewer *timeline.Viewer, stored *poststore.Stored) error {
	if stored.Version != 0 {
		if visible, err := viewer.MaySee(ctx, stored.ID, &stored.Header); err != nil || visible {
			return err
		}
	}
	switch restriction, err := s.Posts.RestrictionOf(ctx, []byte(stored.ID)); {
	case err != nil:
		return err
	case restriction&poststore.Deleted != 0:
		return poststore.WasDeleted()
	}
	return poststore.NotFound()
}

func (s *Server) exportReactions(ctx context.Context, emit func([]byte) error) error {
	if err := s.Reactions.Stage.SyncAll(ctx); err != nil {
		return err
	}
	var line []byte
	return s.Reactions.Export(ctx, func(r *reactions.Reaction) error {
		line = appendReactionLine(line[:0], r)
		return emit(line)
	})
}

func appendReactionLine(dst []byte, r *reactions.Reaction) []byte {
	row := tabular.Reaction{Post: r.Post, User: r.User, Kind: r.Kind, Record: r.Record}
	row.CreatedAt = r.Key.Time()
	return tabular.AppendReaction(dst, &row)
}
