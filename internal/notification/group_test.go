package notification

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParseID(f *testing.F) {
	f.Add(groupOf(&act{typ: Reaction, key: 1 << 60, post: "p/1", kind: "❤"}, 1<<50).ID())
	f.Add(groupOf(&act{typ: Reply, key: 1 << 60}, 0).ID())
	f.Fuzz(func(t *testing.T, id string) {
		g, err := ParseID(id)
		if err != nil {
			return
		}
		again, err := ParseID(g.ID())
		require.NoError(t, err)
		require.Equal(t, g, again)
	})
}
