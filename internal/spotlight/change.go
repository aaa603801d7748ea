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

// turnPatience is how long a change waits for those before it.
const turnPatience = 30 * time.Second

// change is one transaction, at one moment.
type change struct {
	*Spotlight
	tx  sqldb.Tx
	now int64
	// settings start as before, and are replaced if they change.
	settings, before *Settings
	number           int64
	atlases          map[string]*atlas

	// unsettled are the blocks that may have to shift or fill, and stale those that viewers must be given anew.
	unsettled, stale map[int64]bool
	// moved are the entries whose turns have changed.
	moved map[int64]bool
	// members and countries have copies in memory that are out of date.
	members, countries []string
	published          bool
}

// change runs work, settles what it touched, and brings memory up to date. Once begun it is seen through, so that the
// two agree.
func (s *Spotlight) change(ctx context.Context, work func(context.Context, *change) error) error {
	return s.changeAndTell(ctx, s.parts.Announce, work)
}

func (s *Spotlight) changeAndTell(ctx context.Context, tell Announcer, work func(context.Context, *change) error) error {
	if err := s.takeTurn(ctx); err != nil {
		return err
	}
	c := &change{
		Spotlight: s,
		atlases:   map[string]*atlas{},
		unsettled: map[int64]bool{},
		stale:     map[int64]bool{},
		moved:     map[int64]bool{},
	}
	err := func() error {
		defer s.endTurn()
		return c.run(context.WithoutCancel(ctx), work)
	}()
	if _, refused := errors.AsType[*fault.Error](err); !refused && tell != nil {
		err = errors.Join(err, c.tellOthers(ctx, tell, err != nil))
	}
	if err == nil && len(c.members) > 0 {
		_, _ = s.viewersOf(ctx, c.members) // only spares their next view a read, and that would report the error
	}
	return err
}

func (c *change) run(ctx context.Context, work func(context.Context, *change) error) error {
	s := c.Spotlight
	var shown []shownBlock
	err := s.parts.DB.Transact(ctx, func(tx sqldb.Tx) (err error) {
		if err := tx.QueryRowContext(ctx,
			`UPDATE spotlight SET last_number = last_number + 1 RETURNING last_number`).Scan(&c.number); err != nil {
			return err
		}
		first := c.number
		c.tx, c.now, c.settings = tx, s.parts.Now().UnixMilli(), s.settings.Load()
		if s.parts.Announce != nil {
			// Another node may have changed them, and not said so yet.
			if c.settings, err = loadSettings(ctx, tx); err != nil {
				return err
			}
		}
		c.before = c.settings
		if err := work(ctx, c); err != nil {
			return err
		}
		if err := c.settleAll(ctx); err != nil {
			return err
		}
		if c.number > first {
			err = c.exec(ctx, `UPDATE spotlight SET last_number = $1`, c.number)
		}
		if err == nil {
			shown, err = s.loadShown(ctx, tx, slices.Collect(maps.Keys(c.stale)))
		}
		return err
	})
	if _, refused := errors.AsType[*fault.Error](err); refused {
		return err
	} else if err != nil {
		// A commit that reports failure may still have happened.
		s.boards.Clear()
		s.viewers.InvalidateAll()
		return fmt.Errorf("changing the spotlight: %w", err)
	}
	if c.settings != c.before {
		s.settings.Store(c.settings)
	}
	s.publish(shown, c.countries)
	s.Forget(c.members)
	if c.published {
		s.parts.Published()
	}
	if len(shown) > 0 {
		s.sooner.Notify()
	}
	return nil
}

// add is change for what takes more of the disk.
func (s *Spotlight) add(ctx context.Context, work func(context.Context, *change) error) error {
	if err := s.parts.Room(); err != nil {
		return err
	}
	return s.change(ctx, work)
}

func (s *Spotlight) takeTurn(ctx context.Context) error {
	select {
	case s.changing <- struct{}{}:
		return nil
	case <-time.After(turnPatience):
		return fault.New(fault.Busy, "overloaded", "Too many changes to the spotlight are waiting. Send this again shortly.")
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Spotlight) endTurn() { <-s.changing }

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

func (c *change) announce(ctx context.Context, kind string, e event) error {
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

func timeOf(unixMilli int64) time.Time {
	if unixMilli == 0 {
		return time.Time{}
	}
	return time.UnixMilli(unixMilli).UTC()
}
