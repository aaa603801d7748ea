//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/test/harness"
)

// A cluster's processes all share this machine, so its workload is the start of the standard one, and a made-up graph.
const clusterRules, clusterPosts, clusterUsers, clusterFollows = 100_000, 50_000, 2000, 200

type clusterBench struct {
	bench
	nats      string
	shortener *httptest.Server
	users     []string
	expected  matches
}

// cluster runs those of the cluster's benchmarks that are wanted.
func (b *bench) cluster(ctx context.Context) (err error) {
	c := &clusterBench{bench: *b, users: accounts("reader", clusterUsers)}
	c.Workload = filepath.Join(b.dir, "cluster")
	c.Only = nil
	c.Seconds = min(b.Seconds, 5)
	c.posts = b.posts[:min(len(b.posts), clusterPosts)]
	if err := c.writeWorkload(b.file("rules.jsonl")); err != nil {
		return err
	}
	if b.wants("cluster") {
		if c.expected, err = c.match(ctx); err != nil {
			return err
		}
	}
	c.shortener = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		if !strings.HasPrefix(r.URL.Path, "/story") {
			http.Redirect(w, r, "/story"+r.URL.Path, http.StatusMovedPermanently)
		}
	}))
	defer c.shortener.Close()
	c.nats = b.NATS
	if c.nats == "" {
		c.nats, err = harness.BuildNATS(ctx, b.dir)
	}
	if err == nil && b.wants("shares") {
		err = c.shares(ctx)
	}
	if err == nil && b.wants("cluster") {
		err = c.speeds(ctx)
	}
	if err == nil && b.wants("costs") {
		err = c.costs(ctx)
	}
	c.posts = b.posts
	if err == nil && b.wants("scaling") {
		err = c.scaling(ctx)
	}
	if err == nil && b.wants("storing") {
		err = c.storingRates(ctx)
	}
	return err
}

// writeWorkload saves the cluster's posts, and the first rules of a file.
func (b *clusterBench) writeWorkload(rulesFile string) error {
	rules, err := os.ReadFile(rulesFile)
	if err != nil {
		return err
	}
	if err := os.Mkdir(b.Workload, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(b.file("posts.jsonl"), slices.Concat(b.posts...), 0o600); err != nil {
		return err
	}
	lines := slices.Collect(bytes.Lines(rules))
	return os.WriteFile(b.file("rules.jsonl"), slices.Concat(lines[:min(len(lines), clusterRules)]...), 0o600)
}

func accounts(prefix string, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint(prefix, i))
	}
	return names
}

// within runs a step on a new cluster that has a node for each of the roles. With no roles, it uses an embedded server.
func (b *clusterBench) within(ctx context.Context, roles []string, step func(*harness.Cluster) error) error {
	return b.onCluster(ctx, b.spec(roles), step)
}

func (b *clusterBench) spec(roles []string) harness.Spec {
	plan := harness.Spec{
		Millrace:  b.binary,
		NATS:      b.nats,
		Databases: 1,
		Roles:     roles,
		Flags:     []string{"--outbound-allow", "127.0.0.1", "--shortener", strings.TrimPrefix(b.shortener.URL, "http://")},
	}
	if len(roles) == 0 {
		plan.NATS = ""
		plan.Databases = 0
		plan.Roles = []string{""}
	}
	return plan
}

func (b *clusterBench) onCluster(ctx context.Context, spec harness.Spec, step func(*harness.Cluster) error) error {
	cluster, err := harness.StartCluster(ctx, spec)
	if err != nil {
		return err
	}
	if spec.NATS != "" {
		err = awaitBalanced(ctx, cluster)
	}
	if err == nil {
		err = step(cluster)
	}
	if err != nil {
		for _, node := range cluster.Nodes {
			fmt.Fprintf(os.Stderr, "The end of %s's log:\n%s\n", node.Name, node.LogTail())
		}
	}
	return errors.Join(err, cluster.Close())
}

func (b *clusterBench) addRules(ctx context.Context, c client.Client) error {
	if _, err := c.PutStream(ctx, client.Stream{Name: "all"}); err != nil {
		return err
	}
	return b.command(ctx, "rules", "add", "all", "--file", b.file("rules.jsonl"), "--url", c.URL, "--key", c.Key).Run()
}

// bulk sends a body of lines, and waits until they are stored and readable.
func bulk(ctx context.Context, c client.Client, path string, body []byte) error {
	reply, err := client.Call[struct{ Accepted int }](ctx, c, http.MethodPost, path, body)
	if lines := bytes.Count(body, []byte("\n")); err != nil || reply.Accepted != lines {
		return errors.Join(fmt.Errorf("%s accepted %d of %d lines", path, reply.Accepted, lines), err)
	}
	return settle(ctx, c)
}

// follows returns lines in which each user follows clusterFollows others.
func (b *clusterBench) follows() (lines []byte) {
	rng := rand.New(rand.NewPCG(1, 1))
	for i, user := range b.users {
		for _, step := range rng.Perm(len(b.users) - 1)[:clusterFollows] {
			lines = fmt.Appendf(lines, "%s %s\n", user, b.users[(i+1+step)%len(b.users)])
		}
	}
	return lines
}

// postsBy returns the workload's posts under new ids, by the authors in turn.
func (b *clusterBench) postsBy(authors []string, prefix string) (body []byte) {
	for i, post := range b.posts {
		line := bytes.TrimSpace(post)
		body = fmt.Appendf(withID(body, line[:len(line)-1], prefix), `,"author":%q}`+"\n", authors[i%len(authors)])
	}
	return body
}

// linkPosts returns posts that each have a short link of their own.
func (b *clusterBench) linkPosts(count int) (body []byte) {
	for i := range count {
		body = fmt.Appendf(body, `{"id":"link%d","author":"ada","text":"Look","links":["%s/%d"]}`+"\n", i, b.shortener.URL, i)
	}
	return body
}

// warm reads every home, which must have the given number of posts, and returns their paths.
func (b *clusterBench) warm(ctx context.Context, c client.Client, posts int) (paths []string, err error) {
	err = readHomes(ctx, c, b.users, func(user string, h home) error {
		paths = append(paths, homePath(user))
		if len(h.Items) != posts {
			return fmt.Errorf("the home of %s has %d posts, not %d", user, len(h.Items), posts)
		}
		return nil
	})
	return paths, err
}

// speeds measures the same things on an embedded server, and through the first node of clusters of one and of three.
func (b *clusterBench) speeds(ctx context.Context) error {
	for _, nodes := range []int{0, 1, 3} {
		name := fmt.Sprintf("A cluster of %d", nodes)
		if nodes == 0 {
			name = "An embedded server"
		}
		err := b.within(ctx, make([]string, nodes), func(c *harness.Cluster) error {
			return b.speed(ctx, name, c.Nodes[0].Client)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *clusterBench) speed(ctx context.Context, name string, c client.Client) error {
	rate := func(measure string, count float64, took time.Duration, unit string) {
		row(measure, "%s %s/s", humanize.Comma(int64(count/took.Seconds()/100)*100), unit)
	}
	if err := b.addRules(ctx, c); err != nil {
		return err
	}
	toReader, toStore, err := b.sendAll(ctx, c, b.expected, "", 1)
	if err != nil {
		return err
	}
	rate(name+" with 100,000 rules, from ingest with fsync to a reader", float64(len(b.posts)), toReader, "posts")
	rate("… until every post is in the store too", float64(len(b.posts)), toStore, "posts")

	var times []float64
	for i := range 100 {
		started := time.Now()
		if _, err := client.Call[struct{}](ctx, c, http.MethodPost, "/v1/posts", withID(nil, b.posts[i], "alone")); err != nil {
			return err
		}
		times = append(times, time.Since(started).Seconds()*1000)
	}
	row("… one post at a time to `/v1/posts`, until its reply: median, worst of 100", "%.1f, %.0f ms", median(times),
		slices.Max(times))
	if err := b.latency(ctx, c, map[string]client.Client{"all": c}, "/v1/ingest", 10); err != nil {
		return err
	}

	// A page is the newest 20 posts however many are followed, and a smaller graph is soon made.
	var follows []byte
	for i, user := range b.users {
		for step := range 10 {
			follows = fmt.Appendf(follows, "%s %s\n", user, b.users[(i+1+step*97)%len(b.users)])
		}
	}
	posts := slices.Collect(bytes.Lines(b.postsBy(b.users, "home")))
	posts = posts[:min(len(posts), 4*len(b.users))]
	if err := bulk(ctx, c, "/v1/follows", follows); err != nil {
		return err
	}
	if err := bulk(ctx, c, "/v1/ingest", slices.Concat(posts...)); err != nil {
		return err
	}
	paths, err := b.warm(ctx, c, 20)
	if err != nil {
		return err
	}
	pages, _, err := hammer(ctx, c, atRandom(paths, 3*time.Second))
	rate("… a warm page of 20 posts, of 2,000 homes at random", pages, time.Second, "pages")
	return err
}
