package e2e_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type geoName struct {
	id, name, country string
	lat, lon          float64
	population        int
}

func readGeoNames(dump string) (places []geoName) {
	for line := range strings.Lines(dump) {
		cells := strings.Split(line, "\t")
		p := geoName{id: cells[0], name: cells[1], country: cells[8]}
		p.lat, _ = strconv.ParseFloat(cells[4], 64)
		p.lon, _ = strconv.ParseFloat(cells[5], 64)
		p.population, _ = strconv.Atoi(cells[14])
		places = append(places, p)
	}
	return places
}

func (p geoName) kmTo(q geoName) float64 {
	const radians = math.Pi / 180
	a := math.Pow(math.Sin((p.lat-q.lat)*radians/2),
		2) + math.Cos(p.lat*radians)*math.Cos(q.lat*radians)*math.Pow(math.Sin((p.lon-q.lon)*radians/2), 2)
	return 2 * 6371.0088 * math.Asin(math.Sqrt(a))
}

func (s *testServer) districtsAt(p geoName, country string) (names []string) {
	request := fmt.Sprintf("GET /v1/spotlight/districts?country=%s&lat=%v&lon=%v", country, p.lat, p.lon)
	list := decode[struct{ Districts []struct{ Name string } }](s.call(request, "").is(200))
	for _, d := range list.Districts {
		names = append(names, d.Name)
	}
	return names
}

// checkDistricts compares those of each place in a country with a brute-force computation.
func checkDistricts(s *testServer, places []geoName, country string, threshold int, extraKM float64, byHand string) (checked int) {
	s.call("PUT /v1/spotlight/countries/"+country,
		fmt.Sprintf(`{"min_population":%d,"extra_km":%v,"centres":[%q]}`, threshold, extraKM, byHand)).is(200)
	places = slices.DeleteFunc(slices.Clone(places), func(p geoName) bool { return p.country != country })
	centres := slices.DeleteFunc(slices.Clone(places), func(p geoName) bool { return p.population <= threshold && p.id != byHand })
	for _, p := range places {
		slices.SortFunc(centres, func(a, b geoName) int { return cmp.Compare(p.kmTo(a), p.kmTo(b)) })
		var want []string
		for _, c := range centres {
			if p.kmTo(c) <= p.kmTo(centres[0])+extraKM {
				want = append(want, c.name)
			}
		}
		require.Equal(s.t, want, s.districtsAt(p, country), p.name)
	}
	return len(places)
}

func TestDistrictsOfFrance(t *testing.T) {
	t.Parallel()
	folder := os.Getenv("MILLRACE_TESTDATA")
	if folder == "" {
		t.Skip("set MILLRACE_TESTDATA to run on GeoNames' own data")
	}
	packed, err := os.ReadFile(filepath.Join(folder, "data", "cities15000.txt.gz"))
	require.NoError(t, err)
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	dump, err := io.ReadAll(unpacked)
	require.NoError(t, err)
	s := start(t)
	places := readGeoNames(string(dump))
	require.Equal(t, len(places), decode[ingested](s.call("POST /v1/spotlight/places", string(packed)).is(200)).Accepted)
	named := func(name string) geoName {
		return places[slices.IndexFunc(places, func(p geoName) bool { return p.name == name })]
	}
	assert.Equal(t, []string{"Nice"}, s.districtsAt(named("Bastia"), "FR"))
	assert.Greater(t, checkDistricts(s, places, "FR", 150_000, 30, named("Ajaccio").id), 600)
	assert.Equal(t, []string{"Ajaccio"}, s.districtsAt(named("Bastia"), "FR"))
	assert.Equal(t, []string{"Strasbourg"}, s.districtsAt(named("Strasbourg"), "FR"))
	assert.NotContains(t, s.districtsAt(named("Kehl"), "DE"), "Strasbourg")
	checkDistricts(s, places, "FR", 40_000, 150, named("Ajaccio").id)
}

func TestDistrictsAcrossTheDateLineAndOnAMap(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(7, 7))
	s := start(t)
	var dump strings.Builder
	for i := range 200 {
		fmt.Fprintf(&dump, "%d\tPlace %[1]d\t\t\t%.5f\t%.5f\tP\tPPL\t%s\t\t\t\t\t\t%d\t\t0\tUTC\t2020-01-01\n",
			i+1, 60+5*rng.Float64(), math.Remainder(175+10*rng.Float64(), 360), []string{"FR", "DE"}[i%2], rng.IntN(200_000))
	}
	s.call("POST /v1/spotlight/places", dump.String()).is(200)
	places := readGeoNames(dump.String())
	assert.Equal(t, 100, checkDistricts(s, places, "FR", 150_000, 40, "1"))

	r := s.call("GET /v1/spotlight/districts?country=FR&format=geojson", "").is(200)
	assert.Equal(t, "application/geo+json", r.header.Get("Content-Type"))
	features := decode[struct {
		Features []struct {
			Geometry   struct{ Coordinates [][][2]float64 }
			Properties struct {
				Name     string
				Lat, Lon float64
			}
		}
	}](r).Features
	require.Greater(t, len(features), 10)
	for _, f := range features {
		ring := f.Geometry.Coordinates[0]
		centre := f.Properties
		assert.Equal(t, ring[0], ring[len(ring)-1])
		for _, corner := range ring {
			inside := geoName{lon: centre.Lon + 0.8*(corner[0]-centre.Lon), lat: centre.Lat + 0.8*(corner[1]-centre.Lat)}
			assert.Equal(t, centre.Name, s.districtsAt(inside, "FR")[0])
		}
	}
}
