package graph

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Kind is the type of a relation. The values are stored, and stand in queries.
type Kind uint8

// The kinds of relation. Only a follow may have a named feed as its target.
const (
	Follow Kind = iota + 1
	Mute
	Block
)

// Options are what a follow leaves out. The values are stored.
type Options uint8

// The options.
const (
	NoReposts Options = 1 << iota
	NoReplies
)

// OptionsOf returns the options of a follow that does or does not want these.
func OptionsOf(reposts, replies bool) (o Options) {
	if !reposts {
		o |= NoReposts
	}
	if !replies {
		o |= NoReplies
	}
	return o
}

// Change makes or, with End, ends a relation.
type Change struct {
	Owner   string
	Kind    Kind
	Target  poststore.Feed
	Options Options
	End     bool
}

const relationVersion = 1

// Event returns the change as the log has it.
func (c *Change) Event() *eventlog.Event {
	end := byte(0)
	if c.End {
		end = 1
	}
	body := pack.AppendBytes([]byte{relationVersion, byte(c.Kind), byte(c.Options), end}, c.Target)
	return &eventlog.Event{Kind: RelationChanged, ID: []byte(c.Owner), Body: body}
}

func decodeChange(e *eventlog.Event) (Change, error) {
	r := pack.NewVersionedReader(e.Body, relationVersion)
	kind := r.Uint()
	options := r.Uint()
	c := Change{
		Owner:   string(e.ID),
		Kind:    Kind(kind),
		Options: Options(options),
		End:     r.Uint() != 0,
		Target:  poststore.Feed(r.Text()),
	}
	valid := c.Target != "" && kind >= uint64(Follow) && kind <= uint64(Block) && options <= uint64(NoReposts|NoReplies)
	err := r.Err()
	if err == nil && !valid {
		err = pack.ErrDamaged
	}
	if err != nil {
		return c, fmt.Errorf("reading a change to a relation: %w", err)
	}
	return c, nil
}

// CheckParties refuses a change that names an erased user.
func (s *Store) CheckParties(ctx context.Context, c *Change) error {
	if err := s.CheckNotErased(ctx, c.Owner); err != nil || c.Target.Kind() != poststore.OfUser {
		return err
	}
	return s.CheckNotErased(ctx, c.Target.Name())
}

// edge identifies a relation.
type edge struct {
	owner  string
	kind   Kind
	target poststore.Feed
}

// databases returns where the relation is kept.
func (p edge) databases(tx sqldb.Tx) sqldb.Databases {
	return tx.DatabaseOf(placeOf(p.owner)) | tx.DatabaseOf(string(p.target))
}

// netChange is what a transaction's events do to one relation: end it, and then make it if since is set.
type netChange struct {
	end     bool
	since   eventlog.SortKey
	options Options
}

// netChanges sums up a transaction's changes, in the log's order. It leaves out those that name an erased user, and
// follows that are made during a block.
func (s *Store) netChanges(ctx context.Context, tx sqldb.Tx, events []eventlog.Event) (map[edge]netChange, error) {
	changes := make([]Change, len(events))
	for i := range events {
		var err error
		if changes[i], err = decodeChange(&events[i]); err != nil {
			return nil, err
		}
	}
	blocks, err := loadBlocks(ctx, tx, changes)
	if err != nil {
		return nil, err
	}
	all := map[edge]netChange{}
	for i := range changes {
		c := &changes[i]
		erased, err := s.erased(ctx, c.Owner)
		if err == nil && !erased && c.Target.Kind() == poststore.OfUser {
			erased, err = s.erased(ctx, c.Target.Name())
		}
		if err != nil {
			return nil, err
		}
		if erased || blocks.forbids(c) {
			continue
		}
		blocks.apply(c)
		p := edge{c.Owner, c.Kind, c.Target}
		if c.End {
			all[p] = netChange{end: true}
		} else {
			all[p] = netChange{all[p].end, cmp.Or(all[p].since, events[i].Key), c.Options}
		}
	}
	return all, nil
}

func (s *Store) saveRelations(ctx context.Context, tx sqldb.Tx, all map[edge]netChange) error {
	// In the table's order, each page of its B-tree is visited once.
	edges := slices.SortedFunc(maps.Keys(all), func(a, b edge) int { return cmp.Compare(a.owner, b.owner) })
	end := tx.Each(`DELETE FROM relations WHERE owner = $1 AND kind = $2 AND target = $3`, 3)
	for i, p := range edges {
		if all[p].end {
			end.AddTo(ctx, p.databases(tx), p.owner, int64(p.kind), string(p.target))
		}
		if i == 0 || p.owner != edges[i-1].owner {
			s.changes.Readers = append(s.changes.Readers, p.owner)
		}
		switch p.kind {
		case Follow:
			s.changes.Feeds = append(s.changes.Feeds, p.target)
		case Block:
			s.changes.Readers = append(s.changes.Readers, p.target.Name())
			s.changes.Blockers = append(s.changes.Blockers, p.owner, p.target.Name())
		}
	}
	begin := tx.Bulk(`INSERT INTO relations (owner, kind, target, options, since) VALUES ...
		ON CONFLICT (owner, kind, target) DO UPDATE SET options = excluded.options`, 5)
	for _, p := range edges {
		if c := all[p]; c.since != 0 {
			begin.AddTo(ctx, p.databases(tx), p.owner, int64(p.kind), string(p.target), int64(c.options), int64(c.since))
		}
	}
	return sqldb.Flush(ctx, end, begin)
}
