package input

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Time reads a time in any spelling that ParseTime takes. An empty string gives the zero time.
func (s *Scanner) Time() time.Time {
	var text string
	if s.Kind() == '0' {
		text = s.Raw()
	} else {
		text = strings.TrimSpace(s.Text())
	}
	if text == "" {
		return time.Time{}
	}
	t, ok := ParseTime(text)
	t = t.UTC()
	if !ok || t.Year() < 1 || t.Year() > 9999 {
		s.Failf("is %s, which is not a time or could be read in two ways; write it like 2026-01-31T09:30:00Z", Quote(text))
	}
	return t
}

// ParseTime reads a time in any spelling that has only one reading. A time without a zone is UTC.
func ParseTime(text string) (time.Time, bool) {
	t, err := ReadTime(text)
	if err != nil {
		return time.Time{}, false
	}
	return t, true
}

// The reasons why a text is not a time.
var (
	ErrNotATime   = errors.New("it is not a known spelling of a date")
	ErrDayOrMonth = errors.New("its day and month could be either way round")
)

// maxTimeBytes is more than any spelling takes.
const maxTimeBytes = 100

var (
	// clockAndZone has the groups hour, minute, second, fraction, half of the day, zone name and offset.
	clockAndZone = regexp.MustCompile(`(\d{1,2}):(\d{1,2})(?::(\d{1,2})([.,]\d+)?)?` +
		`\s*(?:([ap])\.?m\b\.?)?\s*(?:([a-z]{1,5})\b)?\s*([+-]\d{1,2}(?::?\d\d)?\b)?`)
	// JavaScript and e-mail add the zone's name in parentheses after its offset.
	zoneComment = regexp.MustCompile(`([+-]\d\d:?\d\d|gmt|utc)\s*\([^()]*\)$`)
)

// ReadTime is ParseTime with a reason. With a [*ZoneError] it also returns the likeliest time.
func ReadTime(text string) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t, nil
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		return unixTime(n)
	}
	if len(text) > maxTimeBytes {
		return time.Time{}, ErrNotATime
	}
	if t, err := time.Parse("20060102T150405Z0700", strings.ToUpper(text)); err == nil {
		return t, nil
	}

	text = strings.Join(strings.Fields(strings.ToLower(text)), " ")
	text = zoneComment.ReplaceAllString(text, "$1")
	clock := clockAndZone.FindStringSubmatch(text)
	if clock == nil {
		return readDate(text, false)
	}
	before, after, _ := strings.Cut(text, clock[0])
	day, err := readDate(before+" "+after, true)
	if err != nil {
		return time.Time{}, err
	}
	sinceMidnight, ok := readClock(clock[1], clock[2], clock[3]+clock[4], clock[5])
	if !ok {
		return time.Time{}, ErrNotATime
	}
	offset, err := zoneOffset(clock[6], clock[7])
	if errors.Is(err, ErrNotATime) {
		return time.Time{}, err
	}
	return day.Add(sinceMidnight - offset), err
}

// unixTime takes seconds, milliseconds or microseconds from 1973 on. Those cannot be taken for each other, nor for a
// date such as 20260131.
func unixTime(n float64) (time.Time, error) {
	for _, perUnit := range [...]float64{1e6, 1e3, 1} {
		if micros := n * perUnit; micros >= 1e14 && micros < 1e16 {
			return time.UnixMicro(int64(micros + 0.5)), nil
		}
	}
	return time.Time{}, ErrNotATime
}

// readClock returns the time since midnight. half is "a", "p" or empty.
func readClock(hours, minutes, seconds, half string) (time.Duration, bool) {
	hour := number(hours)
	minute := number(minutes)
	switch {
	case half == "a" && hour == 12:
		hour = 0
	case half == "a" && hour > 12:
		return 0, false
	case half == "p" && hour < 12:
		hour += 12
	}
	rest, err := time.ParseDuration("0" + strings.Replace(seconds, ",", ".", 1) + "s")
	valid := err == nil && hour < 24 && minute < 60 && rest <= time.Minute // a leap second is 60
	return time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute + rest, valid
}

// number reads digits that a pattern has matched. It gives zero for none.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
