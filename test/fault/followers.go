//go:build linux

package main

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/millrace/millrace/test/fault/history"
	"github.com/millrace/millrace/test/harness"
)

// startFollowers starts the clients that read from the first post to the last, and returns their readings.
func (w *workload) startFollowers(ctx context.Context) (readings []*history.Reading) {
	start := func(who string, source history.Source, nodes []*harness.Node, read func(*caller, *history.Reading)) {
		c := w.caller()
		r := &history.Reading{Who: who, Source: source, Waited: true}
		c.nodes = nodes
		readings = append(readings, r)
		w.read(r)
		w.following.Go(func() { read(c, r) })
	}
	stream := func(who, name string, nodes ...*harness.Node) {
		start(who, streamSource(name), nodes, func(c *caller, r *history.Reading) {
			c.follow(ctx, r, beginning.cursor, func(cursor string) string { return streamEvents(name, cursor) })
		})
	}
	live := func(who, user string, source history.Source, nodes ...*harness.Node) {
		home := history.Source{Kind: history.OfHome, Name: user}
		after := w.caller().newest(ctx, home)
		start(who, source, nodes, func(c *caller, r *history.Reading) {
			c.follow(ctx, r, after, func(cursor string) string {
				return "/v1/users/" + user + "/timeline/events?after=" + url.QueryEscape(cursor)
			})
		})
	}
	home := func(i int) history.Source { return history.Source{Kind: history.OfHome, Name: w.users[i]} }
	nodes := w.cluster.Nodes
	saved := history.Source{Kind: history.OfFeed, Name: savedFeed}

	for _, name := range append([]string{firehose, enriched, filer, backfilled}, w.topics...) {
		stream("a roaming reader", name, nodes...)
	}
	for i, node := range nodes {
		stream("a reader on "+node.Name, w.topics[i], node)
		stream("a reader on "+node.Name, enriched, node)
		live("a live timeline on "+node.Name, w.users[i], home(i), node)
	}
	live("a roaming live timeline", w.users[3], home(3), nodes...)
	live("the curator's live timeline", curator, saved, nodes...)
	search := history.Source{Kind: history.OfSearch, Name: keepWord}
	for _, source := range []history.Source{home(4), home(5), saved, search} {
		after := w.caller().newest(ctx, source)
		start("polling", source, nodes, func(c *caller, r *history.Reading) { c.poll(ctx, r, after) })
	}
	w.read(w.sites.hooked)
	return append(readings, w.sites.hooked)
}

// quiesce gives the backfills, the relay and the spotlight time to finish, and notes what they then hold.
func (w *workload) quiesce(ctx context.Context) {
	c := w.caller()
	deadline := w.now() + recoveryLimit
	c.awaitBackfills(ctx, deadline)
	members := map[string]bool{}
	for _, purchase := range w.history.Purchases {
		members[purchase.User] = true
	}
	var entries []history.Entry
	for _, user := range slices.Sorted(maps.Keys(members)) {
		path := "/v1/spotlight/members/" + user + "/entries"
		waiting := func(e history.Entry) bool { return e.State == "waiting" }
		entries = append(entries, listWhenDone(ctx, c, deadline, path, waiting)...)
	}
	comments := listWhenDone(ctx, c, deadline, "/v1/comments", func(comment history.Comment) bool {
		return comment.State == "queued"
	})
	w.record(func() {
		w.history.Entries = entries
		w.history.Stored = comments
		for id, p := range w.history.Posts {
			if strings.HasPrefix(id, "comment:") {
				p.Versions[0].Acked = w.now()
			}
		}
	})
}

// listWhenDone reads a list until nothing in it is pending, or the deadline has passed.
func listWhenDone[T any](ctx context.Context, c *caller, deadline history.Time, path string, pending func(T) bool) []T {
	for {
		all := listAll[T](ctx, c, path)
		if !slices.ContainsFunc(all, pending) || c.now() > deadline ||
			!sleep(ctx, 200*time.Millisecond) {
			return all
		}
	}
}

// finish writes the last post, gives the followers time to reach it, and reads every stream and list once more from
// end to end.
func (w *workload) finish(ctx context.Context, followers []*history.Reading, stopFollowing func()) {
	w.quiesce(ctx)
	w.caller().post(ctx, draft{ID: lastPost, Author: celebrity, Text: everyWord + " " + keepWord})
	through := w.now()
	late := time.AfterFunc(recoveryLimit, stopFollowing)
	defer late.Stop()
	hook, cancel := context.WithTimeout(ctx, recoveryLimit)
	defer cancel()
	w.awaitDelivery(hook, lastPost)
	w.following.Wait()
	w.record(func() {
		for _, r := range followers {
			r.Through = through
			r.Done = w.now()
		}
	})

	var reading sync.WaitGroup
	reading.Go(func() {
		for stream := range w.history.Streams {
			w.caller().replay(ctx, stream, beginning)
		}
		w.caller().replay(ctx, backfilled, beginning)
	})
	reading.Go(func() { w.caller().readAllRosters(ctx) })
	for _, source := range w.lists() {
		w.caller().readWhole(ctx, source)
	}
	reading.Wait()
}

// awaitDelivery waits until the webhook has had a post, or the blog a comment.
func (w *workload) awaitDelivery(ctx context.Context, id string) {
	for arrived := false; !arrived && sleep(ctx, 20*time.Millisecond); {
		w.record(func() { arrived = w.sites.arrived[id] })
	}
}
