// Package spam detects spam in comments, with a classifier that learns from examples, and a client for Akismet.
package spam

import (
	"html"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/millrace/millrace/internal/text/words"
)

// MinExamples of each kind are needed before a classifier says anything.
const MinExamples = 20

// Example is a text that someone has labelled.
type Example struct {
	Text string
	Spam bool
}

// Classifier is a logistic regression on words and pairs of words. It is immutable, and nil is an untrained one.
type Classifier struct {
	// weights are by the hash of a feature, so memory does not grow with the vocabulary.
	weights [1 << featureBits]float32
	bias    float64
}

const (
	featureBits = 20
	// Only the first maxWords of a text count, since spam makes its pitch early.
	maxWords = 500
)

// features returns the hash of each distinct word and pair of adjacent words. Links count by their words, and as
// feature 0.
func features(splitter *words.Splitter, text string) []uint32 {
	const mix = 0x9e3779b97f4a7c15
	text = html.UnescapeString(text)
	terms := splitter.Append(nil, text, 1, 0)
	terms = terms[:min(len(terms), maxWords)]
	found := make([]uint32, 0, 2*len(terms)+1)
	var before uint64
	for _, term := range terms {
		word := (term.Lo*mix>>29 ^ term.Lo ^ term.Hi*mix) * mix
		pair := (before>>7 ^ before ^ word>>13) * mix
		found = append(found, uint32(word>>(64-featureBits)), uint32(pair>>(64-featureBits)))
		before = word
	}
	if Links(text) > 0 {
		found = append(found, 0)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// Train fits a classifier by stochastic gradient descent, deterministically. It returns nil for too few examples.
// Both kinds weigh the same in total, or a moderator who mostly confirms spam would teach it that everything is.
func Train(examples []Example) *Classifier {
	var splitter words.Splitter
	var counts [2]float64
	rows := make([][]uint32, len(examples))
	labels := make([]int, len(examples))
	for i, e := range examples {
		rows[i] = features(&splitter, e.Text)
		if e.Spam {
			labels[i] = 1
		}
		counts[labels[i]]++
	}
	if min(counts[0], counts[1]) < MinExamples {
		return nil
	}
	const rounds, decay = 20, 1e-3
	c := new(Classifier)
	random := rand.New(rand.NewPCG(1, 1))
	for round := range rounds {
		rate := 0.2 / (1 + float64(round)/4)
		for _, i := range random.Perm(len(rows)) {
			share := min(float64(len(rows))/2/counts[labels[i]], 20)
			step := rate * share * (float64(labels[i]) - c.chance(rows[i]))
			c.bias += step
			for _, f := range rows[i] {
				c.weights[f] += float32(step - rate*decay*float64(c.weights[f]))
			}
		}
	}
	return c
}

func (c *Classifier) chance(features []uint32) float64 {
	sum := c.bias
	for _, f := range features {
		sum += float64(c.weights[f])
	}
	return 1 / (1 + math.Exp(-sum))
}

// Score returns the chance that a text is spam. An untrained classifier gives zero.
func (c *Classifier) Score(text string) float64 {
	if c == nil {
		return 0
	}
	return c.chance(features(new(words.Splitter), text))
}

// Links counts the URLs in a text.
func Links(text string) int {
	var entities words.Entities
	entities.Find(text)
	return len(entities.URLs)
}
