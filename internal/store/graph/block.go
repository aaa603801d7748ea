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

func (c *Change) followsUser() bool {
	return c.Kind == Follow && !c.End && c.Target.Kind() == poststore.OfUser
}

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

// loadBlocks reads the blocks by and of the followers in some changes.
func loadBlocks(ctx context.Context, from sqldb.Tables, changes []Change) (blockSet, error) {
	set := blockSet{blocks: map[block]bool{}, owners: map[string]string{}}
	var followers []poststore.Feed
	var followed []string
	blocking := false
	for i := range changes {
		if c := &changes[i]; c.followsUser() {
			followers = append(followers, poststore.UserFeed(c.Owner))
			followed = append(followed, c.Target.Name())
		} else if c.Kind == Block {
			blocking = true
		}
	}
	slices.Sort(followers)
	followers = slices.Compact(followers)
	scan := func(rows *sql.Rows) error {
		var b block
		err := rows.Scan(&b.blocker, &b.blocked)
		set.blocks[b] = true
		return err
	}
	const selectBlocks = `SELECT owner, SUBSTR(target, 2) FROM relations WHERE kind = 3 AND `
	err := sqldb.EachByShard(ctx, from, scan, selectBlocks+`target IN (...)`, followers)
	if err == nil {
		// The list holds feeds, since those are the names that place the rows.
		err = sqldb.EachByShard(ctx, from, scan,
			selectBlocks+`owner IN (SELECT SUBSTR(column1, 2) FROM (VALUES ...) AS feeds)`, followers)
	}
	if err != nil {
		return set, fmt.Errorf("reading blocks: %w", err)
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
