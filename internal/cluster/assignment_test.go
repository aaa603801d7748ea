package cluster

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnAssignmentIsEvenAndMovesNoMoreThanItMust(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		d := ShardGroup{Name: "d", Role: Queue, Shards: []int{1, 16, 64}[seed%3]}
		assignment := new(Assignment)
		for range 30 {
			id := string(rune('a' + random.IntN(8)))
			members := slices.DeleteFunc(slices.Clone(assignment.Members), func(m Member) bool { return m.ID == id })
			joins := len(members) == len(assignment.Members)
			if joins {
				members = append(members, Member{ID: id, Roles: []Role{map[bool]Role{true: Web, false: Queue}[id == "a"]}})
			}
			next := assignment.with(members, []ShardGroup{d})
			var counts []int
			for _, m := range members {
				if m.Has(Queue) {
					counts = append(counts, len(next.OwnedBy(d, m.ID)))
				}
			}
			require.Empty(t, next.OwnedBy(d, "a"), "it lacks the role")
			if len(counts) == 0 {
				require.Len(t, next.OwnedBy(d, ""), d.Shards)
			} else {
				require.Empty(t, next.OwnedBy(d, ""))
				require.LessOrEqual(t, slices.Max(counts)-slices.Min(counts), 1)
			}
			for shard := range d.Shards {
				if before, after := assignment.Owner(d, shard), next.Owner(d, shard); before != after {
					require.Equal(t, id, map[bool]string{true: after, false: before}[joins], "shard %d went from %q to %q", shard, before, after)
				}
			}
			assignment = next
		}
	}
}

func TestANodeThatIsCutOffKeepsOnlyQueuesAndWhatNoOtherCanDo(t *testing.T) {
	partitions := ShardGroup{Name: "partitions", Role: Pipeline, Shards: 4}
	queues := ShardGroup{Name: "queues", Role: Queue, Shards: 4}
	streams := ShardGroup{Name: "streams", Role: Matcher, Shards: 4}
	members := []Member{{ID: "a", Roles: Roles(), CutOff: true}, {ID: "b", Roles: []Role{Pipeline, Queue}}}
	assignment := new(Assignment).with(members, []ShardGroup{partitions, queues, streams})
	require.Empty(t, assignment.OwnedBy(partitions, "a"))
	require.Len(t, assignment.OwnedBy(queues, "a"), 2)
	require.Len(t, assignment.OwnedBy(streams, "a"), 4)
}
