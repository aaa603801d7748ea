//go:build linux

package main

import (
	"maps"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/millrace/millrace/internal/codec/tabular"
)

// followGraph is who follows whom.
type followGraph struct {
	accounts  []string
	followers map[string][]string
}

func readGraph(path string) (*followGraph, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	g := &followGraph{followers: map[string][]string{}}
	for f, err := range tabular.ReadFollows(file) {
		if err != nil {
			return nil, err
		}
		if f.Err != nil {
			return nil, f.Err
		}
		if _, known := g.followers[f.Follower]; !known {
			g.followers[f.Follower] = nil
		}
		if f.Follower != f.Followed {
			g.followers[f.Followed] = append(g.followers[f.Followed], f.Follower)
		}
	}
	g.accounts = slices.Sorted(maps.Keys(g.followers))
	return g, nil
}

// authors picks accounts uniformly, and the same ones for the same seed. It also counts their followers, which are
// the deliveries.
func (g *followGraph) authors(seed uint64, count int) (authors []string, deliveries int) {
	rng := rand.New(rand.NewPCG(seed, 1))
	for range count {
		author := g.accounts[rng.IntN(len(g.accounts))]
		authors = append(authors, author)
		deliveries += len(g.followers[author])
	}
	return authors, deliveries
}
