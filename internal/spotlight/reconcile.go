package spotlight

import (
	"bytes"
	"context"
	"database/sql"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/webhook"
)

// reconcile brings a member's live entries, and their photos under review, into line with the member and their country.
func (c *change) reconcile(ctx context.Context, user string, m *Member) error {
	entries, err := liveEntries(ctx, c.tx, user)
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
		if e.face, err = faceOf(m, *photo); err == nil {
			wanted, err = c.blocksOf(ctx, m)
		}
	} else if before.state != WaitingForPhoto || before.photoID != photo.ID {
		err = c.announce(ctx, webhook.PhotoPending, event{Entry: e.id, User: e.user, Photo: photo.public()})
	}
	if err == nil {
		err = c.setTurns(ctx, e, wanted, !bytes.Equal(e.face, before.face))
	}
	if err != nil {
		return err
	}
	if wanted == nil {
		e.setState(WaitingForPhoto, c.now)
	} else if e.started == 0 && before.state != Waiting {
		// Its life counts from its turn, so time in the queue is not taken from it.
		turn, err := c.turnOf(ctx, c.tx, e.number, c.now)
		if err != nil {
			return err
		}
		e.state, e.expires = Waiting, turn+millis(c.settings.Life)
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
	a, err := c.atlasOf(ctx, m.Country)
	if err != nil {
		return nil, err
	}
	districts := a.around(pointAt(*m.Lat, *m.Lon))
	blocks := map[int64]bool{}
	for i, district := range districts[:min(len(districts), MaxDistricts)] {
		for _, audience := range m.ShownTo {
			found, err := sqldb.Column[int64](ctx, c.tx,
				`SELECT number FROM spotlight_blocks WHERE country = $1 AND audience = $2 AND district = $3`, m.Country,
				audience, district.ID)
			if err == nil && len(found) == 0 {
				found = append(found, c.nextNumber())
				err = c.exec(ctx, `INSERT INTO spotlight_blocks (number, country, audience, district, shifted_ms, due_ms) VALUES ($1, $2, $3, $4, 0, 0)`, found[0], m.Country, audience, district.ID)
			}
			if err != nil {
				return nil, err
			}
			blocks[found[0]] = i == 0
		}
	}
	return blocks, nil
}

// MaxDistricts is the most that one entry goes into: the nearest.
const MaxDistricts = 1000

// setTurns makes an entry's turns those in the wanted blocks. It keeps its place in any that it is in already.
func (c *change) setTurns(ctx context.Context, e *entry, wanted map[int64]bool, newFace bool) error {
	has := map[int64]bool{}
	err := sqldb.EachRow(ctx, c.tx, func(rows *sql.Rows) error {
		var block int64
		var home bool
		err := rows.Scan(&block, &home)
		has[block] = home
		return err
	}, `SELECT block, home FROM spotlight_turns WHERE entry = $1`, e.number)
	for block, wasHome := range has {
		home, kept := wanted[block]
		if err == nil && !kept {
			c.unsettled[block] = true
			err = c.exec(ctx, `DELETE FROM spotlight_turns WHERE entry = $1 AND block = $2`, e.number, block)
		} else if err == nil && home != wasHome {
			err = c.exec(ctx, `UPDATE spotlight_turns SET home = $3 WHERE entry = $1 AND block = $2`, e.number, block, home)
		}
		if newFace {
			c.stale[block] = true
		}
	}
	// One that has had its turn joins without a shift where there is room, and otherwise rotates in. Those showing go
	// first, the newest foremost.
	state, turn := Waiting, e.number
	if e.started > 0 {
		state, turn = Resting, c.now
		if e.state != Resting {
			turn = -e.number
		}
	}
	for block, home := range wanted {
		if _, kept := has[block]; err == nil && !kept {
			c.unsettled[block] = true
			err = c.exec(ctx, `INSERT INTO spotlight_turns (block, entry, home, state, turn, entered_ms) VALUES ($1, $2, $3, $4, $5, 0)`, block, e.number, home, string(state), turn)
		}
	}
	c.moved[e.number] = true
	return err
}
