//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/test/harness"
)

const (
	// trafficStep posts go in one request, and a rate is taken over stepsPerMillion of them.
	trafficStep     = 200_000
	stepsPerMillion = 1_000_000 / trafficStep
	// followers each follow followsEach authors. The homes of activeReaders are in memory, and get deliveries.
	followers, followsEach, activeReaders = 20_000, 50, 2000
	// quietAuthors post before all others, and never again.
	quietAuthors = 20_000
	// coldReaders each follow coldFollows authors.
	coldReaders, coldFollows = 200, 500
)

// largeStore fills a server that has all the rules, and times its restarts and its cold pages.
func (b *bench) largeStore(ctx context.Context) error {
	folder := filepath.Join(b.dir, "stored")
	defer os.RemoveAll(folder)
	server, err := harness.Start(ctx, b.binary, folder, "--outbound-allow", "127.0.0.1")
	if err != nil {
		return err
	}
	last, err := b.fill(ctx, server.Client)
	// The last post has only just been acknowledged, so the store is as far behind the log as it gets.
	server.Kill()
	if err != nil {
		return err
	}
	row("… the server's peak memory", "%d MB", server.PeakMB)

	if server, err = b.restart(ctx, folder, last, "… ready again after `kill -9` at full load"); err != nil {
		return err
	}
	server.Kill()
	if server, err = b.restart(ctx, folder, last, "… after `kill -9` at rest"); err != nil {
		return err
	}
	if err := server.Stop(); err != nil {
		return err
	}
	if server, err = b.restart(ctx, folder, last, "… after a clean stop"); err != nil {
		return err
	}
	if err := errors.Join(b.coldHomes(ctx, server.Client), server.Stop()); err != nil {
		return err
	}
	database, err := folderBytes(filepath.Join(folder, "millrace.db"))
	if err != nil {
		return err
	}
	size, err := folderBytes(folder)
	row("… the database, and the whole data folder", "%d, %d MB", database/1e6, size/1e6)
	return err
}

// prepare adds the rules and the follows, and the only posts of the quiet authors.
func (b *bench) prepare(ctx context.Context, c client.Client) error {
	if err := b.addRules(ctx, c); err != nil {
		return err
	}
	rng := rand.New(rand.NewPCG(1, 4))
	var follows, quiet []byte
	var readers []string
	for reader := range followers {
		for range followsEach {
			follows = fmt.Appendf(follows, "reader%d %s\n", reader, b.authorOf(rng.IntN(len(b.posts))))
		}
		if reader < activeReaders {
			readers = append(readers, fmt.Sprint("reader", reader))
		}
	}
	for author := range quietAuthors {
		quiet = fmt.Appendf(quiet, `{"id":%q,"author":"quiet%d","text":"Goodbye"}`+"\n", scatteredID(1<<40+author), author)
	}
	if _, err := client.Call[struct{}](ctx, c, http.MethodPost, "/v1/follows", follows); err != nil {
		return err
	}
	if err := errors.Join(ingest(ctx, c, quiet, quietAuthors), settle(ctx, c)); err != nil {
		return err
	}
	return readHomes(ctx, c, readers, func(string, home) error { return nil })
}

// startSource has the server read what is sent on a channel, and store it for ten seconds.
func startSource(ctx context.Context, c client.Client, bodies <-chan []byte) (stop func(), err error) {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/x-ndjson")
		for http.NewResponseController(w).Flush() == nil {
			select {
			case body := <-bodies:
				_, _ = w.Write(body) // the next flush fails too
			case <-r.Context().Done():
				return
			}
		}
	}))
	settings := map[string]string{"kind": "http", "url": upstream.URL, "store": "10s"}
	_, err = client.Call[struct{}](ctx, c, http.MethodPut, client.Path("sources", "transient"), settings)
	return func() {
		upstream.CloseClientConnections()
		upstream.Close()
	}, err
}

// awaitSource returns once the source has accepted so many posts.
func awaitSource(ctx context.Context, c client.Client, accepted int) error {
	type source struct {
		Status struct{ Accepted, Rejected int }
	}
	for {
		reply, err := client.Call[source](ctx, c, http.MethodGet, client.Path("sources", "transient"), nil)
		if err != nil || reply.Status.Accepted >= accepted {
			return err
		}
		if reply.Status.Rejected > 0 {
			return errors.New("the source rejected a post")
		}
		if err := retry.Pause(ctx, 10*time.Millisecond); err != nil {
			return err
		}
	}
}

// fill times the traffic until all of it is matched and stored. It then sends more, so as to leave the server at full
// load, and returns the id of the last post.
func (b *bench) fill(ctx context.Context, c client.Client) (last string, _ error) {
	steps := make([]traffic, (b.Stored+trafficStep-1)/trafficStep)
	for i := range steps {
		steps[i] = b.makeTraffic(i*trafficStep, (i+1)*trafficStep)
	}
	if err := b.prepare(ctx, c); err != nil {
		return "", err
	}
	transient := make(chan []byte, len(steps))
	stopSource, err := startSource(ctx, c, transient)
	defer stopSource()
	if err != nil {
		return "", err
	}
	ends := []time.Time{time.Now()}
	err = b.profiled(ctx, c, "stored", func() error {
		sourced := 0
		for i, step := range steps {
			transient <- step.transient
			sourced += step.transientLines
			if err := ingest(ctx, c, step.lasting, step.lastingLines); err != nil {
				return err
			}
			// The first and last million each start and end with no backlog, so neither is timed on another's work.
			if done := i + 1; done == stepsPerMillion || done == len(steps)-stepsPerMillion || done == len(steps) {
				if err := errors.Join(awaitSource(ctx, c, sourced), settle(ctx, c)); err != nil {
					return err
				}
			}
			ends = append(ends, time.Now())
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	rate := func(from, to int) float64 { return float64((to-from)*trafficStep) / ends[to].Sub(ends[from]).Seconds() }
	n := min(stepsPerMillion, len(steps))
	total := len(steps) * trafficStep
	b.rate("Matching, storing and indexing "+humanize.Comma(int64(total))+" posts", rate(0, len(steps)))
	b.rate("… the first million", rate(0, n))
	b.rate("… the last million", rate(len(steps)-n, len(steps)))
	if _, err := client.Call[struct{}](ctx, c, http.MethodDelete, client.Path("sources", "transient"), nil); err != nil {
		return "", err
	}
	const more = 2 * trafficStep
	return scatteredID(total + more - 1), ingest(ctx, c, b.plainPosts(total, total+more), more)
}

// restart counts a server as ready once it has served the last post.
func (b *bench) restart(ctx context.Context, folder, last, measure string) (*harness.Process, error) {
	started := time.Now()
	server, err := harness.Start(ctx, b.binary, folder)
	if err != nil {
		return nil, err
	}
	if _, err := client.Call[struct{}](ctx, server.Client, http.MethodGet, client.Path("posts", last), nil); err != nil {
		return nil, errors.Join(fmt.Errorf("reading the last post: %w", err), server.Stop())
	}
	served := time.Since(started)
	if err := settle(ctx, server.Client); err != nil {
		return nil, errors.Join(err, server.Stop())
	}
	row(measure+": serving its last post, and matching", "%.1f, %.1f s", served.Seconds(), time.Since(started).Seconds())
	return server, nil
}

// coldHomes times the first page of new readers, whose authors are all active or have all long been quiet.
func (b *bench) coldHomes(ctx context.Context, c client.Client) error {
	rng := rand.New(rand.NewPCG(2, 4))
	err := timeColdHomes(ctx, c, "… a cold home for 500 follows", "cold", func() string {
		return b.authorOf(rng.IntN(len(b.posts)))
	})
	if err != nil {
		return err
	}
	return timeColdHomes(ctx, c, "… if all 500 have long been quiet", "lonely", func() string {
		return fmt.Sprint("quiet", rng.IntN(quietAuthors))
	})
}

// timeColdHomes makes readers whose names have a prefix, and who follow authors at random, and times the first read
// of each.
func timeColdHomes(ctx context.Context, c client.Client, measure, prefix string, anyAuthor func() string) error {
	var follows []byte
	for reader := range coldReaders {
		for chosen := map[string]bool{}; len(chosen) < coldFollows; {
			author := anyAuthor()
			chosen[author] = true
			follows = fmt.Appendf(follows, "%s%d %s\n", prefix, reader, author)
		}
	}
	if _, err := client.Call[struct{}](ctx, c, http.MethodPost, "/v1/follows", follows); err != nil {
		return err
	}
	if err := settle(ctx, c); err != nil {
		return err
	}
	var times []float64
	for reader := range coldReaders {
		started := time.Now()
		h, err := client.Call[home](ctx, c, http.MethodGet, homePath(fmt.Sprint(prefix, reader)), nil)
		if err != nil || len(h.Items) != 20 {
			return errors.Join(fmt.Errorf("a cold page had %d posts", len(h.Items)), err)
		}
		times = append(times, time.Since(started).Seconds()*1000)
	}
	row(measure+": median, worst of 200", "%.1f, %.1f ms", median(times), slices.Max(times))
	return nil
}

func folderBytes(folder string) (size int64, _ error) {
	err := filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size, err
}
