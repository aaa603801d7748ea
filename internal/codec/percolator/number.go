package percolator

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/input"
)

// bound is one end of a range. Its text is empty if that end is open.
type bound struct {
	text      string
	exclusive bool
}

func (t *Translator) numberRange(o *options) expr {
	field := o.enterField("")
	end := func(inclusive, exclusive, legacy, included string) bound {
		b := bound{o.text(legacy), o.text(included) == "false"}
		if text := o.text(inclusive); text != "" {
			b = bound{text, false}
		}
		if text := o.text(exclusive); text != "" {
			b = bound{text, true}
		}
		return b
	}
	least := end("gte", "gt", "from", "include_lower")
	most := end("lte", "lt", "to", "include_upper")
	target, err := t.targetOf(field, false)
	if err != nil {
		return o.keep(expr{}, err)
	}
	return o.keep(target.between(least, most))
}

// value returns the nearest number that the bound includes. inward is the direction of the range's other end.
func (b bound) value(inward float64, whole bool) (float64, error) {
	if b.text == "" {
		return -inward, nil
	}
	number, err := strconv.ParseFloat(b.text, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, fmt.Errorf("%s is not a number, and rules have no ranges of dates or words", input.Quote(b.text))
	}
	if b.exclusive {
		number = math.Nextafter(number, inward)
	}
	switch {
	case whole && inward > 0:
		return math.Ceil(number), nil
	case whole:
		return math.Floor(number), nil
	}
	return number, nil
}

func (t Target) between(from, to bound) (expr, error) {
	least, fromErr := from.value(math.Inf(1), t.isCount())
	most, toErr := to.value(math.Inf(-1), t.isCount())
	if t.isCount() {
		least = max(least, 0)
	}
	switch err := cmp.Or(fromErr, toErr); {
	case err != nil:
		return expr{}, err
	case !t.isCount() && !t.isMeta():
		return expr{}, fmt.Errorf("%s takes no range", t)
	case from.text == "" && to.text == "":
		return expr{}, errors.New("the range has no ends")
	case least > most:
		return nothing(), nil
	case t.isCount() && to.text == "":
		return t.with(strconv.FormatFloat(least, 'f', 0, 64)), nil
	case t.isCount():
		return t.with(fmt.Sprintf("%.0f..%.0f", least, most)), nil
	}
	return t.with(spellNumber(least) + ".." + spellNumber(most)), nil
}

// spellNumber gives nothing for an open end.
func spellNumber(number float64) string {
	switch size := math.Abs(number); {
	case math.IsInf(number, 0):
		return ""
	case size != 0 && size < 1e-9 || size > 1e21:
		return strconv.FormatFloat(number, 'e', -1, 64)
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}

// geoField takes the member with a geo query's shape. A post has one place, so the field's name matters only if it has
// been given another meaning.
func (t *Translator) geoField(o *options) jsontext.Value {
	o.ignore("distance_type", "validation_method", "ignore_unmapped", "type")
	field, shape := o.onlyMemberLeft()
	if target, given := t.Fields[field]; !given {
		t.assuming[field] = geo
	} else if target != geo {
		o.failf("the field %s is not the post's place", input.Quote(field))
	}
	return shape
}

var distanceSyntax = regexp.MustCompile(`^([\d.]+(?:[eE][+-]?\d+)?)\s*(km|kilometers|mi|miles|m|meters|)$`)

func (t *Translator) geoDistance(o *options) expr {
	distance := distanceSyntax.FindStringSubmatch(o.text("distance"))
	if distance == nil {
		return o.failf("its distance is not in km, mi or m")
	}
	unit := "m"
	if strings.HasPrefix(distance[2], "k") {
		unit = "km"
	} else if strings.HasPrefix(distance[2], "mi") {
		unit = "mi"
	}
	lon, lat := readPoint(o, t.geoField(o))
	return term(fmt.Sprintf("point_radius:[%s %s %s%s]", lon, lat, distance[1], unit))
}

func (t *Translator) geoBox(o *options) expr {
	box := objectOf(t.geoField(o))
	var west, south, east, north string
	switch {
	case box["top_left"] != nil:
		west, north = readPoint(o, box["top_left"])
		east, south = readPoint(o, box["bottom_right"])
	case box["top_right"] != nil:
		east, north = readPoint(o, box["top_right"])
		west, south = readPoint(o, box["bottom_left"])
	default:
		west, south = readDegrees(o, box["left"], box["bottom"])
		east, north = readDegrees(o, box["right"], box["top"])
	}
	return term(fmt.Sprintf("bounding_box:[%s %s %s %s]", west, south, east, north))
}

func readPoint(o *options, point jsontext.Value) (lon, lat string) {
	if members := objectOf(point); members != nil {
		return readDegrees(o, members["lon"], members["lat"])
	}
	if pair := listOf(point); len(pair) >= 2 {
		return readDegrees(o, pair[0], pair[1])
	}
	text, _ := scalarOf(point)
	lat, lon, _ = strings.Cut(text, ",")
	return checkDegrees(o, lon), checkDegrees(o, lat)
}

func readDegrees(o *options, lonValue, latValue jsontext.Value) (lon, lat string) {
	lon, _ = scalarOf(lonValue)
	lat, _ = scalarOf(latValue)
	return checkDegrees(o, lon), checkDegrees(o, lat)
}

func checkDegrees(o *options, text string) string {
	degrees, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		o.failf("a point is not a latitude and a longitude; geohashes and WKT are not translated")
	}
	return spellNumber(degrees)
}
