package stream

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/rulefile"
)

func FuzzChange(f *testing.F) {
	rules := rulefile.RuleChange{Add: []rulefile.Rule{{ID: "a", Value: "b"}}, Delete: []string{"c"}}
	e, err := (&Change{Action: ChangeRules, ID: 1, RuleChange: rules}).Event()
	require.NoError(f, err)
	f.Add(e.Body)
	for _, c := range []ListChange{{EditList, []string{"a"}, []string{"b"}, 0}, {ExtendDraft, []string{"a"}, nil, 7}} {
		e, err = (&Change{Action: ChangeList, Name: "l", List: c}).Event()
		require.NoError(f, err)
		f.Add(e.Body)
	}
	f.Fuzz(func(_ *testing.T, data []byte) { _, _ = DecodeChange(data) })
}

func TestALargeChangeIsCompressedAndKeepsItsSize(t *testing.T) {
	var rules rulefile.RuleChange
	for i := range 1000 {
		rules.Add = append(rules.Add, rulefile.Rule{ID: strconv.Itoa(i), Value: "otter", Tag: strings.Repeat("a tag ", 100)})
	}
	e, err := (&Change{Action: ChangeRules, ID: 1, RuleChange: rules}).Event()
	require.NoError(t, err)
	c, err := DecodeChange(e.Body)
	require.NoError(t, err)
	require.Equal(t, rules, c.RuleChange)
	require.Greater(t, c.Size, 600_000)
	require.Less(t, len(e.Body), 60_000)
}

func TestTermsAreWordsAndOperators(t *testing.T) {
	for value, want := range map[string]int64{
		`otter`: 1, `(a OR b)(c AND -d)`: 4, `"sea otter" lang:en`: 3, "a\u3000b\nor": 3, strings.Repeat("x", 33): 2,
		`regex:"colou?r"`: 2, `a Regex:"(ab){600}"`: 454,
	} {
		require.Equal(t, want, CountTerms(value), value)
	}
}

func TestLongItemsMakeShortSteps(t *testing.T) {
	items := slices.Repeat([]string{strings.Repeat("a ", 255) + "a"}, 40)
	var sizes []int
	for step := range InSteps(items, 8<<10) {
		sizes = append(sizes, len(step))
	}
	require.Equal(t, []int{16, 16, 8}, sizes)
}
