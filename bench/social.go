//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/test/harness"
)

const (
	// skew is the power to which a uniform number is raised to choose a post. The top 1% of posts get 32% of reactions.
	skew = 4
	// scatter is a prime above any count of posts or accounts. Multiplying by it shuffles their numbers.
	scatter = 1_000_000_007
)

// community is the workload's posts by a graph's accounts, and a source of distinct reactions to them. Posts and
// accounts go by their numbers.
type community struct {
	accounts []string
	// followers are each account's, in order.
	followers [][]int
	authors   []int
	posts     [][]byte

	rng *rand.Rand
	// reactors counts how many have been tried for each post.
	reactors []int
}

type reaction struct {
	post, user int
	kind       string
}

func (b *bench) newCommunity(g *followGraph) *community {
	w := &community{accounts: g.accounts, rng: rand.New(rand.NewPCG(19, 1)), reactors: make([]int, len(b.posts))}
	for _, account := range g.accounts {
		var followers []int
		for _, follower := range g.followers[account] {
			number, _ := slices.BinarySearch(g.accounts, follower)
			followers = append(followers, number)
		}
		slices.Sort(followers)
		w.followers = append(w.followers, slices.Compact(followers))
	}
	for i, post := range b.posts {
		author := w.rng.IntN(len(w.accounts))
		_, rest, _ := bytes.Cut(post, []byte(`,"text":`))
		w.authors = append(w.authors, author)
		w.posts = append(w.posts, fmt.Appendf(nil, `{"id":%q,"author":%q,"text":%s`, postID(i), w.accounts[author], rest))
	}
	return w
}

// postID scatters as a network's ids do.
func postID(number int) string { return fmt.Sprintf("%016x", uint64(number+1)*0x9E3779B97F4A7C15) }

// next returns a reaction that has not been made. A post's first are from a quarter of its author's followers, so that
// readers find their own on their pages.
func (w *community) next() reaction {
	for {
		post := int(math.Pow(w.rng.Float64(), skew)*float64(len(w.posts))) * scatter % len(w.posts)
		followers := w.followers[w.authors[post]]
		fans := (len(followers) + 3) / 4
		n := w.reactors[post]
		w.reactors[post]++
		kind := [...]string{"love", "love", "haha", "bookmark", "like"}[min(w.rng.IntN(25), 4)]
		if n < fans {
			return reaction{post, followers[(post+n)%len(followers)], kind}
		}
		user := (post + n) * scatter % len(w.accounts)
		if _, follows := slices.BinarySearch(followers, user); !follows && n-fans < len(w.accounts) {
			return reaction{post, user, kind}
		}
	}
}

func (w *community) take(count int) []reaction {
	reactions := make([]reaction, count)
	for i := range reactions {
		reactions[i] = w.next()
	}
	return reactions
}

func (w *community) lines(reactions []reaction) (body []byte) {
	for _, r := range reactions {
		body = fmt.Appendf(body, `{"post":"%s","user":"%s","kind":"%s"}`+"\n", postID(r.post), w.accounts[r.user], r.kind)
	}
	return body
}

// social runs the benchmarks of reactions, items and ranking, each on a new server.
func (b *bench) social(ctx context.Context) error {
	g, err := readGraph(b.Graph)
	if err != nil {
		return err
	}
	for _, part := range []struct {
		name string
		run  func(context.Context, client.Client, *community) error
	}{{"items", b.items}, {"reactions", b.reactions}, {"viral", b.viral}} {
		if !b.wants(part.name) {
			continue
		}
		folder := filepath.Join(b.dir, part.name)
		server, err := harness.Start(ctx, b.binary, folder, "--cache-memory", "2GiB")
		if err != nil {
			return err
		}
		err = part.run(ctx, server.Client, b.newCommunity(g))
		server.Kill()
		if err := errors.Join(err, os.RemoveAll(folder)); err != nil {
			return err
		}
	}
	return nil
}

func (w *community) sendPosts(ctx context.Context, c client.Client) error {
	return errors.Join(ingest(ctx, c, bytes.Join(w.posts, nil), len(w.posts)), settle(ctx, c))
}

// sendReactions returns how many a second were taken in one request, until every read showed them.
func sendReactions(ctx context.Context, c client.Client, body []byte) (float64, error) {
	lines := bytes.Count(body, []byte("\n"))
	started := time.Now()
	reply, err := client.Call[struct{ Accepted int }](ctx, c, http.MethodPost, "/v1/reactions", body)
	if err != nil || reply.Accepted != lines {
		return 0, errors.Join(fmt.Errorf("%d of %d reactions were accepted", reply.Accepted, lines), err)
	}
	err = settle(ctx, c)
	return float64(lines) / time.Since(started).Seconds(), err
}

func rounded(rate float64) string { return humanize.Comma(int64(rate/100) * 100) }

// timeRequests returns the milliseconds that each request took. before, unless it is nil, comes ahead of each, untimed.
func timeRequests(ctx context.Context, c client.Client, paths []string, before func() error) (times []float64, _ error) {
	for _, path := range paths {
		if before != nil {
			if err := before(); err != nil {
				return nil, err
			}
		}
		started := time.Now()
		if _, err := client.Call[struct{}](ctx, c, http.MethodGet, path, nil); err != nil {
			return nil, err
		}
		times = append(times, time.Since(started).Seconds()*1000)
	}
	return times, nil
}
