package matcher

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/match"
)

func TestLabelsSurviveChurnInBoundedSpace(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	table := newLabelTable()
	owners := []*streamRules{{slot: 1}, {slot: 2}}
	table.leave(table.join(new(streamRules)))
	slots := []uint32{table.join(owners[0]), table.join(owners[1])}
	want := map[match.ID]label{}
	handedOut := map[match.ID]label{}
	for step := range 20_000 {
		if id := match.ID(random.IntN(200)); want[id].owner != nil {
			table.remove(id)
			require.Equal(t, want[id], handedOut[id], "what was handed out stays whole")
			require.Zero(t, table.at(id))
			delete(want, id)
			continue
		}
		owner := random.IntN(2)
		json := strings.Repeat(strconv.Itoa(step), random.IntN(4))
		id := table.add(slots[owner], []byte(json), owner)
		require.NotContains(t, want, id)
		want[id], handedOut[id] = label{owners[owner], json, owner}, table.at(id)
	}
	for id, l := range want {
		assert.Equal(t, l, table.at(id))
	}
	assert.Less(t, table.text.Len(), 2*200*15+200)
	assert.Len(t, table.owners, 3)
}
