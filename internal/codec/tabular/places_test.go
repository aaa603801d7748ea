package tabular_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/tabular"
)

const placesHeader = "id,name,country,lat,lon,population\n"

func readPlaces(r io.Reader) (lines []string, err error) {
	for p, err := range tabular.ReadPlaces(r) {
		switch {
		case err != nil:
			return lines, err
		case p.Err != nil:
			lines = append(lines, fmt.Sprintf("%d: %v", p.Line, p.Err))
		case p.Skipped:
			lines = append(lines, "skipped")
		default:
			lines = append(lines, fmt.Sprint(p.ID, "|", p.Name, "|", p.Country, "|", p.Lat, "|", p.Lon, "|", p.Population))
		}
	}
	return lines, nil
}

func dumpRow(id, name, lat, lon, class, country, population string) string {
	return strings.Join([]string{id, name, name, `"a,b`, lat, lon, class, "PPL", country, "", "11", "", "", "",
		population, "", "42", "UTC", "2020-01-01"}, "\t") + "\n"
}

var placeFiles = []string{
	dumpRow("1", "Paris", "48.85", "2.35", "P", "FR", "2138551") + dumpRow("2", "Lüderitz", "-26.648", "15.15", "P", "NA", "15137"),
	placesHeader + "1,Paris,FR,48.85,2.35,2138551\n" + placesHeader + "2,Lüderitz,NA,-26.648,15.15,15137.0",
	"\ufeffOur towns;;\r\n\r\nPopulation (2020);Longitude;Latitude;Country;City;ID\r\n2.138.551;2,35;48,85;fr;Paris;1\r\n;;;;;\r\n15.137;15,15;−26,648;na;Lüderitz;2;;\r\n",
	"sep=,\ncity,lat,lng,country,iso2,iso3,population,note,id\nParis,48.85,2.35,France,FR,FRA,\"2,138,551\",\"a\nb\",1\n# next\nLüderitz,-26.648,15.15,Namibia,NA,NAM,\"15,137.00\",,2",
	"Geoname ID\tName\tCountry Code\tLat\tLong\tPop\r1\tParis\tFRA\t48.85° N\t2.35E\t2\u202f138\u202f551\r2\tLüderitz\tNAM\t26.648 S\t15.15\t1.5137E+04",
}

func TestPlacesAsUsersSaveThem(t *testing.T) {
	for _, file := range placeFiles {
		got, err := readPlaces(strings.NewReader(file))
		require.NoError(t, err, file)
		assert.Equal(t, []string{"1|Paris|FR|48.85|2.35|2138551", "2|Lüderitz|NA|-26.648|15.15|15137"}, got, file)
	}
}

func TestADumpHasNoQuotingAndMoreThanTowns(t *testing.T) {
	got, err := readPlaces(strings.NewReader("7\tcut short\n" + dumpRow("1", "Lake", "1", "2", "H", "", "0") +
		dumpRow("2", `"Old" Town`, "1", "2", "P", "XK", "")))
	require.NoError(t, err)
	assert.Equal(t, []string{"1: the line has only 2 of the 19 columns", "skipped", `2|"Old" Town|XK|1|2|0`}, got)
}

func TestADerivedIDDependsOnCountryNameAndPosition(t *testing.T) {
	got, err := readPlaces(strings.NewReader("name;country;lat;lon;population\nA;FR;1.5;0;7\nA;fr;1,50;-0;8\nB;FR;1.5;0;7\nA;BE;1.5;0;7\nA;FR;1.6;0;7"))
	require.NoError(t, err)
	ids := map[string]int{}
	for _, line := range got {
		id, _, _ := strings.Cut(line, "|")
		ids[id]++
	}
	assert.Len(t, ids, 4)
	assert.Equal(t, 2, ids["fr-6f1d17e039c5af6d"], "imports rely on an id never changing: %v", got)
}

func TestBadPlacesAreNamedAndTheRestIsRead(t *testing.T) {
	for line, reason := range map[string]string{
		"1,A,FR,48.85,2.35,15.000":   "ambiguous",
		"1,A,FR,48,85,2,35,15000":    "more than 6 columns",
		"1,A,FR,48.85,2.35":          "only 5 of the 6",
		"1,A,FR,4885,2.35,1":         "between -90 and 90",
		"1,A,FR,48.853.410,2.35,1":   "decimal degrees",
		"1,A,FR,NaN,2.35,1":          "decimal degrees",
		"1,A,FR,48E,2.35,1":          "decimal degrees",
		"1,A,FR,48,,1":               "longitude is missing",
		"1,A,FR,48,2,-1":             "whole number",
		"1,A,FR,48,2,1.5":            "whole number",
		"1,A,FR,48,2,99999999999":    "limit",
		"1,A,France,48,2,1":          "ISO 3166",
		"1,A,,48,2,1":                "Namibia",
		"2.988.507,A,FR,48,2,1":      "spreadsheet",
		"1,,FR,48,2,1":               "name is missing",
		"1,N\xeemes,FR,48,2,1":       "UTF-8",
		"1,\"A,FR,48,2,1":            "not closed",
		"2.98851E+06,A,FR,48,2,1500": "spreadsheet",
	} {
		got, err := readPlaces(strings.NewReader(placesHeader + line + "\n2,B,FR,1,2,3"))
		require.NoError(t, err)
		require.Len(t, got, 2, line)
		assert.Regexp(t, "^2: .*"+reason, got[0])
		assert.Equal(t, "2|B|FR|1|2|3", got[1])
	}
}

func TestFilesThatAreNotPlaces(t *testing.T) {
	for file, reason := range map[string]string{
		"name,country,lat,lon\nA,FR,1,2": "no column named population", "A,FR,1,2,3": "header", `[{"name":"A"}]`: "JSON", "PK\x03\x04": "zip",
	} {
		_, err := readPlaces(strings.NewReader(file))
		require.ErrorContains(t, err, reason)
	}
	broken := errors.New("broken")
	_, err := readPlaces(io.MultiReader(strings.NewReader(placeFiles[0]), iotest.ErrReader(broken)))
	require.ErrorIs(t, err, broken)
}

func TestARealDumpIsReadWhole(t *testing.T) {
	folder := os.Getenv("MILLRACE_TESTDATA")
	if folder == "" {
		t.Skip("set MILLRACE_TESTDATA")
	}
	file, err := os.Open(filepath.Join(folder, "data", "cities15000.txt.gz"))
	require.NoError(t, err)
	defer file.Close()
	lines, countries := 0, map[string]int{}
	for p, err := range tabular.ReadPlaces(file) {
		require.NoError(t, errors.Join(err, p.Err), p.Line)
		lines++
		require.Equal(t, lines, p.Line)
		countries[p.Country]++
	}
	assert.Greater(t, lines, 20_000)
	assert.Positive(t, countries["NA"])
	assert.Zero(t, countries[""])
}

func FuzzReadPlaces(f *testing.F) {
	for _, file := range placeFiles {
		f.Add([]byte(file))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		var want, got []tabular.Place
		written := tabular.AppendPlacesHeader(nil)
		for p, err := range tabular.ReadPlaces(bytes.NewReader(file)) {
			if err == nil && p.Err == nil && !p.Skipped {
				p.Line = len(want) + 2
				want = append(want, p)
				written = tabular.AppendPlace(written, p)
			}
		}
		for p, err := range tabular.ReadPlaces(bytes.NewReader(written)) {
			require.NoError(t, err)
			got = append(got, p)
		}
		require.Equal(t, want, got)
	})
}
