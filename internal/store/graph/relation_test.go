package graph

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
)

// The package is tested through the server, in test/e2e.

func FuzzChange(f *testing.F) {
	f.Add((&Change{Kind: Follow, Target: poststore.NamedFeed("g"), Options: NoReplies, End: true}).Event().Body)
	f.Fuzz(func(t *testing.T, body []byte) {
		read, err := DecodeChange(&eventlog.Event{ID: []byte("ada"), Body: body})
		if err != nil {
			return
		}
		again, err := DecodeChange(read.Event())
		require.NoError(t, err)
		require.Equal(t, read, again)
	})
}
