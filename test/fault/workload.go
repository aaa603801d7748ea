//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/test/fault/history"
	"github.com/millrace/millrace/test/harness"
)

const (
	firehose, enriched, filer, hooked = "all", "enriched", "filer", "topic0"
	savedFeed, groupFeed              = "saved", "group"
	// Everyone follows the celebrity, whose posts have the word that every stream matches.
	celebrity, everyWord = "celebrity", "every"
	// An edit keeps these words, so that it does not change whether a post is filed or has a link.
	keepWord, linkWord = "keep", "linked"
	// The curator follows the saved feed alone.
	curator, commenter = "curator", "commenter"
	dailyLimit         = 60
)

// workload is the clients, and the history that they write.
type workload struct {
	cluster *harness.Cluster
	sites   *sites
	seed    uint64
	started time.Time
	http    *http.Client
	// stuck ends the run, because a request cannot get through.
	stuck func(request)

	users, words, topics []string
	// targets are the posts that get reactions.
	targets              []string
	commentKey, quotaKey string
	callers, serial, era atomic.Uint64

	// Writers end first, then the background reads that they started, and then the followers, once they have the last post.
	writing, asking, following sync.WaitGroup

	mu      sync.Mutex
	history *history.History
	// untouched is recent posts that nobody has edited or deleted.
	untouched []string
	// bookmarks has a recent position in each stream.
	bookmarks map[string]bookmark
	refusals  map[string]int
	slowest   wait
	// outages are the times for which a database was kept stopped. No wait for an answer counts those.
	outages []history.Span
}

type wait struct {
	took time.Duration
	what string
}

func numbered(prefix string, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint(prefix, i))
	}
	return names
}

func newWorkload(seed uint64) *workload {
	w := &workload{
		seed:      seed,
		started:   time.Now(),
		http:      &http.Client{Transport: &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64}},
		users:     numbered("user", 16),
		words:     numbered("word", 12),
		topics:    numbered("topic", 6),
		bookmarks: map[string]bookmark{},
		refusals:  map[string]int{},
		history: &history.History{
			Posts:     map[string]*history.Post{},
			Switches:  map[history.Switch][]history.Change{},
			Markers:   map[string][]history.Marker{},
			Backfills: map[string]history.Span{},
			Quota:     history.Quota{Limit: dailyLimit},
			Streams:   map[string]history.Stream{firehose: {Firehose: true}, enriched: {Enriched: true}, filer: {Feed: savedFeed}},
		},
	}
	for _, name := range w.topics {
		w.history.Streams[name] = history.Stream{}
	}
	return w
}

func (w *workload) now() history.Time { return time.Since(w.started) }

func (w *workload) newID(prefix string) string { return fmt.Sprint(prefix, w.serial.Add(1)) }

func (w *workload) record(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func (w *workload) anomaly(format string, args ...any) {
	w.record(func() { w.history.Anomalies = append(w.history.Anomalies, fmt.Sprintf(format, args...)) })
}

// setUp makes the streams, relations, members, keys and receivers that the clients start from.
func (w *workload) setUp(ctx context.Context) error {
	c := w.caller()
	put := func(path string, body any) {
		c.retry(ctx, request{
			method: http.MethodPut,
			path:   path,
			body:   body,
		}, http.StatusOK, http.StatusCreated, http.StatusNoContent)
	}
	turnOn := func(kind, of string, to ...string) {
		for _, to := range to {
			c.setSwitch(ctx, history.Switch{Kind: kind, Of: of, To: to}, true)
		}
	}
	put("/v1/streams/"+firehose, object{"kind": "firehose", "deletes": "all"})
	put("/v1/streams/"+filer, object{"feed": savedFeed})
	turnOn(history.Rule, filer, everyWord, keepWord)
	put("/v1/streams/"+enriched, object{"enrich": []string{"links"}})
	turnOn(history.Rule, enriched, everyWord, linkWord, w.words[0])
	c.retry(ctx, request{
		method: http.MethodPost,
		path:   "/v1/streams/" + enriched + "/rules",
		body:   object{"add": []object{{"id": history.LinkRule, "value": "url_contains:story"}}},
	}, http.StatusOK)
	for i, name := range w.topics {
		put("/v1/streams/"+name, object{})
		turnOn(history.Rule, name, everyWord, w.words[i])
	}
	put("/v1/streams/"+backfilled, object{})
	turnOn(history.Rule, backfilled, everyWord)
	c.setUpTargets(ctx)

	put("/v1/spotlight/settings", object{"slots": 30, "min_interval_seconds": 0.05})
	for i, user := range w.users {
		turnOn(history.Follow, user, celebrity, w.users[(i+1)%len(w.users)], w.users[(i+5)%len(w.users)])
		c.join(ctx, user, "FR")
	}
	put("/v1/users/"+curator+"/following/feeds/"+savedFeed, object{})

	put("/v1/webhooks/hook", object{"url": w.sites.hook.URL, "stream": hooked})
	put("/v1/sites/blog", object{"kind": "webhook", "url": w.sites.blog.URL, "endpoint": w.sites.blog.URL + "/comments"})
	_, w.commentKey = c.makeKey(ctx, object{"scopes": []string{"comments"}, "user": commenter, "daily_limit": 1_000_000})
	_, w.quotaKey = c.makeKey(ctx, object{"scopes": []string{"comments"}, "user": "limited", "daily_limit": dailyLimit})
	if len(w.history.Anomalies) > 0 {
		return errors.New(strings.Join(w.history.Anomalies, "\n"))
	}
	return ctx.Err()
}

// startWriters starts the clients that act at a steady pace. When more ends, each finishes what it is doing.
func (w *workload) startWriters(ctx, more context.Context) {
	const ms = time.Millisecond
	for _, job := range []struct {
		clients int
		pause   time.Duration
		act     func(*caller, context.Context)
	}{
		{3, 120 * ms, (*caller).postOne},
		{1, 400 * ms, (*caller).postMany},
		{2, 500 * ms, (*caller).editOrDelete},
		{1, 2000 * ms, (*caller).deleteFirst},
		{1, 300 * ms, w.toggler(history.Follow, w.users, w.users, 3)},
		{1, 500 * ms, w.toggler(history.Block, w.users[:6], w.users[:6], 4)},
		{1, 400 * ms, w.toggler(history.Rule, w.topics, w.words, 4)},
		{1, 200 * ms, w.toggler(history.Reaction, w.reacting(), w.reactable(), 2)},
		{1, 1000 * ms, (*caller).markAsRead},
		{1, 700 * ms, w.backfiller()},
		{1, 700 * ms, (*caller).revokeKey},
		{1, 1000 * ms, (*caller).spendQuota},
		{1, 500 * ms, (*caller).buyTwice},
		{2, 500 * ms, (*caller).commentTwice},
		{2, 200 * ms, (*caller).readAnyPage},
		{1, 500 * ms, (*caller).replayRecent},
	} {
		for range job.clients {
			c := w.caller()
			w.writing.Go(func() {
				for sleep(more, job.pause/2+time.Duration(c.random.Int64N(int64(job.pause)))) {
					job.act(c, ctx)
				}
			})
		}
	}
}
