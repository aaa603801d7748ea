package tabular

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/codec/input"
)

// placeField is what a column says of a place.
type placeField int

const (
	placeName placeField = iota
	placeCountry
	placeLat
	placeLon
	placePopulation
	// The rest may be left out.
	placeID
	placeClass
	placeFields
)

// placeColumnNames gives the spellings of each field, with only their letters. Where a header has several,
// the first wins: a "country" beside a "country code" holds names.
var placeColumnNames = [placeFields][]string{
	placeName: {"name", "placename", "cityname", "city", "town", "place", "municipality", "locality", "asciiname",
		"cityascii"},
	placeCountry: {"countrycode", "countryiso", "countryisocode", "isocountry", "isoalpha", "iso", "isoa", "isocode",
		"cc", "country"},
	placeLat:        {"lat", "latitude", "latitudedeg", "latdeg", "y"},
	placeLon:        {"lon", "longitude", "lng", "long", "longitudedeg", "londeg", "x"},
	placePopulation: {"population", "pop", "inhabitants", "populationtotal", "totalpopulation", "popmax", "residents"},
	placeID:         {"id", "geonameid", "geonamesid", "placeid", "cityid"},
	placeClass:      {"featureclass"},
}

const (
	tableSeparators = "\t,;|"
	geoNamesWidth   = 19
)

// placeLayout is how a file of places is laid out.
type placeLayout struct {
	separator byte
	header    string
	// dump is set for GeoNames' own columns.
	dump    bool
	width   int
	columns [placeFields]int
}

func geoNamesLayout(separator byte) placeLayout {
	return placeLayout{separator: separator, dump: true, width: geoNamesWidth, columns: [placeFields]int{
		placeID: 0, placeName: 1, placeLat: 4, placeLon: 5, placeClass: 6, placeCountry: 8, placePopulation: 14}}
}

// appendCells splits a line. In a dump as published, a quote is part of a name.
func (l *placeLayout) appendCells(dst []cell, text string) ([]cell, error) {
	if !l.dump || l.separator != '\t' || strings.HasPrefix(text, `"`) {
		return appendCells(dst, text, l.separator)
	}
	for _, field := range strings.SplitN(text, "\t", geoNamesWidth+1) {
		dst = append(dst, cell{text: strings.TrimSpace(field)})
	}
	return dst, nil
}

// findPlaceLayout reads past the header, or up to the first row of a dump.
func findPlaceLayout(rows *rowReader) (placeLayout, error) {
	var above []row
	problem := errors.New("this is neither a GeoNames dump, which has 19 columns, " +
		"nor CSV with a header such as id,name,country,lat,lon,population")
	mostNamed := 1
	for len(above) < sampleRows {
		r, ok := rows.next()
		if !ok {
			break
		}
		if len(above) == 0 && notATable.MatchString(r.text) {
			return placeLayout{}, errors.New("this is JSON; send CSV, or the text file of a GeoNames dump")
		}
		if r.err == nil && isEmptyRow(r.text) {
			continue
		}
		for _, separator := range []byte(tableSeparators) {
			layout, missing := readPlaceHeader(r.text, separator)
			named := int(placeID) - len(missing)
			if len(missing) == 0 {
				rows.ahead = layout.withoutTitles(above)
				return layout, nil
			}
			if named > mostNamed {
				problem = &input.LineError{Line: r.line, Err: fmt.Errorf("the header has no column named %s", strings.Join(missing, " or "))}
				mostNamed = named
			}
			layout = geoNamesLayout(separator)
			if layout.fits(r.text) {
				rows.ahead = append(layout.withoutTitles(above), r)
				return layout, nil
			}
		}
		above = append(above, r)
	}
	if err := rows.failure(); err != nil || len(above) == 0 {
		return placeLayout{}, err
	}
	return placeLayout{}, problem
}

// fits reports whether a line has the layout's columns, and a position where that belongs.
func (l *placeLayout) fits(text string) bool {
	cells, err := l.appendCells(nil, text)
	if err != nil || len(cells) < l.width {
		return false
	}
	_, latErr := parseDegrees("", cells[l.columns[placeLat]].text, 90, "NS")
	_, lonErr := parseDegrees("", cells[l.columns[placeLon]].text, 180, "EW")
	return latErr == nil && lonErr == nil
}

// withoutTitles keeps the rows that may be places, so that none is dropped in silence.
func (l *placeLayout) withoutTitles(above []row) []row {
	return slices.DeleteFunc(above, func(r row) bool {
		first, _, _ := strings.Cut(r.text, string(l.separator))
		numbered := l.dump && strings.Trim(first, "0123456789") == "" && first != r.text
		return r.err == nil && !numbered && !l.fits(r.text)
	})
}

// readPlaceHeader also names the fields that a line lacks to be a header.
func readPlaceHeader(text string, separator byte) (l placeLayout, missing []string) {
	names := columnNames(text, separator)
	l = placeLayout{separator: separator, width: len(names)}
	for field, spellings := range placeColumnNames {
		l.columns[field] = columnNamed(names, spellings)
		if l.columns[field] == absent && placeField(field) < placeID {
			missing = append(missing, [...]string{"name", "country", "lat", "lon", "population"}[field])
		}
	}
	if dump := geoNamesLayout(separator); l.width == dump.width && l.columns == dump.columns {
		l = dump
	}
	l.header = text
	return l, missing
}
