package client_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/server"
	"github.com/millrace/millrace/post"
)

// admin is shared by the tests and the examples, so each uses names of its own.
var admin = client.Client{Key: "an-admin-key-for-loopback-only"}

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "millrace-test")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	err = server.Serve(ctx, server.Config{DataDir: dir, Listen: "127.0.0.1:0", AdminKey: admin.Key}, func(url string) {
		defer stop()
		admin.URL = url
		if err := errors.Join(os.Setenv("MILLRACE_URL", url), os.Setenv("MILLRACE_KEY", admin.Key)); err != nil {
			log.Panic(err)
		}
		m.Run()
		http.DefaultClient.CloseIdleConnections()
	})
	if err != nil {
		log.Panic(err)
	}
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func through(f transport) client.Client {
	return client.Client{URL: admin.URL, Key: admin.Key, HTTP: &http.Client{Transport: f}}
}

func problemOf(t *testing.T, err error) *client.Problem {
	t.Helper()
	var problem *client.Problem
	require.ErrorAs(t, err, &problem)
	return problem
}

func collect[T any](items iter.Seq2[T, error]) (all []T, _ error) {
	for item, err := range items {
		if err != nil {
			return all, err
		}
		all = append(all, item)
	}
	return all, nil
}

func postsBy(author string, count int) []post.Post {
	posts := make([]post.Post, count)
	for i := range posts {
		posts[i] = post.Post{ID: author + strconv.Itoa(i), Author: post.Author{ID: author}, Text: "Post " + strconv.Itoa(i)}
	}
	return posts
}

func idsOf(page client.Page) (ids []string) {
	for _, item := range page.Items {
		ids = append(ids, item.Post.ID)
	}
	return ids
}

func TestAPostsLifeWhateverItsID(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	for _, id := range []string{"plain", "at://did:plc:x/app.bsky.feed.post/1?a=b#c", "..", ".", "100% é"} {
		made, err := admin.CreatePost(ctx, post.Post{ID: id, Author: post.Author{ID: "life"}, Title: "T", Text: "<b>#one</b>"})
		require.NoError(t, err, id)
		assert.Equal(t, []string{"one"}, made.Hashtags)
		edited, err := admin.EditPost(ctx, id, map[string]any{"text": "two", "title": nil})
		require.NoError(t, err, id)
		assert.Equal(t, []any{id, "two", "", 2}, []any{edited.ID, edited.Text, edited.Title, edited.Version})
		read, err := admin.Post(ctx, id)
		require.NoError(t, err, id)
		assert.Equal(t, edited, read)
		require.NoError(t, admin.DeletePost(ctx, id))
		_, err = admin.Post(ctx, id)
		assert.Equal(t, "post_deleted", problemOf(t, err).Code)
	}
}

func TestStreamsAndRules(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	made, err := admin.PutStream(ctx, client.Stream{Name: "many", Deletes: "all", Feed: "saved"})
	require.NoError(t, err)
	again, err := admin.PutStream(ctx, made)
	require.NoError(t, err)
	assert.Equal(t, client.Stream{Name: "many", Kind: "rules", Format: "native", Enrich: []string{}, Deletes: "all",
		Feed: "saved", CreatedAt: made.CreatedAt}, again)

	rules := make([]client.Rule, 2100) // three pages
	for i := range rules {
		rules[i] = client.Rule{ID: fmt.Sprintf("r%04d", i), Value: fmt.Sprint("word", i), Tag: "t"}
	}
	_, err = admin.ChangeRules(ctx, "many", client.RuleChange{Add: rules})
	require.NoError(t, err)
	checked, err := admin.ChangeRules(ctx, "many",
		client.RuleChange{Add: []client.Rule{{Value: "c++"}}, Delete: []string{"r0000", "unknown"}, DryRun: true})
	require.NoError(t, err)
	assert.Equal(t, 1, checked.Deleted)
	assert.NotEmpty(t, checked.Added[0].ID)
	assert.Len(t, checked.Added[0].Warnings, 1)
	_, err = admin.ChangeRules(ctx, "many", client.RuleChange{Add: []client.Rule{{Value: "fine"}, {Value: "a AND b"}}})
	bad := problemOf(t, err).BadRules
	require.Len(t, bad, 1)
	assert.Equal(t, [2]int{1, 3}, [2]int{bad[0].Index, bad[0].Position})

	listed, err := collect(admin.Rules(ctx, "many"))
	require.NoError(t, err)
	assert.Equal(t, rules, listed)
	stream, err := admin.Stream(ctx, "many")
	require.NoError(t, err)
	assert.Equal(t, len(rules), stream.Rules)
	streams, err := collect(admin.Streams(ctx))
	require.NoError(t, err)
	assert.Contains(t, streams, stream)

	require.NoError(t, admin.DeleteStream(ctx, "many"))
	_, err = collect(admin.Rules(ctx, "many"))
	assert.Equal(t, "stream_not_found", problemOf(t, err).Code)
}

func TestTimelines(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	gil := post.Author{ID: "gil"}
	_, err := admin.Ingest(ctx, []post.Post{
		{ID: "t1", Author: post.Author{ID: "hal"}, Text: "Hello @ivy", Feeds: []string{"group:1"}},
		{ID: "t2", Author: gil, Text: "For followers", Visibility: post.Followers},
		{ID: "t3", Author: gil, Text: "A reply", ReplyTo: &post.Ref{ID: "t1"}},
	})
	require.NoError(t, err)
	_, err = admin.Import(ctx, []post.Post{{ID: "t0", Author: gil, Text: "Long ago", CreatedAt: time.Unix(1e9, 0)}})
	require.NoError(t, err)
	read := func(list func(context.Context, string, client.PageOptions) (client.Page, error), id string, o client.PageOptions) client.Page {
		o.Wait = true
		page, err := list(ctx, id, o)
		require.NoError(t, err)
		return page
	}

	require.NoError(t, admin.Follow(ctx, "ivy", client.Follow{User: "gil", NoReplies: true}))
	require.NoError(t, admin.Follow(ctx, "ivy", client.Follow{Feed: "group:1"}))
	home := read(admin.Home, "ivy", client.PageOptions{})
	require.Equal(t, []string{"t2", "t1", "t0"}, idsOf(home))
	assert.Equal(t, []client.Reason{{Type: "feed", Feed: "group:1"}}, home.Items[1].Reasons)
	assert.Equal(t, []string{"t2"}, idsOf(read(admin.Home, "ivy", client.PageOptions{After: home.Items[1].Cursor})))
	assert.Empty(t, read(admin.Home, "ivy", client.PageOptions{After: home.Newest}).Items)
	assert.Equal(t, []string{"t1"}, idsOf(read(admin.Mentions, "ivy", client.PageOptions{})))
	assert.Equal(t, []string{"t1"}, idsOf(read(admin.Feed, "group:1", client.PageOptions{})))
	assert.Equal(t, []string{"t3", "t0"}, idsOf(read(admin.UserPosts, "gil", client.PageOptions{})))
	assert.Equal(t, []string{"t3", "t2", "t0"}, idsOf(read(admin.UserPosts, "gil", client.PageOptions{Viewer: "ivy"})))

	require.NoError(t, admin.Unfollow(ctx, "ivy", client.Follow{User: "gil"}))
	assert.Equal(t, []string{"t1"}, idsOf(read(admin.Home, "ivy", client.PageOptions{})))
	assert.ErrorContains(t, admin.Follow(ctx, "ivy", client.Follow{}), "either a User or a Feed")
}

func TestIngestResumesWhereABusyServerSays(t *testing.T) {
	t.Parallel()
	requests := 0
	// The second request gets only 300 lines through.
	busy := through(func(r *http.Request) (*http.Response, error) {
		requests++
		if requests != 2 {
			return http.DefaultTransport.RoundTrip(r)
		}
		body, err := io.ReadAll(r.Body)
		require.NoError(t, err)
		reply, err := client.Call[map[string]any](r.Context(), admin, r.Method, r.URL.RequestURI(),
			bytes.Join(bytes.Split(body, []byte("\n"))[:300], []byte("\n")))
		require.NoError(t, err)
		reply["code"], reply["next_line"] = "overloaded", 301
		body, err = json.Marshal(reply)
		return &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"1"}},
			Body: io.NopCloser(bytes.NewReader(body))}, err
	})
	posts := postsBy("bulk", 1500)
	posts[7].Author.ID, posts[1100].Author.ID, posts[1400].Author.ID, posts[20] = "", "", "", posts[19]
	result, err := busy.Ingest(t.Context(), posts)
	require.NoError(t, err)
	assert.Equal(t, [3]int{1497, 1, 3}, [3]int{result.Accepted, result.Repeats, requests})
	require.Len(t, result.Rejected, 3)
	for i, index := range []int{7, 1100, 1400} {
		assert.Equal(t, index, result.Rejected[i].Index)
		assert.Contains(t, result.Rejected[i].Reason, "author")
	}

	_, err = client.Client{URL: admin.URL, Key: "wrong"}.Ingest(t.Context(), posts[:1])
	assert.Equal(t, "key_invalid", problemOf(t, err).Code)
}

// It is not parallel, since closing its server closes the default transport's idle connections, which can lose another
// test's reply.
func TestARedirectDoesNotPassForSuccess(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/v1") {
			http.Redirect(w, r, "/login", http.StatusFound)
		}
	}))
	defer proxy.Close()
	problem := problemOf(t, client.Client{URL: proxy.URL}.DeletePost(t.Context(), "p1"))
	assert.Empty(t, problem.Code)
	assert.ErrorContains(t, problem, `redirected to "/login"`)
}
