package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
)

func storeList(ctx context.Context, tx sqldb.Tx, c *stream.Change, at eventlog.Position) error {
	if c.ID != stream.Shared {
		owners, err := queryStreams(ctx, tx, `id = $1 AND removed IS NULL`, int64(c.ID))
		if err != nil || len(owners) == 0 {
			return err
		}
	}
	if c.List.IsOfDraft() {
		return storeDraft(ctx, tx, c, at)
	}
	old, err := findList(ctx, tx, c.ID, c.Name, latest)
	if err != nil {
		return err
	}
	if old != nil && c.List.Action == stream.EditList {
		return storeListEdit(ctx, tx, old, &c.List, at)
	}
	if old != nil {
		if _, err := tx.ExecContext(ctx, `UPDATE lists SET removed = $1 WHERE id = $2`, int64(at), int64(old.ID)); err != nil {
			return err
		}
	}
	if c.List.Action == stream.DeleteList {
		return nil
	}
	if err := storePages(ctx, tx, at, c.List.Add); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO lists (id, changed, stream_id, name, items, terms) VALUES ($1, $1, $2, $3, $4, $5)`,
		int64(at), int64(c.ID), c.Name, len(c.List.Add), stream.CountItemTerms(c.List.Add...))
	return err
}

func storePages(ctx context.Context, tx sqldb.Tx, list eventlog.Position, items []string) error {
	insert := tx.Bulk(`INSERT INTO list_pages (list_id, last_item, items) VALUES ...`, 3)
	for page := range slices.Chunk(items, pageItems) {
		insert.Add(ctx, int64(list), []byte(page[len(page)-1]), []byte(strings.Join(page, "\n")))
	}
	return insert.Flush(ctx)
}

// storeDraft applies a step of a long replacement. A draft is a row that holds at no position.
func storeDraft(ctx context.Context, tx sqldb.Tx, c *stream.Change, at eventlog.Position) error {
	// retire ends the list's row that is a draft, or the one that is in force.
	retire := func(which string) error {
		_, err := tx.ExecContext(ctx, `UPDATE lists SET removed = $1 WHERE stream_id = $2 AND name = $3 AND `+which,
			int64(at), int64(c.ID), c.Name)
		return err
	}
	isDraft := fmt.Sprint(`removed = `, int64(latest))
	id := c.List.Draft
	if id == 0 {
		id = at
		if err := retire(isDraft); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO lists (id, changed, since, removed, stream_id, name, items, terms)
			VALUES ($1, $1, $2, $2, $3, $4, 0, 0)`, int64(id), int64(latest), int64(c.ID), c.Name)
		if err != nil {
			return err
		}
	}
	drafts, err := queryLists(ctx, tx, `id = $1 AND `+isDraft, int64(id))
	if err != nil || len(drafts) == 0 {
		return err
	}
	switch c.List.Action {
	case stream.DropDraft:
		return retire(isDraft)
	case stream.PublishDraft:
		if err := retire(`removed IS NULL`); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `UPDATE lists SET since = $1, changed = $1, removed = NULL WHERE id = $2`,
			int64(at), int64(id))
		return err
	}
	if err := storePages(ctx, tx, id, c.List.Add); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `UPDATE lists SET items = items + $1, terms = terms + $2 WHERE id = $3`,
		len(c.List.Add), stream.CountItemTerms(c.List.Add...), int64(id))
	return err
}

func storeListEdit(ctx context.Context, tx sqldb.Tx, l *List, c *stream.ListChange, at eventlog.Position) error {
	begin := tx.Bulk(`INSERT INTO list_edits (list_id, item, added) VALUES ...`, 3)
	end := tx.Bulk(`UPDATE list_edits SET removed = $1 WHERE list_id = $2 AND removed IS NULL AND item IN (...)`, 1,
		int64(at), int64(l.ID))
	edit := func(items []string, change int) error {
		found, err := membershipsOf(ctx, tx, l.ID, items)
		for i, m := range found {
			if m.isMember() == (change > 0) {
				continue
			}
			l.Items += change
			l.Terms += int64(change) * stream.CountItemTerms(items[i])
			if m.edited {
				end.Add(ctx, []byte(items[i]))
			} else {
				begin.Add(ctx, int64(l.ID), []byte(items[i]), int64(at))
			}
		}
		return err
	}
	if err := edit(c.Remove, -1); err != nil {
		return err
	}
	if err := edit(c.Add, +1); err != nil {
		return err
	}
	if err := sqldb.Flush(ctx, begin, end); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `UPDATE lists SET changed = $1, items = $2, terms = $3 WHERE id = $4`,
		int64(at), l.Items, l.Terms, int64(l.ID))
	return err
}

// forgetLists is the part of Forget for lists. deletedStreams selects the ids of the streams that were deleted by $1.
func (c *Catalog) forgetLists(ctx context.Context, deletedStreams string, matched, purged eventlog.Position) error {
	const editsKey, pagesKey = `list_id, item, added`, `list_id, last_item`
	if err := c.dropRows(ctx, `list_edits`, editsKey, `removed <= $1`, purged); err != nil {
		return err
	}
	for where, p := range map[string]eventlog.Position{`removed <= $1`: purged, `stream_id IN ` + deletedStreams: matched} {
		ofThose := `list_id IN (SELECT id FROM lists WHERE ` + where + `)`
		if err := c.dropRows(ctx, `list_edits`, editsKey, ofThose, p); err != nil {
			return err
		}
		if err := c.dropRows(ctx, `list_pages`, pagesKey, ofThose, p); err != nil {
			return err
		}
		if _, err := c.db.Writer.ExecContext(ctx, `DELETE FROM lists WHERE `+where, int64(p)); err != nil {
			return fmt.Errorf("dropping old lists: %w", err)
		}
	}
	return nil
}
