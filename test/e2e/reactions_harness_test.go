package e2e_test

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"net/url"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/post"
)

var reactionAccess = map[string]string{
	"PUT /v1/posts/{id}/reactions/{kind}/{user}":    "timelines user:write",
	"DELETE /v1/posts/{id}/reactions/{kind}/{user}": "timelines user:write",
	"GET /v1/posts/{id}/reactions":                  "timelines user:viewer",
	"GET /v1/users/{user}/reactions":                "timelines user:viewer",
	"POST /v1/reactions":                            "timelines ingest",
	"GET /v1/users/{user}/export":                   "timelines user:own",
	"GET /v1/export/reactions":                      "admin",
}

type listedReaction struct {
	Cursor, Kind string
	User         post.Author
	PostID       string    `json:"post_id"`
	CreatedAt    time.Time `json:"created_at"`
}

type reactionsPage struct {
	Items        []listedReaction
	Next, Newest string
}

func reactionURL(user, kind, id string) string {
	return "/v1/posts/" + url.PathEscape(id) + "/reactions/" + url.PathEscape(kind) + "/" + url.PathEscape(user)
}

func (s *testServer) react(user, kind, id string) {
	s.t.Helper()
	s.call("PUT "+reactionURL(user, kind, id), "").is(204)
}

func (s *testServer) unreact(user, kind, id string) {
	s.t.Helper()
	s.call("DELETE "+reactionURL(user, kind, id), "").is(204)
}

func reactionLine(user, kind, id string) string {
	return fmt.Sprintf(`{"post":%q,"user":%q,"kind":%q}`+"\n", id, user, kind)
}

func (s *testServer) reactInBulk(lines ...string) {
	s.t.Helper()
	result := decode[ingested](s.call("POST /v1/reactions", strings.Join(lines, "")).is(200))
	require.Equal(s.t, len(lines), result.Accepted)
}

// reactionList reads a list to its end in small pages, and checks that only the last is short.
func (s *testServer) reactionList(path string, query ...string) (items []listedReaction) {
	s.t.Helper()
	const limit = 3
	for cursor := ""; ; {
		request := fmt.Sprintf("GET %s/reactions?wait=true&limit=%d&cursor=%s&%s", path, limit, cursor, strings.Join(query, "&"))
		p := decode[reactionsPage](s.call(request, "").is(200))
		require.True(s.t, len(p.Items) > 0 || cursor == "", "next led to nothing")
		items = append(items, p.Items...)
		if cursor = p.Next; cursor == "" {
			return items
		}
		require.Len(s.t, p.Items, limit)
	}
}

// reactionsTo returns "user kind" for each reaction to a post, newest first.
func (s *testServer) reactionsTo(id string, query ...string) (all []string) {
	s.t.Helper()
	for _, r := range s.reactionList("/v1/posts/"+url.PathEscape(id), query...) {
		all = append(all, r.User.ID+" "+r.Kind)
	}
	return all
}

// reactionsBy returns "post kind" for each of a user's reactions, newest first.
func (s *testServer) reactionsBy(user string, query ...string) (all []string) {
	s.t.Helper()
	for _, r := range s.reactionList("/v1/users/"+url.PathEscape(user), query...) {
		all = append(all, r.PostID+" "+r.Kind)
	}
	return all
}

// reactionBlocks returns the stored reactions, unpacked.
func reactionBlocks(s *testServer) string {
	var frames [][]byte
	for _, row := range column[[]byte](s, `SELECT data FROM reaction_segment_blocks`) {
		_, serialBytes := binary.Uvarint(row[1:])
		frames = append(frames, row[1+serialBytes:len(row)-crc32.Size])
	}
	return unpacked(s, frames)
}
