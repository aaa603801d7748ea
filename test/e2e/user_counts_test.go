package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type userCounts struct{ Followers, Following, Posts int }

type shownUser struct {
	ID, Name string
	Pinned   []string
	Counts   userCounts
	Viewer   map[string]bool
}

func (s *testServer) users(query string) []shownUser {
	s.t.Helper()
	return decode[struct{ Items []shownUser }](s.call("GET /v1/users?wait=true&"+query, "").is(200)).Items
}

func TestAUsersCountsEqualTheirLists(t *testing.T) {
	play := func(t *testing.T, s *testServer) {
		random := rand.New(rand.NewPCG(1, 2))
		users := []string{"a", "b", "c", "d", "e", "f"}
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		posts := []string{"none"}
		s.privateFeed("group", "a", "b")
		s.call("PUT /v1/users/a/identities/forum/1", "").is(200)
		for step := range 240 {
			user, other, id := pick(users...), pick(users...), fmt.Sprint("p", step)
			var r reply
			switch random.IntN(12) {
			case 0, 1:
				r = s.call("PUT /v1/users/"+user+"/"+pick("following/users/", "following/users/", "requests/", "blocks/")+other, "")
			case 2:
				r = s.call("DELETE /v1/users/"+user+"/"+pick("following/users/", "followers/", "blocks/", "blocks/")+other, "")
			case 3:
				r = s.call("POST /v1/follows", fmt.Sprintf("follower,followed,status\n%s,%s,%s\n%[2]s,%[1]s,\n%[2]s,%[1]s,\n",
					user, other, pick("", "pending")))
			case 4:
				r = s.call("PATCH /v1/users/"+user, pick(`{"private":true}`, `{"private":false}`, `{"private":false}`,
					`{"hidden":true}`, `{"hidden":false}`, `{"hidden":false}`))
			case 5:
				r = s.call(pick("PATCH", "DELETE")+" /v1/posts/"+pick(posts...), pick(`{"hidden":true}`, `{"hidden":false}`))
			case 6, 7:
				r = s.call("POST /v1/ingest", fmt.Sprintf(`{"id":%q,"author":%q,"repost_of":%q}`, id, user, pick(posts...)))
			default:
				r = s.call("POST /v1/posts", by(pick(user, user, "forum:1"), id, pick("", "", followersOnly, `,"feeds":["group"]`)))
				posts = append(posts, id)
			}
			require.Less(t, r.status, 500, r.body)
			if step == 150 {
				s.call("DELETE /v1/users/f", "").is(204)
				users = users[:5]
			}
			if step%30 != 29 {
				continue
			}
			viewer := pick(users...)
			for _, blocked := range users {
				// A viewer's own blocks shorten their lists, and not the counts.
				s.call("DELETE /v1/users/"+viewer+"/blocks/"+blocked, "").is(204)
				s.call("DELETE /v1/users/"+blocked+"/blocks/"+viewer, "").is(204)
			}
			for _, query := range []string{"viewer=", "viewer=" + viewer} {
				for _, u := range s.users("id=" + strings.Join(users, "&id=") + "&" + query) {
					require.Equal(t, userCounts{
						Followers: len(s.relations(u.ID + "/followers")),
						Following: len(s.relations(u.ID + "/following")),
						Posts:     len(s.pageThrough("/v1/users/"+u.ID+"/posts?"+query, 200)),
					}, u.Counts, "%s with %s at step %d", u.ID, query, step)
				}
			}
		}
	}
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) { play(t, start(t)) })
	t.Run("two databases", func(t *testing.T) {
		spread, _ := onDatabases(t, 2)
		play(t, start(t, spread))
	})
}

func TestAHiddenUserIsInNobodysFollows(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.follows("ada", "bob", "shy")
	s.follows("shy", "ada")
	s.call("PUT /v1/users/cy", `{"private":true}`).is(200)
	s.call("PUT /v1/users/shy/following/users/cy", "").is(202)
	s.relate("PUT bob mutes/shy", "")
	lists := func() (all []string) {
		for _, list := range []string{"ada/followers", "ada/following", "bob/followers", "cy/requests", "bob/mutes"} {
			all = append(all, strings.Join(s.relations(list), " "))
		}
		return all
	}
	require.Equal(t, userCounts{Followers: 1, Following: 2}, s.users("id=ada")[0].Counts)

	s.call("PUT /v1/users/shy", `{"hidden":true}`).is(200)
	s.call("POST /v1/follows", "shy bob").is(200)
	assert.Equal(t, []string{"", "bob", "ada", "", "shy"}, lists())
	assert.Equal(t, userCounts{Following: 1}, s.users("id=ada")[0].Counts)
	assert.Equal(t, userCounts{Followers: 1}, s.users("id=bob")[0].Counts)
	assert.Contains(t, s.call("GET /v1/export/follows", "").is(200).body, "shy")

	s.call("PUT /v1/users/shy", `{"hidden":false}`).is(200)
	assert.Equal(t, []string{"shy", "shy bob", "shy ada", "shy", "shy"}, lists())
	assert.Equal(t, userCounts{Followers: 1, Following: 2}, s.users("id=ada")[0].Counts)
	assert.Equal(t, userCounts{Followers: 2}, s.users("id=bob")[0].Counts)

	s.call("PUT /v1/users/shy", `{"hidden":true}`).is(200)
	s.call("DELETE /v1/users/shy", "").is(204)
	assert.Equal(t, userCounts{Following: 1}, s.users("id=ada")[0].Counts, "they are taken out only once")
}

func TestUsersAreReadAsAViewerStandsToThem(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.says("ada", "open", "")
	s.says("ada", "closed", followersOnly)
	s.says("ada", "deleted", "")
	s.call("PUT /v1/users/ada", `{"handle":"Otter","name":"Ada","pinned":["closed","open","deleted","open"]}`).is(200)
	s.call("PATCH /v1/users/ada", `{"bio":"Pins outlast a patch."}`).is(200)
	s.call("DELETE /v1/posts/deleted", "").is(204)
	for _, pinned := range []string{`"open"`, `[1]`, `[""]`, `["a"` + strings.Repeat(`,"a"`, 20) + `]`} {
		assert.Contains(t, s.call("PATCH /v1/users/ada", `{"pinned":`+pinned+`}`).body, `\"pinned\"`)
	}
	s.follows("fan", "ada")
	s.setPrivate("fan", true)
	s.asksToFollow("ada", "fan")
	s.relate("PUT fan mutes/ada", "")
	s.relate("PUT ada blocks/foe", "")
	s.call("PATCH /v1/users/shy", `{"hidden":true}`).is(200)
	s.call("DELETE /v1/users/gone", "").is(204)

	read := func(user, viewer string) (u shownUser, holds []string) {
		u = decode[shownUser](s.call("GET /v1/users/"+user+"?viewer="+viewer, "").is(200))
		for name, isSet := range u.Viewer {
			if isSet {
				holds = append(holds, name)
			}
		}
		return u, holds
	}
	for viewer, want := range map[string]struct {
		pinned, holds []string
		posts         int
	}{
		"":    {[]string{"closed", "open"}, nil, 1},
		"eve": {[]string{"open"}, nil, 1},
		"fan": {[]string{"closed", "open"}, []string{"following", "requested_by", "muting"}, 2},
		"foe": {nil, []string{"blocked_by"}, 1},
	} {
		u, holds := read("ada", viewer)
		assert.Equal(t, want.pinned, u.Pinned, viewer)
		assert.ElementsMatch(t, want.holds, holds, viewer)
		assert.Equal(t, userCounts{Followers: 1, Posts: want.posts}, u.Counts, viewer)
	}
	_, holds := read("fan", "ada")
	assert.ElementsMatch(t, []string{"followed_by", "requested"}, holds)
	s.call("GET /v1/users/shy?viewer=ada", "").refused(404, "user_not_found")

	ids := func(query string) (found []string) {
		for _, u := range s.users(query) {
			found = append(found, u.ID)
		}
		return found
	}
	const asked = "id=shy&id=gone&id=a,b&id=fan&id=fan&handle=%40oTTer&handle=free"
	assert.Equal(t, []string{"shy", "a,b", "fan", "ada"}, ids(asked))
	assert.Equal(t, []string{"a,b", "fan"}, ids(asked+"&viewer=foe"))
	s.call("GET /v1/users", "").refused(422, "invalid_request")
	s.call("GET /v1/users?handle=a"+strings.Repeat("&id=a", 200), "").refused(422, "invalid_request")
}

func TestSuggestionsComeFromFriendsOfFriends(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		s.follows("ada", "one", "two", "muted", "hidden")
		s.follows("one", "ada", "two", "both", "plain", "famous", "asked", "foe", "shy", "muted")
		s.follows("two", "both", "zed")
		s.follows("muted", "of-muted")
		s.follows("hidden", "of-hidden")
		s.follows("fan", "famous")
		s.setPrivate("asked", true)
		s.asksToFollow("ada", "asked")
		s.relate("PUT ada mutes/muted", "")
		s.relate("PUT foe blocks/ada", "")
		s.call("PUT /v1/users/two", `{"name":"Two"}`).is(200)
		for _, user := range []string{"shy", "hidden"} {
			s.call("PATCH /v1/users/"+user, `{"hidden":true}`).is(200)
		}
		read := func(cursor string) (found []string, next string) {
			p := decode[struct {
				Items []struct {
					User   shownUser
					Reason struct {
						Count int
						Users []struct{ ID, Name string }
					}
				}
				Next string
			}](s.call("GET /v1/users/ada/suggestions?limit=2&cursor="+cursor, "").is(200))
			for _, it := range p.Items {
				found = append(found, fmt.Sprint(it.User.ID, " ", it.Reason))
			}
			return found, p.Next
		}
		first, next := read("")
		assert.Equal(t, []string{"both {2 [{two Two} {one }]}", "famous {1 [{one }]}"}, first)
		s.follows("ada", "both")
		second, next := read(next)
		assert.Equal(t, []string{"plain {1 [{one }]}", "zed {1 [{two Two}]}"}, second)
		assert.Empty(t, next)
		s.call("GET /v1/users/ada/suggestions?cursor=nonsense", "").refused(400, "invalid_cursor")
	})
}

func TestSuggestionsFavourNoIDs(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		var follows strings.Builder
		follows.WriteString("follower,followed\n")
		for _, friend := range []string{"a", "b", "c", "d", "z"} {
			fmt.Fprintf(&follows, "ada,%s\n", friend)
			for i := range 500 {
				fmt.Fprintf(&follows, "%s,%s%03d\n", friend, friend, i)
			}
		}
		for i := range 500 {
			fmt.Fprintf(&follows, "fan,z%03d\n", i)
		}
		require.Equal(t, 3005, decode[ingested](s.call("POST /v1/follows", follows.String()).is(200)).Accepted)
		s.follows("a", "zz-newest")
		s.follows("b", "zz-newest")

		items := decode[struct{ Items []struct{ User shownUser } }](
			s.call("GET /v1/users/ada/suggestions?limit=20&wait=true", "").is(200)).Items
		require.Len(t, items, 20)
		assert.Equal(t, "zz-newest", items[0].User.ID)
		for _, it := range items[1:] {
			assert.Regexp(t, `^z\d`, it.User.ID, "they have the most followers")
		}
	})
}
