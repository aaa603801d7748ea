package e2e_test

import (
	"archive/zip"
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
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

// firstRelease stored posts as rows, and has only what fillWithEverything and fillTheRest then made.
const firstRelease = "1.zip"

var newRelease = flag.String("release", "", "write this name's file in "+releasedDir)

// recording is what a release answered, with its clock at Time.
type recording struct {
	Time time.Time
	// Keys and Answers are by the path of a GET.
	Keys, Answers map[string]string
	Secrets       secrets
}

// asRecorded stops a server's clock at that time, and gives it an address that does not depend on its port.
func (r *recording) asRecorded(s *testServer) {
	s.config.Now = func() time.Time { return r.Time }
	s.config.PublicURL = "https://feeds.example"
}

func keepingTheLog(s *testServer) { s.config.Retention = 1000 * day }

// release is one of those files.
type release struct {
	recording
	files fs.FS
}

func openRelease(t *testing.T, path string) *release {
	files, err := zip.OpenReader(path)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, files.Close()) })
	r := &release{files: files}
	encoded, err := fs.ReadFile(files, "recording.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(encoded, &r.recording))
	return r
}

// folder gives a server the release's data folder.
func (r *release) folder(s *testServer) {
	folder, err := fs.Sub(r.files, "data")
	require.NoError(s.t, err)
	require.NoError(s.t, os.CopyFS(s.config.DataDir, folder))
}

// backup restores the release's backup for a server.
func (r *release) backup(s *testServer) {
	file, err := fs.ReadFile(r.files, "backup")
	require.NoError(s.t, err)
	require.NoError(s.t, restoreInto(s.t, s.config.DataDir, file))
}

// logAlone gives a server only the release's log to rebuild from, so that it decodes every event.
func (r *release) logAlone(s *testServer) {
	log, err := fs.Sub(r.files, "data/log")
	require.NoError(s.t, err)
	require.NoError(s.t, os.CopyFS(filepath.Join(s.config.DataDir, "log"), log))
	s.config.Rebuild = true
}

// restoredCursor matches a page's cursor with the ending that a restored server gives it.
var restoredCursor = regexp.MustCompile(`("(?:cursor|next|newest)":"01[0-9a-f]{16})[0-9a-f]{16}"`)

// assertAnswers compares the answers whose paths start with any of the prefixes.
func (r *release) assertAnswers(s *testServer, prefixes ...string) {
	for path, key := range r.Keys {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(path, prefix) }) {
			body := s.call("GET "+path, "", "Authorization", key).is(200).body
			assertStillSays(s.t, r.Answers[path], restoredCursor.ReplaceAllString(body, `$1"`), path)
		}
	}
	assertSearchable(s, r.Answers["/v1/export/posts"])
	assertFollowsCounted(s)
}

func TestWhatEachReleaseStoredOpensWhole(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob(releasedDir + "/*.zip")
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			checkRelease(t, path)
		})
	}
	// Without -release this file is thrown away. It shows that the next release can be pinned.
	t.Run("next", func(t *testing.T) {
		t.Parallel()
		next := writeRelease(t)
		checkRelease(t, next)
		if *newRelease != "" && !t.Failed() {
			pinRelease(t, next, *newRelease)
		}
	})
}

func checkRelease(t *testing.T, path string) {
	r := openRelease(t, path)
	var later atomic.Int64
	s := start(t, keepingTheLog, wholeSearches, exactStates, r.folder, r.asRecorded, func(s *testServer) {
		s.config.Now = func() time.Time { return r.Time.Add(time.Duration(later.Load())) }
	})
	for path, body := range bodiesOf(s, r.Keys) {
		assertStillSays(t, r.Answers[path], body, path)
	}
	assertSearchable(s, r.Answers["/v1/export/posts"])
	assertFollowsCounted(s)

	// It also carries on: the window, the tombstones, the rules, the follows and the archive's authors are all in use.
	_, end := s.replay("s", "start")
	assert.Equal(t, 2, s.ingest(line("p1", "otter")+line("p100", "otter")+`{"id":"new","author":"u4","text":"An otter"}`).Repeats)
	events, _ := s.replay("s", end)
	assert.Equal(t, []string{"new"}, names(events))
	assert.Equal(t, "new", s.home("ada")[0])
	s.call("DELETE /v1/users/u2", "").is(204)
	s.call("GET /v1/posts/oldu2", "").refused(410, "post_deleted")
	if filepath.Base(path) != firstRelease {
		carryOnWatching(s, r.Secrets)
		carryOnSocially(s, r.Secrets)
		carryOnWithNetworks(s, &later)
	}
	s.restart()

	fromBackup := start(t, keepingTheLog, wholeSearches, r.asRecorded, r.backup)
	r.assertAnswers(fromBackup, "/v1/export/", "/v1/comments", "/v1/keys", "/v1/rankings", "/v1/lists")

	rebuilt := start(t, keepingTheLog, wholeSearches, r.asRecorded, r.logAlone)
	r.assertAnswers(rebuilt, "/v1/export/posts", "/v1/export/follows", "/v1/export/reactions", "/v1/export/rules", "/v1/lists")
	if filepath.Base(path) != firstRelease {
		assert.Equal(t, 1, rebuilt.notificationsOf("ivy").Unread)
	}
	assert.NotContains(t, s.logs.String()+fromBackup.logs.String()+rebuilt.logs.String(), "level=ERROR")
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
