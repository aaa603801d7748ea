package e2e_test

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/ops/move"
	"github.com/millrace/millrace/internal/server"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/store/sqldb/sqldbtest"
)

// interrupter ends a move at the last step of the part whose name starts with at, and notes what was verified.
type interrupter struct {
	at, name string
	left     int64
	cancel   func()
	verified map[string]move.Sum
}

func (i *interrupter) Begin(name, _ string, total int64) { i.name, i.left = name, total }
func (i *interrupter) Verified(sum move.Sum)             { i.verified[i.name] = sum }

func (i *interrupter) Step(count int) {
	i.left -= int64(count)
	if i.left == 0 && i.at != "" && strings.HasPrefix(i.name, i.at) {
		i.cancel()
	}
}

func interrupted(t *testing.T, at string, run func(context.Context, move.Watcher) error) (map[string]move.Sum, error) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	i := &interrupter{at: at, cancel: cancel, verified: map[string]move.Sum{}}
	return i.verified, run(ctx, i)
}

func moveFrom(t *testing.T, s *testServer, to move.Cluster, interruptAt string) (map[string]move.Sum, error) {
	return interrupted(t, interruptAt, func(ctx context.Context, w move.Watcher) error {
		return server.Move(ctx, s.config.DataDir, "", to, w)
	})
}

func newTarget(t *testing.T, urls []string) (move.Cluster, eventlog.Broker) {
	remote := outsideNATS(t, new(natsserver.Options))
	js, err := eventlog.Connect(t.Context(), remote, "test", slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(js.Conn().Close)
	return move.Cluster{NATS: remote, Databases: urls, Archive: t.TempDir()}, js
}

// fillWithEverything returns requests, each with its key, whose answers a move must not change.
func fillWithEverything(s *testServer, link string) map[string]string {
	s.enriched("rich", "", "url:page")
	s.call("PUT /v1/streams/s", `{"feed":"found"}`).is(201)
	s.addRules("s", "otter")
	for i := range 12 {
		user := fmt.Sprint("u", i)
		s.follows("ada", user)
		s.says(user, "old"+user, "")
	}
	s.archiveAll("u11")
	s.post("seen", "otter")
	_, cursor := s.replay("s", "start")
	page := s.page(homeOf("ada"), "limit=3")
	body, _ := lines("p", 300, "otter")
	s.ingest(body + `{"id":"big","author":"ada","text":"nul \u0000 ` + link + `","meta":{"a":"` + strings.Repeat("x", 1<<20) + `"}}`)
	for i := range 8 {
		s.reposts(fmt.Sprint("u", i), fmt.Sprint("r", i), fmt.Sprint("p", i))
		s.call(fmt.Sprint("DELETE /v1/posts/p", 100+i), "").is(204)
		s.call("PUT "+reactionURL(fmt.Sprint("u", i), "like", fmt.Sprint("p", 2*i)), "").is(204)
	}
	s.relate("PUT u3 blocks/ada", "")
	importTies(s, 0, 8)
	s.call("PUT /v1/users/u1", `{"name":"Ünë"}`).is(200)
	spot := &town{testServer: s}
	spot.spot("POST /places", somePlaces).is(200)
	spot.show("eve", 0.1, "")
	s.eventually(func() bool { return len(s.pageThrough("/v1/feeds/found?wait=true", 200)) == 293 })
	_, key := s.newKey(`{"scopes":["streams"]}`)
	admin := "Bearer " + adminKey
	return map[string]string{
		"/v1/streams/s/rules": key, "/v1/users/ada/timeline?limit=200&wait=true": s.token("ada", ""),
		"/v1/users/ada/timeline?cursor=" + page.Next:         admin,
		"/v1/streams/s/events?follow=false&cursor=" + cursor: key, "/v1/streams/rich/events?follow=false&cursor=start": key,
		"/v1/feeds/found?limit=200&wait=true": admin, "/v1/users/u5/followers": admin, "/v1/export/posts": admin, "/v1/export/follows": admin,
		"/v1/spotlight/members/eve": admin, "/v1/posts/p6/reactions": admin, "/v1/users/u3/reactions": admin, "/v1/users/u5": admin,
	}
}

func importTies(s *testServer, from, to int) {
	var body strings.Builder
	for i := from; i < to; i++ {
		body.WriteString(by("historian", fmt.Sprint("tie", i), `,"created_at":"2020-01-01T00:00:00Z"`))
	}
	s.call("POST /v1/ingest?import=true", body.String()).is(200)
}

func bodiesOf(s *testServer, requests map[string]string) map[string]string {
	got := map[string]string{}
	for _, path := range slices.Sorted(maps.Keys(requests)) { // in one order, since reading a stream changes its usage
		got[path] = s.call("GET "+path, "", "Authorization", requests[path]).is(http.StatusOK).body
	}
	return got
}

func TestAMovedInstallationAnswersAsBeforeAndCanBeSpreadFurther(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	ctx := t.Context()
	urls := sqldbtest.URLs(t, 3)
	to, js := newTarget(t, urls[:2])
	s, short := startWithShortener(t, patience, archiving, func(s *testServer) { s.config.Retention = 1000 * day })
	requests := fillWithEverything(s, short.URL+"/a")
	_, err := moveFrom(t, s, to, "")
	require.ErrorContains(t, err, "another server is using it")
	s.stop()
	_, err = moveFrom(t, s, move.Cluster{NATS: to.NATS, Databases: to.Databases}, "")
	require.ErrorContains(t, err, "--archive")

	for _, at := range []string{"journal log", "archive", "index of posts", "table relations"} {
		_, err := moveFrom(t, s, to, at)
		require.ErrorIs(t, err, context.Canceled, at)
		_, err = sqldb.OpenPostgres(ctx, to.Databases, "node")
		require.ErrorContains(t, err, "`millrace move` has not finished")
		require.ErrorContains(t, eventlog.CheckMoved(ctx, js), "`millrace move` has not finished")
	}
	// The source is whole, and what it takes now is moved too. So is what the target has got wrong.
	s.restart()
	s.call("PATCH /v1/posts/p9", `{"text":"An edit."}`).is(200)
	s.call("DELETE /v1/posts/p10", "").is(204)
	// A delete is acknowledged before it is stored, and a page's newest says how far the store has got.
	s.page("/v1/feeds/found?wait=true")
	want := bodiesOf(s, requests)
	s.stop()
	sqldbtest.Exec(t, urls[0], `UPDATE api_keys SET scopes = 'admin'`)
	log, err := js.Stream(ctx, "MILLRACE_LOG")
	require.NoError(t, err)
	require.NoError(t, log.DeleteMsg(ctx, 3))
	verified, err := moveFrom(t, s, to, "")
	require.NoError(t, err)
	assert.EqualValues(t, 12+1+300+1+8+8-8-1, verified["stored posts"].Count)
	require.NoError(t, eventlog.CheckMoved(ctx, js))

	serveFrom := func(urls []string) {
		s.config.Archive = to.Archive
		stores{nats: to.NATS, databases: urls}.split(s)
		s.restart()
		// One post is a megabyte of one letter, which no message could show.
		fields := func(body string) []string {
			return strings.Split(strings.ReplaceAll(body, strings.Repeat("x", 1<<20), "x"), ",")
		}
		for path, body := range bodiesOf(s, requests) {
			assert.Equal(t, fields(want[path]), fields(body), path)
		}
	}
	serveFrom(to.Databases)
	spread := func(at string) error {
		_, err := interrupted(t, at, func(ctx context.Context, w move.Watcher) error { return server.Spread(ctx, urls, w) })
		return err
	}
	require.ErrorContains(t, spread(""), "Stop it first")
	s.stop()
	_, err = moveFrom(t, s, to, "")
	require.ErrorContains(t, err, "already hold an installation")

	for _, at := range []string{"table relations", "index of posts", "clearing relations", "clearing the index of posts"} {
		require.ErrorIs(t, spread(at), context.Canceled, at)
		_, err = sqldb.OpenPostgres(ctx, urls, "node")
		require.ErrorContains(t, err, "`millrace spread` has not finished")
	}
	require.NoError(t, spread(""))
	_, err = sqldb.OpenPostgres(ctx, to.Databases, "node")
	require.ErrorContains(t, err, "spread over 3")
	serveFrom(urls)
	_, end := s.replay("s", "start")
	assert.Equal(t, 1, s.ingest(line("p1", "otter")+line("new", "otter")).Repeats)
	events, _ := s.replay("s", end)
	assert.Equal(t, []string{"new"}, names(events))
	// The partitions share the file that u2's post was archived in.
	require.Contains(t, archived(s), "Text of oldu2.")
	s.call("DELETE /v1/users/u2", "").is(204)
	assert.NotContains(t, archived(s), "Text of oldu2.")
	for i := 3; i < 12; i++ {
		assert.Contains(t, s.getPost(fmt.Sprint("oldu", i)).is(200).body, "Text of")
	}

	// Imports in one millisecond keep their order, whichever partitions they fell in before and after each move.
	importTies(s, 8, 16)
	var ties []string
	for i := range 16 {
		ties = append(ties, fmt.Sprint("tie", 15-i))
	}
	assert.Equal(t, ties, s.page("/v1/users/historian/posts?wait=true").ids())
	s.stop()
	db, err := sqldb.OpenPostgres(ctx, urls, "test")
	require.NoError(t, err)
	defer db.Close()
	checkPlaces(t, db)
	assert.NotContains(t, s.logs.String(), "level=ERROR")
}

func TestAMoveRefusesWhatBelongsToAnotherInstallation(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	urls := sqldbtest.URLs(t, 2)
	ours := start(t)
	theirs := start(t)
	ours.stop()
	theirs.stop()
	taken, _ := newTarget(t, urls[:1])
	free, _ := newTarget(t, urls[1:])
	_, err := moveFrom(t, theirs, taken, "")
	require.NoError(t, err)

	_, err = moveFrom(t, ours, move.Cluster{NATS: free.NATS, Databases: taken.Databases}, "")
	assert.ErrorContains(t, err, "already hold an installation")
	for _, s := range []*testServer{ours, theirs} {
		_, err = moveFrom(t, s, move.Cluster{NATS: taken.NATS, Databases: free.Databases}, "")
		assert.ErrorContains(t, err, "NATS already holds another installation")
	}
	assert.ErrorContains(t, server.Move(t.Context(), filepath.Join(t.TempDir(), "none"), "", free, nil), "holds no installation")
	sqldbtest.Exec(t, urls[1], `CREATE TABLE posts ()`) // it was left as it was
}
