// Package stars is a small, whole feature, by which the tests check that a feature needs nothing beyond its
// declaration. Users star posts, and authors have starred their own. It is also the example to copy:
// "Adding a feature" in docs/architecture.md says which file of the product each part belongs in.
package stars

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/api"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/server"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/post"
)

const name = "stars"

// An event's ID is the post's, and its Body is a star.
const (
	starred   eventlog.Kind = 126
	unstarred eventlog.Kind = 127
)

const (
	// countsTopic names the posts whose counts have changed.
	countsTopic projection.Topic = "stars"
	// erasedTopic names erased users, who may have starred any post.
	erasedTopic projection.Topic = "stars of erased users"
)

// star has the post's author too, as erasing an author deletes their posts with no event for each.
type star struct{ post, user, author string }

const starVersion = 1

func (st star) event(kind eventlog.Kind) *eventlog.Event {
	body := pack.AppendBytes([]byte{starVersion}, st.user)
	body = pack.AppendBytes(body, st.author)
	return &eventlog.Event{Kind: kind, ID: []byte(st.post), Body: body}
}

func starOf(e *eventlog.Event) (star, error) {
	r := pack.NewVersionedReader(e.Body, starVersion)
	st := star{post: string(e.ID), user: r.Text(), author: r.Text()}
	return st, r.Err()
}

// Feature returns the declaration.
func Feature() server.Feature {
	return server.Feature{
		Name: name,
		Kinds: []eventlog.KindSpec{
			{Kind: starred, Name: "starred"},
			{Kind: unstarred, Name: "unstarred", Admission: eventlog.Removal},
		},
		Placements: []sqldb.Placement{{Table: "stars", By: []string{"post_id"}}},
		Erases:     true,
		Open:       open,
	}
}

type service struct {
	db        *sqldb.DB
	posts     *poststore.Store
	users     *graph.Manager
	sequencer *eventlog.Sequencer
	stage     *projection.Stage

	mu     sync.Mutex
	counts map[string]int
}

func open(ctx context.Context, e *server.Engine) (server.Hooks, error) {
	// A feature of the product has a migration for this.
	for _, db := range e.DB.All() {
		_, err := db.Writer.ExecContext(ctx, `
			CREATE TABLE IF NOT EXISTS stars (
				post_id TEXT NOT NULL, user_id TEXT NOT NULL, author_id TEXT NOT NULL, PRIMARY KEY (post_id, user_id));
			CREATE INDEX IF NOT EXISTS stars_by_user ON stars (user_id);
			CREATE INDEX IF NOT EXISTS stars_by_author ON stars (author_id)`)
		if err != nil {
			return server.Hooks{}, err
		}
	}
	s := &service{
		db:        e.DB,
		posts:     e.Posts,
		users:     e.Users,
		sequencer: e.Sequencer,
		stage:     e.Progress.Stage(name),
		counts:    map[string]int{},
	}
	return server.Hooks{
		Projection:  s,
		Partitioned: true,
		Invalidate:  s.invalidate,
		Routes:      s.addRoutes,
		Exports:     []api.Export{{Name: name, Summary: "Export every star", Write: s.export}},
	}, nil
}

// Apply implements projection.Projection. It runs in every partition, and keeps the stars of that one's posts.
func (s *service) Apply(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) (projection.Invalidations, error) {
	var stale projection.Invalidations
	kinds := []eventlog.Kind{starred, unstarred, eventlog.PostCreated, eventlog.PostDeleted, eventlog.UserErased}
	for e := range eventlog.EventsOf(frames, kinds...) {
		if e.Kind != eventlog.UserErased && !tx.OwnsBytes(e.ID) {
			continue
		}
		if err := s.apply(ctx, tx, e); err != nil {
			return nil, err
		}
		if e.Kind == eventlog.UserErased {
			stale.Add(erasedTopic, string(e.ID))
		} else {
			stale.Add(countsTopic, string(e.ID))
		}
	}
	return stale, nil
}

func (s *service) apply(ctx context.Context, tx sqldb.Tx, e *eventlog.Event) error {
	id := string(e.ID)
	switch e.Kind {
	case eventlog.PostCreated:
		var p post.Post
		if err := json.Unmarshal(e.Body, &p); err != nil {
			return err
		}
		return s.insert(ctx, tx, star{post: id, user: p.Author.ID, author: p.Author.ID})
	case eventlog.PostDeleted:
		_, err := tx.ExecContext(ctx, `DELETE FROM stars WHERE post_id = $1`, id)
		return err
	case eventlog.UserErased:
		// Rows are placed by their post, so a user's may be in any database.
		_, err := tx.ExecContext(ctx, `DELETE FROM stars WHERE user_id = $1 OR author_id = $1`, id)
		return err
	}
	st, err := starOf(e)
	if err != nil {
		return err
	}
	if e.Kind == starred {
		return s.insert(ctx, tx, st)
	}
	_, err = tx.ExecContext(ctx, `DELETE FROM stars WHERE post_id = $1 AND user_id = $2`, id, st.user)
	return err
}

// insert checks for tombstones again, as one may have got into the log between a request's check and its event.
func (s *service) insert(ctx context.Context, tx sqldb.Tx, st star) error {
	ofPost, postErr := s.posts.RestrictionOf(ctx, []byte(st.post))
	ofUser, userErr := s.posts.RestrictionOfUser(ctx, st.user)
	ofAuthor, authorErr := s.posts.RestrictionOfUser(ctx, st.author)
	if err := errors.Join(postErr, userErr, authorErr); err != nil {
		return err
	}
	if (ofPost|ofUser|ofAuthor)&poststore.Deleted != 0 {
		return nil
	}
	_, err := tx.ExecContext(ctx,
		`INSERT INTO stars (post_id, user_id, author_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		st.post, st.user, st.author)
	return err
}

// Fill implements projection.Filler. It takes one step, as tests store few posts.
func (s *service) Fill(ctx context.Context, tx sqldb.Tx, until eventlog.SortKey, _ string) (string, error) {
	_, err := s.posts.Export(ctx, false, func(p *poststore.Stored, _ []poststore.Share) error {
		if p.Key > until || !tx.Owns(p.ID) {
			return nil
		}
		return s.insert(ctx, tx, star{post: p.ID, user: p.Author, author: p.Author})
	})
	return "", err
}

func (s *service) invalidate(_ context.Context, stale projection.Invalidations) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if stale.Has(projection.Everything) || stale.Has(erasedTopic) {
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
	router.Handle(server.Router, declare("star", "PUT /v1/posts/{id}/stars/{user}", "Star a post"), s.star)
	router.Handle(server.Router, declare("unstar", "DELETE /v1/posts/{id}/stars/{user}", "Undo a star"), s.unstar)
	router.Handle(server.Router, declare("count-stars", "GET /v1/posts/{id}/stars", "Count a post's stars"), s.count)
}

func (s *service) star(ctx context.Context, in *starInput) (*struct{}, error) {
	stored, err := s.posts.Get(ctx, in.ID, false)
	if err != nil {
		return nil, err
	}
	if err := s.users.CheckNotErased(ctx, in.User); err != nil {
		return nil, err
	}
	return nil, s.write(ctx, star{post: in.ID, user: in.User, author: stored.Author}.event(starred))
}

// unstar checks nothing, so that a star can be taken back from a hidden post.
func (s *service) unstar(ctx context.Context, in *starInput) (*struct{}, error) {
	return nil, s.write(ctx, star{post: in.ID, user: in.User}.event(unstarred))
}

func (s *service) write(ctx context.Context, e *eventlog.Event) error {
	position, _, err := s.sequencer.Write(ctx, e)
	if err != nil {
		return err
	}
	return s.stage.Sync(ctx, position)
}

func (s *service) count(ctx context.Context, in *postInput) (*countOutput, error) {
	// Restrictions hold from their acknowledgement, and the table may be behind. Get refuses a deleted or hidden post.
	if _, err := s.posts.Get(ctx, in.ID, false); err != nil {
		return nil, err
	}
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
		var row struct {
			Post string `json:"post"`
			User string `json:"user"`
		}
		if err := rows.Scan(&row.Post, &row.User); err != nil {
			return fmt.Errorf("reading a star: %w", err)
		}
		line, err := json.Marshal(row)
		if err != nil {
			return err
		}
		return emit(line)
	}, `SELECT post_id, user_id FROM stars`)
}
