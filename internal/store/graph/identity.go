package graph

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Identity is an author on another service that belongs to a user here.
//
// Posts stay filed under the author who wrote them, and ownership is applied when they are read.
// So a link covers earlier posts at no cost, and an unlink gives them back whole.
type Identity struct {
	// Author is the id in the identity's posts and comments, and Subject the provider's own.
	Author   string
	User     string
	Provider string
	Subject  string
	Name     string
	// hiddenWithOwner is set if the author is hidden only because the owner is, and so is shown again with them.
	hiddenWithOwner bool
}

// What an event does to an identity. The values are stored.
const (
	link byte = iota + 1
	unlink
	hideWithOwner
	showWithOwner
	// unlinkUnlessLast is no longer written, but a log may hold it.
	unlinkUnlessLast
	// unlinkKeeping has no effect unless the user still owns the author that its condition names.
	unlinkKeeping
	// transfer has no effect unless the owner is still the user that its condition names.
	transfer
)

// identityVersion 2 added the condition.
const identityVersion = 2

func (i *Identity) event(action byte) *eventlog.Event { return i.conditionalEvent(action, "") }

func (i *Identity) conditionalEvent(action byte, condition string) *eventlog.Event {
	body := []byte{identityVersion, action}
	for _, field := range []string{i.User, i.Provider, i.Subject, i.Name, condition} {
		body = pack.AppendBytes(body, field)
	}
	return &eventlog.Event{Kind: IdentityChanged, ID: []byte(i.Author), Body: body}
}

// linkIdentity has no effect if the author has another owner, or if the link would make a chain.
const linkIdentity = `INSERT INTO identities (author_id, user_id, provider, subject, name, hidden_with_owner, since)
	SELECT CAST($1 AS TEXT), CAST($2 AS TEXT), CAST($3 AS TEXT), CAST($4 AS TEXT), CAST($5 AS TEXT), 0, CAST($6 AS BIGINT)
	WHERE NOT EXISTS (SELECT 1 FROM identities WHERE user_id = $1 OR author_id = $2)
	ON CONFLICT (author_id) DO UPDATE SET name = excluded.name WHERE identities.user_id = excluded.user_id`

// saveIdentity decides, in the log's order, who owns an identity: the first link wins, and links form no chains.
func (s *Store) saveIdentity(ctx context.Context, tx sqldb.Tx, e *eventlog.Event) (err error) {
	r := pack.NewVersionedReader(e.Body, identityVersion)
	action := byte(r.Uint())
	i := Identity{Author: string(e.ID), User: r.Text(), Provider: r.Text(), Subject: r.Text(), Name: r.Text()}
	var condition string
	if r.Version() >= 2 {
		condition = r.Text()
	}
	if r.Err() != nil {
		return fmt.Errorf("reading a change to an identity: %w", r.Err())
	}
	switch action {
	case link:
		for _, party := range []string{i.Author, i.User} {
			if erased, err := s.erased(ctx, party); err != nil || erased {
				return err
			}
		}
		_, err = tx.ExecContext(ctx, linkIdentity, i.Author, i.User, i.Provider, i.Subject, i.Name, int64(e.Key))
	case unlink, unlinkUnlessLast:
		_, err = tx.ExecContext(ctx, `DELETE FROM identities WHERE author_id = $1 AND user_id = $2
			AND (SELECT COUNT(*) FROM identities WHERE user_id = $2) > $3`,
			i.Author, i.User, sqldb.Bit(action == unlinkUnlessLast))
	case unlinkKeeping:
		_, err = tx.ExecContext(ctx, `DELETE FROM identities WHERE author_id = $1 AND user_id = $2
			AND EXISTS (SELECT 1 FROM identities WHERE author_id = $3 AND user_id = $2)`, i.Author, i.User, condition)
	case transfer:
		if erased, err := s.erased(ctx, i.User); err != nil || erased {
			return err
		}
		_, err = tx.ExecContext(ctx, `UPDATE identities SET user_id = $2 WHERE author_id = $1 AND user_id = $3
			AND NOT EXISTS (SELECT 1 FROM identities WHERE author_id = $2)`, i.Author, i.User, condition)
		if err == nil {
			err = s.noteOwnerChanged(ctx, tx, i.Author, condition)
		}
	default:
		_, err = tx.ExecContext(ctx, `UPDATE identities SET hidden_with_owner = $1 WHERE author_id = $2 AND user_id = $3`,
			sqldb.Bit(action == hideWithOwner), i.Author, i.User)
		return err
	}
	if err != nil {
		return err
	}
	return s.noteOwnerChanged(ctx, tx, i.Author, i.User)
}

// noteOwnerChanged records what is out of date once a user has gained or lost an identity.
func (s *Store) noteOwnerChanged(ctx context.Context, tx sqldb.Tx, author, user string) error {
	// Whoever follows, mutes or blocks the owner, or is blocked by them, now sees another set of authors.
	readers, err := sqldb.Column[string](ctx, tx, `SELECT owner FROM relations WHERE target = $1
		UNION ALL SELECT SUBSTR(target, 2) FROM relations WHERE owner = $2 AND kind = 3`,
		string(poststore.UserFeed(user)), user)
	s.changes.Readers = append(s.changes.Readers, readers...)
	s.changes.Readers = append(s.changes.Readers, user)
	s.changes.Feeds = append(s.changes.Feeds, poststore.UserFeed(author))
	s.changes.Profiles = append(s.changes.Profiles, author)
	// The owner's blocks begin or cease to cover the author.
	s.changes.Blockers = append(s.changes.Blockers, author, user)
	return err
}

// extendChanges adds the identities of users whose followers or profiles changed.
func (s *Store) extendChanges(ctx context.Context, tx sqldb.Tx) error {
	owned, err := identitiesWhere(ctx, tx, "user_id", append(usersAmong(s.changes.Feeds), s.changes.Profiles...))
	for _, i := range owned {
		s.changes.Feeds = append(s.changes.Feeds, poststore.UserFeed(i.Author))
		s.changes.Profiles = append(s.changes.Profiles, i.Author)
	}
	return err
}

func usersAmong(feeds []poststore.Feed) (users []string) {
	for _, feed := range feeds {
		if feed.Kind() == poststore.OfUser {
			users = append(users, feed.Name())
		}
	}
	return users
}

// identitiesWhere returns the identities that have one of the values in a column. It costs one small query on a
// server that has none.
func identitiesWhere(ctx context.Context, from sqldb.Tables, column string, values []string) (found []Identity, err error) {
	if len(values) > 1 {
		some, err := sqldb.Column[int](context.WithoutCancel(ctx), from, `SELECT 1 FROM identities LIMIT 1`)
		if err != nil || len(some) == 0 {
			return nil, err
		}
	}
	err = sqldb.EachIn(ctx, from, func(rows *sql.Rows) error {
		var i Identity
		err := rows.Scan(&i.Author, &i.User, &i.Provider, &i.Subject, &i.Name, &i.hiddenWithOwner)
		found = append(found, i)
		return err
	}, `SELECT author_id, user_id, provider, subject, name, hidden_with_owner FROM identities WHERE `+column+
		` IN (...) ORDER BY since`, values)
	if err != nil {
		return nil, fmt.Errorf("reading identities: %w", err)
	}
	return found, nil
}

// Identities returns a user's identities, oldest first.
func (s *Store) Identities(ctx context.Context, user string) ([]Identity, error) {
	return identitiesWhere(ctx, s.db, "user_id", []string{user})
}

// Authors returns the ids under which a user's posts are filed: their own, and then their identities'.
func (s *Store) Authors(ctx context.Context, user string) ([]string, error) {
	owned, err := s.Identities(ctx, user)
	authors := []string{user}
	for _, i := range owned {
		authors = append(authors, i.Author)
	}
	return authors, err
}

// Owner returns the user to whom an author is linked, or else the author.
func (s *Store) Owner(ctx context.Context, author string) (string, error) {
	found, err := identitiesWhere(ctx, s.db, "author_id", []string{author})
	if len(found) == 0 {
		return author, err
	}
	return found[0].User, nil
}
