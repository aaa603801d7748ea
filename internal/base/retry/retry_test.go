package retry_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace/millrace/internal/base/retry"
)

func TestBackoffDoublesUpToTheLongestPause(t *testing.T) {
	backoff := retry.Backoff{First: time.Second, Longest: time.Minute}
	pauses := map[int]time.Duration{0: time.Second, 1: time.Second, 2: 2 * time.Second, 6: 32 * time.Second, 1e9: time.Minute}
	for failures, want := range pauses {
		assert.Equal(t, want, backoff.After(failures))
		assert.InDelta(t, want*9/10, backoff.Jittered(failures), float64(want/10))
	}
}
