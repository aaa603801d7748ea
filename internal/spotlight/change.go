package spotlight

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/webhook"
)

// lockTimeout is how long a change waits for those before it.
const lockTimeout = 30 * time.Second

// change is one transaction, at one moment.
type change struct {
	*Spotlight
	tx sqldb.Tx
	// now is in Unix milliseconds, as are all times in this package's rows.
	now int64
	// settings is the same pointer as before, unless the change replaces them.
	settings, before *Settings
	// number is the last that has been given to an entry or a block.
	number int64
	// districts caches the districts that the change has loaded, by country.
	districts map[string]*districtMap

	// touched are the blocks that may have to shift or be refilled.
	touched map[int64]bool
	// stale are the blocks whose snapshots are out of date.
	stale map[int64]bool
	// moved are the entries whose turns have changed.
	moved map[int64]bool
	// members and countries are those whose cached copies are out of date.
	members, countries []string
	// published is set once an event is in the outbox.
	published bool
}

// change runs work in a transaction, advances the blocks that it touched, and updates the caches of every node.
// Once it has the lock it ignores cancellation, so that the database and the caches agree.
func (s *Spotlight) change(ctx context.Context, work func(context.Context, *change) error) error {
	return s.changeWith(ctx, s.parts.Announce, work)
}

// changeWith is change with the way to reach other nodes given, which is nil if they are not to be told.
func (s *Spotlight) changeWith(ctx context.Context, announce Announcer, work func(context.Context, *change) error) error {
	c := &change{
		Spotlight: s,
		districts: map[string]*districtMap{},
		touched:   map[int64]bool{},
		stale:     map[int64]bool{},
		moved:     map[int64]bool{},
	}
	if err := s.lock(ctx); err != nil {
		return err
	}
	err := c.runAndUnlock(context.WithoutCancel(ctx), work)
	if announce != nil && !isRefusal(err) {
		err = errors.Join(err, c.announce(ctx, announce, err != nil))
	}
	if err == nil && len(c.members) > 0 {
		_, _ = s.viewersOf(ctx, c.members) // this only warms the cache; their next view would report the error
	}
	return err
}

// isRefusal reports whether an error is the caller's fault, in which case nothing was written.
func isRefusal(err error) bool {
	_, refused := errors.AsType[*fault.Error](err)
	return refused
}

func (c *change) runAndUnlock(ctx context.Context, work func(context.Context, *change) error) error {
	s := c.Spotlight
	defer s.unlock()
	var shown []shownBlock
	err := s.parts.DB.Transact(ctx, func(tx sqldb.Tx) (err error) {
		c.tx = tx
		shown, err = c.apply(ctx, work)
		return err
	})
	if isRefusal(err) {
		return err
	}
	if err != nil {
		// A commit that reports failure may still have happened.
		s.snapshots.Clear()
		s.viewers.InvalidateAll()
		return fmt.Errorf("changing the spotlight: %w", err)
	}
	if c.settings != c.before {
		s.settings.Store(c.settings)
	}
	s.updateSnapshots(shown, c.countries)
	s.InvalidateViewers(c.members)
	if c.published {
		s.parts.Published()
	}
	if len(shown) > 0 {
		s.wakePacer.Notify()
	}
	return nil
}

// apply is the body of the transaction. It returns what the stale blocks show now.
func (c *change) apply(ctx context.Context, work func(context.Context, *change) error) ([]shownBlock, error) {
	// This row's lock orders the changes of all nodes.
	err := c.tx.QueryRowContext(ctx, `UPDATE spotlight SET last_number = last_number + 1 RETURNING last_number`).
		Scan(&c.number)
	if err != nil {
		return nil, err
	}
	first := c.number
	c.now = c.parts.Now().UnixMilli()
	// Another node may have changed them, and its invalidation may still be on the way.
	if c.settings, err = loadSettings(ctx, c.tx); err != nil {
		return nil, err
	}
	c.before = c.settings
	if err := work(ctx, c); err != nil {
		return nil, err
	}
	if err := c.advanceBlocks(ctx); err != nil {
		return nil, err
	}
	if c.number > first {
		if err := c.exec(ctx, `UPDATE spotlight SET last_number = $1`, c.number); err != nil {
			return nil, err
		}
	}
	return c.loadShown(ctx, c.tx, slices.Collect(maps.Keys(c.stale)))
}

// changeIfRoom is change for work that adds data, which is refused when the disk is nearly full.
func (s *Spotlight) changeIfRoom(ctx context.Context, work func(context.Context, *change) error) error {
	if err := s.parts.Room(); err != nil {
		return err
	}
	return s.change(ctx, work)
}

func (s *Spotlight) lock(ctx context.Context) error {
	select {
	case s.changing <- struct{}{}:
		return nil
	case <-time.After(lockTimeout):
		return fault.New(fault.Busy, "overloaded",
			"Too many changes to the spotlight are waiting. Send this again shortly.")
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Spotlight) unlock() { <-s.changing }

func (c *change) exec(ctx context.Context, query string, args ...any) error {
	_, err := c.tx.ExecContext(ctx, query, args...)
	return err
}

// nextNumber returns a number above all that came before.
func (c *change) nextNumber() int64 {
	c.number++
	return c.number
}

// event is what webhooks are told of an entry or a photo.
type event struct {
	Entry     string    `json:"entry,omitempty"`
	User      string    `json:"user"`
	Payment   string    `json:"payment,omitempty"`
	EndReason EndReason `json:"end_reason,omitempty"`
	Photo     *Photo    `json:"photo,omitempty"`
}

// emit puts a webhook event in the outbox.
func (c *change) emit(ctx context.Context, kind string, e event) error {
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	c.published = true
	return webhook.Publish(ctx, c.tx, time.UnixMilli(c.now), kind, data)
}

func invalid(detail string, args ...any) error {
	return fault.New(fault.Invalid, "invalid_request", detail, args...)
}

// timeOf maps zero to the zero time.
func timeOf(unixMilli int64) time.Time {
	if unixMilli == 0 {
		return time.Time{}
	}
	return time.UnixMilli(unixMilli).UTC()
}
