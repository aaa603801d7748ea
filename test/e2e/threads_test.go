package e2e_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/post"
)

func TestOneCallDrawsAScreen(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		s.call("PUT /v1/users/ada", `{"name":"Ada"}`).is(200)
		s.follows("fan", "bob", "cy")
		s.says("ada", "p", `,"media":[{"type":"image","url":"https://example.com/a.png","width":640,"height":480,`+
			`"blurhash":"LEHV6n","thumbnail_url":"https://example.com/s.png","meta":{"focus":[0,1]}}]`)
		s.call("POST /v1/posts", `{"id":"r","author":{"id":"bob","name":"Bob"},"repost_of":"p"}`).is(201)
		s.says("cy", "a", replyingTo("p"))
		s.says("cy", "q", quotingPost("p"))
		home := func() []client.Item { return s.cards(homeOf("fan")).Items }
		assert.Equal(t, client.ItemCounts{Replies: 1, Reposts: 1, Quotes: 1, Reactions: map[string]int{}}, home()[2].Counts)

		// All of it is cached now, and must still follow each change.
		s.reposts("fan", "mine", "p")
		s.call("POST /v1/reactions", likeMany("p", "u", 2)+`{"post":"p","user":"fan","kind":"bookmark"}`).is(200)
		s.call("PATCH /v1/posts/p", `{"text":"Edited"}`).is(200)
		s.call("PUT /v1/users/fan", `{"name":"Fan"}`).is(200)
		items := home()
		quote, reply, p := items[0], items[1], items[2]
		assert.Equal(t, client.ItemCounts{Replies: 1, Reposts: 2, Quotes: 1, Reactions: map[string]int{"like": 2}}, p.Counts)
		assert.Equal(t, &client.ViewerState{Reactions: []string{"bookmark"}, Repost: "mine"}, p.Viewer)
		assert.Equal(t, &client.ViewerState{Reactions: []string{}}, quote.Viewer)
		assert.Equal(t, "Bob Fan", p.Reasons[0].Profile.Name+" "+p.Reasons[1].Profile.Name)
		assert.Equal(t, "cy", quote.Reasons[0].Profile.ID)
		assert.Equal(t, "Edited Ada", quote.Quoted.Text+" "+reply.Parent.Author.Name)
		assert.NotZero(t, p.Post.EditedAt)
		assert.Equal(t, []post.Media{{Type: "image", URL: "https://example.com/a.png", Width: 640, Height: 480,
			Blurhash: "LEHV6n", ThumbnailURL: "https://example.com/s.png", Meta: []byte(`{"focus":[0,1]}`)}}, p.Post.Media)

		found := s.cards("/v1/search?q=edited&viewer=fan").Items[0]
		assert.Equal(t, []any{p.Counts, p.Viewer, "Ada"}, []any{found.Counts, found.Viewer, found.Reasons[0].Profile.Name})
		// Nobody's own reactions stand in for those of a viewer who is not named.
		assert.Nil(t, s.cardOf("p", "").Viewer)
		assert.Equal(t, &client.ViewerState{Reactions: []string{"like"}}, s.cardOf("p", "u1").Viewer)

		// A repost's id lists and takes its original's reactions.
		repost := s.cardOf("r", "u1")
		assert.Equal(t, client.ItemCounts{Reactions: map[string]int{"like": 2}}, repost.Counts)
		assert.Equal(t, []string{"like"}, repost.Viewer.Reactions)

		s.relate("PUT ada blocks/fan", "")
		assert.Empty(t, s.cardOf("r", "fan").Counts.Reactions)
		assert.Equal(t, &client.Reference{Post: post.Post{ID: "p"}, Unavailable: true}, home()[0].Quoted)
		assert.Len(t, s.cards("/v1/posts?id=p&id=q&id=q&id=none&viewer=fan").Items, 1)
		s.call("DELETE /v1/posts/p", "").is(204)
		assert.Contains(t, s.call("GET /v1/posts?id=a", "").body, `"parent":{"id":"p","unavailable":true}`)
		s.call("GET /v1/posts/p/quotes", "").refused(410, "post_deleted")
		s.call("GET /v1/posts", "").refused(422, "invalid_request")
		s.call("GET /v1/posts?"+strings.Repeat("id=a&", 201), "").refused(422, "invalid_request")
	})
}

func TestCountsEqualTheirLists(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		s.says("ada", "p", "")
		s.says("ada", "P", "")
		var acts string
		for i := range 6 {
			user := fmt.Sprint("u", i)
			acts += by(user, user+"a", replyingTo("p")) + by(user, user+"r", reposting("p")) + by(user, user+"q", quotingPost("p"))
		}
		check := func(replies, reposts, quotes int, after string) {
			t.Helper()
			want := [3]int{replies, reposts, quotes}
			assert.Equal(t, want, s.actCounts("p", ""), after)
			assert.Equal(t, want, [3]int{
				len(s.allReplies("p", "limit=2", func() {})),
				len(s.pageThrough("/v1/posts/p/reposts?wait=true", 2)),
				len(s.pageThrough("/v1/posts/p/quotes?wait=true", 2)),
			}, after)
		}
		s.ingest(acts)
		s.ingest(acts)
		check(6, 6, 6, "a retry")
		assert.Zero(t, s.actCounts("P", ""))
		for range 2 {
			s.call("DELETE /v1/posts/u0a", "").is(204)
			s.call("PATCH /v1/posts/u0r", `{"hidden":true}`).is(200)
		}
		check(5, 5, 6, "a delete and a hiding, twice")
		s.call("PATCH /v1/users/u1", `{"hidden":true}`).is(200)
		s.call("PATCH /v1/users/u2", `{"private":true}`).is(200)
		check(3, 3, 4, "a user's hiding, and another's going private")
		s.call("DELETE /v1/users/u3", "").is(204)
		s.says("u4", "aside", replyingTo("p")+`,"visibility":"followers"`)
		check(2, 2, 3, "an erasure")
		s.call("PATCH /v1/posts/u4q", `{"quote_of":"P"}`).is(200)
		check(2, 2, 2, "an edit")
		assert.Equal(t, [3]int{0, 0, 1}, s.actCounts("P", ""))
		s.restart()
		check(2, 2, 2, "a restart")
		s.call("PATCH /v1/posts/u0r", `{"hidden":false}`).is(200)
		check(2, 3, 2, "an unhiding")
		s.call("PATCH /v1/users/u1", `{"hidden":false}`).is(200)
		s.call("PATCH /v1/users/u2", `{"private":false}`).is(200)
		check(4, 5, 4, "the users' return")

		// A viewer's blocks and mutes shorten their lists, but a count that fell would show who is blocked.
		s.relate("PUT ada blocks/u1", "")
		s.relate("PUT ada mutes/u2", "")
		check(4, 5, 4, "a later block")
		assert.Equal(t, [3]int{4, 5, 4}, s.actCounts("p", "ada"))
		assert.Equal(t, "u4a u5a", outline(s.threadOf("p", "viewer=ada").Replies))
		assert.Equal(t, []string{"u5r", "u4r", "u0r"}, s.page("/v1/posts/p/reposts?viewer=ada").ids())
	})
}

func TestManyRepliesThatMustBeReadStillCountExactly(t *testing.T) {
	t.Parallel()
	s := start(t)
	replies := by("ada", "p", "")
	for i := range 200 {
		replies += by([]string{"bob", "cy"}[i%2], fmt.Sprint("a", i), replyingTo("p"))
	}
	s.ingest(replies)
	for _, step := range []struct {
		request, body string
		want          int
	}{
		{"PATCH /v1/users/bob", `{"private":true}`, 100},
		{"PATCH /v1/users/cy", `{"hidden":true}`, 0},
		{"PATCH /v1/users/cy", `{"hidden":false}`, 100},
		{"POST /v1/posts", by("cy", "more", replyingTo("p")), 101},
		{"PATCH /v1/posts/a1", `{"hidden":true}`, 100},
		{"DELETE /v1/posts/a3", "", 99},
		{"PATCH /v1/posts/a1", `{"hidden":false}`, 100},
		{"PATCH /v1/users/bob", `{"private":false}`, 200},
	} {
		require.Less(t, s.call(step.request, step.body).status, 300)
		assert.Equal(t, [3]int{step.want, 0, 0}, s.actCounts("p", ""), step)
	}
}

func TestAPrivatePostCountsWhatItsAudienceSees(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.call("PUT /v1/feeds/club", `{"private":true}`).is(200)
	s.relate("PUT fan following/feeds/club", "")
	s.follows("fan", "ada", "eve")
	const inClub, forFollowers = `,"feeds":["club"]`, `,"visibility":"followers"`
	s.says("ada", "club", inClub)
	s.says("ada", "near", forFollowers)
	s.says("eve", "locked", "")
	s.call("PATCH /v1/users/eve", `{"private":true}`).is(200)
	for _, id := range []string{"club", "near", "locked"} {
		s.says("bob", id+"-open", replyingTo(id))
		s.says("bob", id+"-bob", replyingTo(id)+forFollowers)
	}
	s.says("bob", "club-in", replyingTo("club")+inClub)
	s.says("ada", "near-own", replyingTo("near")+forFollowers)
	s.says("eve", "locked-own", replyingTo("locked"))
	for id, second := range map[string]string{"club": "in", "near": "own", "locked": "own"} {
		assert.Equal(t, [3]int{2, 0, 0}, s.actCounts(id, "fan"), id)
		assert.Equal(t, id+"-open "+id+"-"+second, outline(s.threadOf(id, "viewer=fan").Replies))
		for _, list := range []string{"thread", "quotes", "reposts"} {
			s.call("GET /v1/posts/"+id+"/"+list+"?viewer=stranger", "").refused(404, "post_not_found")
		}
		above := s.threadOf(id+"-open", "viewer=stranger").Ancestors
		assert.Equal(t, id+"?", outline(above))
		assert.Zero(t, above[0].Counts.Replies)
	}
}

func TestThreadsKeepTheirShapeAroundWhatIsGone(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		// A reply may come before its parent.
		s.says("dan", "a11", replyingTo("a1"))
		s.says("ada", "root", "")
		for _, pair := range [][2]string{{"a", "root"}, {"b", "root"}, {"c", "root"}, {"a1", "a"}, {"a2", "a"}, {"b1", "b"}} {
			s.says("by-"+pair[0], pair[0], replyingTo(pair[1]))
		}
		shape := func(query string) string { return outline(s.threadOf("root", query).Replies) }
		assert.Equal(t, "a(a1(a11) a2) b(b1) c", shape(""))
		assert.Equal(t, "c b(b1) a(a2 a1(a11))", shape("order=newest"))
		assert.Equal(t, "a+ b+ c", shape("depth=1"))
		assert.Empty(t, shape("depth=0"))
		s.call("POST /v1/reactions", likeMany("c", "u", 9)+likeMany("a2", "u", 3)).is(200)
		assert.Equal(t, "c a(a2 a1(a11)) b(b1)", shape("order=top"))
		first := s.threadOf("root", "limit=1")
		assert.Equal(t, "a(a1(a11))+", outline(first.Replies))
		assert.Equal(t, "b(b1) c", shape("cursor="+first.Next))
		assert.Equal(t, "a2", outline(s.threadOf("a", "cursor="+first.Replies[0].Next).Replies))

		s.call("DELETE /v1/posts/a", "").is(204)
		s.call("DELETE /v1/users/by-a1", "").is(204)
		s.call("PATCH /v1/posts/b", `{"hidden":true}`).is(200)
		s.call("DELETE /v1/posts/c", "").is(204)
		s.restart()
		assert.Equal(t, "a?(a1?(a11) a2) b?(b1)", shape(""))
		assert.Equal(t, "root a? a1?", outline(s.threadOf("a11", "").Ancestors))
		gone := s.threadOf("a", "")
		assert.Equal(t, "root a? 1", fmt.Sprint(outline(gone.Ancestors), " ", outline([]client.ThreadItem{gone.Item}), " ",
			gone.Item.Counts.Replies))
		assert.NotRegexp(t, `Text of (a|a1|b)\.|by-(a|a1|b)"`, s.call("GET /v1/posts/root/thread", "").body)
		s.relate("PUT eve mutes/dan", "")
		s.relate("PUT by-b1 blocks/eve", "")
		assert.Equal(t, "a?(a2)", shape("viewer=eve"))

		s.call("GET /v1/posts/c/thread", "").refused(410, "post_deleted")
		s.call("GET /v1/posts/none/thread", "").refused(404, "post_not_found")
		for _, query := range []string{"depth=21", "depth=x", "order=best", "limit=0"} {
			s.call("GET /v1/posts/root/thread?"+query, "").refused(422, "invalid_request")
		}
		for _, query := range []string{"cursor=x", "order=newest&cursor=" + first.Next} {
			s.call("GET /v1/posts/root/thread?"+query, "").refused(400, "invalid_cursor")
		}

		s.ingest(by("ada", "x", replyingTo("y")) + by("ada", "y", replyingTo("x")) + by("ada", "z", replyingTo("z")))
		assert.Equal(t, "y", outline(s.threadOf("x", "").Replies))
		assert.Zero(t, s.actCounts("z", ""))
	})
}

func TestPagingTheTopRepliesGivesEachOnce(t *testing.T) {
	t.Parallel()
	s := start(t)
	var posts, likes strings.Builder
	var want []string
	for i := range 1100 {
		want = append(want, fmt.Sprint("a", i))
		posts.WriteString(by("bob", want[i], replyingTo("p")))
		likes.WriteString(likeMany(want[i], "u", i%3))
	}
	s.ingest(by("ada", "p", "") + posts.String())
	s.call("POST /v1/reactions", likes.String()+likeMany("a500", "v", 5)).is(200)
	round := 0
	replies := s.allReplies("p", "order=top&limit=150", func() {
		round++
		s.call("POST /v1/reactions", likeMany(want[round*140], "w", 20)).is(200)
	})
	got := strings.Fields(outline(replies))
	assert.Equal(t, "a500", got[0])
	assert.Equal(t, slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)))
}

func TestAUserRepostsOnce(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		s.says("ada", "p", "")
		s.call("PUT /v1/users/bob/identities/twitter/12", "").is(200)
		s.reposts("bob", "r1", "p")
		s.reposts("cy", "theirs", "p")
		s.call("POST /v1/posts", by("bob", "r1", reposting("p"))).is(200)
		for _, second := range []string{
			by("bob", "r2", reposting("p")), by("twitter:12", "r2", reposting("p")), by("bob", "r2", reposting("theirs")),
		} {
			assert.Contains(t, s.call("POST /v1/posts", second).refused(409, "already_reposted").body, "r1")
		}
		s.call("DELETE /v1/posts/r1", "").is(204)
		s.reposts("twitter:12", "r2", "p")
		assert.Equal(t, "r2", s.cardOf("p", "bob").Viewer.Repost)

		undo := `{"id":"e1","author":"eve","text":"","deleted_at":"2026-01-01"}` + "\n"
		s.ingest(by("bob", "r3", reposting("p")) + by("dan", "d1", reposting("p")) + by("dan", "d2", reposting("p")) +
			by("eve", "e1", reposting("p")) + undo + by("eve", "e2", reposting("p")))
		s.ingest(by("dan", "d3", reposting("p")))
		assert.Equal(t, []string{"e2", "d1", "r2", "theirs"}, s.page("/v1/posts/p/reposts?wait=true").ids())

		var senders sync.WaitGroup
		statuses := make([]int, 4)
		for i := range statuses {
			senders.Go(func() { statuses[i] = s.call("POST /v1/posts", `{"author":"hasty","repost_of":"p"}`).status })
		}
		senders.Wait()
		assert.ElementsMatch(t, []int{201, 409, 409, 409}, statuses)
		assert.Equal(t, [3]int{0, 5, 0}, s.actCounts("p", ""))
	})
}

func TestABlockedUserHasNoPlaceUnderThePost(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		s.says("twitter:1", "p", "")
		s.says("foe", "before", replyingTo("p"))
		s.says("foe", "plain", "")
		s.call("PUT /v1/users/ada/identities/twitter/1", "").is(200)
		s.relate("PUT ada blocks/foe", "")
		s.call("PUT /v1/users/foe/identities/twitter/2", "").is(200)
		acts := func(author, target string) (lines []string) {
			for i, act := range []string{replyingTo(target), reposting(target), quotingPost(target)} {
				lines = append(lines, by(author, fmt.Sprint(target, "-", i), act))
			}
			return lines
		}
		for _, line := range append(acts("foe", "p"), acts("twitter:2", "p")...) {
			s.call("POST /v1/posts", line).refused(403, "blocked")
		}
		s.call("PATCH /v1/posts/plain", `{"reply_to":"p"}`).refused(403, "blocked")
		s.call("POST /v1/posts", by("foe", "before", replyingTo("p"))).is(200)
		s.call("PATCH /v1/posts/before", `{"text":"Sorry"}`).is(200)

		// The post is stored, in the same request, acknowledged a moment before, or yet to come.
		s.ingest(by("ada", "recent", ""))
		s.ingest(strings.Join(slices.Concat(acts("foe", "p"), []string{by("ada", "same", "")}, acts("twitter:2", "same"),
			acts("foe", "recent"), acts("foe", "late"), []string{by("ada", "late", "")}), ""))
		check := func(s *testServer, ids ...string) {
			assert.Equal(t, [3]int{1, 0, 0}, s.actCounts("p", ""))
			assert.Equal(t, "before", outline(s.threadOf("p", "").Replies))
			for _, id := range ids {
				assert.Zero(t, s.actCounts(id, ""), id)
				assert.Empty(t, s.threadOf(id, "").Replies, id)
				assert.Empty(t, append(s.page("/v1/posts/"+id+"/reposts?").Items, s.page("/v1/posts/"+id+"/quotes?").Items...), id)
			}
		}
		check(s, "same", "recent", "late")

		other := start(t)
		other.call("POST /v1/import/users", s.call("GET /v1/export/users", "").is(200).body).is(200)
		other.call("POST /v1/ingest?import=true", s.call("GET /v1/export/posts", "").is(200).body).is(200)
		check(other, "same", "recent", "late")

		s.relate("DELETE ada blocks/foe", "")
		check(s, "same", "recent")
		s.says("foe", "after", replyingTo("same"))
	})
}

func TestAModeratorReadsHiddenPosts(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, id := range []string{"a", "b", "c", "d", "e"} {
		s.says("by-"+id, id, "")
		s.call("PATCH /v1/posts/"+id, fmt.Sprintf(`{"hidden":%t}`, id != "e")).is(200)
	}
	s.call("PATCH /v1/posts/b", `{"hidden":false}`).is(200)
	s.call("DELETE /v1/posts/c", "").is(204)
	s.call("PATCH /v1/users/by-e", `{"hidden":true}`).is(200)
	assert.Equal(t, []string{"e", "d", "a"}, idsOf(s.pageThrough("/v1/hidden?wait=true", 2)))
	assert.Equal(t, "Text of a.", decode[client.Item](s.call("GET /v1/hidden/a", "").is(200)).Post.Text)
	s.call("GET /v1/hidden/e", "").is(200)
	s.call("GET /v1/hidden/b", "").refused(404, "post_not_hidden")
	s.call("GET /v1/hidden/c", "").refused(410, "post_deleted")
}

func TestAPassedCommentIsAReply(t *testing.T) {
	t.Parallel()
	s := start(t, allowLoopback)
	page := newMentioned(t).url + "/weir"
	first := s.comment(s.commenter("ada"), page, "A fine weir.").ID
	s.arrives(first)
	parent := s.storedComment(first).Post
	second := s.comment(s.commenter("bob"), page, "So it is.", "reply_to", parent).ID
	s.arrives(second)
	child := s.storedComment(second).Post
	assert.Equal(t, parent+"("+child+")", outline(s.threadOf(page, "").Replies))
	assert.Equal(t, [3]int{1, 0, 0}, s.actCounts(parent, ""))
	s.moderate(second, true)
	s.eventually(func() bool { return s.actCounts(parent, "") == [3]int{} })
}

func TestConvertedPostsHaveTheirThreads(t *testing.T) {
	t.Parallel()
	r := openRowRelease(t)
	s := start(t, keepingTheLog, r.asRecorded, r.folder)
	checked := 0
	for line := range strings.Lines(r.Answers["/v1/export/posts"]) {
		p := decode[post.Post](reply{t: t, body: line})
		for i, ref := range p.Refs() {
			if ref == nil || p.Visibility != post.Public || len(s.cards("/v1/posts?id="+url.QueryEscape(ref.ID)).Items) == 0 {
				continue
			}
			checked++
			list := "/v1/posts/" + url.PathEscape(ref.ID) + []string{"/thread", "/reposts", "/quotes"}[i] + "?limit=200"
			// What is in the archive is indexed in the background.
			s.eventually(func() bool {
				return s.actCounts(ref.ID, "")[i] > 0 && strings.Contains(s.call("GET "+list, "").body, `{"id":"`+p.ID+`"`)
			})
		}
	}
	require.NotZero(t, checked)
}
