//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/client"
)

const postsPerSecond = 5000

// latency connects a reader to each stream, and sends posts on a fixed schedule, however slow the replies. Each is
// timed from the moment that it was due until it reaches a reader, so a stall counts against every post that it
// delays. That avoids coordinated omission.
func (b *bench) latency(
	ctx context.Context, c client.Client, readers map[string]client.Client, path string, perRequest int,
) error {
	total := b.Seconds * postsPerSecond
	prefix := strconv.Itoa(perRequest) + "at"
	var mu sync.Mutex
	var started time.Time
	var latencies []time.Duration
	due := func(n int) time.Time {
		return started.Add(time.Duration(n/perRequest*perRequest) * time.Second / postsPerSecond)
	}
	before, err := settledStats(ctx, c)
	if err != nil {
		return err
	}
	reading, stop := context.WithCancel(ctx)
	var group sync.WaitGroup
	defer group.Wait()
	defer stop()
	for stream, c := range readers {
		reader, err := read(reading, c, stream, 4<<10, func(line []byte) bool {
			_, rest, _ := bytes.Cut(line, []byte(idStart+prefix))
			number, _, _ := bytes.Cut(rest, []byte("-"))
			n, _ := strconv.Atoi(string(number))
			mu.Lock()
			defer mu.Unlock()
			latencies = append(latencies, time.Since(due(n)))
			return false
		})
		if err != nil {
			return err
		}
		group.Go(func() {
			err := reader()
			if reading.Err() == nil {
				log.Fatal(err)
			}
		})
	}

	// With thousands of connections, this process's own garbage collections would delay both posts and readers.
	runtime.GC()
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	mu.Lock()
	started = time.Now().Add(time.Second)
	mu.Unlock()
	name := fmt.Sprintf("latency-%d-readers-%d-a-request", len(readers), perRequest)
	replies := make([]time.Duration, total/perRequest)
	err = b.profiled(ctx, c, name, func() error { return b.sendWhenDue(ctx, c, path, prefix, perRequest, due, replies) })
	if err != nil {
		return err
	}
	after, err := settledStats(ctx, c)
	stop()
	group.Wait()
	if err != nil || after.Posts-before.Posts != total || after.Delivered-before.Delivered != len(latencies) {
		return errors.Join(fmt.Errorf("sent %d posts and timed %d events, but the server went from %+v to %+v", total,
			len(latencies), before, after), err)
	}
	latencyRow(fmt.Sprintf("… at 5,000 posts/s, %d a request to `%s`", perRequest, path), latencies)
	latencyRow("… until the reply instead", replies)
	return nil
}

func latencyRow(measure string, latencies []time.Duration) {
	slices.Sort(latencies)
	at := func(share float64) float64 { return latencies[int(share*float64(len(latencies)-1))].Seconds() * 1000 }
	row(measure+": p50, p99, worst", "%.1f, %.1f, %.0f ms", at(0.5), at(0.99), at(1))
}

// sendWhenDue sends posts whose ids start with the prefix and their number. It notes how long after it was due each
// request was answered.
func (b *bench) sendWhenDue(
	ctx context.Context, c client.Client, path, prefix string, perRequest int, due func(n int) time.Time,
	replies []time.Duration,
) error {
	requests, sending := errgroup.WithContext(ctx)
	requests.SetLimit(4096)
	for first := 0; first < b.Seconds*postsPerSecond && sending.Err() == nil; first += perRequest {
		time.Sleep(time.Until(due(first)))
		requests.Go(func() error {
			var body []byte
			for n := first; n < first+perRequest; n++ {
				body = withID(body, b.posts[n%len(b.posts)], prefix+strconv.Itoa(n)+"-")
			}
			response, err := c.Do(sending, http.MethodPost, path, bytes.NewReader(body))
			if err != nil {
				return err
			}
			_, err = io.Copy(io.Discard, response.Body)
			replies[first/perRequest] = time.Since(due(first))
			return errors.Join(err, response.Body.Close())
		})
	}
	return requests.Wait()
}

type serverStats struct{ Posts, Delivered int }

// settledStats gives late events two seconds to arrive first.
func settledStats(ctx context.Context, c client.Client) (serverStats, error) {
	time.Sleep(2 * time.Second)
	return client.Call[serverStats](ctx, c, http.MethodGet, client.Path("stats"), nil)
}
