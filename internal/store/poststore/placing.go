package poststore

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// placings are the rows of entries and shares that put some posts in their feeds.
type placings struct {
	entries []Entry
	shares  []placedShare
	scratch []Feed
}

type placedShare struct {
	Entry
	postID, repostID string
	repostHeader     []byte
}

// addOwn adds the places that a post's header gives it.
func (p *placings) addOwn(r *row) {
	p.scratch = r.appendPlaces(p.scratch[:0])
	for _, feed := range p.scratch {
		if entry := (Entry{feed, r.key}); r.RepostOf == "" {
			p.entries = append(p.entries, entry)
		} else {
			p.addFiled(r, entry)
		}
	}
	for _, author := range r.Carried {
		p.entries = append(p.entries, Entry{carrierFeed(author), r.key})
	}
	for _, feed := range r.Backdated {
		p.entries = append(p.entries, Entry{feed, r.key})
	}
}

// addFiled adds an entry that is a share, of the post or of what it reposts.
func (p *placings) addFiled(r *row, entry Entry) {
	share := placedShare{entry, r.id, "", []byte{}}
	if r.RepostOf != "" {
		share = placedShare{entry, r.RepostOf, r.id, r.packed}
	}
	p.entries, p.shares = append(p.entries, entry), append(p.shares, share)
}

func (w *writer) place(ctx context.Context, p *placings) error {
	w.changes.Entries = append(w.changes.Entries, p.entries...)
	// In the table's order, each page is visited once.
	slices.SortFunc(p.entries, func(a, b Entry) int { return cmp.Or(cmp.Compare(a.Feed, b.Feed), cmp.Compare(a.Key, b.Key)) })
	entries := w.tx.Bulk(`INSERT INTO entries (feed, entry_key) VALUES ... ON CONFLICT DO NOTHING`, 2)
	for _, e := range p.entries {
		entries.AddTo(ctx, w.tx.DatabaseOf(string(e.Feed)), string(e.Feed), int64(e.Key))
	}
	shares := w.tx.Bulk(`INSERT INTO shares (post_id, feed, entry_key, repost_id, repost_header) VALUES ... ON CONFLICT DO NOTHING`, 5)
	for _, s := range p.shares {
		shares.AddTo(ctx, w.tx.DatabaseOf(s.postID), s.postID, string(s.Feed), int64(s.Key), s.repostID, s.repostHeader)
		w.changes.Posts = append(w.changes.Posts, s.postID)
	}
	return sqldb.Flush(ctx, entries, shares)
}

func (w *writer) unplace(ctx context.Context, p *placings) error {
	entries := w.tx.Each(`DELETE FROM entries WHERE feed = $1 AND entry_key = $2`, 2)
	for _, e := range p.entries {
		entries.AddTo(ctx, w.tx.DatabaseOf(string(e.Feed)), string(e.Feed), int64(e.Key))
	}
	shares := w.tx.Each(`DELETE FROM shares WHERE post_id = $1 AND feed = $2 AND entry_key = $3`, 3)
	for _, s := range p.shares {
		shares.AddTo(ctx, w.tx.DatabaseOf(s.postID), s.postID, string(s.Feed), int64(s.Key))
		w.changes.Posts = append(w.changes.Posts, s.postID)
	}
	return sqldb.Flush(ctx, entries, shares)
}

// filing is a stream's putting a post in a feed.
type filing struct {
	id string
	Entry
}

func (w *writer) filingsOf(ctx context.Context, ids []string) (filings []filing, err error) {
	err = sqldb.EachByShard(ctx, w.tx, func(rows *sql.Rows) error {
		var f filing
		err := rows.Scan(&f.id, (*string)(&f.Feed), (*int64)(&f.Key))
		filings = append(filings, f)
		return err
	}, `SELECT post_id, feed, filing_key FROM filings WHERE post_id IN (...)`, ids)
	return filings, err
}

// file puts stored posts in feeds that they have not been filed under before.
func (w *writer) file(ctx context.Context, filings []filing) error {
	var ids []string
	for _, f := range filings {
		ids = append(ids, f.id)
	}
	ids = distinct(ids)
	stored, err := w.find(ctx, ids)
	if err != nil {
		return err
	}
	earlier, err := w.filingsOf(ctx, ids)
	if err != nil {
		return err
	}
	filed := map[filing]bool{}
	for _, f := range earlier {
		filed[filing{f.id, Entry{Feed: f.Feed}}] = true
	}
	insert := w.tx.Bulk(`INSERT INTO filings (filing_key, post_id, feed) VALUES ...`, 3)
	var places placings
	for _, f := range filings {
		if pair := (filing{f.id, Entry{Feed: f.Feed}}); stored[f.id] != nil && !filed[pair] {
			filed[pair] = true
			insert.AddTo(ctx, w.tx.DatabaseOf(f.id), int64(f.Key), f.id, string(f.Feed))
			places.addFiled(stored[f.id], f.Entry)
		}
	}
	if err := insert.Flush(ctx); err != nil {
		return err
	}
	return w.place(ctx, &places)
}
