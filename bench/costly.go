//go:build linux

package main

import (
	"strconv"
	"strings"

	"github.com/millrace/millrace/match"
	"github.com/millrace/millrace/post"
)

// costly times matching on one core against indexes that hold only expensive rules: with the workload's posts, and with
// a worst-case post.
func (b *bench) costly() error {
	posts, err := b.decodedPosts()
	if err != nil {
		return err
	}
	posts = posts[:min(len(posts), 10_000)]
	groups := strings.Join(numbered(40, "(the OR aN OR bN)"), " ")
	accounts := strings.Join(numbered(3000, "from:uN"), " OR ")
	near := `"` + strings.Repeat("a ", 63)
	longest := strings.Repeat("a ", 128<<10-1)
	for _, c := range []struct {
		name  string
		rules []string
		worst string
	}{
		{"One plain word", []string{"a"}, longest},
		{"40 OR groups joined by AND", []string{groups}, strings.Join(numbered(40, "aN bN"), " ")},
		{"3,000 accounts in one OR", []string{accounts}, "the"},
		{"… and a common word", []string{"the (" + accounts + ")"}, "the"},
		{"… negated", []string{"the -(" + accounts + ")"}, "the"},
		{"100,000 rules on a common word, each with a rare one", numbered(100_000, "the wN"), "the w7"},
		{"… with nothing else, so that all match", numbered(100_000, "the"), "the"},
		{"… each with its own negation, so that all match", numbered(100_000, "the -wN"), "the"},
		{"64 words within a slop of 50, against 256 KiB of one word", []string{near + `a"~50`, near + `b"~50`}, longest + "b"},
		{"… within a slop of 1, against 256 KiB of near misses", []string{near + `a"~1`},
			strings.Repeat(longest[:2*62]+"c c ", 2048)},
	} {
		index, err := indexOf(c.rules, posts)
		if err != nil {
			return err
		}
		matcher := index.NewMatcher()
		var ids []match.ID
		micros := func(posts ...post.Post) float64 {
			return 1e6 / perSecond(posts, func(p post.Post) { ids = matcher.Match(ids[:0], &p) })
		}
		row(c.name+": an ordinary post, and its worst", "%.1f, %.1f µs", micros(posts...),
			micros(post.Post{Author: post.Author{ID: "u2999"}, Text: c.worst}))
	}
	return nil
}

// numbered returns copies of a pattern, with N counting from zero.
func numbered(count int, pattern string) []string {
	all := make([]string, count)
	for i := range all {
		all[i] = strings.ReplaceAll(pattern, "N", strconv.Itoa(i))
	}
	return all
}
