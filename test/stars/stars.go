// Package stars is a small, whole feature, by which the tests check that a feature needs nothing beyond its
// declaration. Users star posts, and authors have starred their own. It is also the example to copy.
package stars

import (
	"context"
	"database/sql"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/api"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/server"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/post"
)

const name = "stars"

// An event's ID is the post's, and its Body the user's.
const (
	starred   eventlog.Kind = 126
	unstarred eventlog.Kind = 127
)

// countsTopic names the posts whose counts have changed.
const countsTopic projection.Topic = "stars"

// Feature returns the declaration.
func Feature() server.Feature {
	return server.Feature{
		Name: name,
		Kinds: []eventlog.KindSpec{
			{Kind: starred, Name: "starred"},
			{Kind: unstarred, Name: "unstarred", Admission: eventlog.Removal},
		},
		Placements: []sqldb.Placement{{Table: "stars", By: []string{"post_id"}}},
		Open:       open,
	}
}

type service struct {
	db        *sqldb.DB
	posts     *poststore.Store
	sequencer *eventlog.Sequencer
	stage     *projection.Stage

	mu     sync.Mutex
	counts map[string]int
}

func open(ctx context.Context, e *server.Engine) (server.Hooks, error) {
	// A feature of the product has a migration for this.
	for _, db := range e.DB.All() {
		_, err := db.Writer.ExecContext(ctx,
			`CREATE TABLE IF NOT EXISTS stars (post_id TEXT NOT NULL, user_id TEXT NOT NULL, PRIMARY KEY (post_id, user_id))`)
		if err != nil {
			return server.Hooks{}, err
		}
	}
	s := &service{db: e.DB, posts: e.Posts, sequencer: e.Sequencer, stage: e.Progress.Stage(name), counts: map[string]int{}}
	return server.Hooks{
		Projection: s,
		Invalidate: s.invalidate,
		Routes:     s.addRoutes,
		Exports:    []api.Export{{Name: name, Summary: "Export every star", Write: s.export}},
	}, nil
}

const insertStar = `INSERT INTO stars (post_id, user_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`

// Apply implements projection.Projection.
func (s *service) Apply(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) (projection.Invalidations, error) {
	var stale projection.Invalidations
	for e := range eventlog.EventsOf(frames, starred, unstarred, eventlog.PostCreated, eventlog.PostDeleted) {
		if err := apply(ctx, tx, e); err != nil {
			return nil, err
		}
		stale.Add(countsTopic, string(e.ID))
	}
	return stale, nil
}

func apply(ctx context.Context, tx sqldb.Tx, e *eventlog.Event) error {
	id := string(e.ID)
	database := tx.DatabaseOf(id)
	switch e.Kind {
	case starred:
		return tx.ExecIn(ctx, database, insertStar, id, string(e.Body))
	case unstarred:
		return tx.ExecIn(ctx, database, `DELETE FROM stars WHERE post_id = $1 AND user_id = $2`, id, string(e.Body))
	case eventlog.PostDeleted:
		return tx.ExecIn(ctx, database, `DELETE FROM stars WHERE post_id = $1`, id)
	default:
		var p post.Post
		if err := json.Unmarshal(e.Body, &p); err != nil {
			return err
		}
		return tx.ExecIn(ctx, database, insertStar, id, p.Author.ID)
	}
}

// Fill implements projection.Filler. It takes one step, as tests store few posts.
func (s *service) Fill(ctx context.Context, tx sqldb.Tx, until eventlog.SortKey, _ string) (string, error) {
	_, err := s.posts.Export(ctx, false, func(p *poststore.Stored, _ []poststore.Share) error {
		if p.Key > until {
			return nil
		}
		return tx.ExecIn(ctx, tx.DatabaseOf(p.ID), insertStar, p.ID, p.Author)
	})
	return "", err
}

func (s *service) invalidate(_ context.Context, stale projection.Invalidations) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if stale.Has(projection.Everything) {
		clear(s.counts)
	}
	for _, id := range stale[countsTopic] {
		delete(s.counts, id)
	}
	return nil
}

type postInput struct {
	ID string `path:"id"`
}

type starInput struct {
	ID   string `path:"id"`
	User string `path:"user"`
}

type countOutput struct{ Body int }

func (s *service) addRoutes(server *api.Server) {
	declare := func(id, pattern, summary string) route.Route {
		return route.Route{Operation: route.Operation(id, pattern, summary), Scopes: route.Scopes(auth.Timelines)}
	}
	router.Handle(server.Router, declare("star", "PUT /v1/posts/{id}/stars/{user}", "Star a post"), s.write(starred))
	router.Handle(server.Router, declare("unstar", "DELETE /v1/posts/{id}/stars/{user}", "Undo a star"), s.write(unstarred))
	router.Handle(server.Router, declare("count-stars", "GET /v1/posts/{id}/stars", "Count a post's stars"), s.count)
}

func (s *service) write(kind eventlog.Kind) func(context.Context, *starInput) (*struct{}, error) {
	return func(ctx context.Context, in *starInput) (*struct{}, error) {
		position, _, err := s.sequencer.Write(ctx, &eventlog.Event{Kind: kind, ID: []byte(in.ID), Body: []byte(in.User)})
		if err != nil {
			return nil, err
		}
		return nil, s.stage.Sync(ctx, position)
	}
}

func (s *service) count(ctx context.Context, in *postInput) (*countOutput, error) {
	if err := s.stage.SyncFilled(ctx); err != nil {
		return nil, err
	}
	// The lock is held through the read, so that an invalidation cannot slip between it and the cache.
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, cached := s.counts[in.ID]; !cached {
		counts, err := sqldb.Column[int](ctx, s.db.For(in.ID), `SELECT COUNT(*) FROM stars WHERE post_id = $1`, in.ID)
		if err != nil {
			return nil, err
		}
		s.counts[in.ID] = counts[0]
	}
	return &countOutput{s.counts[in.ID]}, nil
}

func (s *service) export(ctx context.Context, emit func([]byte) error) error {
	if err := s.stage.SyncAll(ctx); err != nil {
		return err
	}
	return sqldb.EachRowOfAll(ctx, s.db, func(rows *sql.Rows) error {
		var star struct {
			Post string `json:"post"`
			User string `json:"user"`
		}
		if err := rows.Scan(&star.Post, &star.User); err != nil {
			return fmt.Errorf("reading a star: %w", err)
		}
		line, err := json.Marshal(star)
		if err != nil {
			return err
		}
		return emit(line)
	}, `SELECT post_id, user_id FROM stars`)
}
