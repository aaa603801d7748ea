package matches

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
)

func ruleJSON(id, tag string) string { return string(native.AppendMatchingRule(nil, id, tag)) }

func stored(t *testing.T, data []byte, id stream.ID) Hits {
	segment, err := OpenSegment(eventlog.Entry{Data: data})
	require.NoError(t, err)
	hits, err := segment.HitsOf(id)
	require.NoError(t, err)
	return hits
}

func TestAReferenceKeepsAnyIDAndNoTag(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"", "0", "00", "7", "r", `"`, `\`, `\\"`, `","tag":"`, `"},{"id":"`, "é", "9223372036854775807", "99999"}
	text := func() (s string) {
		for range 1 + random.IntN(3) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	var inline Hits
	direct := Hits{ByReference: true}
	var want [][]string
	for p := range eventlog.Position(2000) {
		want = append(want, nil)
		for range 1 + random.IntN(5) {
			id, tag := text(), text()
			inline.Add(Hit{Position: p + 1}, ruleJSON(id, tag))
			direct.Add(Hit{Position: p + 1}, ruleJSON(id, tag))
			want[p] = append(want[p], fmt.Sprint(string(input.AppendString(nil, id)), tag != ""))
		}
	}
	for _, hits := range []*Hits{inline.withReferences(), &direct} {
		read := stored(t, encodeSegment(Span{Through: 2000}, []Part{{1, hits}}), 1)
		require.Len(t, read.List, len(want))
		for i := range read.List {
			var got []string
			require.NoError(t, EachReference(read.RulesOf(i), func(id []byte, tagged bool) {
				got = append(got, fmt.Sprint(`"`+string(id)+`"`, tagged))
			}))
			require.Equal(t, want[i], got)
		}
	}
}

// firstFormat encodes hits as release 1 did.
func firstFormat(id stream.ID, hits *Hits) []byte {
	var list []byte
	var before Hit
	for _, hit := range hits.List {
		list = pack.AppendUint(list, hit.Position-before.Position)
		list = pack.AppendUint(list, hit.end-before.end)
		list = pack.AppendUint(list, hit.Detail)
		before = hit
	}
	data := pack.AppendUint([]byte{1}, hits.last())
	data = pack.AppendUint(data, id)
	data = pack.AppendBytes(data, list)
	return pack.AppendBytes(data, hits.rules)
}

func TestSegmentsTakeUnderHalfOfTheFirstFormatWhichStillReads(t *testing.T) {
	for name, rule := range map[string]func(int) string{
		"numbered": func(n int) string { return ruleJSON(fmt.Sprint("r", n), "") },
		"derived":  func(n int) string { return ruleJSON(fmt.Sprint(uint64(n)*0x9E3779B97F4A7C15>>1), "") },
		"tagged":   func(n int) string { return ruleJSON(fmt.Sprint("rule-", n, "-x"), strings.Repeat("t", 20)) },
	} {
		random := rand.New(rand.NewPCG(3, 4))
		var hits Hits
		for p := range eventlog.Position(1000) {
			for range 16 {
				hits.Add(Hit{Position: p + 1, Detail: uint64(p % 3)}, rule(random.IntN(1_000_000)))
			}
		}
		old := firstFormat(7, &hits)
		assert.Equal(t, Hits{List: hits.List, rules: hits.rules}, stored(t, old, 7), name)
		assert.Less(t, len(encodeSegment(Span{Through: 1000}, []Part{{7, hits.withReferences()}})), len(old)/2, name)
	}
}

func TestASegmentKeepsOnlyTheLastOfARunOfLimitsOrThrottles(t *testing.T) {
	var hits Hits
	kinds := []Kind{Matched, OverLimit, OverLimit, Matched, Throttled, Throttled, Throttled}
	for i, detail := range []uint64{0, 1, 2, 0, 4, 4, 6} {
		hits.Add(Hit{Position: eventlog.Position(i + 1), Kind: kinds[i], Detail: detail}, "")
	}
	hits.SetCount(stream.DayCount{Day: 3, Matches: 1})
	hits.SetCount(stream.DayCount{Day: 3, Matches: 1, LeftOut: 2})
	hits.SetCount(stream.DayCount{Day: 4, Matches: 1})
	read := stored(t, encodeSegment(Span{Through: 7}, []Part{{1, &hits}}), 1)
	assert.Equal(t, []Hit{hits.List[0], hits.List[2], hits.List[3], hits.List[5], hits.List[6]}, read.List)
	assert.Equal(t, []stream.DayCount{{Day: 3, Matches: 1, LeftOut: 2}, {Day: 4, Matches: 1}}, read.Counts)
}

func TestThrottledStreamsShareTheirRoomFairly(t *testing.T) {
	assert.EqualValues(t, 100, fairShare([]uint64{30, 60}, 100), "all fit")
	assert.EqualValues(t, 90, fairShare([]uint64{500, 10}, 100), "a small one leaves the rest")
	assert.EqualValues(t, 45, fairShare([]uint64{500, 10, 46}, 100))
}

func FuzzSegment(f *testing.F) {
	var run Hits
	run.Add(Hit{Position: 5, Detail: 7}, `{"id":"a1"}`)
	run.Add(Hit{Position: 9}, "")
	run.SetCount(stream.DayCount{Day: 1, Matches: 1})
	f.Add(firstFormat(1, &run))
	f.Add(encodeSegment(Span{Through: 9}, []Part{{1, run.withReferences()}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		segment, err := OpenSegment(eventlog.Entry{Data: data})
		if err != nil {
			return
		}
		found, err := segment.HitsOf(1)
		if err != nil {
			return
		}
		for i := range found.List {
			_ = EachReference(found.RulesOf(i), func([]byte, bool) {})
			found.List[i].Kind = Matched
		}
		again := stored(t, encodeSegment(segment.Span, []Part{{1, &found}}), 1)
		for i := range found.List {
			require.Equal(t, found.RulesOf(i), again.RulesOf(i))
		}
	})
}
