package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
)

// A list is the pages of items that it was made with, and a row for each item whose membership has changed since. So
// a million items are a few thousand rows, and an edit writes only what it names.

// pageItems share a row.
const pageItems = 256

// latest is after every position.
const latest = eventlog.Position(math.MaxInt64)

// List describes a list. Its counts are as of Changed, whatever position it was found at.
type List struct {
	// ID is the position at which it was made or last replaced, or its draft begun.
	ID, Changed eventlog.Position
	Owner       stream.ID
	Name        string
	Items       int
	Terms       int64
}

func queryLists(ctx context.Context, q sqldb.Querier, where string, args ...any) (lists []List, err error) {
	err = sqldb.EachRow(ctx, q, func(rows *sql.Rows) error {
		var l List
		err := rows.Scan(&l.ID, &l.Changed, &l.Owner, &l.Name, &l.Items, &l.Terms)
		lists = append(lists, l)
		return err
	}, `SELECT id, changed, stream_id, name, items, terms FROM lists WHERE `+where, args...)
	if err != nil {
		return nil, fmt.Errorf("reading lists: %w", err)
	}
	return lists, nil
}

// findList returns nil if there is no such list.
func findList(ctx context.Context, q sqldb.Querier, owner stream.ID, name string, at eventlog.Position) (*List, error) {
	lists, err := queryLists(ctx, q, `stream_id = $1 AND name = $2 AND id <= $3 AND since <= $3
		AND (removed IS NULL OR removed > $3)`, int64(owner), name, int64(at))
	if len(lists) == 0 {
		return nil, err
	}
	return &lists[0], nil
}

// Lists returns up to limit of an owner's lists by name, after the given one.
func (c *Catalog) Lists(ctx context.Context, owner stream.ID, after string, limit int) ([]List, error) {
	return queryLists(ctx, c.db.Reader, `stream_id = $1 AND removed IS NULL AND name > $2 ORDER BY name LIMIT $3`,
		int64(owner), after, limit)
}

// ListAt returns one list at a position, or nil.
func (c *Catalog) ListAt(ctx context.Context, owner stream.ID, name string, p eventlog.Position) (*List, error) {
	return findList(ctx, c.db.Reader, owner, name, p)
}

// ListsAt returns an owner's lists at a position.
func (c *Catalog) ListsAt(ctx context.Context, owner stream.ID, p eventlog.Position) ([]List, error) {
	return queryLists(ctx, c.db.Reader, `stream_id = $1 AND id <= $2 AND since <= $2 AND (removed IS NULL OR removed > $2)`,
		int64(owner), int64(p))
}

// OwnListsAt returns the lists of all streams at a position.
func (c *Catalog) OwnListsAt(ctx context.Context, p eventlog.Position) ([]List, error) {
	return queryLists(ctx, c.db.Reader, `stream_id <> $1 AND id <= $2 AND since <= $2 AND (removed IS NULL OR removed > $2)`,
		int64(stream.Shared), int64(p))
}

// itemStep items are read at a time.
const itemStep = 1000

// EachItemStep passes on the items that a list had at a position, in order and up to a thousand at a time.
func (c *Catalog) EachItemStep(ctx context.Context, l *List, p eventlog.Position, each func([]string) error) error {
	for after := ""; ; {
		items, err := c.ItemsAt(ctx, l, p, after, itemStep)
		if err != nil || len(items) == 0 {
			return err
		}
		if err := each(items); err != nil || len(items) < itemStep {
			return err
		}
		after = items[len(items)-1]
	}
}

// ItemsAt returns up to limit of the items that a list had at a position, in order, after the given one.
func (c *Catalog) ItemsAt(ctx context.Context, l *List, p eventlog.Position, after string, limit int) ([]string, error) {
	var items []string
	for len(items) < limit {
		paged, err := pagedItems(ctx, c.db.Reader, l.ID, after, limit)
		if err != nil {
			return nil, err
		}
		edited, err := sqldb.Column[string](ctx, c.db.Reader, `SELECT item FROM list_edits
			WHERE list_id = $1 AND item > $2 AND added <= $3 AND (removed IS NULL OR removed > $3) ORDER BY item LIMIT $4`,
			int64(l.ID), []byte(after), int64(p), limit)
		if err != nil {
			return nil, fmt.Errorf("reading the edits of a list: %w", err)
		}
		// The two are complete only as far as the first that was cut short.
		through := ""
		for _, run := range [...][]string{paged, edited} {
			if len(run) == limit && (through == "" || run[limit-1] < through) {
				through = run[limit-1]
			}
		}
		items = appendEitherAlone(items, paged, edited, through)
		if through == "" {
			break
		}
		after = through
	}
	return items[:min(len(items), limit)], nil
}

// appendEitherAlone appends the items that are in just one of two sorted runs, as far as through, if that is set.
func appendEitherAlone(dst, a, b []string, through string) []string {
	for len(a)+len(b) > 0 {
		if len(a) == 0 || len(b) > 0 && b[0] < a[0] {
			a, b = b, a
		}
		switch {
		case through != "" && a[0] > through:
			return dst
		case len(b) > 0 && a[0] == b[0]:
			b = b[1:]
		default:
			dst = append(dst, a[0])
		}
		a = a[1:]
	}
	return dst
}

// pagedItems returns up to limit of the items that a list was made with, after the given one.
func pagedItems(ctx context.Context, q sqldb.Querier, id eventlog.Position, after string, limit int) ([]string, error) {
	var items []string
	// Each part of a draft ends in a short page, so no number of pages is sure to be enough.
	for len(items) < limit {
		read, err := readPages(ctx, q, `list_id = $1 AND last_item > $2 ORDER BY last_item LIMIT $3`,
			int64(id), []byte(after), (limit-len(items))/pageItems+2)
		if err != nil || len(read) == 0 {
			return items, err
		}
		first, found := slices.BinarySearch(read, after)
		if found {
			first++
		}
		items = append(items, read[first:]...)
		after = read[len(read)-1]
	}
	return items[:limit], nil
}

func readPages(ctx context.Context, q sqldb.Querier, where string, args ...any) (items []string, err error) {
	pages, err := sqldb.Column[string](ctx, q, `SELECT items FROM list_pages WHERE `+where, args...)
	if err != nil {
		return nil, fmt.Errorf("reading the items of a list: %w", err)
	}
	for _, page := range pages {
		items = slices.AppendSeq(items, strings.SplitSeq(page, "\n"))
	}
	return items, nil
}

// membership is where an item stands in a list's rows.
type membership struct{ paged, edited bool }

func (m membership) isMember() bool { return m.paged != m.edited }

// membershipsOf looks up sorted items in a list as it is now.
func membershipsOf(ctx context.Context, from sqldb.Tables, id eventlog.Position, items []string) ([]membership, error) {
	found := make([]membership, len(items))
	keys := make([][]byte, len(items))
	var page []string
	pagesEnded := false
	for i, item := range items {
		keys[i] = []byte(item)
		if !pagesEnded && (len(page) == 0 || item > page[len(page)-1]) {
			var err error
			page, err = readPages(ctx, from, `list_id = $1 AND last_item >= $2 ORDER BY last_item LIMIT 1`, int64(id), keys[i])
			if err != nil {
				return nil, err
			}
			pagesEnded = len(page) == 0
		}
		_, found[i].paged = slices.BinarySearch(page, item)
	}
	err := sqldb.EachIn(ctx, from, func(rows *sql.Rows) error {
		var item string
		err := rows.Scan(&item)
		if i, asked := slices.BinarySearch(items, item); asked {
			found[i].edited = true
		}
		return err
	}, `SELECT item FROM list_edits WHERE list_id = $1 AND removed IS NULL AND item IN (...)`, keys, int64(id))
	return found, err
}
