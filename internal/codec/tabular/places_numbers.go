package tabular

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/codec/input"
)

const maxPopulation = 10_000_000_000

var (
	degrees = regexp.MustCompile(`^([-+]?(?:\d+\.?\d*|\.\d+)(?:E[-+]?\d+)?) ?°? ?([NSEW]?)$`)
	// No coordinate has thousands, so a comma in one is its decimal mark.
	plainDegrees = strings.NewReplacer(",", ".", "−", "-", "\u00a0", " ")

	plainGroups = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\u2009", " ", "'", " ", "’", " ")
	// wholeNumber takes groups of three, or India's of two, and a fraction that is zero.
	wholeNumber = regexp.MustCompile(`^(?:(\d+)(?:[.,]0+)?|([1-9]\d{0,2}(?:(?:,\d\d)*,\d{3})+)(?:\.0+)?|` +
		`([1-9]\d{0,2}(?:\.\d{3})+)(?:,0+)?|([1-9]\d{0,2}(?: \d{3})+)(?:[.,]0+)?)$`)
	oneGroup   = regexp.MustCompile(`^[1-9]\d{0,2}([.,])\d{3}$`)
	scientific = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+?\d+$`)
	noGroups   = strings.NewReplacer(",", "", ".", "", " ", "")
)

// parseDegrees reads a coordinate. sides has the letters of its positive and its negative half.
func parseDegrees(what, text string, most float64, sides string) (float64, error) {
	if text == "" {
		return 0, fmt.Errorf("%s is missing", what)
	}
	parts := degrees.FindStringSubmatch(plainDegrees.Replace(strings.ToUpper(strings.TrimSpace(text))))
	if parts == nil || !strings.Contains(sides, parts[2]) || parts[2] != "" && parts[1][0] == '-' {
		return 0, fmt.Errorf("%s %s is not in decimal degrees, such as -4.4861", what, input.Quote(text))
	}
	value, err := strconv.ParseFloat(parts[1], 64)
	if err != nil || math.Abs(value) > most {
		return 0, fmt.Errorf("%s %s is not between -%v and %[3]v; "+
			"check the columns' order, and that it has kept its decimal mark", what, input.Quote(text), most)
	}
	if parts[2] == sides[1:] {
		value = -value
	}
	if value == 0 {
		return 0, nil // and not minus zero, which would derive another id
	}
	return value, nil
}

// parsePopulation reads a count of people. position is the same line's coordinates, which show its decimal mark.
func parsePopulation(text, position string) (int64, error) {
	plain := plainGroups.Replace(strings.TrimSpace(text))
	if group := oneGroup.FindStringSubmatch(plain); group != nil {
		if strings.Contains(position, group[1]) {
			return 0, fmt.Errorf("the population %s is ambiguous, as %q is this line's decimal mark; "+
				"write it with digits alone", input.Quote(text), group[1])
		}
		plain = noGroups.Replace(plain)
	}
	if parts := wholeNumber.FindStringSubmatch(plain); parts != nil {
		plain = noGroups.Replace(strings.Join(parts[1:], ""))
	} else if plain == "" {
		return 0, nil
	} else if !scientific.MatchString(plain) {
		plain = ""
	}
	value, err := strconv.ParseFloat(strings.Replace(plain, ",", ".", 1), 64)
	if value > maxPopulation {
		return 0, &input.LimitError{What: "the population", Limit: "10,000,000,000"}
	}
	if err != nil || value != math.Trunc(value) {
		return 0, fmt.Errorf("the population %s is not a whole number, such as 15000", input.Quote(text))
	}
	return int64(value), nil
}
