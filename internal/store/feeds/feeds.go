// Package feeds keeps the settings of named feeds, and what has been taken out of them.
//
// A feed's keys are in the post store, and nothing here changes them or any post. Emptying a feed sets a floor, and
// taking a post out adds a row; a page applies both when it is read. So either takes one write however long the feed
// is, and neither can change whom a post is for.
//
// Intake and pages ask about feeds all the time, so every node holds all settings in memory, and updates them from the
// log before a change is acknowledged. Only a feed that has been given settings or emptied has any.
package feeds

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Feed is the state of a named feed. One that nobody has declared or emptied has only its name.
type Feed struct {
	Name string
	// Private makes the posts that name it followers-only, and its followers their audience.
	Private bool
	// Writable lets any user post to it with their token, unless it is private.
	Writable bool
	// Floor is the key of the event that last emptied it, or zero.
	Floor eventlog.SortKey
	// Pinned are the ids of posts to show above the others. Neither it nor Bluesky is ever changed in place.
	Pinned  []string
	Bluesky *Generator
}

func (f Feed) hasSettings() bool {
	return f.Private || f.Writable || len(f.Pinned) > 0 || f.Bluesky != nil
}

// Backdated returns the index of the posts that have come in since the feed was emptied, with keys below its floor.
func (f Feed) Backdated() poststore.Feed { return poststore.BackdatedFeed(f.Name, f.Floor) }

// Emptied reports whether a post that names the feed, and has this key and header, went when the feed was emptied.
func (f Feed) Emptied(key eventlog.SortKey, h *poststore.Header) bool {
	return key < f.Floor && !slices.Contains(h.Backdated, f.Backdated())
}

// Store holds the state of feeds, and is the projection that writes it. Its methods may be called from any goroutine.
type Store struct {
	db *sqldb.DB
	// These spare lookups on a server that has never emptied a feed, or taken a post out of one.
	anyEmptied, anyRemovals atomic.Bool

	mu        sync.RWMutex
	byName    map[string]Feed
	published []Feed
}

// Open loads what is stored. The caller must pass every later frame to Observe.
func Open(ctx context.Context, db *sqldb.DB) (*Store, error) {
	s := &Store{db: db, byName: map[string]Feed{}}
	err := sqldb.EachRow(ctx, db.Reader, func(rows *sql.Rows) error {
		var f Feed
		var pinned, bluesky []byte
		err := rows.Scan(&f.Name, &f.Private, &f.Writable, &f.Floor, &pinned, &bluesky)
		err = cmp.Or(err, json.Unmarshal(pinned, &f.Pinned), json.Unmarshal(bluesky, &f.Bluesky))
		s.set(f)
		return err
	}, `SELECT name, private, writable, floor_key, pinned, bluesky FROM feeds`)
	if err != nil {
		return nil, fmt.Errorf("loading feeds: %w", err)
	}
	removals, err := sqldb.Column[int](ctx, db.Reader, `SELECT 1 FROM feed_removals LIMIT 1`)
	if err != nil {
		return nil, fmt.Errorf("loading feeds: %w", err)
	}
	s.anyRemovals.Store(len(removals) > 0)
	return s, nil
}

func (s *Store) set(f Feed) {
	if f.Floor != 0 {
		s.anyEmptied.Store(true)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notePublished(f)
	if f.hasSettings() || f.Floor != 0 {
		s.byName[f.Name] = f
	} else {
		delete(s.byName, f.Name)
	}
}

// Get returns a feed as of every change that has been acknowledged.
func (s *Store) Get(name string) Feed {
	s.mu.RLock()
	f := s.byName[name]
	s.mu.RUnlock()
	f.Name = name
	return f
}

// AnyEmptied is false if no feed has a floor.
func (s *Store) AnyEmptied() bool { return s.anyEmptied.Load() }

// Declared returns the feeds that have any settings, by name.
func (s *Store) Declared() []Feed {
	s.mu.RLock()
	all := maps.Clone(s.byName)
	s.mu.RUnlock()
	maps.DeleteFunc(all, func(_ string, f Feed) bool { return !f.hasSettings() })
	return slices.SortedFunc(maps.Values(all), func(a, b Feed) int { return cmp.Compare(a.Name, b.Name) })
}

// Observe takes note of a frame. Frames must come in order.
func (s *Store) Observe(frame *eventlog.Frame) {
	for e := range eventlog.EventsOf([]*eventlog.Frame{frame}, Declared, Cleared) {
		c, err := decodeChange(e)
		if err != nil {
			continue // Apply reports it, and stops the store
		}
		f := s.Get(c.Feed)
		switch c.action {
		case makePrivate, makeOpen:
			f.Private = c.action == makePrivate
		case pin:
			f.Pinned = c.pinned
		case publish:
			f.Bluesky = c.generator
		case makeWritable, makeUnwritable:
			f.Writable = c.action == makeWritable
		case empty:
			f.Floor = max(f.Floor, e.Key)
		case remove:
			s.anyRemovals.Store(true)
		}
		s.set(f)
	}
}
