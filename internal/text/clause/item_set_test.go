package clause

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnItemSetEqualsAMapAndFreesWhatIsRemoved(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	item := func() string { return strings.Repeat("é", random.IntN(40)) }
	set := newItemSet()
	model := map[string]bool{}
	for range 300 {
		items := []string{item(), item(), item()}
		set.add(items, func(added string) {
			require.False(t, model[added])
			model[added] = true
		})
		require.Subset(t, slices.Collect(maps.Keys(model)), items)
		for range 3 {
			gone := item()
			require.Equal(t, model[gone], set.remove(gone))
			delete(model, gone)
		}
		require.Equal(t, slices.Sorted(maps.Keys(model)), slices.Sorted(set.all))
	}
	for left := range set.all {
		set.remove(left)
	}
	require.Zero(t, set.len())
	require.Empty(t, set.batches)
}
