//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/test/harness"
)

const (
	customerPostsPerSecond = 1000
	// settleTime is how long the other stream gets to receive its last posts, before they count as lost.
	settleTime = 5 * time.Second
)

var postType = []byte(`"type":"post"`)

// customers measures what one customer's stream can do to another's, and the size of saved matches.
func (b *bench) customers(ctx context.Context) error {
	for _, cc := range customerCases() {
		if !slices.Contains(b.Cases, cc.name) {
			continue
		}
		bodies, err := cc.requests()
		if err != nil {
			return err
		}
		for _, lifted := range []bool{false, true} {
			if err := b.playCase(ctx, cc.title, bodies, lifted); err != nil {
				return fmt.Errorf("the case %s: %w", cc.name, err)
			}
		}
	}
	if !slices.Contains(b.Cases, "saved") {
		return nil
	}
	return b.savedMatches(ctx)
}

// bystander is a firehose with a reader and a webhook, beside the customer's stream.
type bystander struct {
	started time.Time
	cursor  string
	hooked  atomic.Int64

	mu        sync.Mutex
	latencies []time.Duration
	// whileAdding counts those that were taken before the customer had added all its rules.
	whileAdding int
}

func (o *bystander) due(n int) time.Time {
	return o.started.Add(time.Duration(n) * time.Second / customerPostsPerSecond)
}

func (o *bystander) timePost(line []byte) bool {
	_, rest, _ := bytes.Cut(line, []byte(idStart))
	number, _, _ := bytes.Cut(rest, []byte("-"))
	n, _ := strconv.Atoi(string(number))
	o.mu.Lock()
	defer o.mu.Unlock()
	o.latencies = append(o.latencies, time.Since(o.due(n)))
	return false
}

func (o *bystander) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // what is cut short counts as lost
	o.hooked.Add(int64(bytes.Count(body, postType)))
}

// lost returns the most posts that the reader, the webhook or a replay from before the first post lacks.
func (o *bystander) lost(ctx context.Context, c client.Client, sent int) (int, error) {
	received := func() int {
		o.mu.Lock()
		defer o.mu.Unlock()
		return min(len(o.latencies), int(o.hooked.Load()))
	}
	for deadline := time.Now().Add(settleTime); received() < sent && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	response, err := c.Do(ctx, http.MethodGet, client.Path("streams", "other", "events")+"?follow=false&cursor="+o.cursor, nil)
	if err != nil {
		return sent, err
	}
	defer response.Body.Close()
	replay, err := io.ReadAll(response.Body)
	return sent - min(received(), bytes.Count(replay, postType)), err
}

// setUpCase makes both streams and the webhook, and returns the customer's client.
func setUpCase(ctx context.Context, admin client.Client, other *bystander, hookURL string, lifted bool) (client.Client, error) {
	customer := client.Stream{Name: "customer"}
	if lifted {
		customer.Limits = client.Limits{Rules: 1e9, Terms: 1e9}
	}
	for _, s := range []client.Stream{customer, {Name: "other", Kind: "firehose"}} {
		if _, err := admin.PutStream(ctx, s); err != nil {
			return admin, err
		}
	}
	hook := map[string]string{"stream": "other", "url": hookURL}
	made, err := client.Call[struct{ Cursor string }](ctx, admin, http.MethodPut, client.Path("webhooks", "other"), hook)
	if err != nil {
		return admin, err
	}
	other.cursor = made.Cursor
	settings := map[string]any{"scopes": []string{"streams"}, "streams": []string{"customer"}}
	if lifted {
		delete(settings, "streams") // which also lifts the key's daily budget
	}
	key, err := client.Call[struct{ Key string }](ctx, admin, http.MethodPost, client.Path("keys"), settings)
	return client.Client{URL: admin.URL, Key: key.Key}, err
}

// playCase has the customer add its rules while posts are coming, and read its stream. Posts are sent one a request on
// a fixed schedule, from a second before the first rule until b.Seconds after the last.
func (b *bench) playCase(ctx context.Context, title string, bodies [][]byte, lifted bool) error {
	folder := filepath.Join(b.dir, "customers")
	defer os.RemoveAll(folder)
	server, err := harness.Start(ctx, b.binary, folder, "--outbound-allow", "127.0.0.1/32")
	if err != nil {
		return err
	}
	stop := sync.OnceFunc(server.Kill)
	defer stop()
	other := new(bystander)
	receiver := httptest.NewServer(other)
	defer receiver.Close()
	customer, err := setUpCase(ctx, server.Client, other, receiver.URL, lifted)
	if err != nil {
		return err
	}

	reading, stopReading := context.WithCancel(ctx)
	var readers sync.WaitGroup
	defer readers.Wait()
	defer stopReading()
	other.started = time.Now().Add(100 * time.Millisecond)
	timed, err := read(reading, server.Client, "other", 4<<10, other.timePost)
	if err != nil {
		return err
	}
	readers.Go(func() { _ = timed() }) // an early end shows as lost posts
	readers.Go(func() { drain(reading, customer, "customer") })

	sending, stopSending := context.WithCancel(ctx)
	defer stopSending()
	var adding errgroup.Group
	adding.Go(func() error {
		time.Sleep(time.Second)
		err := addUntilRefused(ctx, customer, bodies)
		other.mu.Lock()
		other.whileAdding = len(other.latencies)
		other.mu.Unlock()
		time.AfterFunc(time.Duration(b.Seconds)*time.Second, stopSending)
		return err
	})
	sent, err := b.sendUntil(ctx, sending.Done(), server.Client, other.due)
	if err := errors.Join(err, adding.Wait()); err != nil {
		return err
	}
	stream, err := customer.Stream(ctx, "customer")
	if err != nil {
		return err
	}
	began := time.Now()
	if err := customer.DeleteStream(ctx, "customer"); err != nil {
		return err
	}
	deleting := time.Since(began)
	lost, err := other.lost(ctx, server.Client, sent)
	if err != nil {
		return err
	}
	stopReading()
	readers.Wait()
	stop()

	who := "a tied key"
	if lifted {
		who = "limits lifted"
	}
	rules := humanize.Comma(int64(stream.Rules))
	row(fmt.Sprintf("Beside %s %s, %s: p99 while they are added and afterwards, posts lost, peak memory", rules, title, who),
		"%.0f and %.0f ms, %d of %d, %d MB (throttled: %t; deleted in %d ms)",
		p99Millis(other.latencies[:other.whileAdding]), p99Millis(other.latencies[other.whileAdding:]),
		lost, sent, server.PeakMB, stream.State.Throttled, deleting.Milliseconds())
	return nil
}

func p99Millis(latencies []time.Duration) float64 {
	if len(latencies) == 0 {
		return math.Inf(1)
	}
	slices.Sort(latencies)
	return latencies[(len(latencies)-1)*99/100].Seconds() * 1000
}

// drain reads a stream as fast as it can, until that ends.
func drain(ctx context.Context, c client.Client, stream string) {
	if response, err := c.Do(ctx, http.MethodGet, client.Path("streams", stream, "events"), nil); err == nil {
		_, _ = io.Copy(io.Discard, response.Body) // it ends when the stream is deleted
		_ = response.Body.Close()
	}
}

// sendUntil sends posts whose ids start with their number, each when it is due, and returns how many.
func (b *bench) sendUntil(ctx context.Context, stop <-chan struct{}, c client.Client, due func(int) time.Time) (int, error) {
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(4096)
	for n := 0; ; n++ {
		select {
		case <-time.After(time.Until(due(n))):
		case <-stop:
			return n, requests.Wait()
		case <-ctx.Done():
			return n, requests.Wait()
		}
		requests.Go(func() error {
			body := withID(nil, b.posts[n%len(b.posts)], strconv.Itoa(n)+"-")
			for {
				// A post that is refused for overload is sent again, and is timed from when it was first due.
				err := ingest(ctx, c, body, 1)
				if problem, ok := errors.AsType[*client.Problem](err); !ok || problem.Status != http.StatusTooManyRequests {
					return err
				}
				time.Sleep(50 * time.Millisecond)
			}
		})
	}
}

// savedMatches sends the workload's posts past all its rules in one stream, and compares the bytes of the journals of
// matches with those of the matching rules as they are sent.
func (b *bench) savedMatches(ctx context.Context) error {
	folder := filepath.Join(b.dir, "saved")
	defer os.RemoveAll(folder)
	server, err := harness.Start(ctx, b.binary, folder)
	if err != nil {
		return err
	}
	stream, sentBytes, err := b.matchOnce(ctx, server.Client)
	if err := errors.Join(err, server.Stop()); err != nil {
		return err
	}
	var saved int64
	err = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !strings.Contains(path, "MILLRACE_MATCHES_") || !strings.HasSuffix(path, ".blk") {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			saved += info.Size()
		}
		return err
	})
	posts := float64(len(b.posts))
	row(fmt.Sprintf("Saved matches of %s rules in one stream, and the same as JSON", humanize.Comma(int64(stream.Rules))),
		"%.0f and %.0f bytes a post (throttled: %t)", float64(saved)/posts, float64(sentBytes)/posts, stream.State.Throttled)
	return err
}

// matchOnce returns the stream once it has matched every post, and the bytes of matching rules in a replay of it.
func (b *bench) matchOnce(ctx context.Context, c client.Client) (stream client.Stream, ruleBytes int, err error) {
	if err := b.addRules(ctx, c); err != nil {
		return stream, 0, err
	}
	if err := ingest(ctx, c, bytes.Join(b.posts, nil), len(b.posts)); err != nil {
		return stream, 0, err
	}
	response, err := c.Do(ctx, http.MethodGet, client.Path("streams", "all", "events")+"?follow=false&cursor=start", nil)
	if err != nil {
		return stream, 0, err
	}
	defer response.Body.Close()
	replay, err := io.ReadAll(response.Body)
	if err != nil {
		return stream, 0, err
	}
	for line := range bytes.Lines(replay) {
		_, rules, _ := bytes.Cut(line, []byte(`"matching_rules":[`))
		ruleBytes += len(bytes.TrimSuffix(rules, []byte("]}\r\n")))
	}
	stream, err = c.Stream(ctx, "all")
	return stream, ruleBytes, err
}
