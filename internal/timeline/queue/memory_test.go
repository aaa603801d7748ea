package queue

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
)

// Pushes in any order, sweeps, drops and evictions fall between a reader's Read, its look at the store and its Extend.
func TestAQueueHasNoHoleAboveItsFloor(t *testing.T) {
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 0))
		ctx := t.Context()
		now := time.Unix(1e9, 0)
		limits := Limits{Entries: 1 + rng.IntN(30), Age: time.Duration(20+rng.IntN(300)) * time.Second, Bytes: 100 + rng.IntN(1500)}
		m := NewMemory(limits, now)
		store := map[string][]eventlog.SortKey{}
		served := 0
		var extends []func()
		for range 400 {
			name := fmt.Sprint(rng.IntN(3))
			switch move := rng.IntN(20); {
			case move < 9:
				now = now.Add(time.Second)
				key := eventlog.KeyAt(now.Add(-time.Duration(max(0, rng.IntN(300)-250)) * time.Second))
				store[name] = slices.Compact(slices.Sorted(slices.Values(append(store[name], key))))
				require.NoError(t, m.Push(ctx, []Delivery{{IDOf(name), key}}))
			case move < 12 && len(extends) > 0:
				i := rng.IntN(len(extends))
				extends[i]()
				extends = slices.Delete(extends, i, i+1)
			case move == 12:
				m.Sweep(now)
			case move == 13 && rng.IntN(4) == 0:
				require.NoError(t, m.Drop(ctx, []ID{IDOf(name)}))
			default:
				span := eventlog.Span{After: eventlog.KeyAt(now.Add(-time.Duration(rng.IntN(200)) * time.Second)),
					Before: eventlog.KeyAt(now.Add(time.Duration(5-rng.IntN(20)) * time.Second)), Forward: move%2 == 0}
				count := 1 + rng.IntN(9)
				window, err := m.Read(ctx, name, span, count, nil)
				require.NoError(t, err)
				want := slices.DeleteFunc(slices.Clone(store[name]), func(k eventlog.SortKey) bool {
					return k < window.Floor || k <= span.After || k >= span.Before
				})
				if !span.Forward {
					slices.Reverse(want)
				}
				require.Equal(t, fmt.Sprint(want[:min(len(want), count)]), fmt.Sprint(window.Keys), "seed %d", seed)
				served += len(window.Keys)
				if window.Ticket != 0 {
					end, _ := slices.BinarySearch(store[name], window.Floor)
					keys := slices.Clone(store[name][max(0, end-count):end])
					floor := eventlog.SortKey(0)
					if len(keys) == count {
						floor = keys[0]
					}
					extends = append(extends, func() { require.NoError(t, m.Extend(ctx, name, window.Ticket, keys, floor)) })
				}
			}
			var counted Size
			for _, q := range m.queues {
				require.LessOrEqual(t, cap(q.keys), limits.Entries)
				counted = Size{counted.Queues + 1, counted.Entries + len(q.keys), counted.Bytes + queueBytes + len(q.name) + keyBytes*cap(q.keys)}
			}
			size, err := m.Size(ctx)
			require.NoError(t, err)
			require.True(t, size == counted && size.Bytes <= limits.Bytes, "seed %d: %+v, but counted %+v", seed, size, counted)
		}
		require.True(t, served > 0 || limits.Bytes < 1000 || limits.Entries < 10, "seed %d: the queues were of no use", seed)
	}
}

func TestOldKeysAndUnreadQueuesGo(t *testing.T) {
	ctx := t.Context()
	start := time.Unix(1e9, 0)
	at := func(minutes int) time.Time { return start.Add(time.Duration(minutes) * time.Minute) }
	m := NewMemory(Limits{Entries: 10, Age: time.Hour, Bytes: 1 << 20}, start)
	read := func(name string) Window {
		window, err := m.Read(ctx, name, eventlog.Span{Before: eventlog.MaxKey}, 10, nil)
		require.NoError(t, err)
		return window
	}
	for _, name := range []string{"read", "unread"} {
		require.NoError(t, m.Extend(ctx, name, read(name).Ticket, []eventlog.SortKey{eventlog.KeyAt(at(0)), eventlog.KeyAt(at(30))}, 0))
	}
	m.Sweep(at(40))
	require.Len(t, read("read").Keys, 2)
	m.Sweep(at(70))
	require.Len(t, m.queues, 1)
	require.Equal(t, Window{Keys: []eventlog.SortKey{eventlog.KeyAt(at(30))}, Floor: eventlog.KeyAt(at(0)) + 1}, read("read"))
}
