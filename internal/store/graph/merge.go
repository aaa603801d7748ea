package graph

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// JoinedAccount stands as the provider of an identity that was once a user of its own. No real provider can have this
// name.
const JoinedAccount = "_account"

// joinBatch relations are written at a time.
const joinBatch = 1000

// MergeUsers makes one user of two. other's identities go to user, and so does other's own id, under which its posts stay
// filed. Its follows, requests, mutes and blocks are copied to user, in both directions, and the joined account is private
// if either was. After an error it may be called again.
func (m *Manager) MergeUsers(ctx context.Context, user, other string) error {
	kept, err := m.Identities(ctx, user)
	if err != nil {
		return err
	}
	moving, err := m.Identities(ctx, other)
	if err != nil {
		return err
	}
	if len(kept)+len(moving) >= MaxIdentities {
		return errTooManyToMerge
	}
	admitted, err := m.mergePrivacy(ctx, user, other)
	if err != nil {
		return err
	}
	// Blocks go first, so that there is no moment at which a blocked user can read the joined account.
	for _, kind := range []Kind{Block, Mute, Follow, Request} {
		if err := m.copyRelations(ctx, user, other, kind, admitted); err != nil {
			return fmt.Errorf("joining two users: %w", err)
		}
	}
	var events []*eventlog.Event
	authors := []string{other}
	for _, i := range moving {
		authors = append(authors, i.Author)
		i.User = user
		events = append(events, i.conditionalEvent(transfer, other))
	}
	former := Identity{Author: other, User: user, Provider: JoinedAccount, Subject: other}
	if err := m.write(ctx, append(events, former.event(link))...); err != nil {
		return err
	}
	owner, err := m.Owner(ctx, other)
	if err != nil || owner != user {
		return cmp.Or[error](err, errMergeRace)
	}
	if err := m.sharePrivacy(ctx, authors...); err != nil {
		return err
	}
	// From now on other is private only for as long as user is.
	private, err := m.IsPrivate(ctx, other)
	if err != nil || !private {
		return err
	}
	return m.write(ctx, poststore.Protection(other, poststore.ProtectedByChoice, false))
}

// copyRelations makes requests of the follows of other, unless they are admitted.
func (m *Manager) copyRelations(ctx context.Context, user, other string, kind Kind, admitted bool) error {
	relations, err := m.relationsOf(ctx, other, kind)
	if err != nil {
		return err
	}
	existing, err := m.relationsOf(ctx, user, kind)
	if err != nil {
		return err
	}
	has := map[edge]bool{}
	for _, c := range existing {
		has[edge{c.Owner, kind, c.Target}] = true
	}
	blocked, err := m.Blocked(ctx, []string{user})
	if err != nil {
		return err
	}
	var events []*eventlog.Event
	for _, c := range relations {
		// peer is the user at the relation's other end, or empty for a named feed.
		var peer string
		if c.Owner != other {
			peer = c.Owner
			c.Target = poststore.UserFeed(user)
			if kind == Follow && !admitted {
				c.Kind = Request
			}
		} else {
			c.Owner = user
			if c.Target.Kind() == poststore.OfUser {
				peer = c.Target.Name()
			}
		}
		if peer != user && !has[edge{c.Owner, kind, c.Target}] && (kind != Follow || !blocked[user][peer]) {
			events = append(events, c.Event())
		}
	}
	for batch := range slices.Chunk(events, joinBatch) {
		if err := m.write(ctx, batch...); err != nil {
			return err
		}
	}
	return nil
}

// relationsOf returns the relations of one kind that are in force, from a user and to them.
func (s *Store) relationsOf(ctx context.Context, user string, kind Kind) (found []Change, err error) {
	err = sqldb.EachRow(ctx, s.db.For(placeOf(user)), func(rows *sql.Rows) error {
		c := Change{Kind: kind}
		err := rows.Scan(&c.Owner, &c.Target, &c.Options)
		found = append(found, c)
		return err
	}, `SELECT owner, target, options FROM relations r WHERE (owner = $1 OR target = $2) AND kind = $3`+inForce+
		` ORDER BY since`, user, string(poststore.UserFeed(user)), int64(kind))
	return found, err
}
