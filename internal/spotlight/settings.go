package spotlight

import (
	"cmp"
	"context"
	"math"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Settings apply to all blocks. Times are in seconds, and a zero field takes its default. The JSON form is stored.
type Settings struct {
	Slots       int     `json:"slots,omitempty"`
	MinInterval float64 `json:"min_interval_seconds,omitempty"`
	Idle        float64 `json:"idle_seconds,omitempty"`
	Lifetime    float64 `json:"entry_seconds,omitempty"`
	Balance     Balance `json:"balance"`
}

// Balance lets members of Category enter free while they have less than MinShare of a block. An invitation reserves a
// place for Hold seconds.
type Balance struct {
	Category string   `json:"category,omitempty"`
	MinShare *float64 `json:"min_share,omitempty"`
	Hold     float64  `json:"hold_seconds,omitempty"`
}

func (s *Settings) fillDefaults() {
	s.Slots = cmp.Or(s.Slots, 12)
	s.MinInterval = cmp.Or(s.MinInterval, 5)
	s.Idle = cmp.Or(s.Idle, 60)
	s.Lifetime = cmp.Or(s.Lifetime, 86400)
	s.Balance.MinShare = cmp.Or(s.Balance.MinShare, new(0.25))
	s.Balance.Hold = cmp.Or(s.Balance.Hold, 30)
}

func millis(seconds float64) int64 { return int64(math.Round(seconds * 1000)) }

func (s *Settings) interval() int64 { return millis(s.MinInterval) }
func (s *Settings) idle() int64     { return millis(max(s.Idle, s.MinInterval)) }

// passThroughTime is how long an entry takes to pass through a block at its fastest.
func (s *Settings) passThroughTime() int64 { return int64(s.Slots) * s.interval() }

// quota is how many slots of a block the balanced category should have. The margin keeps 0.1 of 30 from being rounded
// up to 4.
func (s *Settings) quota() int { return int(math.Ceil(*s.Balance.MinShare*float64(s.Slots) - 1e-9)) }

func loadSettings(ctx context.Context, from sqldb.Querier) (*Settings, error) {
	stored, err := sqldb.Column[[]byte](ctx, from, `SELECT settings FROM spotlight`)
	if err != nil {
		return nil, err
	}
	s := new(Settings)
	err = json.Unmarshal(stored[0], s)
	s.fillDefaults()
	return s, err
}

// Settings returns the current settings.
func (s *Spotlight) Settings() Settings { return *s.settings.Load() }

// PutSettings replaces the settings, and fits every block to them at once.
func (s *Spotlight) PutSettings(ctx context.Context, settings Settings) (Settings, error) {
	if err := input.CheckID(`"category"`, settings.Balance.Category); err != nil {
		return settings, invalid("%v.", err)
	}
	settings.fillDefaults()
	return settings, s.change(ctx, wholeScope, func(ctx context.Context, c *change) error {
		encoded, err := json.Marshal(settings)
		if err != nil {
			return err
		}
		blocks, err := sqldb.Column[int64](ctx, c.tx, `SELECT DISTINCT block FROM spotlight_turns`)
		if err != nil {
			return err
		}
		for _, block := range blocks {
			c.touched[block] = true
		}
		c.settings = &settings
		return c.exec(ctx, `UPDATE spotlight SET settings = $1`, string(encoded))
	})
}
