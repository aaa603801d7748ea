package e2e_test

import (
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// limit is one of docs/api.md. In its request and body, $ stands for an input of some size, and # for that size.
type limit struct {
	most          int
	fill          func(size int) string
	request, body string
}

func letters(size int) string { return strings.Repeat("a", size) }
func blanks(size int) string  { return strings.Repeat(" ", size) }

// listOf returns a fill of so many items, in each of which %d is its number.
func listOf(item, separator string) func(int) string {
	return func(size int) string {
		items := make([]string, size)
		for i := range items {
			items[i] = fmt.Sprintf(item, i)
		}
		return strings.Join(items, separator)
	}
}

func nested(open, middle, end string) func(int) string {
	return func(size int) string { return strings.Repeat(open, size) + middle + strings.Repeat(end, size) }
}

// padded is the limit of a whole body.
func padded(most int, request, body string) limit {
	return limit{most - len(body), blanks, request, body[:len(body)-1] + "$" + body[len(body)-1:]}
}

func limits(blog string) map[string]limit {
	const (
		posts, aPost = "POST /v1/posts", `{"author":"ada","text":"x"`
		rules        = "POST /v1/streams/s/rules?dry_run=true"
		member, home = "PUT /v1/spotlight/members/ada", `{"country":"FR","lat":0,"lon":0`
		comment      = "POST /api/sendcommentas.json"
		source, feed = "PUT /v1/sources/s", `{"paused":true,"kind":"feed","url":"`
	)
	names := listOf(`"n%d"`, ",")
	form := "provider=x&identity=1&deliver=false&url=" + url.QueryEscape(blog+"/")
	return map[string]limit{
		"a post's body": padded(4<<20, posts, aPost+"}"), "a patch": padded(4<<20, "PATCH /v1/posts/p", `{"text":"y"}`),
		"an ingest's line": padded(4<<20, "POST /v1/ingest", aPost+"}"), "a stream's body": padded(4<<20, "PUT /v1/streams/s", "{}"),
		"an explain request": padded(4<<20, "POST /v1/rules/explain", `{"value":"a"}`), "a member": padded(1<<20, member, home+"}"),
		"a small body":  padded(16<<10, "POST /v1/users/ada/tokens", "{}"),
		"an XML feed":   padded(16<<20, "POST /v1/ingest", "<rss><channel></channel></rss>\n"),
		"an OPML file":  padded(16<<20, "POST /v1/sources", "<opml></opml>\n"),
		"JSON nesting":  {98, nested("[", "", "]"), posts, aPost + `,"meta":{"a":$}}`},
		"JSON values":   {200_000 - 3, listOf("%d", ","), posts, aPost + `,"other":[$]}`},
		"a post's text": {256 << 10, letters, posts, `{"author":"ada","text":"$"}`},

		"a post's id": {512, letters, posts, aPost + `,"id":"$"}`}, "an author": {512, letters, posts, `{"author":"$","text":"x"}`},
		"an id in a path": {512, letters, "GET /v1/users/$/timeline", ""}, "a feed's name": {512, letters, posts, aPost + `,"feeds":["$"]}`},
		"feeds": {100, names, posts, aPost + `,"feeds":[$]}`}, "langs": {100, names, posts, aPost + `,"langs":[$]}`},
		"a version": {1_000_000_000, nil, "POST /v1/ingest", aPost + `,"version":#}`},

		"a rule":      {64<<10 - 2, blanks, rules, `{"add":[{"value":"a$b"}]}`},
		"parentheses": {64, nested("(", "a", ")"), rules, `{"add":[{"value":"$"}]}`},
		"a phrase":    {512, listOf("w%d", " "), rules, `{"add":[{"value":"\"$\""}]}`},
		"a slop":      {64, listOf("w%d", " "), rules, `{"add":[{"value":"\"$\"~3"}]}`},
		"a rule's id": {512, letters, rules,
			`{"add":[{"id":"$","value":"a"}]}`}, "a tag": {1024, letters, rules, `{"add":[{"tag":"$","value":"a"}]}`},
		"a key of meta": {256, letters, rules, `{"add":[{"value":"meta.$:a"}]}`},
		"rules added": {100_000, listOf(`{"value":"w%d"}`, ","), rules,
			`{"add":[$]}`}, "rules deleted": {100_000, names, rules, `{"delete":[$]}`},

		"a stream's name": {128, letters, "PUT /v1/streams/$",
			""}, "a stream's users": {100_000, names, "PUT /v1/streams/m", `{"kind":"mentions","users":[$]}`},
		"partitions": {1024, nil, "GET /v1/streams/s/events?follow=false&partition=1/#", ""},
		"a page of streams": {10_000, nil, "GET /v1/streams?limit=#",
			""}, "a page of rules": {10_000, nil, "GET /v1/streams/s/rules?limit=#", ""},
		"a page of a timeline": {200, nil, "GET /v1/users/ada/timeline?limit=#",
			""}, "an insight": {100, nil, "GET /v1/insight/authors?limit=#", ""},

		"a key's name": {512, letters, "POST /v1/keys",
			`{"name":"$","scopes":["streams"]}`}, "a key's streams": {1000, names, "POST /v1/keys", `{"scopes":["streams"],"streams":[$]}`},
		"a key's providers": {100, names, "POST /v1/keys", `{"scopes":["partner"],"providers":[$]}`},
		"a key's blogs":     {1000, listOf(`"`+blog+`/%d"`, ","), "POST /v1/keys", `{"scopes":["partner"],"blogs":[$]}`},
		"a token's life":    {365 * 24 * 3600, nil, "POST /v1/users/ada/tokens", `{"ttl_seconds":#}`},
		"a profile":         {64<<10 - len(`{"id":"ada","bio":""}`), letters, "PUT /v1/users/ada", `{"bio":"$"}`},

		"a source's URL": {512<<10 - len(blog+"/"), letters, source,
			feed + blog + `/$"}`}, "a source's headers": {16<<10 - 1, letters, source, feed + blog + `","headers":{"A":"$"}}`},
		"a source's interval": {7 * 24 * 3600, nil, source, feed + blog + `","interval_seconds":#}`},
		"a webhook's URL":     {4096 - len(blog+"/"), letters, "PUT /v1/webhooks/w", `{"stream":"s","url":"` + blog + `/$"}`},
		"a batch":             {10_000, nil, "PUT /v1/webhooks/w", `{"stream":"s","url":"` + blog + `","batch_size":#}`},

		"photos": {100, listOf(`{"id":"%d","url":"/a"}`, ","), member,
			home + `,"photos":[$]}`}, "audiences": {20, names, member, home + `,"sees":[$]}`},
		"a photo's url": {4095, letters, member,
			home + `,"photos":[{"id":"1","url":"/$"}]}`},
		"an alt": {2048, letters, member, home + `,"photos":[{"id":"1","url":"/a","alt":"$"}]}`},
		"slots":  {100, nil, "PUT /v1/spotlight/settings", `{"slots":#}`},

		"a call to the relay": {256<<10 - len(form+"&name=A&comment=x&other="), letters, comment, form + "&name=A&comment=x&other=$"},
		"a comment":           {64 << 10, letters, comment, form + "&name=A&comment=$"},
		"a comment's name":    {400, letters, comment, form + "&comment=x&name=$"},
		"a comment's url":     {2048 - len(blog+"/"), letters, comment, form + "$&name=A&comment=x"},
		"an author_url":       {200 - len(blog+"/"), letters, comment, form + "&name=A&comment=x&author_url=" + blog + "/$"},
		"the terms":           {100_000, letters, "PUT /v1/relay/settings", `{"developer_terms":"$"}`},
		"a sign-in":           padded(4<<10, "POST /console/session", `{"key":"`+adminKey+`"}`),
	}
}

// socialLimits are those of lists, reactions, threads, rankings, search and alerts.
func socialLimits(blog string) map[string]limit {
	const (
		posts, aPost = "POST /v1/posts", `{"author":"ada","text":"x"`
		rules        = "POST /v1/streams/s/rules?dry_run=true"
		ranking      = "PUT /v1/rankings/r"
		tokens       = "POST /v1/users/ada/tokens"
	)
	names := listOf(`"n%d"`, ",")
	ids := listOf("id=%d", "&")
	return map[string]limit{
		"mentions":          {1000, names, posts, aPost + `,"mentions":[$]}`},
		"labels":            {100, names, posts, aPost + `,"labels":[$]}`},
		"a reaction's kind": {64, letters, "PUT /v1/posts/p/reactions/$/ada", ""},
		"a kind in bulk":    {64, letters, "POST /v1/reactions", `{"post":"p","user":"ada","kind":"$"}`},

		"text to find in rules":  {1024, letters, "GET /v1/streams/s/rules?text=$", ""},
		"ids of rules":           {100, ids, "GET /v1/streams/s/rules?$", ""},
		"a prefix":               {63, letters, rules, `{"add":[{"value":"$*"}]}`},
		"a phrase with a prefix": {63, listOf("w%d", " "), rules, `{"add":[{"value":"\"$ ab*\""}]}`},
		"a regular expression":   {2000, letters, rules, `{"add":[{"value":"regex:\"$\""}]}`},
		"a list's name":          {128, letters, "PUT /v1/lists/$", `{"items":[]}`},
		"an item":                {512, letters, "PUT /v1/lists/l", `{"items":["$"]}`},
		"items removed":          {100_000, names, "PATCH /v1/lists/l", `{"remove":[$]}`},
		"a backfill's reach":     {36500, nil, rules, `{"add":[{"value":"a"}],"backfill":"#d"}`},

		"posts by id":        {200, ids, "GET /v1/posts?$", ""},
		"users by id":        {200, ids, "GET /v1/users?$", ""},
		"a thread's depth":   {20, nil, "GET /v1/posts/p/thread?depth=#", ""},
		"a thread's width":   {200, nil, "GET /v1/posts/p/thread?limit=#", ""},
		"a page of a search": {200, nil, "GET /v1/search?q=a&limit=#", ""},
		"trends":             {200, nil, "GET /v1/trends?limit=#", ""},
		"suggestions":        {200, nil, "GET /v1/users/ada/suggestions?limit=#", ""},
		"pinned posts":       {20, names, "PUT /v1/users/bob", `{"pinned":[$]}`},
		"a feed's pins":      {20, names, "PUT /v1/feeds/f", `{"pinned":[$]}`},

		"a ranking's name":  {64, letters, "PUT /v1/rankings/$", `{"score":"age"}`},
		"an expression":     {2000 - len("1+age"), blanks, ranking, `{"score":"1+$age"}`},
		"its parts":         {100, listOf("%d", "+"), ranking, `{"score":"-$"}`},
		"its reads of meta": {16, listOf("meta.a%d", "+"), ranking, `{"score":"$"}`},

		"a key's feeds":            {1000, names, "POST /v1/keys", `{"scopes":["streams"],"streams":["s"],"feeds":[$]}`},
		"a token's feeds":          {50, names, tokens, `{"scopes":["write"],"feeds":[$]}`},
		"text to find in comments": {200, letters, "GET /v1/comments?text=$", ""},
		"the time between digests": {7 * 24 * 3600, nil, "PUT /v1/webhooks/d",
			`{"events":["spotlight.*"],"url":"` + blog + `","interval_seconds":#}`},
	}
}

func TestEachLimitIsTakenAndWhatIsOverItRefused(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	s := start(t, allowLoopback)
	s.stream("s")
	s.post("p", "x")
	s.call("PUT /v1/lists/l", itemsBody()).is(201)
	try := func(l limit, size int) (taken bool, r reply) {
		fill := strings.NewReplacer("#", fmt.Sprint(size))
		if l.fill != nil {
			fill = strings.NewReplacer("$", l.fill(size))
		}
		r = s.call(fill.Replace(l.request), fill.Replace(l.body), "Content-Type", "application/x-www-form-urlencoded")
		return r.status < 300 && !strings.Contains(r.body, `"rejected":1`), r
	}
	blog := newReceiver(t).url
	all := limits(blog)
	maps.Copy(all, socialLimits(blog))
	for name, l := range all {
		taken, r := try(l, l.most)
		assert.True(t, taken, "%s: %.300s", name, r.body)
		far := 100 * l.most
		if l.most > 20_000 {
			far = 2 * l.most // what is quick to send
		}
		for _, size := range []int{l.most + 1, far} {
			taken, r = try(l, size)
			assert.False(t, taken, "%s at %d", name, size)
			assert.Less(t, r.status, http.StatusInternalServerError, name)
			assert.Less(t, len(r.body), 100<<10, name)
		}
	}
	assert.Contains(t, rawRequest(t, s, "GET /healthz?"+letters(60<<10)+" HTTP/1.1\r\n"), "200")
	assert.Contains(t, rawRequest(t, s, "GET /healthz?"+letters(70<<10)+" HTTP/1.1\r\n"), "431")
	s.call("GET /debug/pprof/profile?seconds=601", "").refused(422, "invalid_request")
	assert.NotContains(t, s.logs.String(), "level=ERROR")
}

func TestTheNumbersOfSourcesAndIdentitiesAreLimited(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	s := start(t, allowLoopback)
	blog := newReceiver(t).url
	opml := func(count int) string {
		return "<opml>" + listOf(`<outline xmlUrl="`+blog+`/%d"/>`, "")(count) + "</opml>"
	}
	s.call("POST /v1/sources?paused=true", opml(10_001)).refused(413, "too_large")
	s.call("POST /v1/sources?paused=true", opml(10_000)).is(200)
	s.call("PUT /v1/sources/more", `{"paused":true,"kind":"feed","url":"`+blog+`"}`).refused(413, "too_large")
	for i := range 100 {
		s.call(fmt.Sprint("PUT /v1/users/ada/identities/x/", i), "").is(200)
	}
	s.call("PUT /v1/users/ada/identities/x/100", "").refused(413, "too_large")
}

func TestAPageOfLargeItemsEndsEarly(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	s := start(t)
	s.stream("s")
	s.call("POST /v1/streams/s/rules", `{"add":[`+listOf(`{"value":"a`+blanks(60<<10)+`w%d"}`, ",")(300)+"]}").is(200)
	var sizes []int
	for cursor, more := "", true; more; more = cursor != "" {
		page := decode[struct {
			Rules []struct{}
			Next  string
		}](s.call("GET /v1/streams/s/rules?limit=10000&cursor="+cursor, "").is(200))
		sizes = append(sizes, len(page.Rules))
		cursor = page.Next
	}
	require.Equal(t, []int{273, 27}, sizes)
}

func TestATimelinePageOfLargePostsEndsEarly(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	s := start(t)
	before := s.page(homeOf("ada")).Newest
	body, ids := lines("p", 66, letters(256<<10))
	require.Equal(t, 66, s.ingest(body).Accepted)

	newest := s.page(homeOf("ada"), "limit=200")
	assert.Equal(t, reversed(ids[2:]), newest.ids())
	rest := s.page(homeOf("ada"), "limit=200", "cursor="+newest.Next)
	assert.Equal(t, reversed(ids[:2]), rest.ids())
	assert.Empty(t, rest.Next)

	oldest := s.page(homeOf("ada"), "limit=200", "after="+before)
	assert.Equal(t, reversed(ids[:64]), oldest.ids())
	assert.Equal(t, reversed(ids[64:]), s.page(homeOf("ada"), "limit=200", "after="+oldest.Newest).ids(), "polling misses nothing")

	exact := s.page(homeOf("ada"), "limit=200", "cursor="+newest.Items[1].Cursor)
	assert.Len(t, exact.Items, 64)
	assert.Empty(t, exact.Next, "a full page can be the last")
}

func TestTheNumberOfWebhooksIsLimited(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	s := start(t, allowLoopback)
	hook := fmt.Sprintf(`{"url":%q,"events":["*"]}`, newReceiver(t).url)
	s.call("PUT /v1/webhooks/w0", hook).is(201)
	// Most are copied rather than put, which would take a write each.
	s.stop()
	db, err := sql.Open("sqlite", filepath.Join(s.config.DataDir, "millrace.db"))
	require.NoError(t, err)
	_, err = db.ExecContext(t.Context(), `CREATE TEMP TABLE copies AS
		WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 998)
		SELECT webhooks.* FROM webhooks, numbers;
		UPDATE copies SET name = 'w' || rowid;
		INSERT INTO webhooks SELECT * FROM copies`)
	require.NoError(t, errors.Join(err, db.Close(), s.tryStart()))

	s.call("PUT /v1/webhooks/w999", hook).is(201)
	s.call("PUT /v1/webhooks/more", hook).refused(409, "too_many_webhooks")
	s.call("PUT /v1/webhooks/w998", hook).is(200)
	s.call("DELETE /v1/webhooks/w0", "").is(204)
	s.call("PUT /v1/webhooks/more", hook).is(201)
}

func TestAPageOfCommentsEndsAfterSoManyLooks(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	s := start(t, allowLoopback)
	blog := newMentioned(t)
	oldest := s.comment(s.commenter("ada"), blog.url, "A rare bird "+withLinks(3, 0))
	s.skew.Add(int64(time.Second))
	newer := s.comment(s.commenter("bob"), blog.url, "A common one "+withLinks(3, 1))
	s.stop()
	db, err := sql.Open("sqlite", filepath.Join(s.config.DataDir, "millrace.db"))
	require.NoError(t, err)
	_, err = db.ExecContext(t.Context(), `CREATE TEMP TABLE copies AS
		WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 5000)
		SELECT comments.* FROM comments, numbers WHERE id = '`+newer.ID+`';
		UPDATE copies SET id = id || rowid, digest = digest || rowid, record = replace(record, id, id || rowid);
		INSERT INTO comments SELECT * FROM copies`)
	require.NoError(t, errors.Join(err, db.Close(), s.tryStart()))

	type page struct {
		Comments []struct{ ID string }
		Next     string
	}
	first := decode[page](s.call("GET /v1/comments?text=rare", "").is(200))
	assert.Empty(t, first.Comments)
	second := decode[page](s.call("GET /v1/comments?text=rare&cursor="+first.Next, "").is(200))
	assert.Equal(t, page{Comments: []struct{ ID string }{{oldest.ID}}}, second)
}

func TestAMembersLiveEntriesAreLimited(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	s := &town{testServer: start(t, stillClock)}
	s.spot("POST /places", somePlaces).is(200)
	s.join("ada", 0, `"photos":[{"id":"1","url":"/1.jpg","status":"pending"}]`)
	first := s.buy("ada")

	// Each purchase goes over all the member's entries, so most are copied rather than bought.
	s.stop()
	db, err := sql.Open("sqlite", filepath.Join(s.config.DataDir, "millrace.db"))
	require.NoError(t, err)
	const kept = `user_id, country, category, photo_id, face, state, end_reason, created_ms, started_ms, expires_ms, showing_ms, shown_ms, views`
	_, err = db.ExecContext(t.Context(), `WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < 998)
		INSERT INTO spotlight_entries (number, id, reference, `+kept+`) SELECT -n, id || n, reference || '.' || n, `+kept+
		` FROM spotlight_entries, copies`)
	require.NoError(t, errors.Join(err, db.Close(), s.tryStart()))

	s.buy("ada")
	const more = `{"user":"ada","payment":"more"}`
	assert.Contains(t, s.spot("POST /entries", more).refused(409, "not_eligible").body, "1000 live entries")
	s.spot("POST /entries", `{"user":"ada","payment":"pay1"}`).is(200)
	s.spot("DELETE /entries/"+first.ID, "").is(204)
	s.spot("POST /entries", more).is(201)
}
