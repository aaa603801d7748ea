package e2e_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/server"
	"github.com/millrace/millrace/test/harness"
)

// TestEveryCountThreadAndBadgeEqualsTheModel runs MILLRACE_TEST_SEEDS seeds of each kind of server, if that is set.
func TestEveryCountThreadAndBadgeEqualsTheModel(t *testing.T) {
	t.Parallel()
	eachSeed := func(name string, play func(t *testing.T, seed int)) {
		for seed := range modelSeeds(1) {
			t.Run(fmt.Sprint(name, ", seed ", seed), func(t *testing.T) {
				t.Parallel()
				play(t, seed)
			})
		}
	}
	eachSeed("as days pass", func(t *testing.T, seed int) {
		socialGame{seed: seed, steps: 300, crashes: 3, hours: 5}.play(t)
	})
	eachSeed("in a cluster", func(t *testing.T, seed int) {
		socialGame{seed: 1000 + seed, steps: 150, crashes: 2, hours: 5}.play(t, newStores(t, 3).split)
	})
	eachSeed("killed", func(t *testing.T, seed int) {
		socialGame{seed: 2000 + seed, steps: 200, crashes: 10}.play(t, killable(builtBinary(t)))
	})
	eachSeed("killed in a cluster", func(t *testing.T, seed int) {
		flags := newStores(t, 2).flags()
		socialGame{seed: 3000 + seed, steps: 120, crashes: 2}.play(t, killable(builtBinary(t), flags...))
	})
}

// killable makes the server the real binary, and stopping it a SIGKILL.
func killable(binary string, flags ...string) func(*testServer) {
	flags = append(flags, "--admin-key", adminKey)
	return func(s *testServer) {
		s.serve = func(ctx context.Context, c server.Config, ready func(string)) error {
			process, err := harness.Start(context.WithoutCancel(ctx), binary, c.DataDir, flags...)
			if err != nil {
				return err
			}
			ready(process.URL)
			<-ctx.Done()
			process.Kill()
			return nil
		}
	}
}

// flags make the real binary a node with every role.
func (st stores) flags() []string {
	flags := []string{"--nats", st.nats.URLs[0], "--nats-replicas", "1", "--node-name", "only", "--archive", st.archive}
	for _, url := range st.databases {
		flags = append(flags, "--database", url)
	}
	return flags
}

type socialGame struct {
	seed, steps int
	// crashes is how often the server is stopped, and hours how far its clock jumps, if it can.
	crashes, hours int
}

// socialPlayer does the same random things to a server and to the social model.
type socialPlayer struct {
	*testServer
	socialModel
	*rand.Rand
	users, ids  []string
	count, hour int
	// crashing is set if the server is to be stopped around the next write.
	crashing bool
	// awaited are the posts that have had a reaction, and are yet to be sent.
	awaited []string
	// looks holds, for each user, a cursor of their notifications as they were at some time, with its place.
	looks map[string]look
	// groupIDs holds the id that each user's group was first given, and met the types of notification that were compared.
	groupIDs map[string]string
	met      map[string]bool
}

type look struct {
	cursor string
	place  int
}

func (g socialGame) play(t *testing.T, options ...func(*testServer)) {
	p := &socialPlayer{
		testServer: start(t, options...),
		Rand:       rand.New(rand.NewPCG(uint64(g.seed), 19)),
		users:      []string{"u0", "u1", "u2", "u3", "u4", "u5"},
		looks:      map[string]look{},
		groupIDs:   map[string]string{},
		met:        map[string]bool{},
		socialModel: socialModel{
			acts: map[string]*modelAct{}, ties: map[[2]string]modelTie{}, readUpTo: map[string]int{},
			model: model{
				posts: map[string]*modelPost{}, follows: map[string]map[string]modelFollow{}, shuns: map[string]bool{},
				hiddenUsers: map[string]bool{}, erased: map[string]bool{}, protected: map[string]bool{},
			},
		},
	}
	var deck []func()
	for _, move := range []struct {
		weight int
		play   func()
	}{
		{20, p.write}, {5, p.writeInBulk}, {1, p.importPost}, {8, p.repost}, {3, p.edit}, {4, p.remove}, {2, p.hide},
		{18, p.reactOnce}, {6, p.unreact}, {5, p.reactInBulk},
		{12, p.follow}, {3, p.unfollow}, {6, p.answerRequest}, {1, p.importFollow}, {5, p.shun},
		{4, p.switchPrivacy}, {2, p.hideUser}, {6, p.markAsRead}, {2, func() { p.passHours(g.hours) }},
	} {
		deck = append(deck, slices.Repeat([]func(){move.play}, move.weight)...)
	}
	p.write()
	for step := 1; step <= g.steps; step++ {
		p.crashing = p.crashing || step%(g.steps/(g.crashes+1)+1) == 0
		oneOf(p.Rand, deck)()
		if step%110 == 0 {
			p.erase()
		}
		p.checkNotifications(p.user())
		p.checkPost(p.recent(), p.viewer())
		if step%40 == 0 || step == g.steps {
			p.checkAll()
		}
	}
	require.Greater(t, len(p.met), 3, "the types of notification that were met: %v", p.met)
	require.NotContains(t, p.logs.String(), "level=ERROR")
}

func (p *socialPlayer) user() string { return oneOf(p.Rand, p.users) }

func (p *socialPlayer) viewer() string { return oneOf(p.Rand, append([]string{""}, p.users...)) }

func (p *socialPlayer) next() int {
	p.count++
	return p.count
}

// recent favours the newest posts, so that changes meet.
func (p *socialPlayer) recent() *modelPost {
	return p.posts[p.ids[len(p.ids)-1-p.IntN(min(len(p.ids), oneOf(p.Rand, []int{3, 10, 1000})))]]
}

func (p *socialPlayer) gone(post *modelPost) bool { return post.deleted || p.erased[post.author] }

func (p *socialPlayer) passHours(hours int) {
	p.hour += hours
	p.skew.Add(int64(hours) * int64(time.Hour))
}

// send makes a write. A crash comes either straight after its acknowledgement, or while it is under way, and then it is
// sent again as a client would.
func (p *socialPlayer) send(request, body string, status int) {
	p.t.Helper()
	p.t.Log(request, strings.TrimSpace(body))
	crashing := p.crashing
	p.crashing = false
	if !crashing || p.IntN(2) == 0 {
		p.call(request, body).is(status)
		if crashing {
			p.restart()
		}
		return
	}
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(p.t.Context(), method, p.url+path, strings.NewReader(body))
	require.NoError(p.t, err)
	r.Header.Set("Authorization", "Bearer "+adminKey)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if response, err := http.DefaultClient.Do(r); err == nil {
			_ = response.Body.Close()
		}
	}()
	time.Sleep(time.Duration(p.IntN(4000)) * time.Microsecond) // any moment must do
	p.stop()
	<-ended
	p.restart()
	if again := p.call(request, body); status != 201 || again.status != 200 {
		again.is(status)
	}
}

// aim returns a recent post that a user can act on, or one whose author blocks them, or else nil.
func (p *socialPlayer) aim(user string) (target *modelPost, blocked bool) {
	target = p.recent()
	blocked = p.blocks(target.author, user)
	if target.original != "" || !p.maySee(target, user) && (!blocked || !p.maySee(target, "")) {
		return nil, false
	}
	return target, blocked
}

// draft returns a post that is not yet in the model.
func (p *socialPlayer) draft(author string) (*modelPost, *modelAct) {
	n := p.next()
	post := &modelPost{id: fmt.Sprint("p", n), author: author, text: fmt.Sprint("text", n), place: n}
	return post, &modelAct{refused: map[string]bool{}, hour: p.hour}
}

// compose drafts a post that may be a reply or a quote, and may mention someone.
func (p *socialPlayer) compose() (*modelPost, *modelAct) {
	post, act := p.draft(p.user())
	post.private = p.IntN(10) == 0
	if p.IntN(4) == 0 {
		post.mentions = []string{p.user()}
	}
	aimOnceIn := func(times int) string {
		if len(p.ids) == 0 || p.IntN(times) > 0 {
			return ""
		}
		target, blocked := p.aim(post.author)
		if target == nil {
			return ""
		}
		if blocked {
			act.refused[target.id] = true
		}
		if p.IntN(3) == 0 {
			post.mentions = []string{target.author}
		}
		return target.id
	}
	act.parent = aimOnceIn(oneOf(p.Rand, []int{1, 3}))
	act.quoted = aimOnceIn(4)
	post.reply = act.parent != ""
	return post, act
}

func (p *socialPlayer) add(post *modelPost, act *modelAct) {
	p.posts[post.id] = post
	p.acts[post.id] = act
	p.ids = append(p.ids, post.id)
}

func socialFields(post *modelPost, act *modelAct) map[string]any {
	fields := post.fields()
	for name, id := range map[string]string{"reply_to": act.parent, "quote_of": act.quoted, "repost_of": post.original} {
		if id != "" {
			fields[name] = id
		}
	}
	return fields
}

func (p *socialPlayer) write() {
	post, act := p.compose()
	if len(act.refused) > 0 {
		p.call("POST /v1/posts", jsonLine(socialFields(post, act))).refused(403, "blocked")
		return
	}
	// An author who blocks nobody takes an id that has had reactions, so none of those is in doubt.
	blocksNobody := !slices.ContainsFunc(p.users, func(other string) bool { return p.blocks(post.author, other) })
	if len(p.awaited) > 0 && blocksNobody {
		post.id = p.awaited[0]
		p.awaited = p.awaited[1:]
	}
	p.add(post, act)
	p.send("POST /v1/posts", jsonLine(socialFields(post, act)), 201)
}

// writeInBulk sends posts that may answer each other.
func (p *socialPlayer) writeInBulk() {
	var body string
	for range 2 + p.IntN(5) {
		post, act := p.compose()
		p.add(post, act)
		body += jsonLine(socialFields(post, act))
	}
	p.send("POST /v1/ingest", body, 200)
}

func (p *socialPlayer) importPost() {
	post, act := p.compose()
	act.imported = true
	created := time.Date(2020, 1, 1, 0, 0, post.place, 0, time.UTC)
	post.place -= 1_000_000
	// Nothing is aimed at it later, as the 12 hours of its groups would go by the wall's clock.
	p.posts[post.id] = post
	p.acts[post.id] = act
	fields := socialFields(post, act)
	fields["created_at"] = created
	p.send("POST /v1/ingest?import=true", jsonLine(fields), 200)
}

func (p *socialPlayer) repost() {
	post, act := p.draft(p.user())
	target, blocked := p.aim(post.author)
	if target == nil || !p.maySee(target, "") {
		return
	}
	post.original = target.id
	body := jsonLine(socialFields(post, act))
	switch {
	case blocked && p.IntN(2) == 0:
		act.refused[target.id] = true
		p.add(post, act)
		p.send("POST /v1/ingest", body, 200)
	case blocked:
		p.call("POST /v1/posts", body).refused(403, "blocked")
	case p.repostBy(post.author, target.id) != nil:
		p.call("POST /v1/posts", body).is(409)
	default:
		p.add(post, act)
		p.send("POST /v1/posts", body, 201)
	}
}

func (p *socialPlayer) edit() {
	if post := p.recent(); !p.gone(post) && post.original == "" {
		post.text = fmt.Sprint("edit", p.next())
		if p.IntN(3) == 0 {
			post.mentions = []string{p.user()}
		}
		fields := map[string]any{"text": post.text, "mentions": append([]string{}, post.mentions...)}
		p.send("PATCH /v1/posts/"+post.id, jsonLine(fields), 200)
	}
}

func (p *socialPlayer) remove() {
	post := p.recent()
	post.deleted = true
	p.send("DELETE /v1/posts/"+post.id, "", 204)
}

func (p *socialPlayer) hide() {
	post := p.recent()
	for _, other := range p.inOrder() {
		if other.hidden && p.IntN(2) == 0 {
			post = other
		}
	}
	if !p.gone(post) {
		post.hidden = !post.hidden
		p.send("PATCH /v1/posts/"+post.id, fmt.Sprintf(`{"hidden":%t}`, post.hidden), 200)
	}
}

func (p *socialPlayer) reaction(post, user string) placedReaction {
	kind := oneOf(p.Rand, []string{"like", "like", "like", "wow", "bookmark"})
	return placedReaction{post: post, user: user, kind: kind, place: p.next(), hour: p.hour}
}

func (r placedReaction) path() string {
	return "/v1/posts/" + r.post + "/reactions/" + r.kind + "/" + r.user
}

func (p *socialPlayer) reactOnce() {
	user := p.user()
	target, blocked := p.aim(user)
	if target == nil {
		return
	}
	r := p.reaction(target.id, user)
	if blocked {
		p.call("PUT "+r.path(), "").refused(403, "blocked")
		return
	}
	exclusive := r.kind != "bookmark" && p.IntN(4) == 0
	p.addReaction(r, exclusive)
	p.send("PUT "+r.path(), fmt.Sprintf(`{"exclusive":%t}`, exclusive), 204)
}

func (p *socialPlayer) unreact() {
	if len(p.reactions) == 0 {
		return
	}
	r := p.reactions[len(p.reactions)-1-p.IntN(min(len(p.reactions), 8))]
	p.reactions = slices.DeleteFunc(p.reactions, r.same)
	p.send("DELETE "+r.path(), "", 204)
}

// reactInBulk sends repeats too, and now and then reactions to a post that is yet to come.
func (p *socialPlayer) reactInBulk() {
	var body string
	for range 1 + p.IntN(12) {
		user := p.user()
		target, blocked := p.aim(user)
		var r placedReaction
		switch {
		case target != nil:
			r = p.reaction(target.id, user)
		case len(p.awaited) < 2:
			r = p.reaction(fmt.Sprint("late", p.next()), user)
			p.awaited = append(p.awaited, r.post)
		default:
			continue
		}
		if !blocked {
			p.addReaction(r, false)
		}
		body += jsonLine(map[string]any{"post": r.post, "user": r.user, "kind": r.kind})
	}
	if body != "" {
		p.send("POST /v1/reactions", body, 200)
	}
}

// setTie gives the model of timelines its view of a follow too.
func (p *socialPlayer) setTie(pair [2]string, tie modelTie) {
	tie.place = p.next()
	p.ties[pair] = tie
	if p.model.follows[pair[0]] == nil {
		p.model.follows[pair[0]] = map[string]modelFollow{}
	}
	if !tie.pending {
		p.model.follows[pair[0]]["users/"+pair[1]] = modelFollow{true, true}
	}
}

func (p *socialPlayer) endTie(pair [2]string) {
	delete(p.ties, pair)
	delete(p.model.follows[pair[0]], "users/"+pair[1])
}

// someTies returns, oldest first, those among living users that are pending, or those that are not.
func (p *socialPlayer) someTies(pending bool) [][2]string {
	pairs := slices.SortedFunc(maps.Keys(p.ties), func(a, b [2]string) int { return p.ties[a].place - p.ties[b].place })
	return slices.DeleteFunc(pairs, func(pair [2]string) bool {
		return p.ties[pair].pending != pending || p.erased[pair[0]] || p.erased[pair[1]]
	})
}

func followPath(pair [2]string) string { return "/v1/users/" + pair[0] + "/following/users/" + pair[1] }

func (p *socialPlayer) follow() {
	pair := [2]string{p.user(), p.user()}
	tie, exists := p.ties[pair]
	switch {
	case pair[0] == pair[1]:
	case p.blocked(pair[0], pair[1]):
		p.call("PUT "+followPath(pair), "").refused(403, "blocked")
	case exists && !tie.pending:
		p.send("PUT "+followPath(pair), "", 204)
	case p.protected[pair[1]]:
		if !exists {
			p.setTie(pair, modelTie{pending: true})
		}
		p.send("PUT "+followPath(pair), "", 202)
	default:
		p.send("PUT "+followPath(pair), "", 204)
		since := decode[struct{ Since time.Time }](p.call("GET "+followPath(pair), "").is(200)).Since
		p.setTie(pair, modelTie{halfDay: since.Unix() / (12 * 3600)})
	}
}

func (p *socialPlayer) importFollow() {
	pair := [2]string{p.user(), p.user()}
	if _, exists := p.ties[pair]; !exists && pair[0] != pair[1] && !p.blocked(pair[0], pair[1]) && !p.protected[pair[1]] {
		p.setTie(pair, modelTie{imported: true})
		p.send("POST /v1/follows", pair[0]+" "+pair[1]+"\n", 200)
	}
}

func (p *socialPlayer) unfollow() {
	pairs := p.someTies(p.IntN(4) == 0)
	if len(pairs) == 0 {
		return
	}
	pair := oneOf(p.Rand, pairs)
	path := followPath(pair)
	if !p.ties[pair].pending && p.IntN(2) == 0 {
		path = "/v1/users/" + pair[1] + "/followers/" + pair[0]
	}
	p.endTie(pair)
	p.send("DELETE "+path, "", 204)
}

func (p *socialPlayer) answerRequest() {
	pairs := p.someTies(true)
	if len(pairs) == 0 {
		return
	}
	pair := oneOf(p.Rand, pairs)
	path := "/v1/users/" + pair[1] + "/requests/" + pair[0]
	if p.IntN(3) == 0 {
		p.endTie(pair)
		p.send("DELETE "+path, "", 204)
		return
	}
	p.setTie(pair, modelTie{approved: true})
	p.send("PUT "+path, "", 204)
}

// switchPrivacy approves, on going public, whoever is waiting.
func (p *socialPlayer) switchPrivacy() {
	user := oneOf(p.Rand, p.users[1:4])
	p.protected[user] = !p.protected[user]
	for _, pair := range p.someTies(true) {
		if pair[1] == user {
			p.setTie(pair, modelTie{approved: true})
		}
	}
	p.send("PATCH /v1/users/"+user, fmt.Sprintf(`{"private":%t}`, p.protected[user]), 200)
}

func (p *socialPlayer) shun() {
	pair := [2]string{p.user(), p.user()}
	shun := pair[0] + oneOf(p.Rand, []string{" mutes/", " blocks/", " blocks/"}) + pair[1]
	if standing := slices.Sorted(maps.Keys(p.shuns)); len(standing) > p.IntN(4) {
		shun = oneOf(p.Rand, standing)
	}
	path := "/v1/users/" + strings.Replace(shun, " ", "/", 1)
	if p.shuns[shun] {
		delete(p.shuns, shun)
		p.send("DELETE "+path, "", 204)
	} else if pair[0] != pair[1] {
		p.shuns[shun] = true
		for _, request := range p.someTies(true) {
			if p.blocked(request[0], request[1]) {
				p.endTie(request)
			}
		}
		p.send("PUT "+path, "", 204)
	}
}

func (p *socialPlayer) hideUser() {
	user := p.users[0]
	p.hiddenUsers[user] = !p.hiddenUsers[user]
	p.send("PATCH /v1/users/"+user, fmt.Sprintf(`{"hidden":%t}`, p.hiddenUsers[user]), 200)
}

func (p *socialPlayer) erase() {
	i := p.IntN(len(p.users))
	user := p.users[i]
	p.erased[user] = true
	p.users[i] = fmt.Sprint("u", p.next()+10)
	maps.DeleteFunc(p.shuns, func(shun string, _ bool) bool {
		return strings.HasPrefix(shun, user+" ") || strings.HasSuffix(shun, "/"+user)
	})
	p.send("DELETE /v1/users/"+user, "", 204)
}

// markAsRead sends a cursor that may be from long ago.
func (p *socialPlayer) markAsRead() {
	user := p.user()
	if seen, looked := p.looks[user]; looked {
		p.readUpTo[user] = max(p.readUpTo[user], seen.place)
		p.send("POST /v1/users/"+user+"/notifications/read", fmt.Sprintf(`{"cursor":%q}`, seen.cursor), 200)
	}
}
