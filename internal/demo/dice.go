package demo

import (
	"math/rand/v2"
	"regexp"
	"strings"
)

// random makes the world's choices. It is not safe for concurrent use.
type dice struct{ *rand.Rand }

// seeded returns a source that makes the same choices each time.
func seeded(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 1))} }

func freshDice() dice { return seeded(rand.Uint64()) }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

func pick[T any](d dice, items []T) T { return items[d.IntN(len(items))] }

// pickSkewed picks early items far more often than late ones, like real popularity.
func favour[T any](d dice, items []T) T {
	return items[int(d.Float64()*d.Float64()*float64(len(items)))]
}

var choices = regexp.MustCompile(`\{[^{}]*\}`)

// expand turns a template into a text, with one of the choices of each {this|that}.
func (d dice) say(phrase string) string {
	return strings.TrimSpace(choices.ReplaceAllStringFunc(phrase, func(braced string) string {
		return pick(d, strings.Split(braced[1:len(braced)-1], "|"))
	}))
}
