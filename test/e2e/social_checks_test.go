package e2e_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
)

// shownPost is a post, or what stands for one that is unavailable.
type shownPost struct {
	ID, Text    string
	Unavailable bool
}

// shownItem is an item of any list of posts, or of a thread.
type shownItem struct {
	card
	Post, Parent, Quoted shownPost
	Reasons              []reason
	Replies              []shownItem
	Next                 string
}

func (it shownItem) describe() string {
	return fmt.Sprint(it.Post.ID, " ", it.card, " parent ", it.Parent.ID+":"+it.Parent.Text,
		" quoted ", it.Quoted.ID+":"+it.Quoted.Text)
}

func (p *socialPlayer) limit() int { return oneOf(p.Rand, []int{2, 7, 200, 200}) }

func (p *socialPlayer) checkAll() {
	p.t.Helper()
	for _, user := range p.users {
		p.checkNotifications(user)
		home := allOf[shownItem](p.testServer, homeOf(user), 200)
		var lines []string
		for _, it := range home {
			lines = append(lines, describe(it.Post.ID, it.Post.Text, it.Reasons, false))
			require.Equal(p.t, p.itemOf(p.posts[it.Post.ID], user), it.describe(), "in the home of %s", user)
		}
		require.Equal(p.t, p.list("", user), lines, "the home of %s", user)
		p.checkUser(user)
		p.checkPost(p.recent(), user)
	}
}

func (p *socialPlayer) checkUser(user string) {
	p.t.Helper()
	type counts struct{ Followers, Following, Posts int }
	var want counts
	want.Followers, want.Following = p.followsInForce(user)
	want.Posts = len(p.list("users/"+user, ""))
	path := "/v1/users/" + user
	got := decode[struct{ Counts counts }](p.call("GET "+path+"?wait=true", "").is(200)).Counts
	require.Equal(p.t, want, got, "the counts of %s", user)
	require.Len(p.t, allOf[actor](p.testServer, path+"/followers?wait=true", p.limit()), want.Followers)
	require.Len(p.t, allOf[actor](p.testServer, path+"/following?wait=true", p.limit()), want.Following)

	var waiting []string
	for _, pair := range slices.Backward(p.someTies(true)) {
		if pair[1] == user && !p.absent(pair[0]) {
			waiting = append(waiting, pair[0])
		}
	}
	requests := allOf[actor](p.testServer, path+"/requests?wait=true", p.limit())
	require.Equal(p.t, waiting, actorIDs(requests), "the requests to %s", user)
}

// checkPost compares a post's item, its lists and its thread.
func (p *socialPlayer) checkPost(post *modelPost, viewer string) {
	p.t.Helper()
	if post.original != "" {
		return
	}
	query := "?wait=true&viewer=" + viewer
	about := fmt.Sprintf("%s, as %q sees it", post.id, viewer)
	items := decode[struct{ Items []shownItem }](p.call("GET /v1/posts"+query+"&id="+post.id, "").is(200)).Items
	if !p.maySee(post, viewer) {
		require.Empty(p.t, items, about)
		return
	}
	require.Len(p.t, items, 1, about)
	require.Equal(p.t, p.itemOf(post, viewer), items[0].describe(), about)

	path := "/v1/posts/" + post.id
	var reactions, quotes, reposts []string
	for _, r := range allOf[struct {
		User actor
		Kind string
	}](p.testServer, path+"/reactions"+query, p.limit()) {
		reactions = append(reactions, r.User.ID+" "+r.Kind)
	}
	require.Equal(p.t, p.listedReactions(post.id, viewer), reactions, "the reactions to %s", about)
	for _, it := range allOf[shownItem](p.testServer, path+"/quotes"+query, p.limit()) {
		quotes = append(quotes, it.Post.ID)
	}
	require.Equal(p.t, p.listed(post.id, "quote", viewer), quotes, "the quotes of %s", about)
	for _, it := range allOf[shownItem](p.testServer, path+"/reposts"+query, p.limit()) {
		reposts = append(reposts, it.Post.ID)
	}
	require.Equal(p.t, p.listed(post.id, "repost", viewer), reposts, "the reposts of %s", about)

	thread := fmt.Sprint(query, "&order=oldest&limit=", p.limit(), "&depth=", 1+p.IntN(4))
	require.Equal(p.t, p.repliesUnder(post.id, viewer), p.drawThread(post.id, thread, "", viewer), "the thread of %s", about)
}

// drawThread draws the replies to a post from a cursor on, as repliesUnder does, and asks for all that a page leaves out.
func (p *socialPlayer) drawThread(id, query, cursor, viewer string) string {
	p.t.Helper()
	got := decode[shownItem](p.call("GET /v1/posts/"+id+"/thread"+query+"&cursor="+cursor, "").is(200))
	return p.drawReplies(id, got, query, viewer)
}

func (p *socialPlayer) drawReplies(id string, parent shownItem, query, viewer string) string {
	p.t.Helper()
	var drawn []string
	for _, reply := range parent.Replies {
		under := "(" + p.drawReplies(reply.Post.ID, reply, query, viewer) + ")"
		if reply.Post.Unavailable {
			drawn = append(drawn, reply.Post.ID+"?"+under)
			continue
		}
		drawn = append(drawn, reply.Post.ID+under)
		require.Equal(p.t, p.cardFor(p.posts[reply.Post.ID], viewer).String(), reply.String(), "in a thread: %s", reply.Post.ID)
	}
	if parent.Next != "" {
		drawn = append(drawn, p.drawThread(id, query, parent.Next, viewer))
	}
	return strings.TrimSpace(strings.Join(drawn, " "))
}

// checkNotifications compares a user's list and badge, polls from one item, and lists the actors of another.
func (p *socialPlayer) checkNotifications(user string) {
	p.t.Helper()
	groups := p.notifications(user)
	var want []string
	unread := 0
	for _, g := range groups {
		read := g.place <= p.readUpTo[user]
		want = append(want, describeGroup(g.subject, g.actors[:min(3, len(g.actors))], len(g.actors), read))
		if !read {
			unread++
		}
	}
	path := "/v1/users/" + user + "/notifications"
	got := allOf[notification](p.testServer, path+"?wait=true", p.limit())
	require.Equal(p.t, want, describeNotifications(got), "the notifications of %s", user)
	first := p.notificationsOf(user, "limit=1")
	require.Equal(p.t, unread, first.Unread, "the badge of %s", user)
	if len(got) == 0 {
		return
	}
	for i, g := range groups {
		if id, met := p.groupIDs[user+" "+g.name]; met {
			require.Equal(p.t, id, got[i].ID, "the id of %s", g.name)
		}
		p.groupIDs[user+" "+g.name] = got[i].ID
		p.met[got[i].Type] = true
	}

	i := p.IntN(min(len(got), 6))
	actors := allOf[actor](p.testServer, path+"/"+got[i].ID+"/actors?wait=true", p.limit())
	require.Equal(p.t, groups[i].actors, actorIDs(actors), "the actors of %s", groups[i].name)
	var polled []notification
	for after, more := got[i].Cursor, true; more; {
		page := p.notificationsOf(user, "after="+after, "limit=2")
		polled = append(page.Items, polled...)
		after = page.Newest
		more = page.Next != ""
	}
	require.Equal(p.t, describeNotifications(got[:i]), describeNotifications(polled), "polling for %s", user)
	switch p.IntN(3) {
	case 0:
		p.looks[user] = look{first.Newest, p.count}
	case 1:
		p.looks[user] = look{got[i].Cursor, groups[i].place}
	}
}
