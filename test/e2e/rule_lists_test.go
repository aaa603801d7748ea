package e2e_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/rulefile"
)

func itemsBody(items ...string) string {
	body, _ := json.Marshal(map[string][]string{"items": append([]string{}, items...)})
	return string(body)
}

func numberedItems(prefix string, count int) (items []string) {
	for i := range count {
		items = append(items, fmt.Sprint(prefix, i))
	}
	return items
}

// listScript changes a shared list of authors and a stream's own list of words, with a post for every item after each.
type listScript struct {
	*testServer
	rng            *rand.Rand
	authors, words map[string]bool
	sent           int
	want           []string
}

var scriptItems = numberedItems("x", 4)

func (l *listScript) change(path string, model map[string]bool) {
	item := oneOf(l.rng, scriptItems)
	switch n := l.rng.IntN(8); {
	case n == 0 && len(model) > 0:
		l.call("DELETE "+path, "").is(204)
		clear(model)
	case n == 1:
		require.Less(l.t, l.call("PUT "+path, itemsBody(item)).status, 300)
		clear(model)
		model[item] = true
	case n == 2: // long enough to go as a draft
		require.Less(l.t, l.call("PUT "+path, itemsBody(append(numberedItems("w", 4000), item)...)).status, 300)
		clear(model)
		model[item] = true
	case model[item]:
		l.call("PATCH "+path, `{"remove":["`+item+`"]}`).is(200)
		delete(model, item)
	default:
		require.Less(l.t, l.call("PATCH "+path, itemsBody(item)).status, 300)
		model[item] = true
	}
}

func (l *listScript) play(rounds int) {
	for range rounds {
		l.change("/v1/lists/people", l.authors)
		l.change("/v1/streams/s/lists/topics", l.words)
		body := ""
		for _, item := range scriptItems {
			l.sent++
			body += fmt.Sprintf(`{"id":"a%d","author":%q,"text":"hello"}`+"\n", l.sent, item)
			body += fmt.Sprintf(`{"id":"w%d","author":"nobody","text":%q}`+"\n", l.sent, item)
			if l.authors[item] {
				l.want = append(l.want, fmt.Sprint("a", l.sent))
			}
			if l.words[item] {
				l.want = append(l.want, fmt.Sprint("w", l.sent))
			}
		}
		l.ingest(body)
	}
}

// check reads up to a last post, since a throttled stream may be behind.
func (l *listScript) check(s *testServer) {
	s.t.Helper()
	l.sent++
	last := fmt.Sprint("end", l.sent)
	s.post(last, "end")
	l.want = append(l.want, last)
	var got []string
	for live := s.follow("s", "cursor=start"); len(got) == 0 || got[len(got)-1] != last; {
		if name := names(live.take(1))[0]; !strings.HasPrefix(name, "costly") {
			got = append(got, name)
		}
	}
	require.Equal(s.t, l.want, got)
}

func newListScript(s *testServer) *listScript {
	s.stream("s", "end")
	s.stream("other", "otter")
	s.call("PUT /v1/lists/people", itemsBody()).is(201)
	s.call("PUT /v1/streams/s/lists/topics", itemsBody()).is(201)
	s.addRules("s", "list:people", "words:topics")
	return &listScript{testServer: s, rng: rand.New(rand.NewPCG(1, 2)), authors: map[string]bool{}, words: map[string]bool{}}
}

func TestAChangeToAListCountsFromItsAcknowledgement(t *testing.T) {
	aloneAndInCluster(t, func(t *testing.T, s *testServer) {
		script := newListScript(s)
		script.play(8)
		s.restart()
		script.play(4)
		script.check(s)

		costly, costlyIDs := costlyRules(40)
		for some := range slices.Chunk(costly, 10) {
			s.changeRules(rulefile.RuleChange{Add: some}).is(200)
		}
		body, _ := lines("costly", 100, "the otter")
		s.ingest(body)
		s.all("other")
		require.True(t, s.stateOf("s").Throttled)
		script.play(6)
		s.restart()
		script.play(4)
		s.eventually(func() bool { return s.stateOf("s").Throttled })
		s.changeRules(rulefile.RuleChange{Delete: costlyIDs}).is(200)
		for s.stateOf("s").Throttled {
			script.play(1)
			time.Sleep(50 * time.Millisecond) // paces the changes that go on while the stream rejoins
		}
		script.play(4)
		script.check(s)
	})
}

func TestListsAreInABackup(t *testing.T) {
	t.Parallel()
	s := start(t)
	script := newListScript(s)
	script.play(10)
	script.testServer = restored(t, s.backup())
	script.play(4)
	script.check(script.testServer)
}

func TestAListThatWasWrittenInPartsIsReadWhole(t *testing.T) {
	t.Parallel()
	s := start(t)
	items := numberedItems(strings.Repeat("w", 200), 1500) // so long that no part fills a page
	s.call("PUT /v1/lists/long", itemsBody(items...)).is(201)
	s.stream("s", "list:long")
	slices.Sort(items)
	assert.True(t, slices.Equal(items, allOf[string](s, "/v1/lists/long?", 1000)))
	s.restart()
	s.says(items[len(items)-1], "last", "")
	assert.Equal(t, []string{"last"}, s.all("s"))
}

func TestAListReadsBackAsASortedSet(t *testing.T) {
	t.Parallel()
	test := func(t *testing.T, s *testServer) {
		c := client.Client{URL: s.url, Key: adminKey}
		name := client.ListName{Name: "l"}
		rng := rand.New(rand.NewPCG(3, 4))
		some := func(count int) (items []string) {
			for range count {
				items = append(items, fmt.Sprint(oneOf(rng, []string{"a", "Z", "é"}), rng.IntN(700)))
			}
			return items
		}
		model := map[string]bool{}
		for round := range 9 {
			add, remove := some(rng.IntN(1500)), some(rng.IntN(2500))
			if round >= 4 && round <= 6 { // these go in parts
				add = append(add, numberedItems(fmt.Sprint("long", round), 4000)...)
				remove = append(remove, numberedItems(fmt.Sprint("long", round-1), 3500)...)
			}
			var list client.List
			var err error
			if round%4 == 0 {
				clear(model)
				list, err = c.PutList(t.Context(), name, add)
			} else {
				for _, item := range remove {
					delete(model, item)
				}
				list, err = c.EditList(t.Context(), name, add, remove)
			}
			require.NoError(t, err)
			for _, item := range add {
				model[item] = true
			}
			require.Equal(t, len(model), list.Count)
			var got []string
			for item, err := range c.ListItems(t.Context(), name) {
				require.NoError(t, err)
				got = append(got, item)
			}
			require.Equal(t, slices.Sorted(maps.Keys(model)), got)
		}
		for list, err := range c.Lists(t.Context(), "") {
			require.NoError(t, err)
			assert.Equal(t, client.List{Name: "l", Count: len(model)}, list)
		}
		require.NoError(t, c.DeleteList(t.Context(), name))
		s.call("GET /v1/lists/l", "").refused(404, "list_not_found")
	}
	t.Run("alone", func(t *testing.T) { test(t, start(t)) })
	t.Run("cluster", func(t *testing.T) { test(t, start(t, inCluster(t))) })
}

func TestAListRefusesWhatWouldLoseItems(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.call("PUT /v1/lists/l", `{"items":[" a ","","b",12,"a"]}`).is(201)
	for _, body := range []string{`{}`, `{"item":["a"]}`, `{"items":"a"}`, `{"items":["a"],"next":"YQ"}`, `{"items":["a\nb"]}`} {
		assert.Contains(t, []int{400, 422}, s.call("PUT /v1/lists/l", body).status, body)
	}
	s.call("PUT /v1/lists/a%20b", itemsBody("a")).refused(422, "invalid_list")
	s.call("PATCH /v1/lists/l", itemsBody(numberedItems("u", 100_001)...)).refused(413, "too_large")
	s.call("DELETE /v1/lists/l", itemsBody("b")).is(204)
	assert.JSONEq(t, `{"name":"l","count":2,"items":["12","a"]}`, s.call("GET /v1/lists/l", "").is(200).body)

	s.stream("s")
	assert.Contains(t, s.changeRules(rulefile.RuleChange{Add: []rulefile.Rule{{Value: "a -list:typo"}}}).is(422).body,
		"PUT /v1/lists/typo")
	s.call("GET "+searchFor("list:typo"), "").is(422)
}

func TestAListOfAMillionMatchesAndTakesNoMore(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	s := start(t)
	s.stream("s")
	_, key := s.newKey(`{"scopes":["streams"],"streams":["s"]}`)
	s.call("PUT /v1/streams/s/lists/l", itemsBody(numberedItems("u", 1_000_000)...), "Authorization", key).is(201)
	s.addRules("s", "list:l")
	s.call("PATCH /v1/streams/s/lists/l", itemsBody("more")).refused(413, "too_large")
	s.call("PATCH /v1/streams/s/lists/l", `{"items":["more"],"remove":["u5"]}`).is(200)
	for _, author := range []string{"u5", "u999999", "u1000000", "more"} {
		s.says(author, author, "")
	}
	assert.Equal(t, []string{"u999999", "more"}, s.all("s"))
}

func TestPostsAreMatchedWhileALongListIsReplaced(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.stream("s")
	s.call("PUT /v1/lists/l", itemsBody("old")).is(201)
	s.addRules("s", "list:l")
	live := s.follow("s", "")
	replaced := make(chan error, 1)
	go func() {
		c := client.Client{URL: s.url, Key: adminKey}
		_, err := c.PutList(t.Context(), client.ListName{Name: "l"}, append(numberedItems("u", 50_000), "a", "z"))
		replaced <- err
	}()
	// Each round has a post for the old list, and one for each end of the new.
	for round, isNew := 0, false; !isNew; round++ {
		s.ingest(by("old", fmt.Sprint("old", round), "") + by("a", fmt.Sprint("a", round), "") + by("z", fmt.Sprint("z", round), ""))
		first := names(live.take(1))[0]
		if isNew = first != fmt.Sprint("old", round); isNew {
			assert.Equal(t, []string{fmt.Sprint("a", round), fmt.Sprint("z", round)}, append([]string{first}, names(live.take(1))...))
		}
	}
	require.NoError(t, <-replaced)
	assert.False(t, s.stateOf("s").Indexing)
}

func TestATiedKeyHasOnlyItsOwnLists(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.call("PUT /v1/streams/s", `{"limits":{"terms":10}}`).is(201)
	s.stream("theirs")
	s.call("PUT /v1/lists/secret", itemsBody("ada")).is(201)
	s.call("PUT /v1/streams/theirs/lists/private", itemsBody("ada")).is(201)
	tied := s.newCaller(`{"scopes":["streams"],"streams":["s"]}`)
	for _, request := range []string{"GET /v1/lists", "GET /v1/lists/secret", "PUT /v1/lists/secret", "PATCH /v1/lists/x", "DELETE /v1/lists/secret"} {
		tied.call(request, "").refused(403, "list_forbidden")
	}
	for _, value := range []string{"list:secret", "list:private"} {
		tied.call("POST /v1/streams/s/rules", `{"add":[{"value":"`+value+`"}]}`).is(422)
		tied.call("POST /v1/rules/explain", `{"value":"`+value+`","post":{"author":"ada"}}`).is(422)
		tied.call("GET "+searchFor(value), "").is(422)
	}
	s.call("GET "+searchFor("list:secret"), "", "Authorization", s.token("vic", "")).is(422)

	// Its own list of the same name neither shows the shared one, nor takes its place in the operator's rule.
	s.addRules("s", "list:secret")
	tied.call("PUT /v1/streams/s/lists/secret", itemsBody("bob")).is(201)
	tied.call("POST /v1/streams/s/rules", `{"add":[{"id":"own","value":"list:secret"}]}`).is(200)
	s.says("ada", "byAda", "")
	s.says("bob", "byBob", "")
	events, _ := s.replay("s", "start")
	require.Equal(t, []string{"byAda", "byBob"}, names(events))
	assert.Equal(t, "list:secret", events[0].MatchingRules[0].ID)
	assert.Equal(t, "own", events[1].MatchingRules[0].ID)
	found := tied.call("GET "+searchFor("list:secret"), "").is(200).body
	assert.Contains(t, found, "byBob")
	assert.NotContains(t, found, "byAda")
	assert.Contains(t, tied.call("POST /v1/rules/explain", `{"value":"list:secret","post":{"author":"bob"}}`).is(200).body,
		`"matches":true`)

	tied.call("PUT /v1/streams/s/lists/long", itemsBody(numberedItems("w", 8)...)).refused(422, "term_limit")
	tied.call("PUT /v1/streams/s/lists/long", itemsBody(numberedItems("w", 6)...)).is(201)
	tied.call("POST /v1/streams/s/rules", `{"add":[{"value":"regex:a.{20}b"}]}`).refused(422, "term_limit")
	tied.call("POST /v1/streams/s/rules", `{"add":[{"value":"words:long"}]}`).is(200)

	s.call("DELETE /v1/streams/s", "").is(204)
	s.stream("s")
	tied.call("GET /v1/streams/s/lists/long", "").refused(404, "list_not_found")
}

func TestABlueskyHandleIsResolvedWhenItsRuleIsAdded(t *testing.T) {
	t.Parallel()
	const did = "did:plc:ewvi7nxzyoun6zhxrhs64oiz"
	var down atomic.Bool
	view := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case down.Load():
			w.WriteHeader(http.StatusBadGateway)
		case r.URL.String() == "/xrpc/com.atproto.identity.resolveHandle?handle=alice.bsky.social":
			_, _ = fmt.Fprintf(w, `{"did":%q}`, did)
		default:
			http.Error(w, `{"error":"InvalidRequest","message":"Unable to resolve handle"}`, http.StatusBadRequest)
		}
	}))
	defer view.Close()
	s := start(t, allowLoopback)
	s.stream("s")
	add := func(value string) string {
		return s.changeRules(rulefile.RuleChange{Add: []rulefile.Rule{{Value: value}}}).is(200).body
	}
	const both = "from:Alice.bsky.social OR to:alice.bsky.social"
	assert.Contains(t, add(both), "add a source of kind bluesky")
	assert.NotContains(t, add("from:ada.dev"), "warnings")

	s.putSource("sky", "bluesky", view.URL, fmt.Sprintf(`,"paused":true,"appview":%q`, view.URL))
	assert.NotContains(t, add(both), "warnings")
	assert.Contains(t, add("from:nobody.example"), "no Bluesky DID was found for nobody.example")
	down.Store(true)
	assert.NotContains(t, add(both), "warnings", "it keeps the DID that it had")
	s.restart()
	s.says(did, "hers", "")
	s.call("POST /v1/posts", `{"id":"answer","author":"bob","text":"hi","reply_to":"at://`+did+`/app.bsky.feed.post/1"}`).is(201)
	s.says("did:plc:other", "other", "")
	assert.Equal(t, []string{"hers", "answer"}, s.all("s"))
	assert.Equal(t, 3, s.stateOf("s").Rules)
	assert.NotContains(t, s.call("GET /v1/streams/s/rules", "").body, did, "a rule stays as it was written")

	down.Store(false)
	assert.Equal(t, []string{"answer", "hers"}, s.found(both))
	s.stream("past")
	s.backfill("past", "1h", both)
	assert.Equal(t, []string{"hers", "answer"}, s.all("past"))
}

func TestHighlightsShowTheItemsOfAList(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.call("PUT /v1/lists/l", itemsBody("otter")).is(201)
	s.stream("s", "words:l")
	for i, word := range []string{"otter", "heron"} {
		s.call("PATCH /v1/lists/l", itemsBody(word)).is(200)
		s.post(word, "an "+word)
		for _, request := range []string{"GET /v1/streams/s/events?cursor=start&follow=false", "GET " + searchFor("words:l")} {
			assert.Equal(t, i+1, strings.Count(s.call(request+"&highlight=true", "").is(200).body, `"start":3,"end":8`), request)
		}
	}
}

func TestOtherLanguagesSyntaxIsWarnedOfOnBothRoutes(t *testing.T) {
	t.Parallel()
	s := start(t)
	tied := s.newCaller(`{"scopes":["streams"],"streams":["s"]}`)
	for _, path := range []string{"/2/tweets/search/stream/rules?dry_run=true", "/2/tweets/search/stream/rules", "/v1/streams/s/rules"} {
		assert.Contains(t, tied.call("POST "+path, `{"add":[{"value":"otter !zoo"}]}`).body, "write -zoo", path)
	}
}

func TestLabelsAndBotsOfEachNetworkAreMatched(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.stream("sensitive", "is:sensitive")
	s.stream("bots", "is:bot")
	s.stream("porn", "label:porn")
	commit := func(did, collection, key, record string) string {
		return fmt.Sprintf(`{"did":%q,"time_us":1700000000000000,"kind":"commit","commit":{"rev":"3k","operation":"create",`+
			`"collection":%q,"rkey":%q,"record":%s}}`, did, collection, key, record)
	}
	const labels = `"labels":{"$type":"com.atproto.label.defs#selfLabels","values":[{"val":%q}]}`
	for _, sent := range []string{
		`{"id":"native","author":{"id":"n","bot":true},"text":"a","labels":["porn"]}`,
		`{"id_str":"1","text":"a","possibly_sensitive":true,"user":{"id_str":"9","screen_name":"v1"}}`,
		`{"data":{"id":"2","text":"a","author_id":"9","possibly_sensitive":true}}`,
		`{"id":"3","uri":"https://m.example/3","content":"<p>a</p>","visibility":"public","sensitive":true,` +
			`"account":{"id":"9","acct":"m","url":"https://m.example/@m","bot":true}}`,
		commit("did:plc:a", "app.bsky.feed.post", "4", `{"text":"a",`+fmt.Sprintf(labels, "porn")+`}`),
		commit("did:plc:b", "app.bsky.actor.profile", "self", `{`+fmt.Sprintf(labels, "bot")+`}`),
		commit("did:plc:b", "app.bsky.feed.post", "5", `{"text":"a"}`),
		line("plain", "a sensitive bot"),
	} {
		s.ingest(sent)
	}
	const adult, automated = "at://did:plc:a/app.bsky.feed.post/4", "at://did:plc:b/app.bsky.feed.post/5"
	assert.Equal(t, []string{"native", "twitter:1", "twitter:2", "https://m.example/3", adult}, s.all("sensitive"))
	assert.Equal(t, []string{"native", "https://m.example/3", automated}, s.all("bots"))
	assert.Equal(t, []string{"native", adult}, s.all("porn"))
}

func TestCostlyRegularExpressionsAreThrottledBeforeTheyRun(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.stream("other", `regex:"ot+er"`)
	s.stream("s", `regex:"heron.{900}\d"`)
	long := "heron" + strings.Repeat(" ", 900) + "1" + strings.Repeat(" x", 30_000) + " otter"
	s.ingest(line("before", "otter") + line("long", long) + line("after", "otter"))
	assert.Equal(t, []string{"before", "long", "after"}, s.all("other"))
	assert.Equal(t, []string{"long"}, s.all("s"))
	assert.Contains(t, s.logs.String(), "a stream is throttled")
	assert.False(t, s.stateOf("other").Throttled)
}
