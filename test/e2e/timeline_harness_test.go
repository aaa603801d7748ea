package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/timeline/queue"
	"github.com/millrace/millrace/post"
)

const day = 24 * time.Hour

type reason struct{ Type, User, Repost, Feed string }

type item struct {
	Cursor, Type, Code string
	Post               post.Post
	Reasons            []reason
	Unavailable        bool
}

type page struct {
	Items        []item
	Next, Newest string
	tier         string
}

func (p page) ids() []string { return idsOf(p.Items) }

func idsOf(items []item) (ids []string) {
	for _, it := range items {
		ids = append(ids, it.Post.ID)
	}
	return ids
}

func homeOf(user string) string { return "/v1/users/" + url.PathEscape(user) + "/timeline?wait=true" }

// page reads one page of a list, whose path has a query already.
func (s *testServer) page(list string, query ...string) page {
	s.t.Helper()
	r := s.call("GET "+strings.Join(append([]string{list}, query...), "&"), "").is(200)
	p := decode[page](r)
	p.tier = r.header.Get("Millrace-Tier")
	return p
}

// pageThrough reads a list to its end, and checks that only the last page is short, and that none is empty but an
// only one.
func (s *testServer) pageThrough(list string, limit int) (items []item) {
	s.t.Helper()
	for cursor := ""; ; {
		p := s.page(list, fmt.Sprint("limit=", limit), "cursor="+cursor)
		require.True(s.t, len(p.Items) > 0 || cursor == "", "next led to nothing")
		items, cursor = append(items, p.Items...), p.Next
		if cursor == "" {
			return items
		}
		require.Len(s.t, p.Items, limit)
	}
}

func (s *testServer) home(user string) []string {
	s.t.Helper()
	return idsOf(s.pageThrough(homeOf(user), 200))
}

// relate takes a request such as "PUT ada following/users/bob".
func (s *testServer) relate(request, body string) {
	s.t.Helper()
	words := strings.Fields(request)
	s.call(words[0]+" /v1/users/"+words[1]+"/"+words[2], body).is(204)
}

func (s *testServer) follows(user string, others ...string) {
	s.t.Helper()
	for _, other := range others {
		s.relate("PUT "+user+" following/users/"+other, "")
	}
}

// by returns a post's line. more is further fields, each with a comma before it.
func by(author, id, more string) string {
	return fmt.Sprintf(`{"id":%q,"author":%q,"text":"Text of %[1]s."%[3]s}`+"\n", id, author, more)
}

func (s *testServer) says(author, id, more string) {
	s.t.Helper()
	s.call("POST /v1/posts", by(author, id, more)).is(201)
}

func (s *testServer) reposts(user, id, original string) {
	s.t.Helper()
	s.says(user, id, fmt.Sprintf(`,"repost_of":%q`, original))
}

// saysMany sends posts in bulk, and returns their ids, newest first.
func (s *testServer) saysMany(author, prefix string, count int) (ids []string) {
	s.t.Helper()
	var body strings.Builder
	for i := range count {
		body.WriteString(by(author, fmt.Sprint(prefix, i), ""))
		ids = append(ids, fmt.Sprint(prefix, count-1-i))
	}
	require.Equal(s.t, count, s.ingest(body.String()).Accepted)
	return ids
}

type timelineStats struct {
	Queues       int
	QueueEntries int `json:"queue_entries"`
	QueueBytes   int `json:"queue_bytes"`
	PopularFeeds int `json:"popular_feeds"`
	Listeners    int
	Deliveries   int
	Pages        map[string]int
	KeyLoads     int `json:"key_loads"`
	PostLoads    int `json:"post_loads"`
}

func (s *testServer) timelineStats() timelineStats {
	s.t.Helper()
	return decode[struct{ Timelines timelineStats }](s.call("GET /v1/stats", "").is(200)).Timelines
}

func archiving(s *testServer) { s.config.ArchiveAfter = day }

// archiveAll moves the clock on until everything so far is in the archive, which a user's newest post shows.
func (s *testServer) archiveAll(author string) {
	s.t.Helper()
	newest := s.page("/v1/users/" + author + "/posts?wait=true&limit=1").Items[0].Post
	s.skew.Add(int64(2 * day))
	s.eventually(func() bool {
		// A change of profile makes the cache load the user's posts again.
		s.call("PUT /v1/users/"+newest.Author.ID, "{}").is(200)
		return s.page("/v1/users/"+author+"/posts?limit=1").tier == "archive"
	})
}

// flakyShard is a queue shard on the far side of a network that can be cut.
type flakyShard struct {
	queue.Shard
	cut *atomic.Bool
}

var errCut = errors.New("no route to the shard")

func (f flakyShard) unless(call func() error) error {
	if f.cut.Load() {
		return errCut
	}
	return call()
}

func (f flakyShard) Push(ctx context.Context, batch []queue.Delivery) error {
	if len(batch) > queue.MaxBatch {
		panic("a batch is too large")
	}
	return f.unless(func() error { return f.Shard.Push(ctx, batch) })
}

func (f flakyShard) Read(
	ctx context.Context, name string, span eventlog.Span, count int, dst []eventlog.SortKey,
) (w queue.Window, err error) {
	err = f.unless(func() error {
		w, err = f.Shard.Read(ctx, name, span, count, dst)
		return err
	})
	return w, err
}

func (f flakyShard) Drop(ctx context.Context, queues []queue.ID) error {
	return f.unless(func() error { return f.Shard.Drop(ctx, queues) })
}

func (f flakyShard) Clear(ctx context.Context) error {
	return f.unless(func() error { return f.Shard.Clear(ctx) })
}

func cutBy(cut *atomic.Bool) func(*testServer) {
	return func(s *testServer) {
		s.config.Timelines.WrapShard = func(shard queue.Shard) queue.Shard { return flakyShard{shard, cut} }
	}
}
