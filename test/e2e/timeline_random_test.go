package e2e_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/server"
	"github.com/millrace/millrace/internal/timeline"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// TestEveryPageEqualsTheModel runs MILLRACE_TEST_SEEDS seeds, if that is set.
func TestEveryPageEqualsTheModel(t *testing.T) {
	t.Parallel()
	for seed := range modelSeeds(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			playAtRandom(t, seed)
		})
	}
}

func modelSeeds(usual int) int {
	if testing.Short() {
		return 1
	}
	if seeds, err := strconv.Atoi(os.Getenv("MILLRACE_TEST_SEEDS")); err == nil {
		return seeds
	}
	return usual
}

// player does the same random things to a server and to the model.
type player struct {
	*testServer
	model
	*rand.Rand
	cut          *atomic.Bool
	users, feeds []string
	ids          []string
	// awaited are the ids that have been reposted and not yet posted, with their authors.
	awaited [][2]string
	count   int
	tiers   map[string]int
}

func playAtRandom(t *testing.T, seed int, options ...func(*testServer)) {
	p := &player{Rand: rand.New(rand.NewPCG(uint64(seed), 3)), cut: new(atomic.Bool), tiers: map[string]int{},
		users: []string{"u0", "u1", "u2", "u3", "u4", "u5"}, feeds: []string{"g0", "g1", "saved", "club0", "club1"},
		model: model{posts: map[string]*modelPost{}, follows: map[string]map[string]modelFollow{}, shuns: map[string]bool{},
			hiddenUsers: map[string]bool{}, erased: map[string]bool{}, private: map[string]bool{}, removed: map[string]bool{},
			handles: map[string]string{}, everHeld: map[string]bool{}}}
	p.testServer = start(t, append(options, archiving, cutBy(p.cut), p.shrink)...)
	p.call("PUT /v1/streams/otters", `{"feed":"saved"}`).is(201)
	p.addRules("otters", "otter")
	p.setPrivate("club0", true)
	p.setPrivate("club1", true)
	p.write(1)

	var deck []func()
	for _, move := range []struct {
		weight int
		play   func()
	}{
		{22, func() {
			p.write(1)
		}}, {5, func() { p.write(2 + p.IntN(8)) }}, {3, p.importSome}, {14, p.repost}, {7, p.edit}, {5, p.remove}, {3, p.hide},
		{16, p.follow}, {6, p.shun}, {2, p.hideUser}, {3, func() {
			p.cut.Store(p.IntN(4) == 0)
		}}, {2, func() { p.skew.Add(int64(2 * day)) }}, {1, p.restartSmall},
		{2, p.declare}, {5, p.takeOutOfFeed}, {2, p.emptyFeed}, {5, p.changeHandle},
	} {
		deck = append(deck, slices.Repeat([]func(){move.play}, move.weight)...)
	}
	const steps = 300
	for step := 1; step <= steps; step++ {
		deck[p.IntN(len(deck))]()
		if step%130 == 0 {
			p.erase()
		}
		reader := pick(p, p.users)
		p.check(homeOf(reader), "", reader)
		if step%50 == 0 {
			p.checkAll()
		}
	}
	p.restartSmall()
	p.checkAll()
	// Whatever limits chance gave, one stretch has queues that hold anything and posts that are not archived.
	p.cut.Store(false)
	p.stop()
	p.config.Timelines = server.TimelineConfig{}
	p.restart()
	p.write(200)
	p.checkAll()
	p.restartSmall()
	require.True(t, p.tiers["queue"] > 0 && p.tiers["store"] > 0 && p.tiers["archive"] > 0, "every tier served: %v", p.tiers)
	require.NotContains(t, p.logs.String(), "level=ERROR")
}

func pick[T any](p *player, from []T) T { return from[p.IntN(len(from))] }

func (p *player) some(from []string, oneIn int) (chosen []string) {
	for _, name := range from {
		if p.IntN(oneIn) == 0 {
			chosen = append(chosen, name)
		}
	}
	return chosen
}

// shrink picks tiny limits, and now and then ones that are just large enough to hold everything.
func (p *player) shrink(s *testServer) {
	s.config.Timelines = server.TimelineConfig{
		Config:       timeline.Config{CacheBytes: pick(p, []int{1, 20_000, 1 << 20, 1 << 20}), CachedShares: 1 + p.IntN(3)},
		QueueEntries: pick(p, []int{1, 5, 12, 100}), QueueBytes: queue.Shards * pick(p, []int{100, 260, 400, 9000, 9000}),
		QueueAge:      pick(p, []time.Duration{day, 5 * day, 9999 * day}),
		MostFollowers: 1 + p.IntN(4), WrapShard: s.config.Timelines.WrapShard,
	}
}

func (p *player) restartSmall() {
	for tier, count := range p.timelineStats().Pages {
		p.tiers[tier] += count
	}
	p.stop()
	p.shrink(p.testServer)
	p.restart()
}

func (p *player) next() int {
	p.count++
	return p.count
}

func (p *player) draft() *modelPost {
	n := p.next()
	post := &modelPost{id: fmt.Sprint("p", n), author: pick(p, p.users), text: fmt.Sprint("text", n), place: n,
		private: p.IntN(4) == 0, reply: p.IntN(5) == 0, emptiedFrom: map[string]bool{}}
	post.feeds = p.some(p.feedsThatAre(post.private), 3)
	p.mention(post, p.someNames(8))
	p.posts[post.id] = post
	p.ids = append(p.ids, post.id)
	return post
}

func (p *player) feedsThatAre(private bool) []string {
	return slices.DeleteFunc(slices.Clone(p.feeds), func(feed string) bool { return p.private[feed] != private })
}

// someNames returns ids, and at most one handle so that no post mentions a user in two ways.
func (p *player) someNames(oneIn int) []string {
	if p.IntN(3) == 0 {
		return []string{pick(p, modelHandles)}
	}
	return p.some(p.users, oneIn)
}

var modelHandles = []string{"h0", "h1", "h2"}

func (p *player) changeHandle() {
	user, handle := pick(p, p.users), pick(p, append([]string{""}, modelHandles...))
	answer := p.call("PATCH /v1/users/"+user, fmt.Sprintf(`{"handle":%q}`, handle))
	if holder := p.holder(handle); handle != "" && holder != "" && holder != user {
		answer.refused(409, "handle_taken")
		return
	}
	answer.is(200)
	p.rename(user, handle)
}

func (p *player) setPrivate(feed string, private bool) {
	p.private[feed] = private
	p.call("PUT /v1/feeds/"+feed, fmt.Sprintf(`{"private":%t}`, private)).is(200)
}

func (p *player) declare() {
	feed := pick(p, []string{"g1", "saved", "club1"})
	p.setPrivate(feed, !p.private[feed])
}

func (p *player) takeOutOfFeed() {
	post := p.recent()
	feed := pick(p, append([]string{"saved"}, post.feeds...))
	id := pick(p, []string{post.id, cmp.Or(post.original, post.id)})
	p.takeOut(feed, id)
	p.call("DELETE /v1/feeds/"+feed+"/items/"+id, "").is(204)
}

func (p *player) emptyFeed() {
	feed := pick(p, p.feeds)
	p.empty(feed)
	p.call("DELETE /v1/feeds/"+feed, "").is(204)
}

func (post *modelPost) fields() map[string]any {
	fields := map[string]any{"id": post.id, "author": post.author, "text": post.text, "feeds": post.feeds,
		"mentions": append([]string{}, post.mentions...)}
	if post.private {
		fields["visibility"] = "followers"
	}
	fields["reply_to"] = nil
	if post.reply {
		fields["reply_to"] = "elsewhere"
	}
	return fields
}

func jsonLine(fields map[string]any) string {
	line, _ := json.Marshal(fields)
	return string(line) + "\n"
}

// settle notes that the stream files a post that has just been sent, and waits until it has.
func (p *player) settle(post *modelPost) {
	if strings.Contains(post.text, "otter") && !post.private && !slices.ContainsFunc(p.filings, func(f modelFiling) bool {
		return f.id == post.id
	}) {
		p.filings = append(p.filings, modelFiling{id: post.id, feed: "saved", place: p.next()})
	}
	p.page("/v1/feeds/none?wait=true")
}

func (p *player) write(count int) {
	var body string
	var post *modelPost
	for i := range count {
		post = p.draft()
		if i == count-1 && p.IntN(4) == 0 {
			post.text += " otter"
		}
		if len(p.awaited) > 0 && p.IntN(8) == 0 && !p.erased[p.awaited[0][1]] {
			delete(p.posts, post.id)
			post.id = p.awaited[0][0]
			post.author = p.awaited[0][1]
			post.private = false
			post.feeds = p.some(p.feedsThatAre(false), 3)
			p.awaited = p.awaited[1:]
			p.posts[post.id] = post
			p.ids[len(p.ids)-1] = post.id
		}
		body += jsonLine(post.fields())
	}
	if count == 1 {
		p.call("POST /v1/posts", body).is(201)
	} else {
		require.Equal(p.t, count, p.ingest(body).Accepted)
	}
	p.settle(post)
}

func (p *player) importSome() {
	var body string
	for range 1 + p.IntN(5) {
		post := p.draft()
		p.mention(post, p.some(p.users, 8)) // a handle would go to its holder in 2020
		second := p.IntN(6)
		post.text = post.text + " otter"
		post.place = (second-10)*100_000 + post.place
		fields := post.fields()
		fields["created_at"] = time.Date(2020, 1, 1, 0, 0, second, 0, time.UTC)
		body += jsonLine(fields)
	}
	require.Zero(p.t, decode[ingested](p.call("POST /v1/ingest?import=true", body).is(200)).Rejected)
	p.page("/v1/feeds/none?wait=true")
}

// recent favours the newest posts, so that changes meet.
func (p *player) recent() *modelPost {
	return p.posts[p.ids[len(p.ids)-1-p.IntN(min(len(p.ids), pick(p, []int{3, 10, 1000})))]]
}

func (p *player) gone(post *modelPost) bool { return post.deleted || p.erased[post.author] }

func (p *player) repost() {
	target := p.recent()
	if target.private || p.gone(target) {
		return
	}
	post := p.draft()
	post.reply = false
	if p.IntN(6) == 0 {
		post.text += " otter"
	}
	fields := post.fields()
	post.original, fields["repost_of"] = target.id, target.id
	if target.original != "" {
		post.original = target.original
	} else if p.IntN(4) == 0 {
		if len(p.awaited) < 2 {
			p.awaited = append(p.awaited, [2]string{fmt.Sprint("late", p.next()), pick(p, p.users)})
		}
		late := pick(p, p.awaited)
		post.original, fields["repost_of"] = late[0], late[0]
		if p.IntN(3) > 0 {
			post.copyBy = late[1]
			fields["repost_of"] = map[string]string{"id": late[0], "author": late[1], "text": "copy"}
		}
	}
	if sent := p.call("POST /v1/posts", jsonLine(fields)); sent.status != 201 {
		// In bulk, a blocked user's repost and a second one are stored, though not counted.
		require.Regexp(p.t, `"code":"(blocked|already_reposted)"`, sent.body)
		require.Zero(p.t, p.ingest(jsonLine(fields)).Rejected)
		p.page("/v1/feeds/none?wait=true")
	}
	p.settle(post)
}

func (p *player) edit() {
	post := p.recent()
	if p.gone(post) || post.original != "" {
		return
	}
	post.text = fmt.Sprint("edit", p.next(), pick(p, []string{"", "", " otter"}))
	if p.IntN(2) == 0 {
		p.mention(post, p.someNames(4))
		post.reply = p.IntN(4) == 0
		p.editFeeds(post)
	}
	p.call("PATCH /v1/posts/"+post.id, jsonLine(post.fields())).is(200)
	p.settle(post)
}

// editFeeds moves a public post between open feeds, and finds that any other move is refused.
func (p *player) editFeeds(post *modelPost) {
	feeds := p.some(p.feeds, 4)
	added := slices.DeleteFunc(slices.Clone(feeds), func(feed string) bool { return slices.Contains(post.feeds, feed) })
	changed := len(added) > 0 || len(feeds) != len(post.feeds)
	if post.private && changed || slices.ContainsFunc(added, func(feed string) bool { return p.private[feed] }) {
		p.call("PATCH /v1/posts/"+post.id, jsonLine(map[string]any{"feeds": feeds})).refused(422, "fixed_field")
		return
	}
	post.feeds = feeds
	for _, feed := range added {
		delete(post.emptiedFrom, feed)
	}
}

func (p *player) remove() {
	post := p.recent()
	post.deleted = true
	p.call("DELETE /v1/posts/"+post.id, "").is(204)
}

func (p *player) hide() {
	if post := p.recent(); !p.gone(post) {
		post.hidden = !post.hidden
		p.call("PATCH /v1/posts/"+post.id, fmt.Sprintf(`{"hidden":%t}`, post.hidden)).is(200)
	}
}

func (p *player) follow() {
	reader := pick(p, p.users)
	source := pick(p, []string{"users/" + pick(p, p.users), "users/" + pick(p, p.users), "feeds/" + pick(p, p.feeds)})
	if p.model.follows[reader] == nil {
		p.model.follows[reader] = map[string]modelFollow{}
	}
	if p.IntN(4) == 0 {
		delete(p.model.follows[reader], source)
		p.relate("DELETE "+reader+" following/"+source, "")
		return
	}
	options := modelFollow{p.IntN(5) > 0, p.IntN(5) > 0}
	if other, isUser := strings.CutPrefix(source, "users/"); isUser && (p.shuns[reader+" blocks/"+other] || p.shuns[other+" blocks/"+reader]) {
		p.call("PUT /v1/users/"+reader+"/following/"+source, "").refused(403, "blocked")
		return
	}
	if source != "users/"+reader {
		p.model.follows[reader][source] = options
	}
	p.relate("PUT "+reader+" following/"+source, fmt.Sprintf(`{"reposts":%t,"replies":%t}`, options.reposts, options.replies))
}

func (p *player) shun() {
	reader := pick(p, p.users)
	other := pick(p, p.users)
	shun := reader + pick(p, []string{" mutes/", " blocks/"}) + other
	if standing := slices.Sorted(maps.Keys(p.shuns)); len(standing) > p.IntN(5) {
		shun = pick(p, standing)
	}
	if p.shuns[shun] {
		delete(p.shuns, shun)
		p.relate("DELETE "+shun, "")
	} else if reader != other {
		p.shuns[shun] = true
		p.relate("PUT "+shun, "")
	}
}

func (p *player) hideUser() {
	user := pick(p, p.users[:2])
	p.hiddenUsers[user] = !p.hiddenUsers[user]
	p.call("PATCH /v1/users/"+user, fmt.Sprintf(`{"hidden":%t}`, p.hiddenUsers[user])).is(200)
}

func (p *player) erase() {
	i := p.IntN(len(p.users))
	p.call("DELETE /v1/users/"+p.users[i], "").is(204)
	delete(p.handles, p.users[i])
	p.erased[p.users[i]], p.users[i] = true, fmt.Sprint("u", p.next()+10)
}

// check pages through a list backwards, and then polls it forwards from one of its items.
func (p *player) check(path, source, reader string) {
	p.t.Helper()
	want := p.list(source, reader)
	limit := pick(p, []int{3, 11, 40, 200})
	items := p.pageThrough(path, limit)
	require.Equal(p.t, want, describeAll(items), "%s, with %+v", path, p.config.Timelines)
	if len(items) == 0 {
		return
	}
	from := p.IntN(min(len(items), pick(p, []int{4, 30})))
	var polled []item
	for after := items[from].Cursor; ; {
		got := p.page(path, "after="+after, fmt.Sprint("limit=", limit))
		polled, after = append(got.Items, polled...), got.Newest
		if got.Next == "" {
			break
		}
	}
	require.Equal(p.t, describeAll(items[:from]), describeAll(polled), "polling %s, with %+v", path, p.config.Timelines)
}

func (p *player) checkAll() {
	for _, user := range p.users {
		viewer := pick(p, append([]string{""}, p.users...))
		p.check(homeOf(user), "", user)
		p.check("/v1/users/"+user+"/mentions?wait=true", "mentions/"+user, user)
		p.check("/v1/users/"+user+"/posts?viewer="+viewer, "users/"+user, viewer)
		if post := p.recent(); !p.gone(post) {
			visible := p.visible(post, viewer, "users/"+post.author) // as there, a mute does not hide it
			require.Equal(p.t, visible, p.call("GET /v1/posts/"+post.id+"?viewer="+viewer, "").status == 200, post.id)
		}
		feed := pick(p, p.feeds)
		p.check("/v1/feeds/"+feed+"?viewer="+viewer, "feeds/"+feed, viewer)
	}
}
