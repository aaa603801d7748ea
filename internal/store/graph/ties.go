package graph

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Linked has, for each author who is a linked identity or owns one, all the authors who are that one user, the owner
// first.
type Linked map[string][]string

// Owner returns the user to whom an author is linked, or else the author.
func (l Linked) Owner(author string) string {
	if all := l[author]; all != nil {
		return all[0]
	}
	return author
}

// ReadLinked reads the links of some authors.
func ReadLinked(ctx context.Context, from sqldb.Tables, authors []string) (Linked, error) {
	identities, err := identitiesWhere(ctx, from, "author_id", authors)
	if err != nil {
		return nil, err
	}
	owners := slices.Clip(authors)
	for _, i := range identities {
		owners = append(owners, i.User)
	}
	identities, err = identitiesWhere(ctx, from, "user_id", owners)
	linked := Linked{}
	for _, i := range identities {
		if linked[i.User] == nil {
			linked[i.User] = []string{i.User}
		}
		if !slices.Contains(linked[i.User], i.Author) {
			linked[i.User] = append(linked[i.User], i.Author)
		}
	}
	for _, i := range identities {
		linked[i.Author] = linked[i.User]
	}
	return linked, err
}

// Linked is [ReadLinked] for what has been committed.
func (s *Store) Linked(ctx context.Context, authors []string) (Linked, error) {
	return ReadLinked(ctx, s.db, authors)
}

// BlockHistory says when some users' blocks were in force. It does not go back past the start of the present ones.
type BlockHistory map[block][]eventlog.Span

// At reports whether one user blocked another at a sort key.
func (h BlockHistory) At(blocker, blocked string, key eventlog.SortKey) bool {
	return slices.ContainsFunc(h[block{blocker, blocked}], func(s eventlog.Span) bool {
		return s.After < key && key < s.Before
	})
}

// BlockHistory returns the blocks by some users that a partition has committed, with what the frames that it is applying
// do to those.
func (s *Store) BlockHistory(
	ctx context.Context, partition int, blockers []string, frames []*eventlog.Frame,
) (BlockHistory, error) {
	db := s.db.All()[partition]
	possible, err := mayHaveBlocks(ctx, db, len(blockers))
	if err != nil {
		return nil, fmt.Errorf("reading blocks: %w", err)
	}
	if !possible {
		blockers = nil
	}
	history := BlockHistory{}
	feeds := make([]poststore.Feed, len(blockers))
	for i, user := range blockers {
		feeds[i] = poststore.UserFeed(user)
	}
	err = sqldb.EachIn(ctx, db, func(rows *sql.Rows) error {
		var b block
		var since eventlog.SortKey
		err := rows.Scan(&b.blocker, &b.blocked, &since)
		history[b] = []eventlog.Span{{After: since, Before: eventlog.MaxKey}}
		return err
	}, `SELECT owner, SUBSTR(target, 2), since FROM relations
		WHERE kind = 3 AND owner IN (SELECT SUBSTR(column1, 2) FROM (VALUES ...) AS feeds)`, feeds)
	if err != nil {
		return nil, fmt.Errorf("reading blocks: %w", err)
	}
	for e := range eventlog.EventsOf(frames, RelationChanged) {
		c, err := DecodeChange(e)
		if err != nil {
			return nil, err
		}
		if c.Kind == Block {
			history.add(block{c.Owner, c.Target.Name()}, e.Key, c.End)
		}
	}
	return history, nil
}

func (h BlockHistory) add(b block, key eventlog.SortKey, end bool) {
	spans := h[b]
	open := slices.IndexFunc(spans, func(s eventlog.Span) bool { return s.Before == eventlog.MaxKey })
	switch {
	case open < 0 && !end:
		h[b] = append(spans, eventlog.Span{After: key, Before: eventlog.MaxKey})
	case open >= 0 && end && spans[open].After < key:
		spans[open].Before = key
	}
}
