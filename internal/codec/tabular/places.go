package tabular

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/recordio"
)

const maxPlaceNameBytes = 1000

// groupedID is an id that was given thousands separators, with which it would be taken for a new place.
var groupedID = regexp.MustCompile(`^\d{1,3}([.\p{Zs}'’]\d{3})+$`)

// Place is one line of a list of places.
type Place struct {
	Line int
	// Country is an ISO 3166 code of two capitals.
	ID, Name, Country string
	Lat, Lon          float64
	Population        int64
	// Skipped marks a GeoNames feature where nobody lives, such as a lake. Only Line is set beside it.
	Skipped bool
	// Err is why the line is rejected. Only Line is set beside it.
	Err error
}

// ReadPlaces yields the places in a GeoNames dump, or in CSV with a header, in constant memory.
// An error is for input that cannot be read on, and comes last.
func ReadPlaces(r io.Reader) iter.Seq2[Place, error] {
	return func(yield func(Place, error) bool) {
		var p placeReader
		var err error
		p.rows.records, err = recordio.NewReader(r, nil)
		if err == nil {
			p.placeLayout, err = findPlaceLayout(&p.rows)
		}
		for err == nil {
			r, ok := p.rows.next()
			if !ok {
				err = p.rows.failure()
				break
			}
			if r.err == nil && (r.text == p.header || isEmptyRow(r.text)) {
				continue
			}
			place, reason := p.read(r)
			if reason != nil && isComment(r.text) {
				continue
			}
			if reason != nil {
				place = Place{Err: reason}
			}
			place.Line = r.line
			if !yield(place, nil) {
				return
			}
		}
		if err != nil {
			yield(Place{}, err)
		}
	}
}

type placeReader struct {
	placeLayout
	rows  rowReader
	cells []cell
}

func (p *placeReader) read(r row) (place Place, err error) {
	if err := p.split(r); err != nil {
		return place, err
	}
	if class := p.cell(placeClass).text; !strings.EqualFold(class, "P") && (class != "" || p.dump) {
		return Place{Skipped: true}, nil
	}
	if place.Name, err = placeNameOf(p.cell(placeName).text); err != nil {
		return place, err
	}
	if place.Country, err = CountryCode(p.cell(placeCountry).text); err != nil {
		return place, err
	}
	lat := p.cell(placeLat).text
	lon := p.cell(placeLon).text
	if place.Lat, err = parseDegrees("the latitude", lat, 90, "NS"); err != nil {
		return place, err
	}
	if place.Lon, err = parseDegrees("the longitude", lon, 180, "EW"); err != nil {
		return place, err
	}
	if place.Population, err = parsePopulation(p.cell(placePopulation).text, lat+lon); err != nil {
		return place, err
	}
	id := p.cell(placeID)
	switch {
	case id.text == "":
		sum := sha256.Sum256(fmt.Appendf(nil, "%s %.5f %.5f %s", place.Country, place.Lat, place.Lon, place.Name))
		id.text = fmt.Sprintf("%s-%x", strings.ToLower(place.Country), sum[:8])
	case !id.literal && (isMangled(id.text) || groupedID.MatchString(id.text)):
		return place, fmt.Errorf("the id %s was turned into a number by a spreadsheet; export the column as text",
			input.Quote(id.text))
	}
	place.ID = strings.Clone(id.text) // so that a kept place does not keep its whole line
	return place, input.CheckID("the id", place.ID)
}

// split sets p.cells to the cells of a row, which then has every column that is used.
func (p *placeReader) split(r row) (err error) {
	if r.err != nil {
		return r.err
	}
	p.cells, err = p.appendCells(p.cells[:0], r.text)
	// Only a column that is ignored, such as a note, can rightly go on in the next line.
	for last := r.line; errors.Is(err, errOpenQuote) && len(p.cells) < p.width &&
		!slices.Contains(p.columns[:], len(p.cells)); {
		next, ok := p.rows.next()
		last = max(last, next.line)
		if !ok || last-r.line > maxCellLines {
			return fmt.Errorf("%w; nothing was read from here to line %d", err, last)
		}
		p.cells, err = p.appendCells(p.cells, `"`+next.text)
		if err != nil && !errors.Is(err, errOpenQuote) {
			return fmt.Errorf("%w; nothing was read from here to line %d", err, last)
		}
	}
	switch {
	case err != nil:
		return err
	case len(p.cells) <= slices.Max(p.columns[:]):
		return fmt.Errorf("the line has only %d of the %d columns", len(p.cells), p.width)
	case len(p.cells) > p.width && len(slices.DeleteFunc(p.cells[p.width:], isEmptyCell)) > 0:
		return fmt.Errorf("the line has more than %d columns; quote any name or number that contains %q", p.width,
			string(p.separator))
	}
	return nil
}

func (p *placeReader) cell(field placeField) cell {
	if p.columns[field] == absent {
		return cell{}
	}
	return p.cells[p.columns[field]]
}

func placeNameOf(text string) (string, error) {
	text = strings.TrimSpace(text)
	switch {
	case text == "":
		return "", errors.New("the name is missing")
	case len(text) > maxPlaceNameBytes:
		return "", &input.LimitError{What: "the name", Limit: "1,000 bytes"}
	case !utf8.ValidString(text):
		return "", fmt.Errorf("the name %s is not UTF-8; save the file as CSV UTF-8", input.Quote(text))
	case strings.ContainsFunc(text, unicode.IsControl):
		return "", fmt.Errorf("the name %s has a control character", input.Quote(text))
	}
	return strings.Clone(text), nil
}

// CountryCode returns the two letters that a country is kept under, for any of its ISO 3166 codes.
func CountryCode(text string) (string, error) {
	if text == "" {
		return "", errors.New("the country is missing; if it is Namibia, a program may have dropped its code, NA")
	}
	region, err := language.ParseRegion(strings.TrimSpace(text))
	region = region.Canonicalize()
	if err != nil || !region.IsCountry() {
		return "", fmt.Errorf("the country %s is not an ISO 3166 code, such as FR", input.Quote(text))
	}
	return region.String(), nil
}

// AppendPlacesHeader appends the line that must come before those of AppendPlace.
func AppendPlacesHeader(dst []byte) []byte {
	return append(dst, "id,name,country,lat,lon,population\n"...)
}

// AppendPlace appends one line of CSV, which ReadPlaces reads back exactly.
func AppendPlace(dst []byte, p Place) []byte {
	if groupedID.MatchString(p.ID) {
		dst = fmt.Appendf(dst, `="%s"`, p.ID)
	} else {
		dst = appendID(dst, p.ID)
	}
	dst = append(dst, ',')
	dst = appendID(dst, p.Name)
	return fmt.Appendf(dst, ",%s,%v,%v,%d\n", p.Country, p.Lat, p.Lon, p.Population)
}
