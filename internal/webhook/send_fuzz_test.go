package webhook

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func FuzzRetryAfterAndSecret(f *testing.F) {
	for _, seed := range []string{"120", "Fri, 31 Dec 9999 23:59:59 GMT", "99999999999999999999", NewSecret()} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		require.LessOrEqual(t, RetryAfter(text, time.Unix(1e9, 0)), longestRetryAfter)
		if key, err := parseSecret(text); err == nil {
			require.NotEmpty(t, key)
		}
	})
}
