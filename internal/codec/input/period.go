package input

import (
	"strconv"
	"strings"
	"time"
)

// ParsePeriod reads a length of time from a second to 100 years, such as "90m", "36h" or "7d".
func ParsePeriod(text string) (period time.Duration, ok bool) {
	const day = 24 * time.Hour
	const mostDays = 36500
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		days, err := strconv.Atoi(number)
		return time.Duration(days) * day, err == nil && days > 0 && days <= mostDays
	}
	period, err := time.ParseDuration(text)
	return period, err == nil && period >= time.Second && period <= mostDays*day
}
