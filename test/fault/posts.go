//go:build linux

package main

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/millrace/millrace/test/fault/history"
)

// draft is a post as it is sent.
type draft struct {
	ID     string   `json:"id"`
	Author string   `json:"author"`
	Text   string   `json:"text"`
	Links  []string `json:"links,omitempty"`
	Feeds  []string `json:"feeds,omitempty"`
}

func (c *caller) text(kept ...string) string {
	words := []string{pick(c.random, c.words), pick(c.random, c.words)}
	return strings.Join(append(slices.Compact(words), kept...), " ")
}

func (c *caller) draft() draft {
	d := draft{ID: c.newID("p"), Author: pick(c.random, c.users)}
	kept := []string{c.eraWord()}
	if c.random.IntN(5) == 0 {
		kept = append(kept, keepWord)
	}
	if c.random.IntN(6) == 0 {
		kept = append(kept, linkWord)
		d.Links = []string{c.sites.shortener.URL + "/" + d.ID}
	}
	if c.random.IntN(8) == 0 {
		d.Feeds = []string{groupFeed}
	}
	d.Text = c.text(kept...)
	return d
}

// unacknowledged is the end of the span of a write that was never acknowledged. That has failed the run already.
const unacknowledged = 1000 * time.Hour

func (o outcome) span() history.Span {
	if !o.ok {
		return history.Span{Sent: o.Sent, Acked: unacknowledged}
	}
	return o.Span
}

func (w *workload) wrote(o outcome, bulk bool, drafts ...draft) {
	w.record(func() {
		for _, d := range drafts {
			w.history.Posts[d.ID] = &history.Post{
				Author:   d.Author,
				Feed:     strings.Join(d.Feeds, ""),
				Bulk:     bulk,
				Versions: []history.Version{{Span: o.span(), Text: d.Text}},
			}
		}
	})
}

func (c *caller) post(ctx context.Context, d draft) bool {
	o := c.retry(ctx, request{method: http.MethodPost, path: "/v1/posts", body: d}, http.StatusCreated, http.StatusOK)
	c.wrote(o, false, d)
	return o.ok
}

// release lets others edit or delete a post.
func (w *workload) release(id string) {
	w.record(func() { w.untouched = append(w.untouched[max(0, len(w.untouched)-100):], id) })
}

func (c *caller) postOne(ctx context.Context) {
	if d := c.draft(); c.post(ctx, d) {
		c.release(d.ID)
		if c.random.IntN(10) == 0 {
			c.lookUp(ctx, d.ID)
		}
	}
}

func (c *caller) postMany(ctx context.Context) {
	drafts := make([]draft, 1+c.random.IntN(40))
	for i := range drafts {
		drafts[i] = c.draft()
	}
	c.ingest(ctx, drafts)
	c.release(pick(c.random, drafts).ID)
}

func (c *caller) ingest(ctx context.Context, drafts []draft) {
	var body strings.Builder
	for _, d := range drafts {
		_ = json.NewEncoder(&body).Encode(d) // strings, into memory
	}
	o := c.retry(ctx, request{method: http.MethodPost, path: "/v1/ingest", body: body.String()}, http.StatusOK)
	c.wrote(o, true, drafts...)
	var counts struct{ Accepted int }
	if o.ok && c.decode(o.body, &counts) && counts.Accepted != len(drafts) {
		c.anomaly("%s answered an ingest of %d posts with %s", o.node, len(drafts), o.body)
	}
}

// editOrDelete changes a post that every node has just been asked for, so that they have it in their caches.
func (c *caller) editOrDelete(ctx context.Context) {
	var id string
	var p *history.Post
	c.record(func() {
		if len(c.untouched) > 0 {
			i := c.random.IntN(len(c.untouched))
			id = c.untouched[i]
			p = c.history.Posts[id]
			c.untouched = slices.Delete(c.untouched, i, i+1)
		}
	})
	if p == nil {
		return
	}
	look := func() {
		c.lookUp(ctx, id)
		c.readEverywhere(ctx, history.Source{Kind: history.OfAuthor, Name: p.Author})
		c.readEverywhere(ctx, history.Source{Kind: history.OfSearch, Name: strings.Fields(p.Versions[0].Text)[0]})
	}
	look()
	sleep(ctx, 50*time.Millisecond)
	if c.random.IntN(2) == 0 {
		kept := slices.DeleteFunc(strings.Fields(p.Versions[0].Text), func(word string) bool {
			return slices.Contains(c.words, word)
		})
		text := c.text(append(kept, "edited")...)
		// With If-Match an edit is safe to send again, and a 412 then says that an earlier attempt got through.
		q := request{
			method: http.MethodPatch,
			path:   "/v1/posts/" + id,
			body:   object{"text": text},
			header: http.Header{"If-Match": {`"1"`}},
		}
		o := c.retry(ctx, q, http.StatusOK, http.StatusPreconditionFailed)
		if !o.indeterminate {
			c.expect(q, o.reply, http.StatusOK)
		}
		c.record(func() { p.Versions = append(p.Versions, history.Version{Span: o.span(), Text: text}) })
	} else {
		o := c.retry(ctx, request{method: http.MethodDelete, path: "/v1/posts/" + id}, http.StatusNoContent)
		c.record(func() { p.Deleted = new(o.span()) })
		c.replay(ctx, firehose, c.bookmark(firehose))
	}
	look()
}

// deleteFirst deletes a post, and then sends it.
func (c *caller) deleteFirst(ctx context.Context) {
	d := c.draft()
	deleted := c.retry(ctx, request{method: http.MethodDelete, path: "/v1/posts/" + d.ID}, http.StatusNoContent)
	c.wrote(c.retry(ctx, request{method: http.MethodPost, path: "/v1/posts", body: d}, http.StatusGone), false, d)
	c.record(func() { c.history.Posts[d.ID].Deleted = new(deleted.span()) })
	c.lookUp(ctx, d.ID)
}

func (w *workload) lookUp(ctx context.Context, id string) {
	w.askAll(ctx, get("/v1/posts/"+id), func(r reply) {
		e := event{Post: wirePost{ID: id}}
		if r.status != http.StatusOK || w.decode(r.body, &e.Post) {
			w.record(func() {
				w.history.Lookups = append(w.history.Lookups, history.Lookup{Item: e.item(r.node, r.asked, r.got)})
			})
		}
	}, http.StatusOK, http.StatusNotFound, http.StatusGone)
}
