package timeline

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/queue"
)

func FuzzNews(f *testing.F) {
	n := Update{Blockers: []string{"ada"},
		stale: stale{posts: []string{"p"}, keys: []eventlog.SortKey{7}, arrivals: true}, touched: []byte{1}}
	n.routes[1] = queue.Route{Node: "a", Generation: 2}
	n.popular = &popularFeeds{map[poststore.Feed]bool{"f": true}}
	f.Add(n.encode())
	f.Add(View{}.summary())
	f.Fuzz(func(t *testing.T, data []byte) {
		read, err := ReadUpdate(data)
		if err != nil {
			return
		}
		again, err := ReadUpdate(read.encode())
		require.NoError(t, err)
		require.Equal(t, read, again)
	})
}
