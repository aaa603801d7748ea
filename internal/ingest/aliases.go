package ingest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// An alias is a name by which a network will refer to something later: Mastodon
// deletes by an id of the server's own, and Bluesky unfollows by the follow's.
//
// Aliases are not in the log. One is saved before the batch that makes it, and
// dropped after the batch that ends it, so input that is read again still finds it.

const (
	// deletedFirst is the target of an alias whose delete came before its post. No id has a control character.
	deletedFirst = "\x01"
	// aliasGrace is how long an alias outlasts its post's time in the store, for streams that are replayed and
	// consumers' own copies.
	aliasGrace = 30 * 24 * time.Hour
)

const deleteExpiredAliases = `DELETE FROM aliases WHERE name IN (SELECT name FROM aliases WHERE expires_ms < $1 LIMIT $2)`

// pendingAlias is a change to an alias that belongs to a pending batch. An empty target drops an alias.
type pendingAlias struct {
	target string
	life   time.Duration
	in     *pendingBatch
}

// alias returns a name's target, or nothing.
func (b *bulk) alias(ctx context.Context, name string) (target string, err error) {
	if u, ok := b.pendingAliases[name]; ok {
		return u.target, nil
	}
	return b.storedAlias(ctx, name)
}

// MaxPageURLBytes is the longest URL by which a feed's item can be found again.
const MaxPageURLBytes = 2048

func pageAlias(url string) string { return "page " + url }

// ItemAt returns the id of the first item of any feed that had this URL, or nothing.
func (in *Intake) ItemAt(ctx context.Context, url string) (string, error) {
	return in.storedAlias(ctx, pageAlias(url))
}

func (in *Intake) storedAlias(ctx context.Context, name string) (target string, err error) {
	const query = `SELECT target FROM aliases WHERE name = $1`
	err = in.db.Reader.QueryRowContext(context.WithoutCancel(ctx), query, []byte(name)).Scan(&target)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return "", fmt.Errorf("reading an alias: %w", err)
	}
	return target, nil
}

// setAlias gives a name a target for a time, or with zero for good.
func (b *bulk) setAlias(name, target string, life time.Duration) {
	b.pendingAliases[name] = pendingAlias{target, life, b.filling}
	b.filling.aliases = append(b.filling.aliases, name)
}

// remember makes an alias lead to a post, and reports whether its delete has come already.
func (b *bulk) remember(ctx context.Context, alias, id string) (deleted bool, err error) {
	target, err := b.alias(ctx, alias)
	// An import keeps its post for good, so the alias must last as long.
	if err != nil || target != "" && (!b.Import || target != id) {
		return target == deletedFirst, err
	}
	if b.Keep == 0 {
		b.setAlias(alias, id, 0)
	} else {
		b.setAlias(alias, id, b.Keep+aliasGrace)
	}
	return false, nil
}

// rememberCarried is remember for the posts inside another, and deletes those whose delete came first.
func (b *bulk) rememberCarried(ctx context.Context, line int, carried []network.Aliased) error {
	for _, inner := range carried {
		deleted, err := b.remember(ctx, inner.Alias, inner.ID)
		if deleted {
			err = b.addTombstone(ctx, line, eventlog.PostDeleted, inner.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// resolveAliases remembers a post's alias and gives its parent's true id, unless its delete has come already.
func (b *bulk) resolveAliases(ctx context.Context, e *network.Event) (deleted bool, err error) {
	if deleted, err = b.remember(ctx, e.Alias, e.Post.ID); deleted || err != nil {
		return deleted, err
	}
	if parent := e.Post.ReplyTo; parent != nil && e.ParentAlias != "" {
		var target string
		target, err = b.alias(ctx, e.ParentAlias)
		if target != "" && target != deletedFirst {
			parent.ID = target
			if parent.Post != nil {
				parent.Post.ID = target
			}
		}
	}
	return false, err
}

// changedAliases returns the names that a batch was the last to set, or with dropped the last to drop.
func (b *bulk) changedAliases(f *pendingBatch, dropped bool) []string {
	slices.Sort(f.aliases)
	f.aliases = slices.Compact(f.aliases)
	return slices.DeleteFunc(slices.Clone(f.aliases), func(name string) bool {
		u := b.pendingAliases[name]
		return u.in != f || (u.target == "") != dropped
	})
}

func (b *bulk) saveAliases(ctx context.Context, f *pendingBatch) error {
	names := b.changedAliases(f, false)
	if len(names) == 0 {
		return nil
	}
	now := b.now()
	return b.db.Transact(ctx, func(tx sqldb.Tx) error {
		// Each save removes more expired aliases than it adds.
		if _, err := tx.ExecContext(ctx, deleteExpiredAliases, now.UnixMilli(), 100+len(names)); err != nil {
			return err
		}
		rows := tx.Bulk(`INSERT INTO aliases (name, target, expires_ms) VALUES ...
			ON CONFLICT (name) DO UPDATE SET target = excluded.target, expires_ms = excluded.expires_ms`, 3)
		for _, name := range names {
			u := b.pendingAliases[name]
			rows.Add(ctx, []byte(name), u.target, sql.NullInt64{Int64: now.Add(u.life).UnixMilli(), Valid: u.life != 0})
		}
		return rows.Flush(ctx)
	})
}

func (b *bulk) dropAliases(ctx context.Context, f *pendingBatch) error {
	names := b.changedAliases(f, true)
	if len(names) == 0 {
		return nil
	}
	return b.db.Transact(ctx, func(tx sqldb.Tx) error {
		rows := tx.Each(`DELETE FROM aliases WHERE name >= $1 AND name <= $2`, 2)
		for _, name := range names {
			// An account's own URI stands for all the records under it.
			last := name
			if strings.HasPrefix(name, "at://") && strings.Count(name, "/") == 3 {
				last += "\xff"
			}
			rows.Add(ctx, []byte(name), []byte(last))
		}
		return rows.Flush(ctx)
	})
}
