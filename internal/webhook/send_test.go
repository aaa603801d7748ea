package webhook

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestBackoffDoublesUpToItsCap(t *testing.T) {
	for failures, want := range map[int]time.Duration{1: time.Second, 2: 2 * time.Second, 9: 256 * time.Second,
		10: 5 * time.Minute, 1e6: 5 * time.Minute} {
		assert.InDelta(t, want*9/10, backoff(failures), float64(want/10))
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2026, 1, 31, 9, 30, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "90": 90 * time.Second, "99999999999999999999": time.Hour,
		"Sat, 31 Jan 2026 09:32:00 GMT": 2 * time.Minute, "Sun, 01 Feb 2026 09:30:00 GMT": time.Hour,
	} {
		assert.Equal(t, want, RetryAfter(header, now), header)
	}
}
