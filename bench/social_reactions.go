//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/millrace/millrace/client"
)

// reactions measures writes with fsync, in an empty store and in a full one, beside PostgreSQL.
func (b *bench) reactions(ctx context.Context, c client.Client, w *community) error {
	step := b.Reactions / 10
	first := w.take(step)
	peer, err := b.postgresReactions(ctx, w, first)
	if err != nil {
		return err
	}
	fmt.Printf("| PostgreSQL: an insert and a counter's update, after %s reactions | | %s a second |\n",
		humanize.Comma(int64(step)), rounded(peer))
	report := func(measure string, rate float64) {
		fmt.Printf("| %s | %s a second | %.1f times PostgreSQL |\n", measure, rounded(rate), rate/peer)
	}
	if err := w.sendPosts(ctx, c); err != nil {
		return err
	}
	made := map[int]int{}
	for i := range 11 {
		reactions := first
		if i > 0 {
			reactions = w.take(step)
		}
		count(made, reactions)
		body := w.lines(reactions)
		if i > 0 && i < 10 {
			if _, err := sendReactions(ctx, c, body); err != nil {
				return err
			}
			continue
		}
		var bulk, single float64
		err := b.profiled(ctx, c, fmt.Sprint("reactions-bulk", i), func() (err error) {
			bulk, err = sendReactions(ctx, c, body)
			return err
		})
		if err != nil {
			return err
		}
		report(fmt.Sprintf("Reactions in bulk, until stored and counted, after %s", humanize.Comma(int64(i*step))), bulk)
		err = b.profiled(ctx, c, fmt.Sprint("reactions-single", i), func() (err error) {
			single, err = b.reactSingly(ctx, c, w, made)
			return err
		})
		if err != nil {
			return err
		}
		report("… then one a request, on 32 connections", single)
	}
	return checkCounts(ctx, c, made)
}

// count adds reactions to what each post's counts should come to.
func count(made map[int]int, reactions []reaction) {
	for _, r := range reactions {
		if r.kind != client.Bookmark {
			made[r.post]++
		}
	}
}

// reactSingly returns how many a second were acknowledged and stored.
func (b *bench) reactSingly(ctx context.Context, c client.Client, w *community, made map[int]int) (float64, error) {
	reactions := w.take(b.Rounds * 20_000)
	count(made, reactions)
	paths := make([]string, len(reactions))
	for i, r := range reactions {
		paths[i] = client.Path("posts", postID(r.post), "reactions", r.kind, w.accounts[r.user])
	}
	started := time.Now()
	_, _, err := hammerWith(ctx, c, http.MethodPut, inOrder(paths))
	err = errors.Join(err, settle(ctx, c))
	return float64(len(paths)) / time.Since(started).Seconds(), err
}

// inOrder gives each path once, and then nothing.
func inOrder(paths []string) func() string {
	var taken atomic.Int64
	return func() string {
		if i := int(taken.Add(1)) - 1; i < len(paths) {
			return paths[i]
		}
		return ""
	}
}

type countedItems struct {
	Items []struct {
		Counts struct {
			Replies   int
			Reactions map[string]int
		}
		Viewer struct{ Reactions []string }
	}
}

// checkCounts compares the counts of the most popular post, and of a thousand others, with what was sent.
func checkCounts(ctx context.Context, c client.Client, made map[int]int) error {
	for post := range 1000 {
		reply, err := client.Call[countedItems](ctx, c, http.MethodGet, "/v1/posts?id="+postID(post), nil)
		if err != nil || len(reply.Items) != 1 {
			return errors.Join(fmt.Errorf("post %d is missing", post), err)
		}
		total := 0
		for _, count := range reply.Items[0].Counts.Reactions {
			total += count
		}
		if total != made[post] {
			return fmt.Errorf("post %d has %d reactions, and not %d", post, total, made[post])
		}
	}
	return nil
}
