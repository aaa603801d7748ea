//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/client"
)

const (
	// A post's id is its number, and so is a reaction's user, after fanPrefix.
	idStart, fanPrefix = `{"id":"`, "fan"

	// Each round sends an ingest of ingestPosts and a single post, and roundReactions in bulk and a single one.
	ingestPosts, roundReactions = 500, 50
	// The searches are the first of the workload's rules. Each is of the whole store, so its cost grows with that.
	searchedRules, roundsPerSearch = 2000, 5
	// capacitySenders are enough to keep the server busy, and too few to be refused.
	capacitySenders = 8
)

// sender sends the workload's posts over and over, with reactions and searches, and notes what was acknowledged. It never
// sends anything again.
type sender struct {
	client.Client
	// bodies holds each post from the end of its id on.
	bodies           [][]byte
	searches         []string
	posts, reactions ledger
	rounds           atomic.Int64

	mu      sync.Mutex
	replies replies
	// readable are the numbers of some posts that are known to be stored.
	readable []int
}

// ledger numbers the writes of one kind.
type ledger struct {
	offered, taken atomic.Int64
	// acknowledged is guarded by the sender's lock.
	acknowledged numbers
}

func (l *ledger) next(count int) (first int) { return int(l.offered.Add(int64(count))) - count }

// newSender also sends the first post, so that there is one to react to.
func newSender(ctx context.Context, c client.Client, workload string) (*sender, error) {
	s := &sender{Client: c, replies: replies{}}
	posts, err := os.ReadFile(filepath.Join(workload, "posts.jsonl"))
	if err != nil {
		return nil, err
	}
	for line := range bytes.Lines(posts) {
		line, found := bytes.CutPrefix(line, []byte(idStart))
		if !found {
			return nil, errors.New("a post of the workload does not start with its id")
		}
		s.bodies = append(s.bodies, line[bytes.IndexByte(line, '"'):])
	}
	rules, err := os.ReadFile(filepath.Join(workload, "rules.jsonl"))
	if err != nil {
		return nil, err
	}
	for line := range bytes.Lines(rules) {
		var rule struct{ Value string }
		if err := json.Unmarshal(line, &rule); err != nil {
			return nil, err
		}
		s.searches = append(s.searches, rule.Value)
		if len(s.searches) == searchedRules {
			break
		}
	}
	for err == nil && len(s.readable) == 0 {
		err = s.post(ctx)
	}
	return s, err
}

// capacity returns the posts a second that get through when each of a few senders waits for its ingest's reply.
func (s *sender) capacity(ctx context.Context, length time.Duration) (float64, error) {
	// The stages' buffers take the first posts faster than the server can keep up.
	warm := time.Now().Add(length / 2)
	end := warm.Add(length)
	var senders, others errgroup.Group
	for range capacitySenders {
		senders.Go(func() (err error) {
			for err == nil && time.Now().Before(end) {
				s.startOthers(ctx, &others)
				err = s.ingest(ctx)
			}
			return err
		})
	}
	time.Sleep(time.Until(warm))
	before := s.posts.taken.Load()
	err := senders.Wait()
	rate := float64(s.posts.taken.Load()-before) / time.Since(warm).Seconds()
	err = errors.Join(err, others.Wait())
	s.takeReplies()
	return rate, err
}

// offer sends rounds on a fixed schedule, whatever the replies are and however slow.
func (s *sender) offer(ctx context.Context, postsPerSecond float64, length time.Duration) error {
	group, ctx := errgroup.WithContext(ctx)
	started := time.Now()
	round := time.Duration((ingestPosts + 1) / postsPerSecond * float64(time.Second))
	for due := time.Duration(0); due < length && ctx.Err() == nil; due += round {
		time.Sleep(time.Until(started.Add(due)))
		group.Go(func() error { return s.ingest(ctx) })
		s.startOthers(ctx, group)
	}
	return group.Wait()
}

// startOthers starts all of a round but its ingest.
func (s *sender) startOthers(ctx context.Context, group *errgroup.Group) {
	for _, send := range []func(context.Context) error{s.post, s.reactInBulk, s.react} {
		group.Go(func() error { return send(ctx) })
	}
	if s.rounds.Add(1)%roundsPerSearch == 0 {
		group.Go(func() error { return s.search(ctx) })
	}
}

func postID(number int) string { return fmt.Sprintf("%010d", number) }

func (s *sender) postLines(first, count int) []byte {
	lines := make([]byte, 0, count*300)
	for n := first; n < first+count; n++ {
		lines = append(lines, idStart...)
		lines = append(lines, postID(n)...)
		lines = append(lines, s.bodies[n%len(s.bodies)]...)
	}
	return lines
}

func (s *sender) ingest(ctx context.Context) error {
	first := s.posts.next(ingestPosts)
	taken, err := s.call(ctx, "POST /v1/ingest", "/v1/ingest", s.postLines(first, ingestPosts), ingestPosts)
	s.acknowledge(&s.posts, first, taken)
	return err
}

func (s *sender) post(ctx context.Context) error {
	number := s.posts.next(1)
	taken, err := s.call(ctx, "POST /v1/posts", "/v1/posts", s.postLines(number, 1), 1)
	s.acknowledge(&s.posts, number, taken)
	if taken > 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.readable = append(s.readable, number)
	}
	return err
}

func (s *sender) anyReadable() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return postID(s.readable[rand.IntN(len(s.readable))])
}

func (s *sender) reactInBulk(ctx context.Context) error {
	first := s.reactions.next(roundReactions)
	var lines []byte
	for n := first; n < first+roundReactions; n++ {
		lines = fmt.Appendf(lines, `{"post":%q,"user":"%s%d","kind":"like"}`+"\n", s.anyReadable(), fanPrefix, n)
	}
	taken, err := s.call(ctx, "POST /v1/reactions", "/v1/reactions", lines, roundReactions)
	s.acknowledge(&s.reactions, first, taken)
	return err
}

func (s *sender) react(ctx context.Context) error {
	number := s.reactions.next(1)
	path := client.Path("posts", s.anyReadable(), "reactions", "upvote", fmt.Sprint(fanPrefix, number))
	taken, err := s.call(ctx, "PUT /v1/posts/…/reactions/…", path, nil, 1)
	s.acknowledge(&s.reactions, number, taken)
	return err
}

func (s *sender) search(ctx context.Context) error {
	query := url.Values{"q": {s.searches[rand.IntN(len(s.searches))]}}
	_, err := s.call(ctx, "GET /v1/search", "/v1/search?"+query.Encode(), nil, 0)
	return err
}

func (s *sender) acknowledge(l *ledger, first, count int) {
	l.taken.Add(int64(count))
	s.mu.Lock()
	defer s.mu.Unlock()
	for n := range count {
		l.acknowledged.add(first + n)
	}
}

// call sends a request with so many writes, and returns how many of them were acknowledged. It fails unless the reply
// is a success, or a 429 or 503 with a code and Retry-After.
func (s *sender) call(ctx context.Context, route, path string, body []byte, writes int) (taken int, _ error) {
	method, _, _ := strings.Cut(route, " ")
	kind := replyKind{route: route}
	started := time.Now()
	var reply struct {
		Rejected int
		NextLine int `json:"next_line"`
	}
	answer, err := s.send(ctx, method, path, body)
	if p, refused := errors.AsType[*client.Problem](err); refused && p.Code != "" && p.RetryAfter > 0 &&
		(p.Status == http.StatusTooManyRequests || p.Status == http.StatusServiceUnavailable) {
		kind.refusal = fmt.Sprintf("%d `%s`", p.Status, p.Code)
		err = json.Unmarshal(p.Body, &reply)
		writes = max(0, reply.NextLine-1)
	} else if err == nil && writes > 1 {
		err = json.Unmarshal(answer, &reply)
	}
	if err != nil || reply.Rejected > 0 {
		return 0, errors.Join(fmt.Errorf("an unclear reply to %s, with %d lines rejected", route, reply.Rejected), err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies[kind] = append(s.replies[kind], time.Since(started))
	return writes, nil
}

func (s *sender) send(ctx context.Context, method, path string, body []byte) (answer []byte, _ error) {
	response, err := s.Do(ctx, method, path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

// takeReplies returns those since it was last called.
func (s *sender) takeReplies() replies {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.replies
	s.replies = replies{}
	return taken
}
