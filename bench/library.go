//go:build linux

package main

import (
	"errors"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/match"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

// library times package match alone, on posts that are already decoded.
func (b *bench) library() error {
	rules, err := b.readRules(-1)
	posts, postsErr := b.decodedPosts()
	if err != nil || postsErr != nil {
		return errors.Join(err, postsErr)
	}
	index, err := indexOf(rules, posts)
	if err != nil {
		return err
	}
	var rates []float64
	for range b.Rounds {
		rates = append(rates, float64(len(posts))/matchAll(index, posts).Seconds())
	}
	b.rate("The `match` library", median(rates))

	// Each step deletes a rule, and brings back one that has been gone for a while.
	change := func(first int) error {
		for step := first; step < first+addsAtOnce; step++ {
			index.Delete(match.ID(step % len(rules)))
			if step >= changingRules {
				back := (step - changingRules) % len(rules)
				if err := add(index, back, rules[back]); err != nil {
					return err
				}
			}
		}
		return nil
	}
	// Passes are short, so that the machine's noise affects both sides alike. Each four in a row use the same posts.
	const parts = 4
	return costOfChanges(8*parts*b.Rounds, change, func(n int) (time.Duration, error) {
		size := len(posts) / parts
		return matchAll(index, posts[n/4%parts*size:][:size]), nil
	})
}

// readRules returns the workload's first rules, or all of them if most is negative.
func (b *bench) readRules(most int) (rules []string, _ error) {
	file, err := os.Open(b.file("rules.jsonl"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for r, err := range rulefile.ReadRules(file, false) {
		if err != nil || len(rules) == most {
			return rules, err
		}
		rules = append(rules, strings.Clone(r.Value))
	}
	return rules, nil
}

func (b *bench) decodedPosts() ([]post.Post, error) {
	var d native.Decoder
	posts := make([]post.Post, len(b.posts))
	for i, line := range b.posts {
		if err := d.Decode(line, &posts[i]); err != nil {
			return nil, err
		}
	}
	return posts, nil
}

func add(index *match.Index, id int, src string) error {
	r, err := rule.Parse(src)
	if err == nil {
		index.Add(match.ID(id), r)
	}
	return err
}

// indexOf returns an index that is tuned on the first of the posts, as the command's is.
func indexOf(rules []string, posts []post.Post) (*match.Index, error) {
	index := match.New()
	for id, src := range rules {
		if err := add(index, id, src); err != nil {
			return nil, err
		}
	}
	index.Tune()
	matchAll(index, posts[:min(len(posts), 8192)])
	index.Tune()
	runtime.GC()
	return index, nil
}

// matchAll matches each post once, on all cores.
func matchAll(index *match.Index, posts []post.Post) time.Duration {
	const step = 256
	var next atomic.Int64
	var workers sync.WaitGroup
	started := time.Now()
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			matcher := index.NewMatcher()
			var ids []match.ID
			for start := int(next.Add(step)) - step; start < len(posts); start = int(next.Add(step)) - step {
				for i := start; i < min(start+step, len(posts)); i++ {
					ids = matcher.Match(ids[:0], &posts[i])
				}
			}
		})
	}
	workers.Wait()
	return time.Since(started)
}
