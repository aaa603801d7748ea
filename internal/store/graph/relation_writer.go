package graph

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// edge identifies a relation.
type edge struct {
	owner  string
	kind   Kind
	target poststore.Feed
}

// databases returns where the relation is kept.
func (p edge) databases(tx sqldb.Tx) sqldb.Databases {
	if p.kind == Block {
		return tx.AllDatabases()
	}
	return tx.DatabaseOf(placeOf(p.owner)) | tx.DatabaseOf(string(p.target))
}

// as returns the relation of another kind between the same two ends.
func (p edge) as(kind Kind) edge { return edge{p.owner, kind, p.target} }

// reversed returns the relation from the target, who must be a user, to the owner.
func (p edge) reversed() edge { return edge{p.target.Name(), p.kind, poststore.UserFeed(p.owner)} }

// row is the state of a relation. There is none if since is zero.
type row struct {
	since   eventlog.SortKey
	options Options
	origin  Origin
}

// relationWriter applies one transaction's changes in the log's order, in memory, and then writes the difference.
type relationWriter struct {
	// stored are the rows that bear on the changes, and changed what has become of any since.
	stored, changed map[edge]row
	blocks          blockSet
}

func (s *Store) applyRelations(ctx context.Context, tx sqldb.Tx, events []eventlog.Event) error {
	changes := make([]Change, 0, len(events))
	keys := make([]eventlog.SortKey, 0, len(events))
	for i := range events {
		c, err := DecodeChange(&events[i])
		if err != nil {
			return err
		}
		if tx.IsAmong(edge{c.Owner, c.Kind, c.Target}.databases(tx)) {
			changes = append(changes, c)
			keys = append(keys, events[i].Key)
		}
	}
	w, err := loadRelations(ctx, tx, changes)
	if err != nil {
		return err
	}
	for i := range changes {
		c := &changes[i]
		erased, err := s.erased(ctx, c.Owner)
		if err == nil && !erased && c.Target.Kind() == poststore.OfUser {
			erased, err = s.erased(ctx, c.Target.Name())
		}
		if err != nil {
			return err
		}
		if !erased && !w.blocks.forbids(c) {
			w.apply(c, keys[i])
		}
	}
	if err := w.save(ctx, tx, &s.changes); err != nil {
		return err
	}
	hidden, err := hiddenAmong(ctx, tx, changes)
	if err != nil {
		return err
	}
	return saveCounts(ctx, tx, w.countChanges(hidden))
}

// selectPairs returns the query for the relations of some kinds between pairs.
func selectPairs(from sqldb.Tables, kinds string) string {
	return `SELECT r.owner, r.kind, r.target, r.since, r.options, r.origin FROM (VALUES ...) AS pairs` +
		sqldb.LookupJoin(from, "relations", "r", `r.owner = pairs.column1 AND r.target = pairs.column2 AND r.kind IN `+kinds)
}

// loadRelations reads the rows that some changes may alter, and the blocks that may suspend those.
func loadRelations(ctx context.Context, tx sqldb.Tx, changes []Change) (w *relationWriter, err error) {
	w = &relationWriter{stored: map[edge]row{}, changed: make(map[edge]row, len(changes))}
	if w.blocks, err = loadBlocks(ctx, tx, changes); err != nil {
		return nil, err
	}
	for b := range w.blocks.blocks {
		w.stored[edge{b.blocker, Block, poststore.UserFeed(b.blocked)}] = row{since: 1}
	}
	var follows, others [][2]string
	for i := range changes {
		c := &changes[i]
		if c.Kind == Follow || c.Kind == Request {
			follows = append(follows, [2]string{c.Owner, string(c.Target)})
		} else {
			others = append(others, [2]string{c.Owner, string(c.Target)}, [2]string{c.Target.Name(), placeOf(c.Owner)})
		}
	}
	scan := func(rows *sql.Rows) error {
		var p edge
		var r row
		err := rows.Scan(&p.owner, &p.kind, &p.target, &r.since, &r.options, &r.origin)
		w.stored[p] = r
		return err
	}
	err = sqldb.EachPairOfAll(ctx, tx, scan, selectPairs(tx, `(1, 4)`), follows)
	if err == nil {
		err = sqldb.EachPairOfAll(ctx, tx, scan, selectPairs(tx, `(1, 2, 3, 4)`), others)
	}
	if err != nil {
		return nil, fmt.Errorf("reading relations: %w", err)
	}
	return w, nil
}

func (w *relationWriter) before(p edge) row { return w.stored[p] }

func (w *relationWriter) now(p edge) row {
	if r, changed := w.changed[p]; changed {
		return r
	}
	return w.stored[p]
}

func (w *relationWriter) has(p edge) bool { return w.now(p).since != 0 }

func (w *relationWriter) end(p edge) {
	if w.has(p) {
		w.changed[p] = row{}
	}
}

// put makes a relation. One that is there already keeps its time and origin.
func (w *relationWriter) put(p edge, r row) {
	if old := w.now(p); old.since != 0 {
		r.since = old.since
		r.origin = old.origin
	}
	w.changed[p] = r
}

func (w *relationWriter) apply(c *Change, at eventlog.SortKey) {
	p := edge{c.Owner, c.Kind, c.Target}
	request := p.as(Request)
	made := row{since: at, options: c.Options, origin: c.Origin}
	if made.origin == Repeated {
		made.origin = Direct // what it was to repeat has ended meanwhile
	}
	w.blocks.apply(c)
	switch {
	case c.End:
		w.end(p)
		if c.Kind == Follow {
			w.end(request)
		}
	case c.Origin == Approved:
		if w.has(request) {
			made.options = w.now(request).options
			w.put(p, made)
			w.end(request)
		}
	case c.Kind == Request && w.has(p.as(Follow)):
		if c.Origin != Imported {
			w.put(p.as(Follow), made)
		}
	case c.Kind == Follow && c.Target.Kind() == poststore.Named:
		w.followFeed(p, made, c.Origin)
	case c.Kind == Follow:
		w.put(p, made)
		w.end(request)
	case c.Kind == Block:
		w.put(p, made)
		w.end(request)
		w.end(request.reversed())
	default:
		w.put(p, made)
	}
}

// followFeed keeps track of whether the app has made a follow, since only then can it be a membership. A member's own
// change of options must not bring back a follow that the app has just ended.
func (w *relationWriter) followFeed(p edge, made row, origin Origin) {
	if origin == Repeated && !w.has(p) {
		return
	}
	w.put(p, made)
	if origin == Imported {
		w.changed[p] = row{since: w.now(p).since, options: made.options, origin: Imported}
	}
}

// save writes the rows that differ, and notes what that makes stale.
func (w *relationWriter) save(ctx context.Context, tx sqldb.Tx, stale *changes) error {
	// In the table's order, each page of its B-tree is visited once.
	edges := slices.SortedFunc(maps.Keys(w.changed), func(a, b edge) int { return cmp.Compare(a.owner, b.owner) })
	edges = slices.DeleteFunc(edges, func(p edge) bool { return w.now(p) == w.before(p) })
	end := tx.Each(`DELETE FROM relations WHERE owner = $1 AND kind = $2 AND target = $3`, 3)
	// New rows have a statement of their own, as SQLite would copy each page that one with an update changes.
	const insert = `INSERT INTO relations (owner, kind, target, options, since, origin) VALUES ...`
	add := tx.Bulk(insert, 6)
	replace := tx.Bulk(insert+` ON CONFLICT (owner, kind, target) DO UPDATE SET
		options = excluded.options, since = excluded.since, origin = excluded.origin`, 6)
	for i, p := range edges {
		put := add
		if w.before(p).since != 0 {
			put = replace
		}
		if r := w.now(p); r.since == 0 {
			end.AddTo(ctx, p.databases(tx), p.owner, int64(p.kind), string(p.target))
		} else {
			put.AddTo(ctx, p.databases(tx),
				p.owner, int64(p.kind), string(p.target), int64(r.options), int64(r.since), int64(r.origin))
		}
		if i == 0 || p.owner != edges[i-1].owner {
			stale.Readers = append(stale.Readers, p.owner)
		}
		switch p.kind {
		case Follow:
			stale.Feeds = append(stale.Feeds, p.target)
		case Request:
			stale.Requested = append(stale.Requested, p.target.Name())
		case Block:
			stale.Readers = append(stale.Readers, p.target.Name())
			stale.Blockers = append(stale.Blockers, p.owner, p.target.Name())
		}
	}
	return sqldb.Flush(ctx, end, add, replace)
}

// countChanges returns by how much the follows in force have changed, for each feed. One whose other end is
// hidden does not count.
func (w *relationWriter) countChanges(hidden map[poststore.Feed]bool) map[poststore.Feed]Counts {
	follows := make(map[edge]struct{}, len(w.changed))
	for p := range w.changed {
		switch p.kind {
		case Follow:
			follows[p] = struct{}{}
		case Block:
			follows[p.as(Follow)] = struct{}{}
			follows[p.as(Follow).reversed()] = struct{}{}
		}
	}
	deltas := map[poststore.Feed]Counts{}
	for p := range follows {
		delta := int(sqldb.Bit(isInForce(p, w.now)) - sqldb.Bit(isInForce(p, w.before)))
		if delta == 0 {
			continue
		}
		follower := poststore.UserFeed(p.owner)
		// Both ends get a row even so, for shiftCounts to find.
		deltas[follower] = deltas[follower].plus(Counts{Following: delta * int(sqldb.Bit(!hidden[p.target]))})
		deltas[p.target] = deltas[p.target].plus(Counts{Followers: delta * int(sqldb.Bit(!hidden[follower]))})
	}
	return deltas
}

// isInForce is [inForce] for a follow in some state of the rows.
func isInForce(follow edge, state func(edge) row) bool {
	if state(follow).since == 0 {
		return false
	}
	block := follow.as(Block)
	return follow.target.Kind() != poststore.OfUser || state(block).since == 0 && state(block.reversed()).since == 0
}
