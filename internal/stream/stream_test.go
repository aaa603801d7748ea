package stream

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/post"
)

// The package is tested through the server, in test/e2e. These cover what that cannot reach quickly.

func TestOnlyAReaderThatMissedHitsIsSentToTheJournal(t *testing.T) {
	h := newHub(0, keptBytes)
	busy := h.open(1, 0)
	quiet := h.open(2, 0)
	waiting := h.look(quiet, 0).arrived
	const last = keptGenerations + 10
	for p := eventlog.Position(1); p <= last; p++ {
		h.deliver(p, func() { h.add(busy, p, "{}", 0) })
		h.saved(h.seal())
	}
	assert.Len(t, busy.recent, keptGenerations)
	assert.True(t, h.look(busy, 9).saved)
	assert.Equal(t, []hit{{11, 2, 0}}, h.look(busy, 10).hits.list)
	assert.Equal(t, view{through: last, arrived: waiting}, h.look(quiet, 0), "and it was never woken")
}

func FuzzStored(f *testing.F) {
	var run hits
	run.add(5, `{"id":"a"}`, 7)
	run.add(9, "", 0)
	f.Add(encodeSegment(9, []part{{&mailbox{id: 1}, &run}}))
	e, err := (&change{action: changeRules, id: 1,
		RuleChange: rulefile.RuleChange{Add: []rulefile.Rule{{ID: "a", Value: "b"}}, Delete: []string{"c"}}}).event()
	require.NoError(f, err)
	f.Add(e.Body)
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = decodeChange(data)
		through, found, err := decodeSegment(eventlog.Entry{Data: data}, 1)
		if err != nil {
			return
		}
		_, again, err := decodeSegment(eventlog.Entry{Data: encodeSegment(through, []part{{&mailbox{id: 1}, &found}})}, 1)
		require.NoError(t, err)
		for i := range found.list {
			require.Equal(t, found.rulesOf(i), again.rulesOf(i))
		}
	})
}

func TestARecentPostIsEncodedOnceForAllReaders(t *testing.T) {
	d, encodings := new(Delivery), 0
	read := func(p eventlog.Position, name string) {
		e := Event{Post: []byte(`{"id":"p","text":"hi"}`), key: sharedKey{position: p}, delivery: d}
		data, err := e.Shared(name, func(p *post.Post) ([]byte, error) {
			encodings++
			return append(make([]byte, 0, recentBytes/10), p.Text...), nil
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
	assert.LessOrEqual(t, len(d.recent.young)+len(d.recent.old), 20)
}
