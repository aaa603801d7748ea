package input

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func FuzzPeriod(f *testing.F) {
	f.Add("7d")
	f.Add("1h30m")
	f.Fuzz(func(t *testing.T, text string) {
		if period, ok := ParsePeriod(text); ok {
			require.GreaterOrEqual(t, period, time.Second)
			require.LessOrEqual(t, period, 36500*24*time.Hour)
		}
	})
}
