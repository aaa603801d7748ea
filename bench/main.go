//go:build linux

// Bench measures the binary on a workload, compares it with a peer such as OpenSearch, and prints the table of
// docs/performance.md.
package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"

	json "github.com/go-json-experiment/json/v1"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"

	"github.com/millrace/millrace/test/harness"
)

type options struct {
	Workload      string   `arg:"" type:"existingdir" help:"A folder with posts.jsonl and rules.jsonl. Each post starts with its id."`
	Large         string   `placeholder:"DIR" help:"The same workload with ten times the rules. Without it, scale is left out."`
	Peer          string   `placeholder:"FILE" help:"The peer's results on the same workload, as JSON lines. The best of each figure is used."`
	Only          []string `enum:"match,scale,operators,library,costly,decode,throughput,changes,latency,stored,search,streams,customers,links,timelines,deliveries,items,reactions,viral,spotlight,buyers,shares,cluster,costs,scaling,storing" default:"match,scale,operators,library,costly,decode,throughput,changes,latency,stored,search,streams,customers,links,timelines,items,reactions,viral,spotlight,buyers,shares,cluster,costs,scaling,storing" help:"Which benchmarks to run."`
	Cases         []string `enum:"substrings,negations,tags,more-tags,saved" default:"substrings,negations,tags,more-tags,saved" help:"Which parts of customers to run."`
	Sizes         []int    `default:"1,2,4" help:"How many pipeline nodes and databases scaling runs. The first is the base."`
	Binary        string   `placeholder:"FILE" type:"existingfile" help:"Measure this binary, and build none."`
	Baseline      string   `placeholder:"FILE" type:"existingfile" help:"An earlier binary, for operators to compare with."`
	NATS          string   `name:"nats" placeholder:"FILE" type:"existingfile" help:"Run this nats-server, and build none."`
	Rounds        int      `default:"5" help:"Runs of match, and passes over the posts for throughput."`
	Seconds       int      `default:"30" help:"Length of each latency run, each case of customers and each search under load."`
	Stored        int      `default:"10000000" help:"Posts to store before timing a restart."`
	Searched      int      `default:"3000000" help:"Posts to store and search."`
	SearchedLarge int      `default:"10000000" help:"Posts to go on to, for a second round of searches under load. 0 leaves it out."`
	Reactions     int      `default:"10000000" help:"Reactions to store. items has a tenth as many, and so has viral's one post."`
	SearchPeer    string   `placeholder:"FILE" help:"The peer's results for storing and searching the same posts, as JSON."`
	MeasurePeer   string   `placeholder:"URL" help:"Only measure search on the OpenSearch here, and print the JSON for --search-peer."`
	Graph         string   `placeholder:"FILE" help:"Lines of follower and followed. Without it, timelines, items, reactions and viral are left out."`
	Places        string   `placeholder:"FILE" help:"A GeoNames dump. Without it, the spotlight is left out."`
	Profiles      string   `placeholder:"DIR" type:"existingdir" help:"Save CPU profiles of the server here."`
}

// bench is one run of the benchmarks.
type bench struct {
	options
	dir, binary string
	peer        peer
	posts       [][]byte
}

type peer struct {
	LoadSeconds    float64 `json:"load_seconds"`
	PostsPerSecond float64 `json:"posts_per_second"`
}

func main() {
	if size, err := strconv.Atoi(os.Getenv(fixedBytes)); err == nil {
		log.Fatal(serveFixedBytes(size))
	}
	var b bench
	kong.Parse(&b.options)
	if err := b.run(); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := b.readPeer(); err != nil {
		return err
	}
	posts, err := os.ReadFile(b.file("posts.jsonl"))
	if err != nil {
		return err
	}
	b.posts = slices.Collect(bytes.Lines(posts))
	// Go asks for gzip unless told not to, and keeps only two idle connections.
	http.DefaultClient.Transport = &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 4096}
	if b.MeasurePeer != "" {
		return b.measureOpenSearch(ctx)
	}
	if b.dir, err = os.MkdirTemp("", "millrace-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	b.binary = b.Binary
	if b.binary == "" {
		if b.binary, err = harness.Build(ctx, b.dir); err != nil {
			return err
		}
	}

	fmt.Println("| Measure | Millrace | Against the peer |\n|---|--:|--:|")
	if b.Peer != "" {
		fmt.Printf("| The peer: posts/s, and loading the rules | | %.0f, %.1f s |\n", b.peer.PostsPerSecond, b.peer.LoadSeconds)
	}
	var expected matches
	// match and scale come first, because Linux counts this process's peak memory in that of a child that has ended.
	if b.wants("match", "throughput", "changes") {
		expected, err = b.match(ctx)
	}
	if err != nil {
		return err
	}
	if b.wants("scale") && b.Large != "" {
		if err := b.scale(ctx); err != nil {
			return err
		}
	}
	for _, group := range b.groups(expected) {
		if !group.wanted {
			continue
		}
		if err := group.run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// group is benchmarks that share a server or an index, and whether the options ask for any of them.
type group struct {
	wanted bool
	run    func(context.Context) error
}

// groups lists all but match and scale, in the order of the table.
func (b *bench) groups(expected matches) []group {
	oneStream := func(ctx context.Context) error { return b.oneStream(ctx, expected) }
	return []group{
		{b.wants("throughput", "changes", "latency"), oneStream},
		{b.wants("operators"), b.operators},
		{b.wants("stored"), b.largeStore},
		{b.wants("search"), b.search},
		{b.wants("decode"), func(context.Context) error { return b.decode() }},
		{b.wants("links"), b.links},
		{b.wants("streams"), b.manyStreams},
		{b.wants("customers"), b.customers},
		{b.wants("timelines", "deliveries") && b.Graph != "", b.timelines},
		{b.wants("items", "reactions", "viral") && b.Graph != "", b.social},
		{b.wants("spotlight") && b.Places != "", b.spotlight},
		{b.wants("buyers"), b.buyers},
		{b.wants("shares", "cluster", "costs", "scaling", "storing"), b.cluster},
		{b.wants("library"), func(context.Context) error { return b.library() }},
		{b.wants("costly"), func(context.Context) error { return b.costly() }},
	}
}

// wants reports whether any of the named benchmarks is to run.
func (b *bench) wants(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(b.Only, name) })
}

func (b *bench) file(name string) string { return filepath.Join(b.Workload, name) }

func (b *bench) readPeer() error {
	if b.Peer == "" {
		return nil
	}
	data, err := os.ReadFile(b.Peer)
	for line := range bytes.Lines(data) {
		var run peer
		if err := json.Unmarshal(line, &run); err != nil {
			return fmt.Errorf("reading %s: %w", b.Peer, err)
		}
		b.peer.PostsPerSecond = max(b.peer.PostsPerSecond, run.PostsPerSecond)
		if run.LoadSeconds > 0 && (b.peer.LoadSeconds == 0 || run.LoadSeconds < b.peer.LoadSeconds) {
			b.peer.LoadSeconds = run.LoadSeconds
		}
	}
	return err
}

func row(measure, format string, args ...any) {
	fmt.Printf("| %s | %s | |\n", measure, fmt.Sprintf(format, args...))
}

// compare prints a row with how many times faster Millrace is, if there is a peer.
func (b *bench) compare(measure, figure string, times float64) {
	if b.Peer == "" {
		row(measure, "%s", figure)
		return
	}
	fmt.Printf("| %s | %s | %.0f times as fast |\n", measure, figure, times)
}

func (b *bench) rate(measure string, perSecond float64) {
	b.compare(measure, postsASecond(perSecond), perSecond/b.peer.PostsPerSecond)
}

func postsASecond(rate float64) string { return humanize.Comma(int64(rate/100)*100) + " posts/s" }

func (b *bench) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, b.binary, args...)
	cmd.Stderr = os.Stderr
	return cmd
}
