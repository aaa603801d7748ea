package fanout

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/queue"
)

func FuzzUpdate(f *testing.F) {
	u := Update{Position: 3, newest: 7, touched: []byte{1}, popular: []poststore.Feed{"f"}}
	u.routes[1] = queue.Route{Node: "a", Incarnation: 2}
	f.Add(u.encode())
	f.Add(Update{}.encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		read, err := DecodeUpdate(data)
		if err != nil {
			return
		}
		again, err := DecodeUpdate(read.encode())
		require.NoError(t, err)
		require.Equal(t, read, again)
	})
}

func FuzzOrder(f *testing.F) {
	f.Add((&order{position: 9, entries: []poststore.Entry{{Feed: "ua", Key: 8}, {Feed: "fb", Key: 2}}}).encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = decodeReceipt(data)
		read, err := decodeOrder(data)
		if err != nil {
			return
		}
		again, err := decodeOrder(read.encode())
		require.NoError(t, err)
		require.Equal(t, read, again)
	})
}
