//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/test/harness"
)

// timelines measures homes on a real graph, beside Redis. The benchmark deliveries is its first part alone.
func (b *bench) timelines(ctx context.Context) error {
	g, err := readGraph(b.Graph)
	if err != nil {
		return err
	}
	redis, err := b.redis(ctx, g)
	if err != nil {
		return err
	}
	fmt.Printf("| Redis: deliveries/s | | %s |\n", humanize.Comma(int64(redis/1000)*1000))
	folder := filepath.Join(b.dir, "timelines")
	// Each step has a server of its own, which starts with nothing in memory.
	onNewServer := func(step func(client.Client) error) error {
		server, err := harness.Start(ctx, b.binary, folder, "--cache-memory", "2GiB")
		if err != nil {
			return err
		}
		return errors.Join(step(server.Client), server.Stop())
	}
	err = onNewServer(func(c client.Client) error {
		if err := b.wholeServer(ctx, c, g, redis); err != nil || !b.wants("timelines") {
			return err
		}
		return b.warmPages(ctx, c, g)
	})
	if err != nil || !b.wants("timelines") {
		return err
	}
	if err := onNewServer(func(c client.Client) error { return coldPages(ctx, c, g) }); err != nil {
		return err
	}
	if err := onNewServer(func(c client.Client) error { return millionFollowers(ctx, c) }); err != nil {
		return err
	}
	return b.fanoutAlone(ctx, g, folder, redis)
}

func deliveryRate(measure string, perSecond, redis float64) {
	fmt.Printf("| %s | %s deliveries/s | %.1f times Redis |\n", measure, humanize.Comma(int64(perSecond/1000)*1000),
		perSecond/redis)
}

type home struct {
	Items []struct{ Post struct{ ID string } }
}

func homePath(user string) string { return client.Path("users", user, "timeline") }

// readHomes reads each user's first page, and passes it to check, one at a time.
func readHomes(ctx context.Context, c client.Client, users []string, check func(user string, h home) error) error {
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for _, user := range users {
		group.Go(func() error {
			h, err := client.Call[home](ctx, c, http.MethodGet, homePath(user), nil)
			if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			return check(user, h)
		})
	}
	return group.Wait()
}

// settle waits until all that has been sent is stored and in timelines.
func settle(ctx context.Context, c client.Client) error {
	_, err := client.Call[home](ctx, c, http.MethodGet, client.Path("feeds", "none")+"?wait=true", nil)
	return err
}

func (b *bench) warmPages(ctx context.Context, c client.Client, g *followGraph) error {
	var paths []string
	err := readHomes(ctx, c, g.accounts, func(user string, h home) error {
		if len(h.Items) == 20 {
			paths = append(paths, homePath(user))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return b.profiled(ctx, c, "pages", func() error {
		ours, plain, size, err := b.againstFixedBytes(ctx, c, paths)
		if err == nil {
			fmt.Printf("| A warm page of 20 posts (%.1f kB), of %s homes at random | %s pages/s | %.2f of net/http's %s |\n",
				float64(size)/1000, humanize.Comma(int64(len(paths))), humanize.Comma(int64(ours/100)*100), ours/plain,
				humanize.Comma(int64(plain/100)*100))
		}
		return err
	})
}

// coldPages times the first read of each of some new readers, on a server that has just started.
func coldPages(ctx context.Context, c client.Client, g *followGraph) error {
	rng := rand.New(rand.NewPCG(100, 1))
	return timeColdHomes(ctx, c, "A cold page, for a reader who follows 500", "cold", func() string {
		return g.accounts[rng.IntN(len(g.accounts))]
	})
}

// millionFollowers times posts from sending until a follower has read them. Every follower can by then, as all merge
// in the same queue; a thousand whose homes are in memory and a thousand whose homes are not are checked afterwards.
func millionFollowers(ctx context.Context, c client.Client) error {
	const followers, sampled = 1_000_000, 1000
	var follows []byte
	for i := range followers {
		follows = fmt.Appendf(follows, "fan%d star\n", i)
	}
	if _, err := client.Call[struct{}](ctx, c, http.MethodPost, "/v1/follows", follows); err != nil {
		return err
	}
	sample := func(offset int) (fans []string) {
		for i := range sampled {
			fans = append(fans, fmt.Sprint("fan", i*(followers/sampled)+offset))
		}
		return fans
	}
	if err := errors.Join(settle(ctx, c), readHomes(ctx, c, sample(0), func(string, home) error { return nil })); err != nil {
		return err
	}
	var times []float64
	for n := range 10 {
		id := fmt.Sprint("star", n)
		leads := func(user string, h home) error {
			if len(h.Items) == 0 || h.Items[0].Post.ID != id {
				return fmt.Errorf("the home of %s does not start with %s", user, id)
			}
			return nil
		}
		started := time.Now()
		body := fmt.Appendf(nil, `{"id":%q,"author":"star","text":"Hello, all"}`, id)
		if _, err := client.Call[struct{}](ctx, c, http.MethodPost, "/v1/posts", body); err != nil {
			return err
		}
		err := readHomes(ctx, c, sample(0)[n:n+1], leads)
		times = append(times, time.Since(started).Seconds()*1000)
		if err = errors.Join(err, readHomes(ctx, c, append(sample(0), sample(n+1)...), leads)); err != nil {
			return err
		}
	}
	row("A post to a million followers, until they can read it: median, worst of 10", "%.1f, %.1f ms", median(times),
		slices.Max(times))
	return nil
}
