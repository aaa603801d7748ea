//go:build linux

// Overload finds how many posts a second the binary takes beside searches and reactions, offers it twice that for half
// an hour, and prints what became of its rate, memory, goroutines and disk. It fails on a reply that is neither a
// success nor a clear refusal, on a lost post or reaction, on a rate that decays or memory that grows, and unless the
// server is afterwards as it was before.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/test/harness"
)

type trial struct {
	Workload      string        `arg:"" type:"existingdir" help:"A folder with posts.jsonl and rules.jsonl. Each post starts with its id."`
	Length        time.Duration `default:"30m" help:"How long the overload lasts. Capacity and recovery are each measured for a thirtieth of it, and at least 10s."`
	Times         float64       `default:"2" help:"The load, as a multiple of the capacity."`
	LeastRate     float64       `help:"Offer at least so many posts a second, where other work may hide some of the capacity."`
	RetentionSize string        `default:"1GiB" help:"The server's --retention-size."`
	Binary        string        `type:"existingfile" help:"Use this build of millrace."`

	data string
	// shortfalls are what was found wrong with the rate, the memory and the recovery. They do not end the trial.
	shortfalls error
}

func main() {
	var t trial
	kong.Parse(&t)
	if err := t.run(); err != nil {
		log.Fatal(err)
	}
}

func (t *trial) run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	http.DefaultClient.Transport = &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 4096}
	dir, err := os.MkdirTemp("", "millrace-overload")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	t.data = filepath.Join(dir, "data")
	if t.Binary == "" {
		if t.Binary, err = harness.Build(ctx, dir); err != nil {
			return err
		}
	}
	server, err := t.start(ctx)
	if err != nil {
		return err
	}
	s, err := t.load(ctx, server.Client)
	server.Kill()
	if err != nil {
		return err
	}

	started := time.Now()
	if server, err = t.start(ctx); err != nil {
		return err
	}
	fmt.Printf("Ready again %.1f s after kill -9.\n", time.Since(started).Seconds())
	return errors.Join(checkStore(ctx, server.Client, s), server.Stop(), t.shortfalls)
}

func (t *trial) start(ctx context.Context) (*harness.Process, error) {
	return harness.Start(ctx, t.Binary, t.data, "--retention-size", t.RetentionSize)
}

// command runs the binary as a client of the server.
func (t *trial) command(ctx context.Context, c client.Client, args ...string) error {
	args = append(args, "--url", c.URL, "--key", c.Key)
	output, err := exec.CommandContext(ctx, t.Binary, args...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

// load takes a new server through capacity, overload and recovery, with one reader of every post throughout.
func (t *trial) load(ctx context.Context, c client.Client) (*sender, error) {
	if err := t.command(ctx, c, "streams", "create", "all"); err != nil {
		return nil, err
	}
	if err := t.command(ctx, c, "rules", "add", "all", "--file", filepath.Join(t.Workload, "rules.jsonl")); err != nil {
		return nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	r, err := openReader(ctx, c)
	if err != nil {
		return nil, err
	}
	s, err := newSender(ctx, c, t.Workload)
	if err != nil {
		return nil, err
	}
	group.Go(r.run)
	group.Go(func() error {
		if err := t.phases(ctx, s); err != nil {
			return err
		}
		_, err := client.Call[struct{}](ctx, c, http.MethodPost, "/v1/posts",
			[]byte(idStart+lastID+`","author":"ada","text":"That is all."}`))
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return s, r.seen.check("The reader", "posts", &s.posts.acknowledged)
}

// short is the length of each phase but the overload.
func (t *trial) short() time.Duration { return max(t.Length/30, 10*time.Second) }

func (t *trial) phases(ctx context.Context, s *sender) error {
	capacity, err := s.capacity(ctx, t.short())
	if err != nil {
		return err
	}
	fmt.Printf("Capacity: %.0f posts/s.\n\n", capacity)
	before, err := t.measureCalm(ctx, s, calmShare*capacity, "Before the overload")
	if err != nil {
		return err
	}

	group, inner := errgroup.WithContext(ctx)
	group.Go(func() error { return s.offer(inner, max(t.Times*capacity, t.LeastRate), t.Length) })
	var rows []part
	group.Go(func() (err error) {
		rows, err = watch(inner, s, t.data, t.Length)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	fmt.Printf("\n%v\n", s.takeReplies())

	after, err := t.measureCalm(ctx, s, calmShare*capacity, "After the overload")
	if err != nil {
		return err
	}
	t.shortfalls = errors.Join(checkSteady(rows), checkRecovered(before, after))
	capacity, err = s.capacity(ctx, t.short())
	fmt.Printf("Capacity at the end: %.0f posts/s.\n", capacity)
	return err
}
