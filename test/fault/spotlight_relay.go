//go:build linux

package main

import (
	"context"
	"net/http"
	"net/url"
	"sync"

	"github.com/millrace/millrace/test/fault/history"
)

// sometimesTwice sends something, and one time in three has a second client send it at once, as an impatient app would.
func (c *caller) sometimesTwice(send func(*caller)) {
	var other sync.WaitGroup
	defer other.Wait()
	second := c.caller()
	if c.random.IntN(3) == 0 {
		other.Go(func() { send(second) })
	}
	send(c)
}

func (c *caller) join(ctx context.Context, user, country string) bool {
	return c.retry(ctx, request{method: http.MethodPut, path: "/v1/spotlight/members/" + user, body: object{
		"country": country, "lat": 48, "lon": 2,
		"photos": []object{{"id": "1", "url": "https://app.example/" + user, "status": "approved"}},
	}}, http.StatusOK, http.StatusCreated).ok
}

func (c *caller) buy(ctx context.Context, user, payment string) bool {
	o := c.retry(ctx, request{
		method: http.MethodPost,
		path:   "/v1/spotlight/entries",
		body:   object{"user": user, "payment": payment},
	}, http.StatusCreated, http.StatusOK)
	var entry struct{ ID string }
	if o.ok && c.decode(o.body, &entry) {
		c.record(func() {
			c.history.Purchases = append(c.history.Purchases, history.Entry{
				ID:      entry.ID,
				User:    user,
				Payment: payment,
				New:     o.status == http.StatusCreated,
			})
		})
	}
	return o.ok
}

func (c *caller) buyTwice(ctx context.Context) {
	user := pick(c.random, c.users)
	payment := c.newID("payment")
	c.sometimesTwice(func(c *caller) { c.buy(ctx, user, payment) })
}

func (w *workload) viewed(user string, r reply) []string {
	var block struct{ Entries []struct{ User string } }
	view := history.View{User: user, Node: r.node, Asked: r.asked, Got: r.got}
	w.decode(r.body, &block)
	for _, entry := range block.Entries {
		view.Shown = append(view.Shown, entry.User)
	}
	w.record(func() { w.history.Views = append(w.history.Views, view) })
	return view.Shown
}

func (w *workload) viewEverywhere(ctx context.Context, user string) {
	w.askAll(ctx, get("/v1/spotlight/views/"+user), func(r reply) { w.viewed(user, r) }, http.StatusOK)
}

func (w *workload) commentedPage() string { return w.sites.blog.URL + "/otters" }

// comment returns the comment's id, or nothing if it was not acknowledged.
func (c *caller) comment(ctx context.Context, text string) string {
	o := c.retry(ctx, request{
		method: http.MethodPost,
		path:   "/api/sendcomment.json",
		key:    c.commentKey,
		body:   url.Values{"url": {c.commentedPage()}, "comment": {text}}.Encode(),
		header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}},
	}, http.StatusOK, http.StatusCreated, http.StatusAccepted)
	var sent struct {
		ID string `json:"comment_id"`
	}
	if !o.ok || !c.decode(o.body, &sent) {
		return ""
	}
	c.record(func() {
		c.history.Comments = append(c.history.Comments, history.Comment{ID: sent.ID, Text: text})
		// The manual does not say that its post is there by the acknowledgement, so that is due only at the end.
		id := "comment:" + sent.ID
		v := history.Version{Span: history.Span{Sent: o.Sent, Acked: unacknowledged}, Text: text}
		if p := c.history.Posts[id]; p == nil || o.Sent < p.Versions[0].Sent {
			c.history.Posts[id] = &history.Post{
				Author:   commenter,
				Feed:     "comments:" + c.commentedPage(),
				Versions: []history.Version{v},
			}
		}
	})
	return sent.ID
}

func (c *caller) commentTwice(ctx context.Context) {
	text := c.newID("Lovely photo no")
	c.sometimesTwice(func(c *caller) { c.comment(ctx, text) })
}

// listAll reads every page of a member's entries or of the comments.
func listAll[T any](ctx context.Context, c *caller, path string) (all []T) {
	for cursor, more := "", true; more; more = cursor != "" {
		var page struct {
			Entries, Comments []T
			Next              string
		}
		if o := c.retry(ctx, get(path+"?limit=200&cursor="+url.QueryEscape(cursor)), http.StatusOK); o.ok {
			c.decode(o.body, &page)
		}
		all = append(all, page.Entries...)
		all = append(all, page.Comments...)
		cursor = page.Next
	}
	return all
}
