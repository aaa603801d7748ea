package feeds

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
)

// The package is tested through the server, in test/e2e.

func FuzzChange(f *testing.F) {
	f.Add(Removal{Feed: "g", Post: "p", Repost: "r"}.Event().Body)
	f.Add(Declaration("g", true).Body)
	for _, e := range Declarations(Feed{}, Feed{Pinned: []string{"a", "b"}, Bluesky: &Generator{Name: "n"}}) {
		f.Add(e.Body)
	}
	f.Add([]byte{changeVersion + 1})
	f.Fuzz(func(t *testing.T, body []byte) {
		read, err := decodeChange(&eventlog.Event{ID: []byte("g"), Body: body})
		if len(body) > 0 && body[0] > changeVersion {
			require.ErrorIs(t, err, pack.ErrNewer)
		}
		if err != nil {
			return
		}
		again, err := decodeChange(read.event(Cleared))
		require.NoError(t, err)
		require.Equal(t, read, again)
	})
}
