package feeds

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// The kinds of event. Each has the feed's name as its id.
const (
	// Declared changes a feed's settings.
	Declared eventlog.Kind = 17
	// Cleared takes one post, or all, out of a feed.
	Cleared eventlog.Kind = 18
)

// Kinds declares them.
func Kinds() []eventlog.KindSpec {
	return []eventlog.KindSpec{
		{Kind: Declared, Name: "feed declared"},
		{Kind: Cleared, Name: "feed cleared", Admission: eventlog.Removal},
	}
}

// action is what an event does. The values are stored.
type action byte

const (
	makePrivate action = iota + 1
	makeOpen
	empty
	remove
	pin
	publish
	makeWritable
	makeUnwritable
)

const changeVersion = 1

// change is the body of an event. Only the action remove has more of a Removal than the feed.
type change struct {
	action action
	Removal
	// pinned is for pin. generator is for publish, which without one undoes that.
	pinned    []string
	generator *Generator
}

func (c change) event(kind eventlog.Kind) *eventlog.Event {
	body := pack.AppendBytes([]byte{changeVersion, byte(c.action)}, c.Post)
	body = pack.AppendBytes(body, c.Repost)
	if g := c.generator; g != nil {
		body = pack.AppendBytes(pack.AppendBytes(pack.AppendBytes(body, g.Name), g.Publisher), g.Rank)
	}
	for _, id := range c.pinned {
		body = pack.AppendBytes(body, id)
	}
	return &eventlog.Event{Kind: kind, ID: []byte(c.Feed), Body: body}
}

func decodeChange(e *eventlog.Event) (change, error) {
	r := pack.NewVersionedReader(e.Body, changeVersion)
	stored := r.Uint()
	c := change{action: action(stored), Removal: Removal{Feed: string(e.ID), Post: r.Text(), Repost: r.Text()}}
	if c.action == publish && len(r.Rest()) > 0 {
		c.generator = &Generator{Name: r.Text(), Publisher: r.Text(), Rank: r.Text()}
	}
	for c.action == pin && len(r.Rest()) > 0 {
		c.pinned = append(c.pinned, r.Text())
	}
	err := r.Err()
	if err == nil && (stored < uint64(makePrivate) || stored > uint64(makeUnwritable)) {
		err = pack.ErrDamaged
	}
	if err != nil {
		return change{}, fmt.Errorf("reading a change to a feed: %w", err)
	}
	return c, nil
}

// Declaration returns the event that makes a feed private, or open.
func Declaration(name string, private bool) *eventlog.Event {
	c := change{action: makeOpen, Removal: Removal{Feed: name}}
	if private {
		c.action = makePrivate
	}
	return c.event(Declared)
}

// Declarations returns the events that give a feed new settings. It leaves out those that would change nothing, so that two
// requests for different settings do not undo each other.
func Declarations(before, after Feed) (events []*eventlog.Event) {
	feed := Removal{Feed: after.Name}
	if before.Private != after.Private {
		events = append(events, Declaration(after.Name, after.Private))
	}
	if before.Writable != after.Writable {
		c := change{action: makeUnwritable, Removal: feed}
		if after.Writable {
			c.action = makeWritable
		}
		events = append(events, c.event(Declared))
	}
	if !slices.Equal(before.Pinned, after.Pinned) {
		events = append(events, change{action: pin, Removal: feed, pinned: after.Pinned}.event(Declared))
	}
	if *cmp.Or(before.Bluesky, new(Generator)) != *cmp.Or(after.Bluesky, new(Generator)) {
		events = append(events, change{action: publish, Removal: feed, generator: after.Bluesky}.event(Declared))
	}
	return events
}

const savePrivate = `INSERT INTO feeds (name, private, floor_key) VALUES ($1, $2, 0)
	ON CONFLICT (name) DO UPDATE SET private = excluded.private`

// Apply implements projection.Projection.
func (s *Store) Apply(ctx context.Context, tx sqldb.Tx, frames []*eventlog.Frame) (projection.Invalidations, error) {
	var stale projection.Invalidations
	declarations := tx.Each(savePrivate, 2)
	writables := tx.Each(`INSERT INTO feeds (name, private, floor_key, writable) VALUES ($1, 0, 0, $2)
		ON CONFLICT (name) DO UPDATE SET writable = excluded.writable`, 2)
	floors := tx.Each(`INSERT INTO feeds (name, private, floor_key) VALUES ($1, 0, $2)
		ON CONFLICT (name) DO UPDATE SET floor_key = excluded.floor_key`, 2)
	pins := tx.Each(`INSERT INTO feeds (name, private, floor_key, pinned) VALUES ($1, 0, 0, $2)
		ON CONFLICT (name) DO UPDATE SET pinned = excluded.pinned`, 2)
	generators := tx.Each(`INSERT INTO feeds (name, private, floor_key, bluesky) VALUES ($1, 0, 0, $2)
		ON CONFLICT (name) DO UPDATE SET bluesky = excluded.bluesky`, 2)
	removals := tx.Bulk(`INSERT INTO feed_removals (post_id, feed, repost_id) VALUES ... ON CONFLICT DO NOTHING`, 3)
	for e := range eventlog.EventsOf(frames, Declared, Cleared) {
		c, err := decodeChange(e)
		if err != nil {
			return nil, err
		}
		switch c.action {
		case makePrivate, makeOpen:
			declarations.Add(ctx, c.Feed, sqldb.Bit(c.action == makePrivate))
		case pin:
			pins.Add(ctx, c.Feed, sqldb.JSON(&c.pinned))
		case publish:
			generators.Add(ctx, c.Feed, sqldb.JSON(&c.generator))
		case makeWritable, makeUnwritable:
			writables.Add(ctx, c.Feed, sqldb.Bit(c.action == makeWritable))
		case empty:
			floors.Add(ctx, c.Feed, int64(e.Key))
		case remove:
			removals.Add(ctx, c.Post, c.Feed, c.Repost)
			stale.Add(poststore.PostsTopic, c.Post)
		}
	}
	return stale, sqldb.Flush(ctx, declarations, writables, floors, pins, generators, removals)
}
