package rule_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

func TestALongMatchPausesAndCanBeGivenUp(t *testing.T) {
	filler := strings.Repeat("é \xff", 20_000)
	for text, want := range map[string]bool{
		filler + " heron 7":    true,
		filler + " heron 7 ":   false,
		filler + "xheron 7":    false,
		"heron 7\n" + filler:   false,
		filler + "\nHERONS, 7": true,
	} {
		r, err := rule.Parse(`regex:"\bheron.{1,20}\d$"`)
		require.NoError(t, err)
		p := &post.Post{Text: text}
		assert.Equal(t, want, r.Matches(p))
		assert.Greater(t, r.RegexSteps(p), int64(20*len(text)))

		pauses := 0
		assert.Equal(t, want, r.MatchesWith(p, func() bool {
			pauses++
			return true
		}))
		assert.Greater(t, pauses, 10)

		pauses = 0
		r.MatchesWith(p, func() bool {
			pauses++
			return pauses < 3
		})
		assert.Equal(t, 3, pauses)
	}
}
