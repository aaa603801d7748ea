package e2e_test

import (
	"archive/zip"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

// Each file in testdata/released holds a data folder and a backup that a release wrote, and what it answered. None is
// ever rewritten.
const releasedDir = "testdata/released"

var newRelease = flag.String("release", "", "write this name's file in "+releasedDir)

// recording is what a release answered, with its clock at Time.
type recording struct {
	Time time.Time
	// Keys and Answers are by the path of a GET.
	Keys, Answers map[string]string
}

func (r *recording) stopClock(s *testServer) { s.config.Now = func() time.Time { return r.Time } }

func keepingTheLog(s *testServer) { s.config.Retention = 1000 * day }

func TestWhatEachReleaseStoredOpensWhole(t *testing.T) {
	t.Parallel()
	if *newRelease != "" {
		writeRelease(t, filepath.Join(releasedDir, *newRelease+".zip"))
	}
	paths, _ := filepath.Glob(releasedDir + "/*.zip")
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { checkRelease(t, path) })
	}
}

func checkRelease(t *testing.T, path string) {
	files, err := zip.OpenReader(path)
	require.NoError(t, err)
	defer files.Close()
	read := func(name string) []byte {
		data, err := fs.ReadFile(files, name)
		require.NoError(t, err)
		return data
	}
	var was recording
	require.NoError(t, json.Unmarshal(read("recording.json"), &was))

	s := start(t, keepingTheLog, was.stopClock, func(s *testServer) {
		folder, err := fs.Sub(files, "data")
		require.NoError(t, err)
		require.NoError(t, os.CopyFS(s.config.DataDir, folder))
	})
	for path, body := range bodiesOf(s, was.Keys) {
		assertStillSays(t, was.Answers[path], body, path)
	}

	assertSearchable(s, was.Answers["/v1/export/posts"])
	assertFollowsCounted(s)

	// It also carries on: the window, the tombstones, the rules, the follows and the archive's authors are all in use.
	_, end := s.replay("s", "start")
	assert.Equal(t, 2, s.ingest(line("p1", "otter")+line("p100", "otter")+`{"id":"new","author":"u4","text":"An otter"}`).Repeats)
	events, _ := s.replay("s", end)
	assert.Equal(t, []string{"new"}, names(events))
	assert.Equal(t, "new", s.home("ada")[0])
	s.call("DELETE /v1/users/u2", "").is(204)
	s.call("GET /v1/posts/oldu2", "").refused(410, "post_deleted")
	s.restart()
	assert.NotContains(t, s.logs.String(), "level=ERROR")

	fromBackup := restored(t, read("backup"), keepingTheLog, was.stopClock)
	for _, path := range []string{"/v1/export/posts", "/v1/export/follows", "/v1/export/rules", "/v1/comments", "/v1/keys"} {
		assertStillSays(t, was.Answers[path], fromBackup.call("GET "+path, "").is(200).body, path+" after a restore")
	}
	assertSearchable(fromBackup, was.Answers["/v1/export/posts"])
	assertFollowsCounted(fromBackup)
}

func assertFollowsCounted(s *testServer) {
	total := 0
	for _, u := range s.users("id=ada&id=u1&id=u3&id=u4") {
		assert.Len(s.t, s.relations(u.ID+"/followers"), u.Counts.Followers, u.ID)
		assert.Len(s.t, s.relations(u.ID+"/following"), u.Counts.Following, u.ID)
		total += u.Counts.Following
	}
	assert.Positive(s.t, total)
}

// assertSearchable compares searches and counts with the plain evaluator over a release's own export of its posts.
func assertSearchable(s *testServer, export string) {
	var public []*post.Post
	for line := range strings.Lines(export) {
		p := new(post.Post)
		require.NoError(s.t, new(native.Decoder).DecodeStored([]byte(strings.TrimSpace(line)), p))
		if p.Visibility != post.Followers {
			public = append(public, p)
		}
	}
	for _, value := range []string{"sample:100", "otter", `"a heron" @u1`, "from:u3", "contains:dit"} {
		parsed, err := rule.Parse(value)
		require.NoError(s.t, err)
		want := matching(parsed, public)
		require.NotEmpty(s.t, want, value)
		assert.Equal(s.t, reversed(want), s.found(value), value)
		assert.Equal(s.t, len(want), s.counts(value).Total, value)
	}
}

// assertStillSays compares JSON lines. A later release may add members to an object.
func assertStillSays(t *testing.T, was, is, about string) {
	t.Helper()
	old := strings.Split(strings.TrimSpace(was), "\n")
	now := strings.Split(strings.TrimSpace(is), "\n")
	require.Len(t, now, len(old), about)
	for i := range old {
		var want, got any
		require.NoError(t, json.Unmarshal([]byte(old[i]), &want), about)
		require.NoError(t, json.Unmarshal([]byte(now[i]), &got), about)
		dropAdded(want, got)
		require.Equal(t, want, got, about)
	}
}

func dropAdded(want, got any) {
	switch want := want.(type) {
	case map[string]any:
		members, _ := got.(map[string]any)
		for name, value := range members {
			if _, known := want[name]; !known {
				delete(members, name)
			}
			dropAdded(want[name], value)
		}
	case []any:
		items, _ := got.([]any)
		for i := range min(len(want), len(items)) {
			dropAdded(want[i], items[i])
		}
	}
}

func writeRelease(t *testing.T, path string) {
	s, short := startWithShortener(t, patience, archiving, keepingTheLog)
	keys := fillWithEverything(s, short.URL+"/a")
	for _, path := range fillTheRest(s, short.URL) {
		keys[path] = "Bearer " + adminKey
	}
	s.stop() // so that counts since the start are not in the answers
	was := recording{Keys: keys, Time: s.config.Now()}
	was.stopClock(s)
	require.NoError(t, s.tryStart())
	was.Answers = bodiesOf(s, keys)
	encoded, err := json.Marshal(was)
	require.NoError(t, err)
	all := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(all, "recording.json"), encoded, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(all, "backup"), s.backup(), 0o600))
	s.stop()
	require.NoError(t, os.CopyFS(filepath.Join(all, "data"), os.DirFS(s.config.DataDir)))

	require.NoError(t, os.MkdirAll(releasedDir, 0o750))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	require.NoError(t, err)
	files := zip.NewWriter(file)
	require.NoError(t, files.AddFS(os.DirFS(all)))
	require.NoError(t, files.Close())
	require.NoError(t, file.Close())
}

// fillTheRest adds what fillWithEverything leaves out, and returns the paths that show it.
func fillTheRest(s *testServer, host string) []string {
	s.call("PUT /v1/streams/all", `{"kind":"firehose","format":"original","deletes":"all"}`).is(201)
	s.call("PUT /v1/streams/tenth", `{"kind":"sample","percent":10}`).is(201)
	s.call("PUT /v1/streams/quiet", "").is(201)
	body, _ := lines("q", 50, "A heron for @u1")
	s.ingest(body + tweetLine(77, ""))
	s.call("PATCH /v1/posts/q1", `{"text":"An edit."}`).is(200)
	s.call("PATCH /v1/posts/q2", `{"hidden":true}`).is(200)
	s.relate("PUT ada mutes/u7", "")
	s.call("PUT /v1/users/u6/identities/x/12", "").is(200)
	s.call("DELETE /v1/users/u9", "").is(204)
	s.putSource("news", "feed", host+"/feed.xml", `,"paused":true`)
	s.call("PUT /v1/webhooks/w", fmt.Sprintf(`{"url":%q,"stream":"quiet"}`, host+"/hook")).is(201)
	s.hookSite("blog", "https://blog.example", newReceiver(s.t))
	s.call("POST /v1/relay/examples", "text,spam\nBuy cheap pills,1\nA fine otter,0\n").is(200)
	require.Contains(s.t, s.arrives(s.comment(s.commenter("u5"), newMentioned(s.t).url+"/a", "Hello").ID), "delivered")
	s.eventually(func() bool { return !strings.Contains(archived(s), "oldu9") })
	return []string{
		"/v1/streams", "/v1/streams/all/events?follow=false&cursor=start", "/v1/streams/tenth/events?follow=false&cursor=start",
		"/v1/streams/all/events?follow=false&cursor=start&partition=2/3", "/v1/export/rules", "/v1/keys", "/v1/posts/q1", "/v1/posts/oldu3",
		"/v1/users/u1", "/v1/users/u1/mentions", "/v1/users/u6/identities", "/v1/users/ada/mutes", "/v1/users/u3/blocks",
		"/v1/sources", "/v1/webhooks", "/v1/sites", "/v1/comments", "/v1/relay/examples", "/v1/spotlight/members/eve/entries",
	}
}
