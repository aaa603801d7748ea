package graph

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// eachInPages passes on the rows of a query, and holds no transaction open while it does. The query orders its rows,
// and takes the arguments that after gives for the last row of the page before, and then a limit.
func eachInPages[Row any](
	ctx context.Context, db *sqldb.DB, query string,
	scan func(*sql.Rows) (Row, error), after func(Row) []any, each func(Row) error,
) error {
	var last Row
	for {
		var page []Row
		err := sqldb.EachRow(ctx, db, func(rows *sql.Rows) error {
			row, err := scan(rows)
			page = append(page, row)
			return err
		}, query, append(after(last), exportStep)...)
		if err != nil {
			return fmt.Errorf("reading users: %w", err)
		}
		for _, last = range page {
			if err := each(last); err != nil {
				return err
			}
		}
		if len(page) < exportStep {
			return nil
		}
	}
}

type profileRow struct {
	user    string
	profile []byte
	// held is the handle that the user holds.
	held string
}

func eachProfile(ctx context.Context, db *sqldb.DB, each func(profileRow) error) error {
	const query = `SELECT p.user_id, p.profile, COALESCE(h.handle, '') FROM profiles p
		LEFT JOIN handles h ON h.user_id = p.user_id AND h.until_key = $1 WHERE p.user_id > $2 ORDER BY p.user_id LIMIT $3`
	scan := func(rows *sql.Rows) (r profileRow, err error) {
		err = rows.Scan(&r.user, &r.profile, &r.held)
		return r, err
	}
	return eachInPages(ctx, db, query, scan, func(r profileRow) []any { return []any{int64(eventlog.MaxKey), r.user} }, each)
}

// ExportProfiles passes on each profile. It leaves out a handle that another user holds, as a profile from before
// handles had holders may have.
func (s *Store) ExportProfiles(ctx context.Context, each func(user string, profile []byte) error) error {
	withoutHandle, err := native.ParsePatch([]byte(`{"handle":null}`))
	if err != nil {
		return err
	}
	return eachProfile(ctx, s.db, func(row profileRow) (err error) {
		if HandleIn(row.profile) != row.held {
			if row.profile, err = native.PatchProfile(row.user, row.profile, withoutHandle); err != nil {
				return err
			}
		}
		return each(row.user, row.profile)
	})
}

// ExportTenures passes on the tenures of the handles that have been given up or have changed hands. Any other handle
// has had one holder, whom the profiles name.
func (s *Store) ExportTenures(ctx context.Context, each func(Tenure) error) error {
	query := selectTenures + `(handle, since_key) > ($1, $2) AND (since_key > 0 OR until_key < $3)
		ORDER BY handle, since_key LIMIT $4`
	after := func(t Tenure) []any { return []any{t.Handle, int64(t.Since), int64(eventlog.MaxKey)} }
	return eachInPages(ctx, s.db, query, scanTenure, after, each)
}

// ExportIdentities passes on each linked identity, in the order of linking.
func (s *Store) ExportIdentities(ctx context.Context, each func(i Identity, hiddenWithOwner bool) error) error {
	type row struct {
		Identity
		since int64
	}
	scan := func(rows *sql.Rows) (r row, err error) {
		err = rows.Scan(&r.Author, &r.User, &r.Provider, &r.Subject, &r.Name, &r.hiddenWithOwner, &r.since)
		return r, err
	}
	const query = `SELECT author_id, user_id, provider, subject, name, hidden_with_owner, since FROM identities
		WHERE (user_id, since) > ($1, $2) ORDER BY user_id, since LIMIT $3`
	return eachInPages(ctx, s.db, query, scan, func(r row) []any { return []any{r.User, r.since} },
		func(r row) error { return each(r.Identity, r.hiddenWithOwner) })
}

// ImportEvents returns the events that link an exported identity.
func (i *Identity) ImportEvents(hiddenWithOwner bool) []*eventlog.Event {
	if hiddenWithOwner {
		return []*eventlog.Event{i.event(link), i.event(hideWithOwner)}
	}
	return []*eventlog.Event{i.event(link)}
}

// ExportMutesAndBlocks passes on each mute and block, and with a block the follows that it has suspended.
func (s *Store) ExportMutesAndBlocks(ctx context.Context, each func(c Change, suspended []Change) error) error {
	const query = `SELECT owner, kind, target, options FROM relations
		WHERE (owner, kind, target) > ($1, $2, $3) AND kind + 0 IN (2, 3) ORDER BY owner, kind, target LIMIT $4`
	after := func(c Change) []any { return []any{c.Owner, int64(c.Kind), string(c.Target)} }
	for _, db := range s.db.All() {
		err := eachInPages(ctx, db, query, scanRelation, after, func(c Change) error {
			if s.db.For(placeOf(c.Owner)) != db {
				return nil // the copy that is kept with the target
			}
			suspended, err := suspendedBy(ctx, db, &c)
			if err != nil {
				return err
			}
			return each(c, suspended)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func scanRelation(rows *sql.Rows) (c Change, err error) {
	err = rows.Scan(&c.Owner, &c.Kind, &c.Target, &c.Options)
	return c, err
}

func suspendedBy(ctx context.Context, db *sqldb.DB, c *Change) (follows []Change, err error) {
	if c.Kind != Block {
		return nil, nil
	}
	err = sqldb.EachRow(ctx, db, func(rows *sql.Rows) error {
		follow, err := scanRelation(rows)
		follows = append(follows, follow)
		return err
	}, `SELECT owner, kind, target, options FROM relations
		WHERE owner = $1 AND kind = 1 AND target = $2 OR owner = $3 AND kind = 1 AND target = $4 ORDER BY owner`,
		c.Owner, string(c.Target), c.Target.Name(), string(poststore.UserFeed(c.Owner)))
	if err != nil {
		return nil, fmt.Errorf("reading suspended follows: %w", err)
	}
	return follows, nil
}
