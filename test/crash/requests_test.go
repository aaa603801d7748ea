//go:build linux

package crash_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/millrace/millrace/client"
)

// Each method that returns a request returns nil if there is nothing for it to act on.

func (w *writer) text() string { return pick(w.random, w.words) + " " + pick(w.random, w.words) }

// anyPost returns one that is not deleted, or nil. It favours the newest, so that they get several reactions.
func (w *writer) anyPost() *modelPost {
	from := w.posts
	if w.random.IntN(2) == 0 {
		from = from[max(0, len(from)-5):]
	}
	if len(from) == 0 {
		return nil
	}
	if p := pick(w.random, from); !p.deleted {
		return p
	}
	return nil
}

func (w *writer) sendPosts(path string, count int) *request {
	var body strings.Builder
	var posts []*modelPost
	for range count {
		p := &modelPost{id: w.newName("post"), author: pick(w.random, w.users), text: w.text(), version: 1}
		fmt.Fprintf(&body, `{"id":%q,"author":%q,"text":%q`, p.id, p.author, p.text)
		if parent := w.anyPost(); parent != nil && w.random.IntN(4) == 0 {
			p.parent = parent
			fmt.Fprintf(&body, `,"reply_to":%q`, parent.id)
		}
		// Padding makes the log start new blocks, and spread an entry over several messages.
		if len(posts) == 0 && w.random.IntN(12) == 0 {
			fmt.Fprintf(&body, `,"padding":"%s"`, strings.Repeat(" ", w.random.IntN(2<<20)))
		}
		body.WriteString("}\n")
		posts = append(posts, p)
	}
	return &request{method: http.MethodPost, path: path, body: body.String(), acknowledged: func([]byte) {
		for _, p := range posts {
			p.made = w.clock
			w.posts = append(w.posts, p)
			w.match(p)
		}
	}}
}

func (w *writer) post() *request   { return w.sendPosts("/v1/posts", 1) }
func (w *writer) ingest() *request { return w.sendPosts("/v1/ingest", 1+w.random.IntN(20)) }

func (w *writer) match(p *modelPost) {
	var ids []string
	for _, r := range w.rules {
		if !r.deleted && p.has(r.word) {
			ids = append(ids, r.id)
		}
	}
	if len(ids) > 0 {
		slices.Sort(ids)
		w.live = append(w.live, streamEvent{id: p.id, version: p.version, rules: strings.Join(ids, " ")})
	}
}

func (w *writer) edit() *request {
	p := w.anyPost()
	if p == nil {
		return nil
	}
	text := w.text() + " " + w.newName("edit")
	return &request{
		method:    http.MethodPatch,
		path:      client.Path("posts", p.id),
		body:      fmt.Sprintf(`{"text":%q}`, text),
		ifVersion: p.version,
		acknowledged: func([]byte) {
			p.text = text
			p.version++
			w.match(p)
			for _, r := range w.rules {
				r.edited[p.id] = r.edited[p.id] || !r.finished
			}
		},
	}
}

func (w *writer) delete() *request {
	p := w.anyPost()
	if p == nil {
		return nil
	}
	return &request{method: http.MethodDelete, path: client.Path("posts", p.id), acknowledged: func([]byte) {
		p.deleted = true
		for r := range w.reactions {
			if r.post == p {
				delete(w.reactions, r)
			}
		}
	}}
}

func (w *writer) follow() *request {
	pair := [2]string{pick(w.random, w.users), pick(w.random, w.users)}
	path := client.Path("users", pair[0], "following", "users", pair[1])
	switch {
	case pair[0] == pair[1]:
		return nil
	case w.follows[pair] > 0:
		return &request{method: http.MethodDelete, path: path, acknowledged: func([]byte) { delete(w.follows, pair) }}
	}
	return &request{method: http.MethodPut, path: path, acknowledged: func([]byte) { w.follows[pair] = w.clock }}
}

func (w *writer) newReaction() (r reaction, found bool) {
	r = reaction{w.anyPost(), pick(w.random, reactionKinds), pick(w.random, w.users)}
	return r, r.post != nil && w.reactions[r] == 0
}

// reactionPath asks half of the time to wait for the store, which makes a segment for each reaction.
func (w *writer) reactionPath(r reaction) string {
	return client.Path("posts", r.post.id, "reactions", r.kind, r.user) + fmt.Sprint("?wait=", w.random.IntN(2) == 0)
}

func (w *writer) react() *request {
	r, found := w.newReaction()
	if !found {
		return nil
	}
	return &request{method: http.MethodPut, path: w.reactionPath(r), acknowledged: func([]byte) { w.reactions[r] = w.clock }}
}

func (w *writer) reactInBulk() *request {
	var body strings.Builder
	var made []reaction
	for range 10 {
		if r, found := w.newReaction(); found {
			fmt.Fprintf(&body, `{"post":%q,"user":%q,"kind":%q}`+"\n", r.post.id, r.user, r.kind)
			made = append(made, r)
		}
	}
	if len(made) == 0 {
		return nil
	}
	return &request{method: http.MethodPost, path: "/v1/reactions", body: body.String(), acknowledged: func([]byte) {
		for _, r := range made {
			w.reactions[r] = w.clock
		}
	}}
}

func (w *writer) undoReaction() *request {
	for range 50 {
		if r, isNew := w.newReaction(); r.post != nil && !isNew {
			return &request{method: http.MethodDelete, path: w.reactionPath(r), acknowledged: func([]byte) { delete(w.reactions, r) }}
		}
	}
	return nil
}

// readNotifications reads a user's first page, and then marks it as read.
func (w *writer) readNotifications() *request {
	user := pick(w.random, w.users)
	path := client.Path("users", user, "notifications")
	return &request{method: http.MethodGet, path: path + "?wait=true&limit=1", acknowledged: func(reply []byte) {
		var page client.NotificationPage
		_ = json.Unmarshal(reply, &page) // the next request would be refused
		w.pending = &request{
			method:       http.MethodPost,
			path:         path + "/read",
			body:         fmt.Sprintf(`{"cursor":%q}`, page.Newest),
			acknowledged: func([]byte) { w.markers[user] = w.clock },
		}
	}}
}

// changeRules adds a rule with a backfill, in place of one whose backfill has been seen to finish, if there are enough.
func (w *writer) changeRules() *request {
	const mostRules = 3
	standing := slices.DeleteFunc(slices.Clone(w.rules), func(r *modelRule) bool { return r.deleted })
	old := &modelRule{id: "none", finished: true}
	if len(standing) == mostRules {
		old = pick(w.random, standing)
	}
	if !old.finished {
		return nil
	}
	r := &modelRule{id: w.newName("rule"), word: pick(w.random, w.words), past: map[string]bool{}, edited: map[string]bool{}}
	return &request{
		method: http.MethodPost,
		path:   client.Path("streams", w.name, "rules"),
		body:   fmt.Sprintf(`{"delete":[%q],"add":[{"id":%q,"value":%q}],"backfill":"24h"}`, old.id, r.id, r.word),
		acknowledged: func([]byte) {
			old.deleted = true
			w.rules = append(w.rules, r)
			for _, p := range w.posts {
				r.past[p.id] = p.has(r.word)
			}
		},
	}
}

// makeKey is a write that goes to the database and not through the log.
func (w *writer) makeKey() *request {
	name := w.newName("key")
	return &request{
		method:       http.MethodPost,
		path:         "/v1/keys",
		body:         fmt.Sprintf(`{"name":%q,"scopes":["metrics"]}`, name),
		acknowledged: func([]byte) { w.keys = append(w.keys, name) },
	}
}
