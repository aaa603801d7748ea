//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/client"
)

const (
	idStart = `{"id":"`
	// Each tick sends one ingest of this many posts, and one post by itself.
	ingestPosts = 500
	// capacitySenders are enough to keep the server busy, and too few to be refused.
	capacitySenders = 8
)

// sender sends the workload's posts over and over, numbered, and notes which were acknowledged. It never sends one again.
type sender struct {
	client.Client
	// posts holds each post from the end of its id on.
	posts          [][]byte
	offered, taken atomic.Int64
	acknowledged   numbers

	mu      sync.Mutex
	replies map[string][]time.Duration
}

func newSender(c client.Client, path string) (*sender, error) {
	data, err := os.ReadFile(path)
	s := &sender{Client: c, replies: map[string][]time.Duration{}}
	for line := range bytes.Lines(data) {
		line, found := bytes.CutPrefix(line, []byte(idStart))
		if !found {
			return nil, fmt.Errorf("a post of %s does not start with its id", path)
		}
		s.posts = append(s.posts, line[bytes.IndexByte(line, '"'):])
	}
	return s, err
}

// capacity returns the posts a second that senders get through when each waits for its reply.
func (s *sender) capacity(ctx context.Context, length time.Duration) (float64, error) {
	// The stages' buffers take the first posts faster than the server can keep up.
	warm := time.Now().Add(length / 2)
	end := warm.Add(length)
	var group errgroup.Group
	for range capacitySenders {
		group.Go(func() (err error) {
			for err == nil && time.Now().Before(end) {
				err = s.send(ctx, "/v1/ingest", ingestPosts)
			}
			return err
		})
	}
	time.Sleep(time.Until(warm))
	before := s.taken.Load()
	err := group.Wait()
	s.takeReplies()
	return float64(s.taken.Load()-before) / time.Since(warm).Seconds(), err
}

// offer sends on a fixed schedule, whatever the replies are and however slow.
func (s *sender) offer(ctx context.Context, perSecond float64, length time.Duration) error {
	group, ctx := errgroup.WithContext(ctx)
	started := time.Now()
	tick := time.Duration((ingestPosts + 1) / perSecond * float64(time.Second))
	for due := time.Duration(0); due < length && ctx.Err() == nil; due += tick {
		time.Sleep(time.Until(started.Add(due)))
		group.Go(func() error { return s.send(ctx, "/v1/ingest", ingestPosts) })
		group.Go(func() error { return s.send(ctx, "/v1/posts", 1) })
	}
	return group.Wait()
}

// send fails unless the reply is a success, or a 429 or 503 with a code and Retry-After.
func (s *sender) send(ctx context.Context, path string, count int) error {
	first := int(s.offered.Add(int64(count))) - count
	body := make([]byte, 0, count*300)
	for n := first; n < first+count; n++ {
		body = fmt.Appendf(body, idStart+"%010d", n)
		body = append(body, s.posts[n%len(s.posts)]...)
	}
	started := time.Now()
	outcome := "success"
	reply, err := client.Call[struct{ Rejected int }](ctx, s.Client, http.MethodPost, path, body)
	if p, refused := errors.AsType[*client.Problem](err); refused && p.Code != "" && p.RetryAfter > 0 &&
		(p.Status == http.StatusTooManyRequests || p.Status == http.StatusServiceUnavailable) {
		var partial struct {
			NextLine int `json:"next_line"`
		}
		err = json.Unmarshal(p.Body, &partial)
		count = max(0, partial.NextLine-1)
		outcome = fmt.Sprintf("%d `%s`", p.Status, p.Code)
	}
	if err != nil || reply.Rejected > 0 {
		return errors.Join(fmt.Errorf("an unclear reply from %s, with %d lines rejected", path, reply.Rejected), err)
	}
	s.taken.Add(int64(count))
	s.mu.Lock()
	defer s.mu.Unlock()
	for n := range count {
		s.acknowledged.add(first + n)
	}
	kind := fmt.Sprintf("`%s` | %s", path, outcome)
	s.replies[kind] = append(s.replies[kind], time.Since(started))
	return nil
}

// takeReplies returns a table of the replies since it was last called.
func (s *sender) takeReplies() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var table strings.Builder
	table.WriteString("| Route | Reply | Requests | Median | Worst |\n|---|---|--:|--:|--:|\n")
	for _, kind := range slices.Sorted(maps.Keys(s.replies)) {
		times := s.replies[kind]
		slices.Sort(times)
		fmt.Fprintf(&table, "| %s | %d | %.2f s | %.2f s |\n", kind, len(times), times[len(times)/2].Seconds(),
			times[len(times)-1].Seconds())
	}
	clear(s.replies)
	return table.String()
}
