//go:build linux

package main

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/millrace/millrace/test/fault/history"
)

// listPath returns the address of a list, with some parameters, each a name and then its value.
func listPath(source history.Source, parameters ...string) string {
	query := url.Values{}
	for pair := range slices.Chunk(parameters, 2) {
		query.Set(pair[0], pair[1])
	}
	var path string
	switch source.Kind {
	case history.OfHome:
		path = "/v1/users/" + source.Name + "/timeline"
	case history.OfAuthor:
		path = "/v1/users/" + source.Name + "/posts"
	case history.OfSearch:
		path = "/v1/search"
		query.Set("q", source.Name)
	default:
		path = "/v1/feeds/" + url.PathEscape(source.Name)
	}
	return path + "?" + query.Encode()
}

// lists returns every list that has posts, and some searches. Edits bring posts into two of those, and take them out.
func (w *workload) lists() (all []history.Source) {
	for _, user := range w.users {
		all = append(all, history.Source{Kind: history.OfHome, Name: user}, history.Source{Kind: history.OfAuthor, Name: user})
	}
	for _, feed := range []string{savedFeed, groupFeed, "comments:" + w.commentedPage()} {
		all = append(all, history.Source{Kind: history.OfFeed, Name: feed})
	}
	for _, word := range []string{everyWord, keepWord, w.words[0], w.words[1]} {
		all = append(all, history.Source{Kind: history.OfSearch, Name: word})
	}
	return all
}

// page has its items oldest first.
type page struct {
	items        []history.Item
	next, newest string
}

func (w *workload) page(r reply) (p page) {
	var body struct {
		Items        []event
		Next, Newest string
	}
	w.decode(r.body, &body)
	for _, e := range slices.Backward(body.Items) {
		p.items = append(p.items, e.item(r.node, r.asked, r.got))
	}
	p.next = body.Next
	p.newest = body.Newest
	return p
}

func (w *workload) readFirstPage(source history.Source, waited bool, r reply) {
	p := w.page(r)
	if source.Kind == history.OfSearch && p.next != "" && len(p.items) == 0 {
		return // its time ran out, as that of a paused node does
	}
	reading := &history.Reading{
		Who:     "a page from " + r.node,
		Source:  source,
		Asked:   r.asked,
		Through: r.asked,
		Done:    r.got,
		Waited:  waited,
		Items:   p.items,
	}
	if p.next != "" && len(p.items) > 0 {
		reading.From = history.Event{ID: p.items[0].ID, Version: 1}
	}
	w.read(reading)
}

func (w *workload) readEverywhere(ctx context.Context, source history.Source) {
	w.askAll(ctx, get(listPath(source)), func(r reply) { w.readFirstPage(source, false, r) }, http.StatusOK)
}

func (c *caller) readPage(ctx context.Context, source history.Source, wait bool) {
	q := get(listPath(source))
	if wait {
		q = get(listPath(source, "wait", "true"))
	}
	if o := c.retry(ctx, q, http.StatusOK); o.ok {
		c.readFirstPage(source, wait, o.reply)
	}
}

func (c *caller) readAnyPage(ctx context.Context) {
	c.readPage(ctx, pick(c.random, c.lists()), c.random.IntN(4) == 0)
}

// readWhole pages back to a list's first post, asking any node for each page.
func (c *caller) readWhole(ctx context.Context, source history.Source) {
	r := &history.Reading{Who: "paging", Source: source, Asked: c.now(), Through: c.now(), Waited: true}
	for cursor, more := "", true; more; more = cursor != "" {
		o := c.retry(ctx, get(listPath(source, "wait", "true", "limit", "200", "cursor", cursor)), http.StatusOK)
		if !o.ok {
			return
		}
		p := c.page(o.reply)
		slices.Reverse(p.items)
		r.Items = append(r.Items, p.items...)
		cursor = p.next
	}
	slices.Reverse(r.Items)
	r.Done = c.now()
	c.read(r)
}

// newest returns the cursor from which to poll a list.
func (c *caller) newest(ctx context.Context, source history.Source) string {
	if o := c.retry(ctx, get(listPath(source)), http.StatusOK); o.ok {
		return c.page(o.reply).newest
	}
	return ""
}

// poll asks any node for what is new in a list, until it has the last post.
func (c *caller) poll(ctx context.Context, r *history.Reading, after string) {
	for finished := false; !finished; {
		o := c.retry(ctx, get(listPath(r.Source, "limit", "30", "after", after)), http.StatusOK)
		if !o.ok {
			return
		}
		p := c.page(o.reply)
		r.Items = append(r.Items, p.items...)
		after = p.newest
		finished = slices.ContainsFunc(p.items, func(item history.Item) bool { return item.ID == lastPost })
		if p.next == "" {
			sleep(ctx, 200*time.Millisecond)
		}
	}
}
