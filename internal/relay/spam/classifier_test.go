package spam_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/tabular"
	"github.com/millrace/millrace/internal/relay/spam"
)

func TestItLearnsOnceItHasEnoughOfBothKinds(t *testing.T) {
	var examples []spam.Example
	for i := range 50 * spam.MinExamples {
		examples = append(examples, spam.Example{Text: fmt.Sprintf("Buy cheap pills now, offer %d", i), Spam: true})
	}
	for i := range spam.MinExamples {
		require.Nil(t, spam.Train(examples))
		examples = append(examples, spam.Example{Text: fmt.Sprintf("I liked the part about otters on page %d", i)})
	}
	c := spam.Train(examples)
	assert.Greater(t, c.Score("CHEAP PILLS, buy now"), 0.9)
	assert.Less(t, c.Score("The otters were the best part"), 0.5)
	assert.Less(t, c.Score("Une phrase jamais vue"), 0.5, "fifty times as much spam must not make the unknown spam")
	assert.Zero(t, (*spam.Classifier)(nil).Score("cheap pills"))
}

func TestItIsRightNineTimesInTenOnAnotherVideosComments(t *testing.T) {
	if os.Getenv("MILLRACE_TESTDATA") == "" {
		t.Skip("MILLRACE_TESTDATA is not set")
	}
	names, err := filepath.Glob(filepath.Join(os.Getenv("MILLRACE_TESTDATA"), "data", "spam", "*.csv"))
	require.NoError(t, err)
	require.Len(t, names, 3)
	files := make([][]spam.Example, len(names))
	for i, name := range names {
		file, err := os.Open(name)
		require.NoError(t, err)
		for e, err := range tabular.ReadLabelled(file) {
			require.NoError(t, err)
			require.NoError(t, e.Err)
			files[i] = append(files[i], spam.Example{Text: e.Text, Spam: e.Spam})
		}
		require.NoError(t, file.Close())
	}
	for i, tried := range files {
		c := spam.Train(slices.Concat(files[(i+1)%3], files[(i+2)%3]))
		var right, good, stopped float64
		for _, e := range tried {
			guess := c.Score(e.Text) >= 0.5
			if guess == e.Spam {
				right++
			}
			if !e.Spam {
				good++
				if guess {
					stopped++
				}
			}
		}
		t.Logf("%s: %d comments, right %.1f%%, good ones stopped %.1f%%", filepath.Base(names[i]), len(tried),
			100*right/float64(len(tried)), 100*stopped/good)
		assert.GreaterOrEqual(t, right/float64(len(tried)), 0.9)
	}
}

func FuzzScore(f *testing.F) {
	var examples []spam.Example
	for i := range 2 * spam.MinExamples {
		examples = append(examples, spam.Example{Text: fmt.Sprint("word", i%2), Spam: i%2 == 0})
	}
	classifier := spam.Train(examples)
	f.Add(`word0 &amp; <a href="https://zoo.example/a">www.zoo.example</a> 水獺`)
	f.Fuzz(func(t *testing.T, text string) {
		score := classifier.Score(text)
		require.True(t, 0 <= score && score <= 1 && spam.Links(text) <= len(text))
	})
}
