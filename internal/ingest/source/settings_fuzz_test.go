package source

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

// Settings that have been checked are stored, and checked again when they are put back.
func FuzzSettings(f *testing.F) {
	f.Add(`{"kind":"bluesky","url":"wss://a:b@sky.example/subscribe?cursor=1","store":"7D","follows":true,"headers":{"A":"b"},"token":" t"}`)
	f.Add(`{"kind":"feed","url":"https://zoo.example/feed","store":"36h","interval_seconds":1}`)
	f.Fuzz(func(t *testing.T, text string) {
		var s Settings
		if json.Unmarshal([]byte(text), &s) != nil || s.check() != nil {
			return
		}
		again := s
		require.NoError(t, again.check())
		require.True(t, s.equal(&again))
		require.NotEmpty(t, s.address().Hostname())
		keep, _ := parseKeep(s.Store)
		require.True(t, keep > 0 || s.Store == "forever" || s.Store == "none")
	})
}
