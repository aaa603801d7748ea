package demo

import (
	"math/rand/v2"
	"regexp"
	"strings"
)

// random makes the world's choices. It is not safe for concurrent use.
type random struct{ *rand.Rand }

// seeded returns a source that makes the same choices each time.
func seeded(seed uint64) random { return random{rand.New(rand.NewPCG(seed, 1))} }

func unseeded() random { return seeded(rand.Uint64()) }

func (r random) chance(percent int) bool { return r.IntN(100) < percent }

func pick[T any](r random, items []T) T { return items[r.IntN(len(items))] }

// pickSkewed picks early items far more often than late ones, like real popularity.
func pickSkewed[T any](r random, items []T) T {
	return items[int(r.Float64()*r.Float64()*float64(len(items)))]
}

var choices = regexp.MustCompile(`\{[^{}]*\}`)

// expand turns a template into a text, with one of the choices of each {this|that}.
func (r random) expand(phrase string) string {
	return strings.TrimSpace(choices.ReplaceAllStringFunc(phrase, func(braced string) string {
		return pick(r, strings.Split(braced[1:len(braced)-1], "|"))
	}))
}
