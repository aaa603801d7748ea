package delivery

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/post"
)

func TestARecentPostIsEncodedOnceForAllReaders(t *testing.T) {
	d, encodings := new(Delivery), 0
	read := func(p eventlog.Position, name string) {
		e := Event{Post: []byte(`{"id":"p","text":"hi"}`), key: encodingKey{position: p}, delivery: d}
		data, err := e.Shared(name, func(p *post.Post) ([]byte, error) {
			encodings++
			return append(make([]byte, 0, cacheBytes/10), p.Text...), nil
		})
		require.NoError(t, err)
		require.Equal(t, "hi", string(data))
	}
	for p := range eventlog.Position(100) {
		for _, behind := range []eventlog.Position{0, 0, 1, 3} {
			read(p-min(p, behind), "one")
			read(p-min(p, behind), "another")
		}
	}
	assert.Equal(t, 200, encodings)
	assert.LessOrEqual(t, len(d.encodings.young)+len(d.encodings.old), 20)
}
