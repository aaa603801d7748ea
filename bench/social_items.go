//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/millrace/millrace/client"
)

// items measures warm homes with their counts and the reader's own reactions, newest first and ranked.
func (b *bench) items(ctx context.Context, c client.Client, w *community) error {
	reactions := w.take(b.Reactions / 10)
	sizes := w.homeSizes()
	var readers []int
	var paths, ranked []string
	for user, size := range sizes {
		if size >= 20 {
			readers = append(readers, user)
			paths = append(paths, homePath(w.accounts[user]))
		}
		if size >= 1000 && len(ranked) < 100 {
			ranked = append(ranked, homePath(w.accounts[user])+"?rank=top")
		}
	}
	if len(ranked) == 0 {
		return errors.New("no home has 1,000 posts to rank")
	}
	peer, err := b.postgresPages(ctx, w, reactions, readers)
	if err != nil {
		return err
	}

	if err := b.command(ctx, "import", "follows", b.Graph, "--strict", "--url", c.URL, "--key", c.Key).Run(); err != nil {
		return err
	}
	if err := w.sendPosts(ctx, c); err != nil {
		return err
	}
	if _, err := sendReactions(ctx, c, w.lines(reactions)); err != nil {
		return err
	}
	if _, _, err := hammer(ctx, c, inOrder(paths)); err != nil {
		return err
	}
	counted, own, err := shareWithReactions(ctx, c, paths[:min(len(paths), 500)])
	if err != nil {
		return err
	}
	err = b.profiled(ctx, c, "items", func() error {
		ours, plain, size, err := b.againstFixedBytes(ctx, c, paths)
		if err != nil {
			return err
		}
		fmt.Printf("| A warm page of 20 items (%.1f kB; %.0f%% with reactions, %.0f%% with the reader's), of %s homes at random "+
			"| %s pages/s | %.2f of net/http's %s; %.1f times PostgreSQL's %s |\n", float64(size)/1000, 100*counted, 100*own,
			humanize.Comma(int64(len(paths))), rounded(ours), ours/plain, rounded(plain), ours/peer, rounded(peer))
		return nil
	})
	if err != nil {
		return err
	}
	return b.profiled(ctx, c, "ranked", func() error { return timeRanked(ctx, c, ranked) })
}

// homeSizes returns how many posts each account's home has.
func (w *community) homeSizes() []int {
	sizes := make([]int, len(w.accounts))
	for _, author := range w.authors {
		sizes[author]++
		for _, follower := range w.followers[author] {
			sizes[follower]++
		}
	}
	return sizes
}

// shareWithReactions returns how many of some full pages' items have counts, and how many the reader's own reactions.
func shareWithReactions(ctx context.Context, c client.Client, paths []string) (counted, own float64, _ error) {
	for _, path := range paths {
		page, err := client.Call[countedItems](ctx, c, http.MethodGet, path, nil)
		if err != nil || len(page.Items) != 20 {
			return 0, 0, errors.Join(fmt.Errorf("%s has %d items", path, len(page.Items)), err)
		}
		for _, item := range page.Items {
			counted += float64(min(len(item.Counts.Reactions), 1))
			own += float64(min(len(item.Viewer.Reactions), 1))
		}
	}
	items := float64(20 * len(paths))
	return counted / items, own / items, nil
}

func timeRanked(ctx context.Context, c client.Client, paths []string) error {
	if _, err := timeRequests(ctx, c, slices.Repeat(paths, 2), nil); err != nil {
		return err
	}
	times, err := timeRequests(ctx, c, slices.Repeat(paths, 5), nil)
	if err == nil {
		slices.Sort(times)
		row(fmt.Sprintf("A ranked page over 1,000 candidates, warm, of %d homes: median, 99th percentile", len(paths)),
			"%.1f, %.1f ms", median(times), times[len(times)*99/100])
	}
	return err
}
