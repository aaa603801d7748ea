package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type reactedItem struct {
	Post   struct{ ID string }
	Counts struct{ Reactions map[string]int }
	Viewer *struct{ Reactions []string }
}

// reactedItems returns the items of a list, whose path has a query already.
func (s *testServer) reactedItems(list string) []reactedItem {
	s.t.Helper()
	return decode[struct{ Items []reactedItem }](s.call("GET "+list+"&wait=true", "").is(200)).Items
}

// likesOf returns a post's count of likes, and checks it against their list.
func (s *testServer) likesOf(id string) int {
	s.t.Helper()
	likes := s.reactedItems("/v1/posts?id=" + id)[0].Counts.Reactions["like"]
	require.Len(s.t, s.reactionsTo(id, "kind=like"), likes)
	return likes
}

// Each case is a fault that another product has had.
func TestCountsOfReactionsAvoidTheKnownPitfalls(t *testing.T) {
	t.Parallel()
	shared := start(t)
	pitfall := func(name string, test func(t *testing.T, s *testServer, id string)) {
		t.Run(name, func(t *testing.T) {
			s := &testServer{t: t, url: shared.url}
			s.says(name+"-author", name, "")
			s.react(name+"-a", "like", name)
			s.react(name+"-b", "like", name)
			require.Equal(t, 2, s.likesOf(name))
			test(t, s, name)
		})
	}
	pitfall("erased-users", func(t *testing.T, s *testServer, id string) {
		s.call("DELETE /v1/users/"+id+"-a", "").is(204)
		s.reactInBulk(reactionLine(id+"-a", "like", id))
		assert.Equal(t, 1, s.likesOf(id))
	})
	pitfall("likes-from-blocked-accounts", func(t *testing.T, s *testServer, id string) {
		s.relate("PUT "+id+"-author blocks/troll", "")
		s.call("PUT /v1/users/troll/identities/x/666", "").is(200)
		s.call("PUT "+reactionURL("twitter:666", "like", id), "").refused(403, "blocked")
		s.reactInBulk(reactionLine("troll", "like", id), reactionLine("twitter:666", "like", id))
		assert.Equal(t, 2, s.likesOf(id))
	})
	pitfall("a-count-that-betrays-a-block", func(t *testing.T, s *testServer, id string) {
		s.relate("PUT "+id+"-a blocks/watcher", "")
		assert.Equal(t, 2, s.reactedItems("/v1/posts?viewer=watcher&id=" + id)[0].Counts.Reactions["like"])
		assert.Equal(t, []string{id + "-b like"}, s.reactionsTo(id, "viewer=watcher"))
	})
	pitfall("negative-counters", func(t *testing.T, s *testServer, id string) {
		s.call("PATCH /v1/users/"+id+"-a", `{"hidden":true}`).is(200)
		for range 2 {
			s.unreact(id+"-a", "like", id)
			s.unreact(id+"-b", "like", id)
		}
		s.call("DELETE /v1/users/"+id+"-a", "").is(204)
		assert.Empty(t, s.reactedItems("/v1/posts?id=" + id)[0].Counts.Reactions)
		s.react(id+"-b", "like", id)
		assert.Equal(t, 1, s.likesOf(id))
	})
	pitfall("drift-after-a-mass-suspension", func(t *testing.T, s *testServer, id string) {
		var likes []string
		var hidings string
		for i := range 30 {
			likes = append(likes, reactionLine(fmt.Sprint("bot", i), "like", id))
			hidings += fmt.Sprintf(`{"type":"hidden_user","user":"bot%d"}`+"\n", i)
		}
		s.reactInBulk(likes...)
		before := s.reactionsTo(id)
		s.call("POST /v1/import/users", hidings).is(200)
		s.reactInBulk(likes...)
		assert.Equal(t, 2, s.likesOf(id))
		for i := range 30 {
			s.call(fmt.Sprint("PATCH /v1/users/bot", i), `{"hidden":false}`).is(200)
		}
		assert.Equal(t, 32, s.likesOf(id))
		assert.Equal(t, before, s.reactionsTo(id))
	})
	pitfall("stale-counts-in-cached-posts", func(t *testing.T, s *testServer, id string) {
		home := "/v1/users/" + id + "-author/timeline?"
		s.reactedItems(home)
		loads := s.timelineStats().PostLoads
		s.react(id+"-author", "like", id)
		item := s.reactedItems(home)[0]
		assert.Equal(t, 3, item.Counts.Reactions["like"])
		assert.Equal(t, []string{"like"}, item.Viewer.Reactions)
		assert.Equal(t, loads, s.timelineStats().PostLoads)
	})
	pitfall("own-reactions-of-the-wrong-user", func(t *testing.T, s *testServer, id string) {
		list := "/v1/users/" + id + "-author/posts?viewer="
		assert.Equal(t, []string{"like"}, s.reactedItems(list + id + "-a")[0].Viewer.Reactions)
		assert.Empty(t, s.reactedItems(list + "other")[0].Viewer.Reactions)
		assert.Nil(t, s.reactedItems(list)[0].Viewer)
	})
	pitfall("very-many", func(t *testing.T, s *testServer, id string) {
		var lines []string
		for i := range 21_000 {
			lines = append(lines, reactionLine(fmt.Sprint("fan", i), "wow", id), reactionLine(id+"-a", "like", fmt.Sprint("absent", i)))
		}
		s.reactInBulk(lines...)
		s.unreact("fan7000", "wow", id)
		item := s.reactedItems("/v1/posts?id=" + id + "&viewer=" + id + "-a")[0]
		assert.Equal(t, map[string]int{"like": 2, "wow": 20_999}, item.Counts.Reactions)
		assert.Equal(t, []string{"like"}, item.Viewer.Reactions)
	})
}

type modelReaction struct{ user, kind, post string }

// reactionModel is what a server should hold, in plain maps.
type reactionModel struct {
	// reactions are oldest first.
	reactions []modelReaction
	owners    map[string]string
	hidden    map[string]bool
	stored    map[string]bool
}

func (m *reactionModel) owner(user string) string {
	if owner, linked := m.owners[user]; linked {
		return owner
	}
	return user
}

func (m *reactionModel) add(r modelReaction) {
	if !slices.Contains(m.reactions, r) {
		m.reactions = append(m.reactions, r)
	}
}

// remove removes some of the reactions to r's post by r's user, or by any author who is the same user.
func (m *reactionModel) remove(r modelReaction, ofKind func(string) bool) {
	m.reactions = slices.DeleteFunc(m.reactions, func(other modelReaction) bool {
		return other.post == r.post && m.owner(other.user) == m.owner(r.user) && ofKind(other.kind)
	})
}

func (m *reactionModel) check(s *testServer, viewer string) {
	for id := range m.stored {
		var list []string
		counts := map[string]int{}
		own := []string{}
		for _, r := range m.reactions {
			if r.post != id {
				continue
			}
			if m.owner(r.user) == viewer && !slices.Contains(own, r.kind) {
				own = append(own, r.kind)
			}
			if entry := m.owner(r.user) + " " + r.kind; !m.hidden[r.user] && r.kind != "bookmark" && !slices.Contains(list, entry) {
				list = append(list, entry)
				counts[r.kind]++
			}
		}
		slices.Reverse(list)
		item := s.reactedItems("/v1/posts?id=" + id + "&viewer=" + viewer)[0]
		require.Equal(s.t, counts, item.Counts.Reactions, id)
		require.ElementsMatch(s.t, own, item.Viewer.Reactions, id)
		require.Equal(s.t, list, s.reactionsTo(id), id)
	}
}

func TestReactionsAgreeWithAModel(t *testing.T) {
	onEachDatabase(t, func(_ *testing.T, s *testServer) {
		rng := rand.New(rand.NewPCG(19, 2))
		pick := func(from ...string) string { return from[rng.IntN(len(from))] }
		m := &reactionModel{owners: map[string]string{}, hidden: map[string]bool{}, stored: map[string]bool{}}
		for step := range 400 {
			// Posts come one after another, so there is always one that is yet to be stored.
			r := modelReaction{pick("ada", "bob", "twitter:1", "twitter:2"), pick("like", "like", "wow", "bookmark"),
				fmt.Sprint("p", step/100+rng.IntN(2))}
			identity := pick("twitter:1", "twitter:2")
			link := "/identities/x/" + strings.TrimPrefix(identity, "twitter:")
			switch action := rng.IntN(20); {
			case step%100 == 0:
				m.stored[fmt.Sprint("p", step/100)] = true
				s.says("author", fmt.Sprint("p", step/100), "")
			case action < 8:
				s.reactInBulk(reactionLine(r.user, r.kind, r.post))
				m.add(r)
			case action < 10 && m.stored[r.post] && r.kind != "bookmark":
				s.call("PUT "+reactionURL(r.user, r.kind, r.post), `{"exclusive":true}`).is(204)
				m.remove(r, func(kind string) bool { return kind != r.kind && kind != "bookmark" })
				m.add(r)
			case action < 13:
				s.unreact(r.user, r.kind, r.post)
				m.remove(r, func(kind string) bool { return kind == r.kind })
			case action < 15:
				m.hidden[identity] = !m.hidden[identity]
				s.call("PATCH /v1/users/"+identity, fmt.Sprintf(`{"hidden":%t}`, m.hidden[identity])).is(200)
			case action < 17 && m.owners[identity] == "":
				m.owners[identity] = pick("ada", "ada", "bob")
				s.call("PUT /v1/users/"+m.owners[identity]+link, "").is(200)
			case action == 16:
				s.call("DELETE /v1/users/"+m.owners[identity]+link, "").is(204)
				delete(m.owners, identity)
			default:
				m.check(s, pick("ada", "bob"))
			}
		}
		s.restart()
		m.check(s, "ada")

		s.call("DELETE /v1/users/ada", "").is(204)
		m.reactions = slices.DeleteFunc(m.reactions, func(r modelReaction) bool { return m.owner(r.user) == "ada" })
		m.check(s, "bob")
	})
}

func TestABackupHasTheReactions(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.says("ada", "p", "")
	s.react("bob", "like", "p")
	require.Equal(t, 1, s.likesOf("p"))
	s.react("cy", "like", "p")
	folder := unpackBackup(s).config.DataDir
	restored := start(t, func(s *testServer) { s.config.DataDir = folder })
	assert.Equal(t, 2, restored.likesOf("p"))
}
