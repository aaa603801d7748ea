package xapi

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzPageToken(f *testing.F) {
	for _, seed := range []string{xToken("7"), xToken("007"), xToken("a rule"), ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, token string) {
		id, ok := parseXToken(token)
		if !ok {
			return
		}
		again, ok := parseXToken(xToken(id))
		require.True(t, ok)
		require.Equal(t, id, again)
	})
}
