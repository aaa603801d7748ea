package rule_test

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/match"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

type ruleCase struct {
	Rule             string
	Post             json.RawMessage
	Matches, Invalid bool
}

func readCases(t testing.TB) (cases []ruleCase) {
	for _, name := range []string{"testdata/cases.jsonl", "testdata/more_cases.jsonl", "testdata/words.jsonl"} {
		data, err := os.ReadFile(name)
		require.NoError(t, err)
		for line := range bytes.Lines(data) {
			var c ruleCase
			require.NoError(t, json.Unmarshal(line, &c))
			cases = append(cases, c)
		}
	}
	return cases
}

func TestCases(t *testing.T) {
	for _, c := range readCases(t) {
		r, err := rule.Parse(c.Rule)
		if c.Invalid {
			assert.Error(t, err, c.Rule)
			continue
		}
		require.NoError(t, err, c.Rule)
		var p post.Post
		require.NoError(t, new(native.Decoder).Decode(c.Post, &p))
		index := match.New()
		index.Add(1, r)

		assert.Equal(t, c.Matches, r.Matches(&p), "%s on %s", c.Rule, c.Post)
		assert.Equal(t, c.Matches, r.Explain(&p).Clause.Held, "explaining %s on %s", c.Rule, c.Post)
		assert.Equal(t, c.Matches, len(index.NewMatcher().Match(nil, &p)) == 1, "indexed %s on %s", c.Rule, c.Post)
		new(native.Encoder).Complete(&p)
		assert.Equal(t, c.Matches, r.Matches(&p), "%s on %s as stored", c.Rule, c.Post)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range readCases(f) {
		f.Add(c.Rule, string(c.Post))
	}
	f.Fuzz(func(t *testing.T, src, text string) {
		r, err := rule.Parse(src)
		if err != nil {
			var refusal *rule.Error
			require.ErrorAs(t, err, &refusal)
			require.NotEmpty(t, refusal.Hint)
			require.LessOrEqual(t, refusal.Position, len(src)+1)
			return
		}
		again, err := rule.Parse(r.String())
		require.NoError(t, err, r.String())
		require.Equal(t, r.String(), again.String())

		index := match.New()
		index.Add(1, r)
		for _, p := range []*post.Post{{Text: text}, {Text: src}} {
			require.Equal(t, r.Matches(p), again.Matches(p))
			require.Equal(t, r.Matches(p), len(index.NewMatcher().Match(nil, p)) == 1)
		}
	})
}
