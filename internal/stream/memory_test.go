package stream

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The model is a list of every delivery. Now and then the memory is replaced by one restored from what the catalog keeps.
func TestAMemoryAgreesWithAPlainListAcrossRestores(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var memory Memory
	var all []Memo
	var saved []Memos
	var run Memos
	copies := 0
	for now := int64(1); now < 3000; now += rng.Int64N(3) {
		window := 10 + 40*(now/300%2)
		memo := Memo{Post: 1 + rng.Uint64N(200), Words: 1 + rng.Uint64N(30), At: now, Window: window}
		if now > 2000 && now < 2500 {
			memo.Author = 7
		}
		recent := func(m Memo) bool { return now < m.At+min(m.Window, window) }
		tracked := slices.ContainsFunc(all, func(m Memo) bool { return m.Post == memo.Post && m.Author != 0 })
		want := !tracked && slices.ContainsFunc(all, func(m Memo) bool { return m.Words == memo.Words && recent(m) }) &&
			!slices.ContainsFunc(all, func(m Memo) bool { return m.Post == memo.Post && recent(m) })
		require.Equal(t, tracked, memory.Tracks(memo.Post), now)
		require.Equal(t, want, memory.IsCopy(memo.Post, memo.Words, now, time.Duration(window)*time.Millisecond), now)
		if want {
			copies++
			continue
		}
		memory.Add(memo, &run)
		all = append(all, memo)
		if rng.IntN(10) > 0 {
			continue
		}
		decoded, err := DecodeMemos(run.Encode())
		require.NoError(t, err)
		saved = slices.DeleteFunc(append(saved, decoded), func(r Memos) bool { return r.Last() < run.Oldest })
		run = Memos{}
		memory = Memory{}
		for i := range saved {
			memory.Restore(&saved[i])
		}
	}
	assert.Greater(t, copies, 500)
}

func TestAMemoryIsBounded(t *testing.T) {
	var memory Memory
	for i := uint64(1); i <= MaxMemos+10; i++ {
		memory.Add(Memo{Post: i, Author: i}, new(Memos))
	}
	assert.Len(t, memory.queue, MaxMemos)
	assert.Len(t, memory.byAuthor, MaxMemos)
	assert.False(t, memory.Tracks(10))
	assert.True(t, memory.Tracks(11))
}

func FuzzMemos(f *testing.F) {
	f.Add((&Memos{First: 3, Oldest: 1, List: []Memo{{Post: 1, Words: 2, At: 3, Window: 4}}}).Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		run, err := DecodeMemos(data)
		if err != nil || len(run.List) == 0 {
			return
		}
		again, err := DecodeMemos(run.Encode())
		require.NoError(t, err)
		require.Equal(t, run, again)
	})
}
