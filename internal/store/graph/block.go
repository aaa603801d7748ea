package graph

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// A block suspends the follows between two users, and no new one may be made while it lasts: nobody would see that
// follow, and it would open followers-only posts when the block ended.

// blockSet holds the blocks that bear on some follows.
type blockSet struct {
	blocks map[block]bool
	// owners holds the owners of the followed authors that are linked identities. A block of a user covers those.
	owners map[string]string
}

type block struct{ blocker, blocked string }

// isAboutFollowOfUser reports whether a change makes or ends a follow of a user, or a request.
func (c *Change) isAboutFollowOfUser() bool {
	return (c.Kind == Follow || c.Kind == Request) && c.Target.Kind() == poststore.OfUser
}

func (c *Change) followsUser() bool { return !c.End && c.isAboutFollowOfUser() }

// forbids reports whether a change is a follow between two users of whom one blocks the other.
func (b blockSet) forbids(c *Change) bool {
	if len(b.blocks) == 0 || !c.followsUser() {
		return false
	}
	between := func(other string) bool { return b.blocks[block{c.Owner, other}] || b.blocks[block{other, c.Owner}] }
	return between(c.Target.Name()) || between(b.owners[c.Target.Name()])
}

// apply takes note of a change, if that is to a block.
func (b blockSet) apply(c *Change) {
	if c.Kind == Block {
		b.blocks[block{c.Owner, c.Target.Name()}] = !c.End
	}
}

// mayHaveBlocks spares a server that has no blocks, such as one that is being filled, a lookup for each of many users.
func mayHaveBlocks(ctx context.Context, from sqldb.Tables, users int) (bool, error) {
	const manyUsers = 64
	if users < manyUsers {
		return true, nil
	}
	some, err := sqldb.Column[string](context.WithoutCancel(ctx), from,
		`SELECT owner FROM relations WHERE kind = 3 ORDER BY owner LIMIT 1`)
	return len(some) > 0, err
}

// eachBlock passes on the blocks by and of some users, who are given as their feeds. It may pass one on twice.
func eachBlock(ctx context.Context, from sqldb.Tables, users []poststore.Feed, each func(block)) error {
	scan := func(rows *sql.Rows) error {
		var b block
		err := rows.Scan(&b.blocker, &b.blocked)
		each(b)
		return err
	}
	const selectBlocks = `SELECT owner, SUBSTR(target, 2) FROM relations WHERE kind = 3 AND `
	// Every partition has them all, but a block may be acknowledged once those of its two users do.
	ask := sqldb.EachByShard[poststore.Feed]
	if _, isApplying := from.(sqldb.Tx); isApplying {
		if possible, err := mayHaveBlocks(ctx, from, len(users)); err != nil || !possible {
			return err
		}
		ask = sqldb.EachIn[poststore.Feed]
	}
	err := ask(ctx, from, scan, selectBlocks+`target IN (...)`, users)
	if err == nil {
		err = ask(ctx, from, scan, selectBlocks+`owner IN (SELECT SUBSTR(column1, 2) FROM (VALUES ...) AS feeds)`, users)
	}
	if err != nil {
		return fmt.Errorf("reading blocks: %w", err)
	}
	return nil
}

// Blocked returns, for each of the users who has any, those whom they block and those who block them.
func (s *Store) Blocked(ctx context.Context, users []string) (map[string]map[string]bool, error) {
	asked := map[string]bool{}
	feeds := make([]poststore.Feed, len(users))
	for i, user := range users {
		asked[user] = true
		feeds[i] = poststore.UserFeed(user)
	}
	blocked := map[string]map[string]bool{}
	add := func(user, other string) {
		if !asked[user] {
			return
		}
		if blocked[user] == nil {
			blocked[user] = map[string]bool{}
		}
		blocked[user][other] = true
	}
	err := eachBlock(ctx, s.db, feeds, func(b block) {
		add(b.blocker, b.blocked)
		add(b.blocked, b.blocker)
	})
	return blocked, err
}

// loadBlocks reads the blocks by and of the followers in some changes.
func loadBlocks(ctx context.Context, from sqldb.Tables, changes []Change) (blockSet, error) {
	set := blockSet{blocks: map[block]bool{}, owners: map[string]string{}}
	var followers []poststore.Feed
	var followed []string
	blocking := false
	for i := range changes {
		if c := &changes[i]; c.isAboutFollowOfUser() {
			followers = append(followers, poststore.UserFeed(c.Owner))
			followed = append(followed, c.Target.Name())
		} else if c.Kind == Block {
			blocking = true
		}
	}
	slices.Sort(followers)
	followers = slices.Compact(followers)
	err := eachBlock(ctx, from, followers, func(b block) { set.blocks[b] = true })
	if err != nil {
		return set, err
	}
	if len(set.blocks) == 0 && !blocking {
		return set, nil
	}
	linked, err := identitiesWhere(ctx, from, "author_id", followed)
	for _, i := range linked {
		set.owners[i.Author] = i.User
	}
	return set, err
}

// Forbidden reports, for each change, whether it is a follow that a stored block forbids.
func (s *Store) Forbidden(ctx context.Context, changes []Change) ([]bool, error) {
	blocks, err := loadBlocks(ctx, s.db, changes)
	if err != nil {
		return nil, err
	}
	forbidden := make([]bool, len(changes))
	for i := range changes {
		forbidden[i] = blocks.forbids(&changes[i])
	}
	return forbidden, nil
}

// CheckNotBlocked refuses a follow between two users of whom one blocks the other.
func (s *Store) CheckNotBlocked(ctx context.Context, c *Change) error {
	forbidden, err := s.Forbidden(ctx, []Change{*c})
	if err == nil && forbidden[0] {
		return BlockedError()
	}
	return err
}
