package reactions

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
)

func FuzzStoredFormats(f *testing.F) {
	f.Add((&Change{Post: "p", User: "u", Kind: "❤", Record: "r", Linked: []string{"a"}, CreatedAt: 7}).Event().Body)
	f.Add(Retraction("u", "r").Body)
	f.Add(expiryEvent(9).Body)
	f.Add((&record{Reaction: Reaction{Post: "p", User: "u", Kind: Like}, standing: silent, expiresAt: 9}).appendHead(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		e := &eventlog.Event{Kind: Reacted, ID: []byte("p"), Body: data}
		if c, err := DecodeChange(e); err == nil {
			again, err := DecodeChange(c.Event())
			require.NoError(t, err)
			c.Patience, again.Patience = 0, 0 // one of centuries wraps around
			require.Equal(t, c, again)
		}
		if user, record, err := decodeRetraction(e); err == nil {
			_, again, err := decodeRetraction(Retraction(user, record))
			require.NoError(t, err)
			require.Equal(t, record, again)
		}
		if second, err := decodeExpiry(e); err == nil {
			again, err := decodeExpiry(expiryEvent(second))
			require.NoError(t, err)
			require.Equal(t, second, again)
		}
		if h, err := readHead(data); err == nil {
			require.LessOrEqual(t, len(h.post)+len(h.user)+len(h.kind)+len(h.author)+len(h.record)+len(h.original), len(data))
		}
	})
}
