package spotlight

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/tabular"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Country says how a country is divided into districts. Places with more than MinPopulation people are centres, and so
// are those in Centres. A member belongs to each whose centre is at most ExtraKM further away than the nearest.
// A nil field takes its default. The JSON form is stored.
type Country struct {
	MinPopulation *int64   `json:"min_population,omitempty"`
	ExtraKM       *float64 `json:"extra_km,omitempty"`
	Centres       []string `json:"centres"`
}

func (c *Country) fillDefaults() {
	c.MinPopulation = cmp.Or(c.MinPopulation, new(int64(150_000)))
	c.ExtraKM = cmp.Or(c.ExtraKM, new(30.0))
}

// CountryCode returns a country's code in its stored form, or refuses it.
func CountryCode(code string) (string, error) {
	kept, err := tabular.CountryCode(code)
	if err != nil {
		return "", invalid("%s is not a country's code. Write its two letters, such as FR.", input.Quote(code))
	}
	return kept, nil
}

func loadCountry(ctx context.Context, from sqldb.Querier, code string) (country Country, err error) {
	stored, err := sqldb.Column[[]byte](ctx, from, `SELECT settings FROM spotlight_countries WHERE code = $1`, code)
	if err == nil && len(stored) > 0 {
		err = json.Unmarshal(stored[0], &country)
	}
	country.fillDefaults()
	return country, err
}

// Country returns a country's settings.
func (s *Spotlight) Country(ctx context.Context, code string) (Country, error) {
	return loadCountry(ctx, s.parts.DB, code)
}

// PutCountry replaces a country's settings, and moves its live entries to their new districts.
func (s *Spotlight) PutCountry(ctx context.Context, code string, country Country) (Country, error) {
	country.fillDefaults()
	return country, s.change(ctx, scopeOf(lockOf(code)), func(ctx context.Context, c *change) error {
		if err := c.checkCentres(ctx, code, country.Centres); err != nil {
			return err
		}
		encoded, err := json.Marshal(country)
		if err != nil {
			return err
		}
		err = c.exec(ctx, `INSERT INTO spotlight_countries (code, settings) VALUES ($1, $2)
			ON CONFLICT (code) DO UPDATE SET settings = excluded.settings`, code, string(encoded))
		if err != nil {
			return err
		}
		return c.redistrict(ctx, code)
	})
}

// checkCentres refuses an id that is not one of a country's places.
func (c *change) checkCentres(ctx context.Context, code string, ids []string) error {
	wellFormed := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return input.CheckID("", id) != nil })
	known := map[string]bool{}
	err := sqldb.EachIn(ctx, c.tx, func(rows *sql.Rows) error {
		var id string
		err := rows.Scan(&id)
		known[id] = true
		return err
	}, `SELECT id FROM places WHERE country = $1 AND id IN (...)`, wellFormed, code)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if !known[id] {
			return invalid(`There is no place %s in %s. Import places first, and give their ids as "centres".`,
				input.Quote(id), code)
		}
	}
	return nil
}

// PutPlaces adds places, or replaces those with the same ids, and updates their countries' districts.
func (s *Spotlight) PutPlaces(ctx context.Context, places []tabular.Place) error {
	if err := s.parts.Room(); err != nil {
		return err
	}
	return s.change(ctx, wholeScope, func(ctx context.Context, c *change) error {
		byID := map[string]*tabular.Place{}
		countries := map[string]bool{}
		for i, p := range places {
			byID[p.ID] = &places[i]
			countries[p.Country] = true
		}
		ids := slices.Sorted(maps.Keys(byID))
		// A place may have been in another country.
		err := sqldb.EachIn(ctx, c.tx, func(rows *sql.Rows) error {
			var code string
			err := rows.Scan(&code)
			countries[code] = true
			return err
		}, `SELECT DISTINCT country FROM places WHERE id IN (...)`, ids)
		if err != nil {
			return err
		}
		insert := c.tx.Bulk(`INSERT INTO places (id, country, name, lat, lon, population) VALUES ...
			ON CONFLICT (id) DO UPDATE SET country = excluded.country, name = excluded.name,
				lat = excluded.lat, lon = excluded.lon, population = excluded.population`, 6)
		for _, id := range ids {
			p := byID[id]
			insert.Add(ctx, id, p.Country, p.Name, p.Lat, p.Lon, p.Population)
		}
		if err := insert.Flush(ctx); err != nil {
			return err
		}
		for code := range countries {
			if err := c.redistrict(ctx, code); err != nil {
				return err
			}
		}
		return nil
	})
}

// redistrict puts a country's live entries in the districts that it has now.
func (c *change) redistrict(ctx context.Context, code string) error {
	c.countries = append(c.countries, code)
	users, err := sqldb.Column[string](ctx, c.tx,
		`SELECT DISTINCT user_id FROM spotlight_entries WHERE state <> 'ended' AND country = $1`, code)
	if err != nil {
		return err
	}
	for _, user := range users {
		m, err := loadMember(ctx, c.tx, user)
		if err != nil {
			return err
		}
		if err := c.reconcile(ctx, m); err != nil {
			return err
		}
	}
	return nil
}

// districtsOf returns a country's districts, including anything that this change has done to them.
func (c *change) districtsOf(ctx context.Context, code string) (a *districtMap, err error) {
	if cached := c.cacheOf(code).currentDistricts(); cached != nil && !slices.Contains(c.countries, code) {
		return cached, nil
	}
	if c.districts[code] == nil {
		c.districts[code], err = loadDistricts(ctx, c.tx, code)
	}
	return c.districts[code], err
}
