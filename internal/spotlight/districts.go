package spotlight

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"slices"

	"github.com/golang/geo/s2"

	"github.com/millrace/millrace/internal/store/sqldb"
)

const (
	earthKM = 6371.0088
	// MaxCentres limits the centres that a country's threshold gives, keeping the largest. As many may be listed by id.
	MaxCentres = 5000
)

// Centre is the place that a district is named after.
type Centre struct {
	ID, Name   string
	Lat, Lon   float64
	Population int64
	point      s2.Point
}

// District is a centre with its distance from some position.
type District struct {
	*Centre
	DistanceKM float64
}

// districtMap is one country's centres, largest first. It has at least one, and is immutable.
type districtMap struct {
	centres []Centre
	extraKM float64
	// placeless marks a country without places, which is one district.
	placeless bool
}

func pointAt(lat, lon float64) s2.Point { return s2.PointFromLatLng(s2.LatLngFromDegrees(lat, lon)) }

func loadDistricts(ctx context.Context, from sqldb.Tables, code string) (*districtMap, error) {
	country, err := loadCountry(ctx, from, code)
	if err != nil {
		return nil, err
	}
	return districtsFor(ctx, from, code, country)
}

func districtsFor(ctx context.Context, from sqldb.Tables, code string, country Country) (a *districtMap, err error) {
	a = &districtMap{extraKM: *country.ExtraKM}
	scan := func(rows *sql.Rows) error {
		var c Centre
		err := rows.Scan(&c.ID, &c.Name, &c.Lat, &c.Lon, &c.Population)
		c.point = pointAt(c.Lat, c.Lon)
		a.centres = append(a.centres, c)
		return err
	}
	const (
		places  = `SELECT id, name, lat, lon, population FROM places WHERE country = $1 AND `
		largest = places + `population > $2 ORDER BY population DESC, id LIMIT $3`
	)
	if err := sqldb.EachRow(ctx, from, scan, largest, code, *country.MinPopulation, MaxCentres); err != nil {
		return nil, err
	}
	if err := sqldb.EachIn(ctx, from, scan, places+`id IN (...)`, country.Centres, code); err != nil {
		return nil, err
	}
	if len(a.centres) == 0 {
		// The largest place stands in, however small.
		if err := sqldb.EachRow(ctx, from, scan, largest, code, -1, 1); err != nil {
			return nil, err
		}
	}
	a.placeless = len(a.centres) == 0
	if a.placeless {
		a.centres = []Centre{{ID: code, Name: code, point: pointAt(0, 0)}}
	}
	slices.SortFunc(a.centres, func(a, b Centre) int {
		return cmp.Or(cmp.Compare(b.Population, a.Population), cmp.Compare(a.ID, b.ID))
	})
	a.centres = slices.CompactFunc(a.centres, func(a, b Centre) bool { return a.ID == b.ID })
	return a, nil
}

// chord returns the square of the straight line to p. It sorts as the distance does, and is cheaper.
func (c *Centre) chord(p s2.Point) float64 { return c.point.Sub(p.Vector).Norm2() }

func (a *districtMap) district(i int, from s2.Point) District {
	if a.placeless {
		return District{&a.centres[i], 0}
	}
	return District{&a.centres[i], a.centres[i].point.Distance(from).Radians() * earthKM}
}

// nearest returns the index of the centre nearest to p. Of two as near, it is the larger.
func (a *districtMap) nearest(p s2.Point) (index int) {
	least := math.Inf(1)
	for i := range a.centres {
		if chord := a.centres[i].chord(p); chord < least {
			index = i
			least = chord
		}
	}
	return index
}

// around returns the districts that someone at p belongs to, nearest first.
func (a *districtMap) around(p s2.Point) (districts []District) {
	reach := a.district(a.nearest(p), p).DistanceKM + a.extraKM
	for i := range a.centres {
		if d := a.district(i, p); d.DistanceKM <= reach {
			districts = append(districts, d)
		}
	}
	slices.SortStableFunc(districts, func(a, b District) int { return cmp.Compare(a.chord(p), b.chord(p)) })
	return districts
}

// Districts returns the districts that someone at a position in a country belongs to, nearest first.
func (s *Spotlight) Districts(ctx context.Context, code string, lat, lon float64) ([]District, error) {
	b, err := s.snapshotOf(ctx, code)
	if err != nil {
		return nil, err
	}
	return b.districts.around(pointAt(lat, lon)), nil
}

// Centres returns a country's centres, largest first, which must not be changed. There are none if it has no places.
func (s *Spotlight) Centres(ctx context.Context, code string) ([]Centre, error) {
	b, err := s.snapshotOf(ctx, code)
	if err != nil || b.districts.placeless {
		return nil, err
	}
	return b.districts.centres, nil
}
