//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/test/harness"
)

const (
	linkPostsPerSecond, linkPostsPerRequest = 10_000, 20
	// Every linkEvery-th post has a short link of its own, which takes linkDelay to answer.
	linkEvery = 5
	linkDelay = 200 * time.Millisecond
)

// links measures link expansion, first with a shortener that answers and then with one that hangs.
func (b *bench) links(ctx context.Context) error {
	pages := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
	}))
	defer pages.Close()
	return errors.Join(
		b.linkRun(ctx, "10,000 posts/s, a fifth with a short link that takes 200 ms", pages.URL, linkDelay),
		b.linkRun(ctx, "The same, with a shortener that hangs", pages.URL, time.Hour))
}

func (b *bench) linkRun(ctx context.Context, title, pages string, delay time.Duration) error {
	shortener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(delay):
			http.Redirect(w, r, pages+r.URL.Path, http.StatusMovedPermanently)
		case <-r.Context().Done():
		}
	}))
	defer shortener.Close()
	server, err := harness.Start(ctx, b.binary, filepath.Join(b.dir, "links-"+delay.String()),
		"--shortener", shortener.Listener.Addr().String(), "--outbound-allow", "127.0.0.1/32")
	if err != nil {
		return err
	}
	plain, enriched, err := b.sendLinks(ctx, server.Client, shortener.URL, pages)
	server.Kill()
	if err != nil {
		return err
	}
	row(title+": decorated in time", "%.2f%%", 100*float64(enriched.decorated*linkEvery)/float64(len(enriched.latencies)))
	row("… to an enriched stream: p50, p99, worst", "%s", enriched.spread())
	row("… to a plain stream", "%s", plain.spread())
	row("… the server's peak memory", "%d MB", server.PeakMB)
	return nil
}

// arrivals is what one stream's reader got.
type arrivals struct {
	latencies []time.Duration
	decorated int
}

func (a *arrivals) spread() string {
	slices.Sort(a.latencies)
	at := func(share float64) int64 { return a.latencies[int(share*float64(len(a.latencies)-1))].Milliseconds() }
	return fmt.Sprintf("%d, %d, %d ms", at(0.5), at(0.99), at(1))
}

// sendLinks sends posts on a fixed schedule, and reads them all from two streams.
// It writes its own posts, as the workload's have real links, which must not be fetched.
func (b *bench) sendLinks(
	ctx context.Context, c client.Client, shortener, pages string,
) (plain, enriched arrivals, err error) {
	total := b.Seconds * linkPostsPerSecond
	started := time.Now().Add(time.Second)
	due := func(n int) time.Time {
		return started.Add(time.Duration(n-n%linkPostsPerRequest) * time.Second / linkPostsPerSecond)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(128) // the server takes 256 ingests at once; a sender that is held up shows in the latencies
	for name, s := range map[string]struct {
		enrich string
		got    *arrivals
	}{"plain": {"", &plain}, "enriched": {`"links"`, &enriched}} {
		settings := []byte(`{"kind":"firehose","enrich":[` + s.enrich + `]}`)
		if _, err := client.Call[struct{}](ctx, c, http.MethodPut, client.Path("streams", name), settings); err != nil {
			return plain, enriched, err
		}
		reader, err := read(ctx, c, name, 1<<20, func(line []byte) bool {
			_, rest, _ := bytes.Cut(line, []byte(idStart))
			id, _, _ := bytes.Cut(rest, []byte(`"`))
			n, _ := strconv.Atoi(string(id))
			if n%linkEvery == 0 && bytes.Contains(rest, fmt.Appendf(nil, `"expanded_url":"%s/%d","status":200`, pages, n)) {
				s.got.decorated++
			}
			s.got.latencies = append(s.got.latencies, time.Since(due(n)))
			return len(s.got.latencies) == total
		})
		if err != nil {
			return plain, enriched, err
		}
		group.Go(reader)
	}
	for first := 0; first < total && ctx.Err() == nil; first += linkPostsPerRequest {
		time.Sleep(time.Until(due(first)))
		group.Go(func() error {
			_, err := client.Call[struct{}](ctx, c, http.MethodPost, "/v1/ingest", linkPosts(first, shortener))
			return err
		})
	}
	err = group.Wait()
	return plain, enriched, err
}

func linkPosts(first int, shortener string) (body []byte) {
	for n := first; n < first+linkPostsPerRequest; n++ {
		const text = "The mill's wheel turned again this morning, for the first time since the flood #millrace"
		body = fmt.Appendf(body, idStart+`%d","author":"user%d","lang":"en","text":"%s`, n, n%5000, text)
		if n%linkEvery == 0 {
			body = fmt.Appendf(body, " %s/%d", shortener, n)
		}
		body = append(body, "\"}\n"...)
	}
	return body
}
