package spotlight

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// board is what is showing in one country. It never changes.
type board struct {
	atlas *atlas
	// index finds a centre in the atlas by its id.
	index map[string]int
	// blocks is by audience, and then by centre. Only those that show anyone are there.
	blocks map[string]map[int][]card
}

// card is an entry that is showing.
type card struct {
	user, face    string
	turn, entered int64
	views         *atomic.Int64
	number        int64
}

type shownBlock struct {
	country, audience, district string
	cards                       []card
}

func (s *Spotlight) loadShown(ctx context.Context, from sqldb.Tables, numbers []int64) (blocks []shownBlock, err error) {
	var last int64
	err = sqldb.EachIn(ctx, from, func(rows *sql.Rows) error {
		var number int64
		var b shownBlock
		var c card
		var face []byte
		if err := rows.Scan(&number, &b.country, &b.audience, &b.district, &c.number, &c.user, &face, &c.turn,
			&c.entered); err != nil {
			return err
		}
		if number != last {
			blocks, last = append(blocks, b), number
		}
		c.face = string(face)
		if c.number != 0 {
			c.views = s.views.of(c.number)
			blocks[len(blocks)-1].cards = append(blocks[len(blocks)-1].cards, c)
		}
		return nil
	}, `SELECT b.number, b.country, audience, district, COALESCE(entry, 0), COALESCE(user_id, ''), face, COALESCE(turn, 0), COALESCE(entered_ms, 0)
		FROM spotlight_blocks b LEFT JOIN spotlight_turns t ON t.block = b.number AND t.state = 'showing' LEFT JOIN spotlight_entries e ON e.number = t.entry
		WHERE b.number IN (...) ORDER BY b.number, turn DESC`, numbers)
	return blocks, err
}

// with returns the board with some of its blocks replaced.
func (b *board) with(shown []shownBlock) *board {
	next := &board{b.atlas, b.index, maps.Clone(b.blocks)}
	copied := map[string]bool{}
	for _, block := range shown {
		centre, known := b.index[block.district]
		if !copied[block.audience] {
			copied[block.audience] = true
			next.blocks[block.audience] = map[int][]card{}
			maps.Copy(next.blocks[block.audience], b.blocks[block.audience])
		}
		if known && len(block.cards) > 0 {
			next.blocks[block.audience][centre] = block.cards
		} else if known {
			delete(next.blocks[block.audience], centre)
		}
	}
	return next
}

// publish gives viewers what a change has done. The boards of redrawn countries are loaded afresh when next asked for.
func (s *Spotlight) publish(shown []shownBlock, redrawn []string) {
	for _, code := range redrawn {
		s.boards.Delete(code)
	}
	byCountry := map[string][]shownBlock{}
	for _, block := range shown {
		byCountry[block.country] = append(byCountry[block.country], block)
	}
	for code, blocks := range byCountry {
		if b := s.loadedBoard(code); b != nil && !slices.Contains(redrawn, code) {
			s.boards.Store(code, b.with(blocks))
		}
	}
}

func (s *Spotlight) loadedBoard(code string) *board {
	if b, loaded := s.boards.Load(code); loaded {
		return b.(*board)
	}
	return nil
}

// board loads a country's between two changes, so that it misses none.
func (s *Spotlight) board(ctx context.Context, code string) (*board, error) {
	if !s.heard.due.Load() {
		if b := s.loadedBoard(code); b != nil {
			return b, nil
		}
	}
	if err := s.takeTurn(ctx); err != nil {
		return nil, err
	}
	defer s.endTurn()
	if s.heard.due.Load() {
		s.actOnNews(ctx)
	}
	if b := s.loadedBoard(code); b != nil {
		return b, nil
	}
	a, err := loadAtlas(ctx, s.parts.DB, code)
	var numbers []int64
	var shown []shownBlock
	if err == nil {
		numbers, err = sqldb.Column[int64](ctx, s.parts.DB,
			`SELECT number FROM spotlight_blocks WHERE country = $1 AND due_ms > 0`, code)
	}
	if err == nil {
		shown, err = s.loadShown(ctx, s.parts.DB, numbers)
	}
	if err != nil {
		return nil, fmt.Errorf("loading the spotlight of %s: %w", code, err)
	}
	b := &board{a, map[string]int{}, map[string]map[int][]card{}}
	for i, centre := range a.centres {
		b.index[centre.ID] = i
	}
	b = b.with(shown)
	s.boards.Store(code, b)
	return b, nil
}
