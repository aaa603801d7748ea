package input

import (
	"strconv"
	"strings"
	"time"
)

// timeLayouts are the spellings that can be read only one way. A time without a zone is UTC.
var timeLayouts = func() []string {
	var layouts []string
	for _, date := range []string{"2006-01-02T", "2006-01-02 ", "2006/01/02 "} {
		for _, clock := range []string{"15:04:05", "15:04"} {
			for _, zone := range []string{"Z07:00", "", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT"} {
				layouts = append(layouts, date+clock+zone)
			}
		}
	}
	for _, date := range []string{"2006-01-02", "2006/01/02", "2 Jan 2006", "2-Jan-2006", "2 January 2006", "Jan 2, 2006",
		"January 2, 2006"} {
		layouts = append(layouts, date, date+" 15:04", date+" 15:04:05")
	}
	return append(layouts, "20060102T150405Z0700", time.RubyDate, "Mon, 2 Jan 2006 15:04:05 -0700",
		"Mon, 2 Jan 2006 15:04:05 GMT", "Mon, 2 Jan 2006 15:04:05 UTC")
}()

func (s *Scanner) Time() time.Time {
	var text string
	if s.Kind() == '0' {
		text = s.Raw()
	} else if text = strings.TrimSpace(s.Text()); text == "" {
		return time.Time{}
	}
	t, ok := ParseTime(text)
	t = t.UTC()
	if !ok || t.Year() < 1 || t.Year() > 9999 {
		s.Failf("is %s, which is not a time or could be read in two ways; write it like 2026-01-31T09:30:00Z", Quote(text))
	}
	return t
}

// ParseTime reads a time in any spelling that has only one reading.
func ParseTime(text string) (time.Time, bool) {
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t, true
	}
	// Unix seconds, milliseconds or microseconds from 1973 on cannot be taken for each other, nor for 20260131.
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		for _, perUnit := range [...]float64{1e6, 1e3, 1} {
			if micros := n * perUnit; micros >= 1e14 && micros < 1e16 {
				return time.UnixMicro(int64(micros + 0.5)), true
			}
		}
		return time.Time{}, false
	}
	text = strings.ToUpper(text)
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
