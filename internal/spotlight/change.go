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

// change is one transaction, at one moment.
type change struct {
	*Spotlight
	tx sqldb.Tx
	// scope is what the change has locked, and wider what it has found that it needs.
	scope, wider scope
	// now is in Unix milliseconds, as are all times in this package's rows.
	now int64
	// settings is the same pointer as before, unless the change replaces them.
	settings, before *Settings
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
	// events are for the outbox, and shown is what the stale blocks show at the end.
	events []outboxEvent
	shown  []shownBlock
}

// change runs work in a transaction, advances the blocks that it touched, and updates the caches of every node.
// Once it has the locks it ignores cancellation, so that the database and the caches agree. Work that needs more locks
// is run again with them.
func (s *Spotlight) change(ctx context.Context, sc scope, work func(context.Context, *change) error) error {
	return s.changeWith(ctx, s.parts.Announce, sc, work)
}

// changeWith is change with the way to reach other nodes given, which is nil if they are not to be told.
func (s *Spotlight) changeWith(
	ctx context.Context, announce Announcer, sc scope, work func(context.Context, *change) error,
) error {
	c := s.newChange(sc)
	err := c.run(ctx, work)
	for errors.Is(err, errScope) {
		c = s.newChange(c.wider)
		err = c.run(ctx, work)
	}
	if announce != nil && !isRefusal(err) {
		err = errors.Join(err, c.announce(ctx, announce))
	}
	if err == nil && len(c.members) > 0 {
		_, _ = s.viewersOf(ctx, c.members) // this only warms the cache; their next view would report the error
	}
	return err
}

func (s *Spotlight) newChange(sc scope) *change {
	return &change{
		Spotlight: s,
		scope:     sc,
		districts: map[string]*districtMap{},
		touched:   map[int64]bool{},
		stale:     map[int64]bool{},
		moved:     map[int64]bool{},
	}
}

// isRefusal reports whether an error is the caller's fault, in which case nothing was written.
func isRefusal(err error) bool {
	_, refused := errors.AsType[*fault.Error](err)
	return refused
}

func (c *change) run(ctx context.Context, work func(context.Context, *change) error) error {
	s := c.Spotlight
	unlock, err := s.locks.lock(ctx, c.scope, true)
	if err != nil {
		return err
	}
	defer unlock()
	ctx = context.WithoutCancel(ctx)
	err = s.parts.DB.Transact(ctx, func(tx sqldb.Tx) error {
		c.tx = tx
		return c.apply(ctx, work)
	})
	if isRefusal(err) || errors.Is(err, errScope) {
		return err
	}
	if err != nil {
		// A commit that reports failure may still have happened.
		s.forgetAll()
		return fmt.Errorf("changing the spotlight: %w", err)
	}
	if c.settings != c.before {
		s.settings.Store(c.settings)
	}
	s.updateSnapshots(c.shown, c.countries)
	s.InvalidateViewers(c.members)
	if len(c.events) > 0 {
		s.parts.Published()
	}
	if len(c.shown) > 0 {
		s.wakePacer.Notify()
	}
	return nil
}

// apply is the body of the transaction.
func (c *change) apply(ctx context.Context, work func(context.Context, *change) error) (err error) {
	if err := c.scope.lockIn(ctx, c.tx); err != nil {
		return err
	}
	c.now = c.parts.Now().UnixMilli()
	// Another node may have changed them, and its invalidation may still be on the way.
	if c.settings, err = loadSettings(ctx, c.tx); err != nil {
		return err
	}
	c.before = c.settings
	if err := work(ctx, c); err != nil {
		return err
	}
	if err := c.advanceBlocks(ctx); err != nil {
		return err
	}
	if c.shown, err = loadShown(ctx, c.tx, slices.Collect(maps.Keys(c.stale))); err != nil {
		return err
	}
	// The outbox comes last, as all countries share its lock.
	for _, e := range c.events {
		if err := webhook.Publish(ctx, c.tx, time.UnixMilli(c.now), e.kind, e.data); err != nil {
			return err
		}
	}
	return nil
}

func (c *change) exec(ctx context.Context, query string, args ...any) error {
	_, err := c.tx.ExecContext(ctx, query, args...)
	return err
}

// numbersPerRound is above every country's lockNumber.
const numbersPerRound = 1024

// nextNumber returns a number for a new row of a table, above that of every row which has been committed. It ends in the
// number of the row's country, so changes that do not see each other still take different ones.
func (c *change) nextNumber(ctx context.Context, table, country string) (int64, error) {
	var last int64
	err := c.tx.QueryRowContext(ctx, `SELECT COALESCE(MAX(number), 0) FROM `+table).Scan(&last)
	return (last/numbersPerRound+1)*numbersPerRound + int64(lockOf(country)), err
}

// event is what webhooks are told of an entry or a photo.
type event struct {
	Entry     string    `json:"entry,omitempty"`
	User      string    `json:"user"`
	Payment   string    `json:"payment,omitempty"`
	EndReason EndReason `json:"end_reason,omitempty"`
	Photo     *Photo    `json:"photo,omitempty"`
}

type outboxEvent struct {
	kind string
	data []byte
}

// emit has the change put a webhook event in the outbox.
func (c *change) emit(kind string, e event) error {
	data, err := json.Marshal(e)
	c.events = append(c.events, outboxEvent{kind, data})
	return err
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
