//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/test/harness"
)

// usage is what a cluster has used: seconds of CPU by each node, by all of NATS and by PostgreSQL, and bytes.
type usage struct {
	cpu           [8]float64
	log, database float64
	at            time.Time
}

func usageOf(ctx context.Context, c *harness.Cluster) (u usage, err error) {
	add := func(i int, d *harness.Daemon) {
		cpu, failure := d.CPU()
		u.cpu[i] += cpu.Seconds()
		err = errors.Join(err, failure)
	}
	for i, node := range c.Nodes {
		add(i, &node.Daemon)
	}
	for _, server := range c.NATS {
		add(len(c.Nodes), &server.Daemon)
	}
	add(len(c.Nodes)+1, &c.Postgres[0].Daemon)
	u.at = time.Now()
	streams, streamsErr := c.NATS[0].Streams(ctx)
	for _, stream := range streams {
		u.log += float64(stream.State.Bytes)
	}
	size, sizeErr := c.Postgres[0].Size(ctx)
	u.database = float64(size)
	return u, errors.Join(err, streamsErr, sizeErr)
}

// minus subtracts a multiple of another usage's CPU.
func (u usage) minus(other usage, times float64) usage {
	for i := range u.cpu {
		u.cpu[i] -= times * other.cpu[i]
	}
	return u
}

// meter measures steps on a cluster. After an error it does nothing.
type meter struct {
	cluster *harness.Cluster
	// idle is what a second of doing nothing costs.
	idle usage
	err  error
}

// of returns what a step used, beyond idling. That includes the second after it, in which the last matches are saved.
func (m *meter) of(ctx context.Context, step func() error) usage {
	if m.err != nil {
		return usage{}
	}
	before, beforeErr := usageOf(ctx, m.cluster)
	stepErr := step()
	time.Sleep(time.Second)
	after, afterErr := usageOf(ctx, m.cluster)
	m.err = errors.Join(beforeErr, stepErr, afterErr)
	after.log -= before.log
	after.database -= before.database
	return after.minus(before, 1).minus(m.idle, after.at.Sub(before.at).Seconds())
}

func (m *meter) row(measure string, u usage, count int) {
	var figures []string
	for _, seconds := range u.cpu {
		figures = append(figures, fmt.Sprintf("%.3f", seconds*1e6/float64(count)))
	}
	if m.err == nil {
		row(measure, "%s", strings.Join(figures, "; "))
	}
}

// costs runs a node for each role, and prints the CPU that each kind of work takes from each, and the bytes that it
// leaves.
func (b *clusterBench) costs(ctx context.Context) error {
	const readers, singles, links, pages = 20, 3000, 2000, 20_000
	roles := []string{"web", "pipeline", "matcher", "queue", "fetcher", "worker"}
	return b.within(ctx, roles, func(cluster *harness.Cluster) error {
		c := cluster.Nodes[0].Client
		m := &meter{cluster: cluster}
		posts := len(b.posts)
		sending := func(path string, body []byte) usage {
			return m.of(ctx, func() error { return bulk(ctx, c, path, body) })
		}
		row("CPU in µs", "%s; NATS, all three; PostgreSQL", strings.Join(roles, "; "))
		idle := m.of(ctx, func() error {
			time.Sleep(3 * time.Second)
			return nil
		})
		m.idle = m.idle.minus(idle, -1.0/4)
		m.row("… an idle second, which is taken off the rest", m.idle, 1)

		m.of(ctx, func() error { return b.addRules(ctx, c) })
		follows := sending("/v1/follows", b.follows())
		m.row("… a follow, imported", follows, clusterUsers*clusterFollows)
		m.of(ctx, func() error {
			_, err := b.warm(ctx, c, 0)
			return err
		})
		alone := sending("/v1/ingest", b.postsBy(accounts("loner", clusterUsers), "alone"))
		m.row("… a post in bulk: logged, matched against 100,000 rules and stored", alone, posts)
		matched := 0
		m.of(ctx, func() (err error) {
			matched, err = countPosts(ctx, c, "all")
			return err
		})
		m.row("… more for each delivery to a follower's queue",
			sending("/v1/ingest", b.postsBy(b.users, "followed")).minus(alone, 1), posts*clusterFollows)
		body := b.postsBy(accounts("loner", clusterUsers), "read")
		m.row("… more for each event to one of 20 readers of a stream", m.of(ctx, func() error {
			return toReaders(ctx, c, readers, matched, body)
		}).minus(alone, 1), readers*matched)

		var paths []string
		m.of(ctx, func() (err error) {
			paths, err = b.warm(ctx, c, 20)
			return err
		})
		m.row("… a warm page of 20 posts", m.of(ctx, func() error {
			var asked atomic.Int64
			_, _, err := hammer(ctx, c, func() string {
				if n := int(asked.Add(1)); n <= pages {
					return paths[n%len(paths)]
				}
				return ""
			})
			return err
		}), pages)
		m.row("… a post to `/v1/posts`, 32 at a time", m.of(ctx, func() error { return b.postOneByOne(ctx, c, singles) }), singles)
		m.row("… a post with a short link, expanded and read", m.of(ctx, func() error {
			_, err := c.PutStream(ctx, client.Stream{Name: "links", Kind: "links", Enrich: []string{"links"}})
			return errors.Join(err, b.fetchAll(ctx, c, links))
		}), links)
		if m.err == nil {
			row("Bytes of a post: as sent; in each NATS server, with its matches; in PostgreSQL", "%d; %.0f; %.0f",
				b.meanPostBytes(), alone.log/float64(posts), alone.database/float64(posts))
			row("Bytes of a follow: in each NATS server; in PostgreSQL", "%.0f; %.0f",
				follows.log/(clusterUsers*clusterFollows), follows.database/(clusterUsers*clusterFollows))
		}
		return m.err
	})
}

func (b *clusterBench) meanPostBytes() (size int) {
	for _, post := range b.posts {
		size += len(post)
	}
	return size / len(b.posts)
}

func countPosts(ctx context.Context, c client.Client, stream string) (count int, _ error) {
	for event, err := range c.Events(ctx, stream, client.ReadOptions{Cursor: "start", NoFollow: true, Raw: true}) {
		if err != nil {
			return 0, err
		}
		if event.Type != client.Checkpoint {
			count++
		}
	}
	return count, nil
}

// toReaders ingests posts while readers take every match.
func toReaders(ctx context.Context, c client.Client, readers, matched int, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	for range readers {
		got := 0
		reader, err := read(ctx, c, "all", 1<<20, func([]byte) bool {
			got++
			return got == matched
		})
		if err != nil {
			return err
		}
		group.Go(reader)
	}
	group.Go(func() error { return bulk(ctx, c, "/v1/ingest", body) })
	return group.Wait()
}

// postOneByOne sends each post in a request of its own.
func (b *clusterBench) postOneByOne(ctx context.Context, c client.Client, count int) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(32)
	for i := range count {
		group.Go(func() error {
			_, err := client.Call[struct{}](ctx, c, http.MethodPost, "/v1/posts",
				withID(nil, b.posts[i%len(b.posts)], fmt.Sprint("single", i)))
			return err
		})
	}
	return group.Wait()
}
