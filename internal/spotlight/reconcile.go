package spotlight

import (
	"bytes"
	"context"
	"database/sql"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/webhook"
)

// reconcile updates a member's live entries and the moderation queue to match the member and their country.
func (c *change) reconcile(ctx context.Context, m *Member) error {
	entries, err := liveEntries(ctx, c.tx, m.User)
	if err != nil {
		return err
	}
	awaited := map[string]bool{}
	for _, e := range entries {
		switch photo := m.photoFor(e.photoID); {
		case *m.Banned:
			err = c.end(ctx, e, Banned)
		case photo == nil:
			err = c.end(ctx, e, NoPhoto)
		case len(m.ShownTo) == 0:
			err = c.end(ctx, e, Withdrawn)
		default:
			awaited[photo.ID] = photo.Status == Pending
			err = c.place(ctx, e, m, photo)
		}
		if err != nil {
			return err
		}
	}
	return c.saveReviews(ctx, m, awaited)
}

// place gives an entry its photo, and a turn in each of its member's blocks and in no other.
func (c *change) place(ctx context.Context, e *entry, m *Member, photo *Photo) (err error) {
	before := *e
	e.country = m.Country
	e.category = m.Category
	e.photoID = photo.ID
	e.face = []byte{}
	var wanted map[int64]bool
	if photo.Status == Approved {
		if e.face, err = faceOf(m, *photo); err != nil {
			return err
		}
		if wanted, err = c.blocksOf(ctx, m); err != nil {
			return err
		}
	} else if before.state != WaitingForPhoto || before.photoID != photo.ID {
		pending := event{Entry: e.id, User: e.user, Photo: photo.public()}
		if err := c.emit(webhook.PhotoPending, pending); err != nil {
			return err
		}
	}
	if err := c.setTurns(ctx, e, wanted, !bytes.Equal(e.face, before.face)); err != nil {
		return err
	}
	if wanted == nil {
		e.setState(WaitingForPhoto, c.now)
	} else if e.started == 0 && before.state != Waiting {
		// Its lifetime starts when it is first shown, so that waiting in the queue costs it nothing.
		start, err := c.expectedStart(ctx, c.tx, e.number, c.now)
		if err != nil {
			return err
		}
		e.state = Waiting
		e.expires = start + millis(c.settings.Lifetime)
	}
	return c.saveEntry(ctx, e)
}

func faceOf(m *Member, photo Photo) ([]byte, error) {
	return json.Marshal(Face{m.User, m.Name, Photo{ID: photo.ID, URL: photo.URL, Alt: photo.Alt}})
}

// Face is an entry as a viewer gets it.
type Face struct {
	User  string `json:"user"`
	Name  string `json:"name,omitempty"`
	Photo Photo  `json:"photo"`
}

// blocksOf returns the numbers of the blocks that a member is shown in, and for each whether it is of their nearest
// district.
func (c *change) blocksOf(ctx context.Context, m *Member) (map[int64]bool, error) {
	a, err := c.districtsOf(ctx, m.Country)
	if err != nil {
		return nil, err
	}
	districts := a.around(pointAt(*m.Lat, *m.Lon))
	blocks := map[int64]bool{}
	for i, district := range districts[:min(len(districts), MaxDistricts)] {
		for _, audience := range m.ShownTo {
			number, err := c.ensureBlock(ctx, m.Country, audience, district.ID)
			if err != nil {
				return nil, err
			}
			blocks[number] = i == 0
		}
	}
	return blocks, nil
}

// ensureBlock returns a block's number, and makes the block if there is none.
func (c *change) ensureBlock(ctx context.Context, country, audience, district string) (int64, error) {
	found, err := sqldb.Column[int64](ctx, c.tx,
		`SELECT number FROM spotlight_blocks WHERE country = $1 AND audience = $2 AND district = $3`,
		country, audience, district)
	if err != nil {
		return 0, err
	}
	if len(found) > 0 {
		return found[0], nil
	}
	number, err := c.nextNumber(ctx, "spotlight_blocks", country)
	if err != nil {
		return 0, err
	}
	return number, c.exec(ctx, `INSERT INTO spotlight_blocks (number, country, audience, district, shifted_ms, due_ms)
		VALUES ($1, $2, $3, $4, 0, 0)`, number, country, audience, district)
}

// MaxDistricts is the most that one entry goes into: the nearest.
const MaxDistricts = 1000

// setTurns gives an entry a turn in each of the wanted blocks, as blocksOf returns them, and in no other. It keeps its
// place in any that it is in already.
func (c *change) setTurns(ctx context.Context, e *entry, wanted map[int64]bool, newFace bool) error {
	c.moved[e.number] = true
	current, err := c.blocksOfEntry(ctx, e.number)
	if err != nil {
		return err
	}
	for block, wasNearest := range current {
		if newFace {
			c.stale[block] = true
		}
		nearest, kept := wanted[block]
		if !kept {
			c.touched[block] = true
			err = c.exec(ctx, `DELETE FROM spotlight_turns WHERE entry = $1 AND block = $2`, e.number, block)
		} else if nearest != wasNearest {
			err = c.exec(ctx, `UPDATE spotlight_turns SET home = $3 WHERE entry = $1 AND block = $2`,
				e.number, block, nearest)
		}
		if err != nil {
			return err
		}
	}
	state, rank := c.firstTurn(e)
	for block, nearest := range wanted {
		if _, kept := current[block]; kept {
			continue
		}
		c.touched[block] = true
		err := c.exec(ctx, `INSERT INTO spotlight_turns (block, entry, home, state, turn, entered_ms)
			VALUES ($1, $2, $3, $4, $5, 0)`, block, e.number, nearest, string(state), rank)
		if err != nil {
			return err
		}
	}
	return nil
}

// firstTurn returns how an entry joins a block. One that has been shown before does not queue again: it rests, and so
// fills a free slot or rotates in.
func (c *change) firstTurn(e *entry) (state State, rank int64) {
	switch {
	case e.started == 0:
		return Waiting, e.number
	case e.state == Resting:
		return Resting, c.now
	}
	// It is showing elsewhere, so it goes ahead of all that rest here, the newest entry first.
	return Resting, -e.number
}

// blocksOfEntry is blocksOf for the blocks that an entry is in now.
func (c *change) blocksOfEntry(ctx context.Context, number int64) (map[int64]bool, error) {
	blocks := map[int64]bool{}
	err := sqldb.EachRow(ctx, c.tx, func(rows *sql.Rows) error {
		var block int64
		var nearest bool
		err := rows.Scan(&block, &nearest)
		blocks[block] = nearest
		return err
	}, `SELECT block, home FROM spotlight_turns WHERE entry = $1`, number)
	return blocks, err
}
