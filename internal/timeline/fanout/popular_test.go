package fanout

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/millrace/millrace/internal/store/poststore"
)

func TestPromotingAFeedCopiesNoOthers(t *testing.T) {
	const feeds = 5000
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	popular := newPopularFeeds()
	for i := range feeds {
		next := popular.with([]poststore.Feed{poststore.UserFeed(fmt.Sprint(i))})
		if next == popular {
			t.Fatal("readers cannot tell that the set has changed")
		}
		popular = next
	}
	runtime.ReadMemStats(&after)
	assert.Less(t, (after.TotalAlloc-before.TotalAlloc)/feeds, uint64(2048), "bytes for each")
	assert.Equal(t, feeds, popular.Len())
	assert.Same(t, popular, popular.with([]poststore.Feed{poststore.UserFeed("7")}))
}

func TestASummaryHasTheLastPositionAndEveryPopularFeed(t *testing.T) {
	s, err := NewSummary(Update{Position: 1, popular: []poststore.Feed{"a"}}.encode())
	assert.NoError(t, err)
	first := s.Snapshot()
	assert.NoError(t, s.Add(Update{Position: 2, popular: []poststore.Feed{"b"}, touched: []byte{1}}.encode()))
	assert.Equal(t, Update{Position: 2, popular: []poststore.Feed{"a", "b"}}.encode(), s.Snapshot()())
	assert.Equal(t, Update{Position: 1, popular: []poststore.Feed{"a"}}.encode(), first())
}
