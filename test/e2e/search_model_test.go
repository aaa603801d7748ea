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
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

var (
	searchUsers = []string{"ada", "bob", "cy", "dee", "eve"}
	searchWords = strings.Fields("otter Otters sea river café cafe 水獭 🦦 #wild @bob $OTR https://zoo.example/den")
	// searchClauses has every operator, each with a value that some posts have.
	searchClauses = []string{
		"otter", "otters", "sea", "river", "café", "水獭", "🦦", "zoo.example", `"sea otter"`, `"otter river"~2`,
		"#wild", "@bob", "$OTR", "text:sea", "fold:cafe", "contains:tte", "from:ada", "from:bob", "to:cy", "retweets_of:ada",
		"url:den", "url_contains:zoo.ex", "url_title:holt", "url_description:burrow", "lang:en", "lang:fr",
		"is:retweet", "is:reply", "is:quote", "is:verified", "has:links", "has:mentions", "has:hashtags", "has:cashtags",
		"has:media", "has:images", "has:videos", "has:geo", "bio:keeper", "bio_name:lovelace", "bio_location:lyons",
		"followers_count:10", "following_count:1..5", "tweets_count:3", "listed_count:2", "place:lyons", "place_country:FR",
		"point_radius:[4 45 20km]", "bounding_box:[3.9 44.9 4.1 45.1]", "conversation_id:p3", "in_reply_to_tweet_id:p3",
		"retweets_of_tweet_id:p3", "sample:40", "source:web", "type:note", "meta.kind:rare",
		"ott*", `"sea ott*"`, `"riv* ott*"~2`, "#wi*", "fold:cafe*", "bio:kee*", "case:Otters", "case:otters", "case:Ott*",
		`regex:"ot+ers? (sea|riv)"`, "label:porn", "is:sensitive", "is:bot", "quotes_of_tweet_id:p3", "meta.price:10..20",
		"list:people", "words:topics", "list:crowd",
	}
	// searchFields are given to some posts.
	searchFields = []string{
		`{"lang":"en-GB"}`, `{"lang":"fr"}`, `{"source":"web"}`, `{"type":"note"}`, `{"meta":{"kind":"rare"}}`,
		`{"geo":{"lat":45,"lon":4}}`, `{"place":{"name":"Lyons","country":"FR"}}`,
		`{"media":[{"type":"image","url":"https://img.example/a"}]}`, `{"media":[{"type":"video","url":"https://img.example/b"}]}`,
		`{"links":[{"url":"https://zoo.example/den","title":"A holt","description":"A burrow"}]}`,
		`{"labels":["porn"]}`, `{"labels":["gore"]}`, `{"meta":{"price":12.5}}`, `{"meta":{"price":25}}`,
	}
	// The crowd is too long for a search to look up.
	searchLists = map[string][]string{
		"people": {"ada", "@Cy"},
		"topics": {"sea otter", "caf*", "#wild", "水獭"},
		"crowd":  append(numberedItems("u", 10_000), "bob"),
	}
)

type jsonObject = map[string]any

// plainPost is a post as it was last sent.
type plainPost struct {
	id, author string
	sent       jsonObject
	// gone is set by a delete or by expiry. Only a delete reaches the copies inside other posts.
	gone, deleted, hidden, private, expires bool
}

// searchModel is a plain list of posts, oldest first, beside a server that is told of the same changes.
type searchModel struct {
	*testServer
	rng   *rand.Rand
	posts []*plainPost
	byID  map[string]*plainPost
	// hiddenUsers is by user. The viewer, vic, follows ada, and excluded has "blocks" or "mutes" for some others.
	hiddenUsers map[string]bool
	excluded    map[string]string
	lists       map[string]*rule.List
	streams     int
	results     int
}

func oneOf[T any](rng *rand.Rand, values []T) T { return values[rng.IntN(len(values))] }

func (m *searchModel) encode(value any) string {
	data, err := json.Marshal(value)
	require.NoError(m.t, err)
	return string(data)
}

func (m *searchModel) text() string {
	words := make([]string, 1+m.rng.IntN(5))
	for i := range words {
		words[i] = oneOf(m.rng, searchWords)
	}
	return strings.Join(words, " ")
}

func (m *searchModel) withheld(p *plainPost) bool {
	return p.deleted || p.hidden || m.hiddenUsers[p.author]
}

// newPost makes a post, which may carry a copy of an earlier one.
func (m *searchModel) newPost() *plainPost {
	p := &plainPost{id: fmt.Sprint("p", len(m.byID)), author: oneOf(m.rng, searchUsers)}
	author := jsonObject{"id": p.author}
	if m.rng.IntN(3) == 0 {
		maps.Copy(author, jsonObject{
			"name": "A. Lovelace", "bio": "keeper", "location": "Lyons", "verified": true, "bot": m.rng.IntN(2) == 0,
			"followers_count": m.rng.IntN(20), "following_count": m.rng.IntN(9), "posts_count": 4, "listed_count": 2,
		})
	}
	p.sent = jsonObject{"id": p.id, "author": author, "text": m.text()}
	for range m.rng.IntN(3) {
		require.NoError(m.t, json.Unmarshal([]byte(oneOf(m.rng, searchFields)), &p.sent))
	}
	if len(m.posts) > 4 && m.rng.IntN(3) == 0 {
		target := oneOf(m.rng, []*plainPost{m.byID["p3"], oneOf(m.rng, m.posts), oneOf(m.rng, m.posts)})
		if !m.withheld(target) && !target.private && target.sent["repost_of"] == nil {
			kind := oneOf(m.rng, []string{"reply_to", "quote_of", "repost_of"})
			if kind == "repost_of" {
				p.sent = jsonObject{"id": p.id, "author": author}
			}
			p.sent[kind] = jsonObject{"id": target.id, "author": target.author, "text": target.sent["text"]}
		}
	}
	p.private = p.sent["repost_of"] == nil && m.rng.IntN(8) == 0
	if p.private {
		p.sent["visibility"] = "followers"
	}
	m.byID[p.id] = p
	return p
}

func (m *searchModel) newLines(count int, expires bool) (body string) {
	for range count {
		p := m.newPost()
		p.expires = expires
		m.posts = append(m.posts, p)
		body += m.encode(p.sent) + "\n"
	}
	return body
}

// sendOne sends a new post alone, or in bulk if it is a repost or a reply that is only taken that way.
func (m *searchModel) sendOne() {
	line := m.newLines(1, false)
	if sent := m.call("POST /v1/posts", line); sent.status != 201 {
		require.Regexp(m.t, `"code":"(blocked|already_reposted)"`, sent.body)
		require.Equal(m.t, 1, m.ingest(line).Accepted)
	}
}

// change makes one random change.
func (m *searchModel) change() {
	p := oneOf(m.rng, m.posts)
	user := oneOf(m.rng, searchUsers[1:])
	switch n := m.rng.IntN(20); {
	case n < 5:
		m.sendOne()
	case n < 7:
		require.Equal(m.t, 8, m.ingest(m.newLines(8, false)).Accepted)
	case n < 9:
		old := m.newPost()
		old.sent["created_at"] = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC).Add(-time.Duration(len(m.posts)) * time.Hour)
		m.call("POST /v1/ingest?import=true", m.encode(old.sent)).is(200)
		m.posts = slices.Insert(m.posts, 0, old)
	case n == 9:
		m.hiddenUsers[user] = !m.hiddenUsers[user] && m.rng.IntN(2) == 0
		m.call("PATCH /v1/users/"+user, fmt.Sprintf(`{"hidden":%t}`, m.hiddenUsers[user])).is(200)
	case n == 10 && m.excluded[user] == "":
		m.excluded[user] = oneOf(m.rng, []string{"blocks", "mutes"})
		m.relate("PUT vic "+m.excluded[user]+"/"+user, "")
	case n == 10:
		m.relate("DELETE vic "+m.excluded[user]+"/"+user, "")
		delete(m.excluded, user)
	case p.gone:
	case n < 13:
		m.call("DELETE /v1/posts/"+p.id, "").is(204)
		p.gone = true
		p.deleted = true
	case n < 16:
		p.hidden = !p.hidden
		m.call("PATCH /v1/posts/"+p.id, fmt.Sprintf(`{"hidden":%t}`, p.hidden)).is(200)
	case p.sent["repost_of"] == nil && p.sent["reply_to"] == nil && p.sent["quote_of"] == nil && !m.withheld(p):
		p.sent["text"] = m.text()
		delete(p.sent, "links")
		patch := jsonObject{"text": p.sent["text"], "links": nil}
		m.call("PATCH /v1/posts/"+p.id, m.encode(patch)).is(200)
	}
}

// sendExpiring has a source bring posts that are stored for a day.
func (m *searchModel) sendExpiring() {
	const count = 10
	body := m.newLines(count, true)
	up := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte(body))
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	defer up.Close()
	m.putSource("brief", "http", up.URL, `,"store":"1d"`).is(201)
	m.awaitSource("brief", func(s *sourceState) bool { return s.Status.Accepted >= count })
	m.call("DELETE /v1/sources/brief", "").is(204)
	for _, p := range m.posts[len(m.posts)-count:] {
		if p.sent["source"] == nil {
			p.sent["source"] = "brief"
		}
	}
}

// age moves the clock on, and waits until posts have expired and others are in the archive.
func (m *searchModel) age() {
	m.counts("otter") // waits for the store
	m.skew.Add(int64(2 * day))
	for _, p := range m.posts {
		if p.expires && !p.gone {
			m.eventually(func() bool { return strings.Contains(m.call("GET /v1/posts/"+p.id, "").body, "post_not_found") })
			p.gone = true
		}
	}
	m.eventually(func() bool { return m.page(searchFor("sample:100"), "limit=200").tier == "archive" })
}

// served returns the posts as the public, or vic, would be served them, newest first.
func (m *searchModel) served(asVic bool) (posts []*post.Post) {
	excluded := map[string]string{}
	if asVic {
		excluded = m.excluded
	}
	for _, p := range slices.Backward(m.posts) {
		if p.gone || m.withheld(p) || excluded[p.author] != "" || p.private && (!asVic || p.author != "ada") {
			continue
		}
		decoded := new(post.Post)
		require.NoError(m.t, new(native.Decoder).Decode([]byte(m.encode(p.sent)), decoded))
		if ref := decoded.RepostOf; ref != nil && excluded[m.byID[ref.ID].author] != "" {
			continue
		}
		for _, ref := range decoded.Refs() {
			if ref != nil && (m.withheld(m.byID[ref.ID]) || excluded[m.byID[ref.ID].author] == "blocks") {
				ref.Post = nil
			}
		}
		posts = append(posts, decoded)
	}
	return posts
}

func (m *searchModel) clause(depth int) string {
	if depth == 0 || m.rng.IntN(3) == 0 {
		return oneOf(m.rng, searchClauses)
	}
	return "(" + m.clause(depth-1) + oneOf(m.rng, []string{" ", " OR ", " -"}) + m.clause(depth-1) + ")"
}

// rules returns some valid rules: operators by themselves, negated, and in groups.
func (m *searchModel) rules(operators []string) map[string]*rule.Rule {
	var values []string
	for _, operator := range operators {
		values = append(values, "sample:100 "+operator, "from:ada -"+operator, m.clause(3))
	}
	rules := map[string]*rule.Rule{}
	for i, value := range values {
		parsed, err := rule.Parse(value)
		if i%3 < 2 {
			require.NoError(m.t, err, value)
		}
		if err == nil {
			rules[value] = parsed.WithLists(func(name string) *rule.List { return m.lists[name] })
		}
	}
	return rules
}

func matching(r *rule.Rule, posts []*post.Post) (ids []string) {
	for _, p := range posts {
		if r.Matches(p) {
			ids = append(ids, p.ID)
		}
	}
	return ids
}

func (m *searchModel) check(operators []string) {
	public := m.served(false)
	forVic := m.served(true)
	rules := m.rules(operators)
	values := slices.Sorted(maps.Keys(rules))
	for _, value := range values {
		want := matching(rules[value], public)
		m.results += len(want)
		require.Equal(m.t, want, m.found(value, fmt.Sprint("limit=", 10+m.rng.IntN(90))), value)
		require.Equal(m.t, matching(rules[value], forVic), m.found(value, "viewer=vic", "limit=200"), "for vic: %s", value)
		require.Equal(m.t, len(want), m.counts(value).Total, "the count of %s", value)
	}

	m.streams++
	stream := fmt.Sprint("s", m.streams)
	m.stream(stream)
	m.backfill(stream, "36500d", values...)
	events, _ := m.replay(stream, "start")
	got := map[string][]string{}
	for _, e := range slices.Backward(events) {
		require.True(m.t, e.Backfill)
		for _, r := range e.MatchingRules {
			got[r.ID] = append(got[r.ID], e.Post.ID)
		}
	}
	for _, value := range values {
		require.Equal(m.t, matching(rules[value], public), got[value], "the backfill of %s", value)
	}
	m.call("DELETE /v1/streams/"+stream, "").is(204)
}

// wholeSearches keeps a count from ending early on a slow machine.
func wholeSearches(s *testServer) { s.config.SearchTime = patience }

func checkSearchAgainstModel(t *testing.T, seed uint64, options ...func(*testServer)) {
	m := &searchModel{
		testServer:  start(t, append(options, archiving, allowLoopback, keepingTheLog, wholeSearches)...),
		rng:         rand.New(rand.NewPCG(seed, 17)),
		byID:        map[string]*plainPost{},
		hiddenUsers: map[string]bool{},
		excluded:    map[string]string{},
	}
	m.lists = map[string]*rule.List{}
	for name, items := range searchLists {
		m.call("PUT /v1/lists/"+name, itemsBody(items...)).is(201)
		m.lists[name] = rule.NewLists().New()
		m.lists[name].Add(items...)
	}
	m.follows("vic", "ada")
	m.ingest(m.newLines(60, false))
	const rounds = 6
	operators := slices.Clone(searchClauses)
	m.rng.Shuffle(len(operators), func(i, j int) { operators[i], operators[j] = operators[j], operators[i] })
	round := 0
	for some := range slices.Chunk(operators, len(operators)/rounds+1) {
		for range 30 {
			m.change()
		}
		switch round++; round {
		case 2:
			m.sendExpiring()
		case 3:
			m.age()
		case 5:
			m.restart()
		}
		m.check(some)
	}
	require.Greater(t, m.results, 1000, "the rules should find something")
	m.eventually(func() bool { // segments are merged
		store := decode[struct{ Store *struct{ Segments int } }](m.call("GET /v1/stats", "")).Store
		return store != nil && store.Segments < 50
	})
}

func TestSearchCountsAndBackfillEqualThePlainEvaluator(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			checkSearchAgainstModel(t, seed)
		})
	}
	t.Run("in a cluster", func(t *testing.T) {
		t.Parallel()
		checkSearchAgainstModel(t, 2, inCluster(t))
	})
}
