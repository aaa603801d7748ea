package ingest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzRevisionAndReasons(f *testing.F) {
	f.Add("3 true #2")
	f.Add(reasonsPrefix + " one two")
	f.Fuzz(func(t *testing.T, target string) {
		if last, found, err := parseRevision("at://post", target); found && err == nil {
			require.True(t, strings.HasPrefix(last.id, "at://post"))
		}
		require.NotContains(t, parseReasons(target), "")
	})
}
