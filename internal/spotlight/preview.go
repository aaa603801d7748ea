package spotlight

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// previewPlaces is how many places a preview has, which is enough to show a country's shape.
const previewPlaces = 3000

// KnownCountry is a country that has places, or blocks with entries, and how many of each.
type KnownCountry struct {
	Code   string
	Places int
	Blocks int
}

// Countries returns the known countries, by code.
func (s *Spotlight) Countries(ctx context.Context) (countries []KnownCountry, err error) {
	err = sqldb.EachRow(ctx, s.parts.DB, func(rows *sql.Rows) error {
		var c KnownCountry
		err := rows.Scan(&c.Code, &c.Places, &c.Blocks)
		countries = append(countries, c)
		return err
	}, `SELECT country, SUM(places), SUM(blocks) FROM (
		SELECT country, COUNT(*) AS places, 0 AS blocks FROM places GROUP BY country UNION ALL
		SELECT country, 0, COUNT(*) FROM spotlight_blocks
			WHERE number IN (SELECT block FROM spotlight_turns) GROUP BY country
		) known GROUP BY country ORDER BY country`)
	if err != nil {
		return nil, fmt.Errorf("listing countries: %w", err)
	}
	return countries, nil
}

// Preview is a country as some settings would divide it.
type Preview struct {
	Country
	// Centres are largest first, and Places the [lon, lat] of the largest places.
	Centres []Centre
	Places  [][2]float64
}

// Preview divides a country by its settings, overridden by those that are set in trial. It changes nothing.
func (s *Spotlight) Preview(ctx context.Context, code string, trial Country) (preview Preview, err error) {
	if preview.Country, err = s.Country(ctx, code); err != nil {
		return preview, err
	}
	preview.MinPopulation = cmp.Or(trial.MinPopulation, preview.MinPopulation)
	preview.ExtraKM = cmp.Or(trial.ExtraKM, preview.ExtraKM)
	a, err := districtsFor(ctx, s.parts.DB, code, preview.Country)
	if err != nil || a.placeless {
		return preview, err
	}
	preview.Centres = a.centres
	err = sqldb.EachRow(ctx, s.parts.DB, func(rows *sql.Rows) error {
		var p [2]float64
		err := rows.Scan(&p[0], &p[1])
		preview.Places = append(preview.Places, p)
		return err
	}, `SELECT lon, lat FROM places WHERE country = $1 ORDER BY population DESC LIMIT $2`, code, previewPlaces)
	return preview, err
}

// LiveBlock is what one district shows to one audience, and how many entries wait in its queue.
type LiveBlock struct {
	DistrictID   string
	DistrictName string
	Audience     string
	Entries      []Face
	Waiting      int
}

// LiveBlocks returns up to limit of the blocks that show anyone, largest district first, and how many there are.
// If district is set it returns only that one's. It counts no view.
func (s *Spotlight) LiveBlocks(
	ctx context.Context, code, district string, limit int,
) (blocks []LiveBlock, total int, err error) {
	b, err := s.snapshotOf(ctx, code)
	if err != nil {
		return nil, 0, err
	}
	for audience, byCentre := range b.blocks {
		for i := range byCentre {
			if centre := &b.districts.centres[i]; district == "" || centre.ID == district {
				blocks = append(blocks, LiveBlock{DistrictID: centre.ID, DistrictName: centre.Name, Audience: audience})
			}
		}
	}
	slices.SortFunc(blocks, func(x, y LiveBlock) int {
		return cmp.Or(b.index[x.DistrictID]-b.index[y.DistrictID], cmp.Compare(x.Audience, y.Audience))
	})
	total = len(blocks)
	blocks = blocks[:min(len(blocks), limit)]
	for i := range blocks {
		if err := s.fillBlock(ctx, code, &blocks[i], b); err != nil {
			return nil, 0, fmt.Errorf("reading a block: %w", err)
		}
	}
	return blocks, total, nil
}

func (s *Spotlight) fillBlock(ctx context.Context, code string, block *LiveBlock, b *snapshot) error {
	entries := b.blocks[block.Audience][b.index[block.DistrictID]]
	block.Entries = make([]Face, len(entries))
	for i, c := range entries {
		if err := json.Unmarshal([]byte(c.face), &block.Entries[i]); err != nil {
			return err
		}
	}
	return s.parts.DB.Reader.QueryRowContext(ctx,
		`SELECT COUNT(*) FROM spotlight_blocks b JOIN spotlight_turns t ON t.block = b.number
		WHERE country = $1 AND audience = $2 AND district = $3 AND state = 'waiting'`, code, block.Audience,
		block.DistrictID).Scan(&block.Waiting)
}
