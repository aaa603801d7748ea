//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/millrace/millrace/client"
)

type timelineStats struct {
	Queues, Deliveries int
	FollowerLoads      int `json:"follower_loads"`
}

func readTimelineStats(ctx context.Context, c client.Client) (timelineStats, error) {
	stats, err := client.Call[struct{ Timelines timelineStats }](ctx, c, http.MethodGet, client.Path("stats"), nil)
	return stats.Timelines, err
}

// wholeServer times posts from ingest until they are in every follower's queue, with every home in memory.
func (b *bench) wholeServer(ctx context.Context, c client.Client, g *followGraph, redis float64) error {
	started := time.Now()
	if err := b.command(ctx, "import", "follows", b.Graph, "--strict", "--url", c.URL, "--key", c.Key).Run(); err != nil {
		return err
	}
	if err := settle(ctx, c); err != nil {
		return err
	}
	row("Importing the graph's follows", "%.0f s", time.Since(started).Seconds())
	if err := readHomes(ctx, c, g.accounts, func(string, home) error { return nil }); err != nil {
		return err
	}

	passes := []string{
		"The server, from ingest with fsync until stored and readable: first pass, loading followers",
		"… second pass",
	}
	err := b.profiled(ctx, c, "posts", func() error {
		for pass, measure := range passes {
			authors, deliveries := g.authors(uint64(pass), 2*len(b.posts))
			took, _, err := b.deliver(ctx, c, g, fmt.Sprint(pass), authors, deliveries)
			if err != nil {
				return err
			}
			deliveryRate(measure, float64(deliveries)/took.Seconds(), redis)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return b.profiled(ctx, c, "unrepeated", func() error { return b.unrepeatedAuthors(ctx, c, g, redis) })
}

// unrepeatedAuthors has every account post once, in a random order, while no followers are cached.
func (b *bench) unrepeatedAuthors(ctx context.Context, c client.Client, g *followGraph, redis float64) error {
	const rounds = 5
	follows := 0
	for _, followers := range g.followers {
		follows += len(followers)
	}
	var rates []float64
	for round := range rounds {
		// A new follower of everyone empties the cache. The deliveries to these few are not counted in the rate.
		var lines []byte
		for _, account := range g.accounts {
			lines = fmt.Appendf(lines, "newcomer%d %s\n", round, account)
		}
		if err := bulk(ctx, c, "/v1/follows", lines); err != nil {
			return err
		}
		authors := slices.Clone(g.accounts)
		rand.New(rand.NewPCG(uint64(round), 2)).Shuffle(len(authors), func(i, j int) {
			authors[i], authors[j] = authors[j], authors[i]
		})
		took, loads, err := b.deliver(ctx, c, g, fmt.Sprint("once", round), authors, follows+(round+1)*len(authors))
		if err != nil || loads != len(authors) {
			return errors.Join(fmt.Errorf("the followers of %d authors in %d were loaded", loads, len(authors)), err)
		}
		rates = append(rates, float64(follows)/took.Seconds())
	}
	deliveryRate("… when no author repeats, so that each post's followers are read from the store", median(rates), redis)
	return nil
}

// deliver sends a post by each of the authors, and checks the number of deliveries to their followers. It returns how
// long that took, and for how many authors the server loaded followers.
func (b *bench) deliver(
	ctx context.Context, c client.Client, g *followGraph, prefix string, authors []string, deliveries int,
) (took time.Duration, loads int, err error) {
	body := b.postsOf(authors, prefix)
	before, beforeErr := readTimelineStats(ctx, c)
	started := time.Now()
	err = errors.Join(ingest(ctx, c, body, len(authors)), settle(ctx, c))
	took = time.Since(started)
	after, afterErr := readTimelineStats(ctx, c)
	if err = errors.Join(err, beforeErr, afterErr); err != nil {
		return 0, 0, err
	}
	// An author's own home gets each post too.
	wanted := deliveries + len(authors)
	if got := after.Deliveries - before.Deliveries; got != wanted || after.Queues != len(g.accounts) {
		return 0, 0, fmt.Errorf("wanted %d queues and %d deliveries, but got %d and %d", len(g.accounts), wanted,
			after.Queues, got)
	}
	return took, after.FollowerLoads - before.FollowerLoads, nil
}

// postsOf returns a post by each of the authors: the workload's, over and over under new ids.
func (b *bench) postsOf(authors []string, prefix string) (body []byte) {
	for i, author := range authors {
		line := bytes.TrimSpace(b.posts[i%len(b.posts)])
		body = withID(body, line[:len(line)-1], fmt.Sprintf("%s%d-", prefix, i/len(b.posts)))
		// Of two fields with one name, the later counts.
		body = fmt.Appendf(body, `,"author":%q}`+"\n", author)
	}
	return body
}
