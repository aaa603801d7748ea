package input

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// monthNames has each month in English, German, French, Spanish, Italian, Portuguese and Dutch. Blogs often write a
// feed's dates in the language of the site.
var monthNames = [12]string{
	"january januar janvier enero gennaio janeiro januari jänner",
	"february februar février febrero febbraio fevereiro februari",
	"march märz mrz mars marzo março maart mrt",
	"april avril abril aprile",
	"may mai mayo maggio maio mei",
	"june juni juin junio giugno junho",
	"july juli juillet julio luglio julho",
	"august août agosto augustus",
	"september septembre septiembre settembre setembro",
	"october oktober octobre octubre ottobre outubro",
	"november novembre noviembre novembro",
	"december dezember décembre diciembre dicembre dezembro",
}

var (
	datePart = regexp.MustCompile(`\d+|[\pL]+`)
	// weekday is one in English, or any word that a comma sets off before the day's number.
	weekday = regexp.MustCompile(`^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\pL+\.?\s*,\s*(\d{1,2}\b))`)
	// dateFillers are the words that may stand between the parts of a date.
	dateFillers = []string{"t", "st", "nd", "rd", "th", "of", "at", "de", "年", "月", "日", "년", "월", "일"}
	dottedDate  = regexp.MustCompile(`^\d+\. ?\d+\. ?\d+`)
)

// readDate returns midnight in UTC of a date in lower case. A year may have two digits only as in RFC 822: after a
// day and a month's name, and with a time of day.
func readDate(text string, hasClock bool) (time.Time, error) {
	text = strings.TrimSpace(text)
	var numbers []string
	month := 0
	for _, part := range datePart.FindAllString(weekday.ReplaceAllString(text, "$1"), -1) {
		switch {
		case part[0] >= '0' && part[0] <= '9':
			numbers = append(numbers, part)
		case slices.Contains(dateFillers, part):
		case month == 0 && monthNamed(part) != 0:
			month = monthNamed(part)
		default:
			return time.Time{}, ErrNotATime
		}
	}
	switch {
	case month == 0 && len(numbers) == 3:
		return numericDate(numbers, dottedDate.MatchString(text))
	case month == 0 || len(numbers) != 2:
		return time.Time{}, ErrNotATime
	case len(numbers[0]) == 4:
		return calendarDate(number(numbers[0]), month, number(numbers[1]))
	case len(numbers[1]) == 4:
		return calendarDate(number(numbers[1]), month, number(numbers[0]))
	case len(numbers[1]) == 2 && hasClock:
		year, _ := time.Parse("06", numbers[1]) // any two digits are a year
		return calendarDate(year.Year(), month, number(numbers[0]))
	}
	return time.Time{}, ErrNotATime
}

// numericDate reads three numbers. Wherever dates are written with dots and the year last, the day comes first.
func numericDate(numbers []string, dotted bool) (time.Time, error) {
	first := number(numbers[0])
	second := number(numbers[1])
	third := number(numbers[2])
	switch {
	case len(numbers[0]) == 4:
		return calendarDate(first, second, third)
	case len(numbers[2]) != 4:
		return time.Time{}, ErrNotATime
	case dotted || first > 12 || first == second:
		return calendarDate(third, second, first)
	case second > 12:
		return calendarDate(third, first, second)
	}
	return time.Time{}, ErrDayOrMonth
}

func calendarDate(year, month, day int) (time.Time, error) {
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if int(t.Month()) != month || t.Day() != day {
		return time.Time{}, ErrNotATime
	}
	return t, nil
}

// monthNamed returns the one month that has a name that starts with word, or zero.
func monthNamed(word string) (month int) {
	if utf8.RuneCountInString(word) < 3 {
		return 0
	}
	for i, names := range monthNames {
		if !strings.Contains(" "+names, " "+word) {
			continue
		}
		if month != 0 {
			return 0
		}
		month = i + 1
	}
	return month
}
