package e2e_test

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
)

var threadAccess = map[string]string{
	"GET /v1/posts":              "timelines user:viewer",
	"GET /v1/posts/{id}/thread":  "timelines user:viewer",
	"GET /v1/posts/{id}/reposts": "timelines user:viewer",
	"GET /v1/posts/{id}/quotes":  "timelines user:viewer",
	"GET /v1/hidden":             "ingest",
	"GET /v1/hidden/{id}":        "ingest",
	"GET /v1/trends":             "timelines user:viewer",
	"GET /v1/rankings":           "timelines",
	"GET /v1/rankings/{name}":    "timelines",
	"PUT /v1/rankings/{name}":    "timelines",
	"DELETE /v1/rankings/{name}": "timelines",
}

func replyingTo(id string) string  { return fmt.Sprintf(`,"reply_to":%q`, id) }
func quotingPost(id string) string { return fmt.Sprintf(`,"quote_of":%q`, id) }
func reposting(id string) string   { return fmt.Sprintf(`,"repost_of":%q`, id) }

// cards reads a page of any list, with all that its items have.
func (s *testServer) cards(path string) client.Page {
	s.t.Helper()
	return decode[client.Page](s.call("GET "+path, "").is(200))
}

func (s *testServer) cardOf(id, viewer string) client.Item {
	s.t.Helper()
	items := s.cards("/v1/posts?wait=true&id=" + url.QueryEscape(id) + "&viewer=" + viewer).Items
	require.Len(s.t, items, 1, id)
	return items[0]
}

// actCounts returns a post's replies, reposts and quotes.
func (s *testServer) actCounts(id, viewer string) [3]int {
	s.t.Helper()
	c := s.cardOf(id, viewer).Counts
	return [3]int{c.Replies, c.Reposts, c.Quotes}
}

func (s *testServer) threadOf(id, query string) client.Thread {
	s.t.Helper()
	return decode[client.Thread](s.call("GET /v1/posts/"+url.PathEscape(id)+"/thread?wait=true&"+query, "").is(200))
}

// outline writes replies as "a(b c) d", with "?" after a stub and "+" after one that has more.
func outline(replies []client.ThreadItem) string {
	parts := make([]string, len(replies))
	for i, reply := range replies {
		parts[i] = reply.Post.ID
		if reply.Gone {
			parts[i] += "?"
		}
		if len(reply.Replies) > 0 {
			parts[i] += "(" + outline(reply.Replies) + ")"
		}
		if reply.Next != "" {
			parts[i] += "+"
		}
	}
	return strings.Join(parts, " ")
}

// allReplies pages through the direct replies to a post, and calls between after each page.
func (s *testServer) allReplies(id, query string, between func()) (replies []client.ThreadItem) {
	s.t.Helper()
	for cursor := ""; ; between() {
		thread := s.threadOf(id, "depth=1&cursor="+cursor+"&"+query)
		replies = append(replies, thread.Replies...)
		if cursor = thread.Next; cursor == "" {
			return replies
		}
		require.Less(s.t, len(cursor), 4000)
	}
}

// likeMany has so many users like a post, whose names start with a prefix.
func likeMany(id, prefix string, count int) (lines string) {
	for i := range count {
		lines += fmt.Sprintf(`{"post":%q,"user":"%s%d","kind":"like"}`+"\n", id, prefix, i)
	}
	return lines
}
