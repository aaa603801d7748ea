//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/millrace/millrace/test/fault/history"
	"github.com/millrace/millrace/test/harness"
)

// lastPost is written when all else has been. A reader that has it has finished.
const lastPost = "last"

type wirePost struct {
	ID, Text string
	Version  int
	Links    []struct {
		ExpandedURL string `json:"expanded_url"`
	}
}

// event is a line of a stream or of a live timeline, or an item of a page.
type event struct {
	Cursor, Type, ID, Code string
	Post                   wirePost
	Backfill               bool
	Rules                  []struct{ ID string } `json:"matching_rules"`
}

func (e event) isItem() bool { return e.Type == "post" || e.Type == "edit" || e.Type == "delete" }

func (e event) item(node string, asked, got history.Time) history.Item {
	item := history.Item{
		Event:    history.Event{ID: e.Post.ID, Version: e.Post.Version},
		Text:     e.Post.Text,
		Backfill: e.Backfill,
		Node:     node,
		Asked:    asked,
		Got:      got,
	}
	if e.Type == "delete" {
		item.ID = e.ID
	}
	for _, rule := range e.Rules {
		item.Rules = append(item.Rules, rule.ID)
	}
	for _, link := range e.Post.Links {
		if strings.Contains(link.ExpandedURL, "/story/") {
			item.Link = link.ExpandedURL
		}
	}
	return item
}

// listen reads events from one connection while take wants more. It reports whether the reply was whole, or take had
// enough.
func (w *workload) listen(
	ctx context.Context, node *harness.Node, q request, take func(event, history.Item) (more bool),
) bool {
	asked := w.now()
	response, err := w.open(ctx, node, q)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	revocable := q.key != ""
	if response.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(response.Body)
		if !revocable { // the status says enough
			w.expect(q, reply{status: response.StatusCode, body: body, node: node.Name, got: w.now()})
		}
		return false
	}
	var e event
	for lines := bufio.NewReader(response.Body); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return errors.Is(err, io.EOF) && e.Type == "checkpoint"
		}
		line = bytes.TrimPrefix(line, []byte("data: "))
		if line[0] != '{' { // the other lines of server-sent events
			continue
		}
		e = event{}
		if !w.decode(line, &e) {
			return false
		}
		if e.Type == "error" && !revocable {
			w.anomaly("%s ended %s for good at %v: %s", node.Name, q.path, w.now(), line)
		}
		if !take(e, e.item(node.Name, asked, w.now())) {
			return true
		}
	}
}

// bookmark is a position in a stream: a cursor, and the event that it is after.
type bookmark struct {
	cursor string
	after  history.Event
	// next takes its place once it is a few seconds old, so that a replay has something to go over.
	next *bookmark
	made history.Time
}

var beginning = bookmark{cursor: "start"}

func (w *workload) bookmark(stream string) bookmark {
	w.mu.Lock()
	defer w.mu.Unlock()
	if b, known := w.bookmarks[stream]; known {
		return b
	}
	return beginning
}

func (w *workload) updateBookmark(stream, cursor string, after history.Event) {
	b := w.bookmark(stream)
	if b.next != nil && w.now()-b.next.made < 2*time.Second {
		return
	}
	if b.next != nil {
		b = *b.next
	}
	b.next = &bookmark{cursor: cursor, after: after, made: w.now()}
	w.record(func() { w.bookmarks[stream] = b })
}

func streamSource(name string) history.Source {
	if name == backfilled {
		return history.Source{Kind: history.OfBackfills, Name: name}
	}
	return history.Source{Kind: history.OfStream, Name: name}
}

func streamEvents(stream, cursor string) string {
	return "/v1/streams/" + stream + "/events?cursor=" + url.QueryEscape(cursor)
}

// follow reads events until the last post, and resumes from its cursor whenever a connection ends. A client with
// several nodes also moves on every few seconds. One with a single node stays with it, whatever happens to that node.
func (c *caller) follow(ctx context.Context, r *history.Reading, cursor string, path func(cursor string) string) {
	for finished := false; !finished && ctx.Err() == nil; sleep(ctx, retryPause) {
		stay := 24 * time.Hour
		if len(c.nodes) > 1 {
			stay = time.Duration(1+c.random.IntN(6)) * time.Second
		}
		visit, leave := context.WithTimeout(ctx, stay)
		c.listen(visit, c.node(), get(path(cursor)), func(e event, item history.Item) bool {
			cursor = e.Cursor
			if e.isItem() {
				r.Items = append(r.Items, item)
				finished = item.ID == lastPost
			}
			if r.Kind == history.OfStream && e.Type == "post" {
				c.updateBookmark(r.Name, cursor, item.Event)
			}
			return !finished
		})
		leave()
	}
}

// replay reads a stream from a bookmark to its present end.
func (c *caller) replay(ctx context.Context, stream string, from bookmark) {
	r := &history.Reading{
		Who:     "a replay",
		Source:  streamSource(stream),
		From:    from.after,
		Asked:   c.now(),
		Through: c.now(),
		Waited:  true,
	}
	for cursor := from.cursor; ctx.Err() == nil; sleep(ctx, retryPause) {
		visit, leave := context.WithCancel(ctx)
		silence := time.AfterFunc(2*requestTimeout, leave)
		node := c.node()
		q := get(streamEvents(stream, cursor) + "&follow=false")
		whole := c.listen(visit, node, q, func(e event, item history.Item) bool {
			cursor = e.Cursor
			if e.isItem() {
				r.Items = append(r.Items, item)
			}
			silence.Reset(2 * requestTimeout)
			return true
		})
		silence.Stop()
		leave()
		if whole {
			r.Done = c.now()
			c.read(r)
			return
		}
		c.avoidUntil[node] = c.now() + avoidTime
	}
}

func (c *caller) replayRecent(ctx context.Context) {
	stream := pick(c.random, append([]string{enriched, enriched, filer}, c.topics...))
	c.replay(ctx, stream, c.bookmark(stream))
}

func (w *workload) read(r *history.Reading) {
	w.record(func() { w.history.Readings = append(w.history.Readings, r) })
}
