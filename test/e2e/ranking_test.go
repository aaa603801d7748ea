package e2e_test

import (
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
)

func writtenAgo(age time.Duration) string {
	return fmt.Sprintf(`,"created_at":%q`, time.Now().Add(-age).Format(time.RFC3339))
}

func TestAnyListCanBeRanked(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		const common = `,"feeds":["all"],"mentions":["fan"],"quote_of":"p"`
		s.follows("fan", "ada", "bob")
		s.follows("other", "bob")
		s.says("cy", "p", "")
		s.says("ada", "old", common+writtenAgo(30*day))
		s.says("ada", "best", common)
		s.says("ada", "second", common+`,"meta":{"boost":7}`)
		s.says("bob", "third", common+`,"meta":{"boost":"no"}`)
		s.says("dan", "plain", common)
		s.call("POST /v1/reactions", likeMany("old", "u", 50)+likeMany("best", "u", 10)+likeMany("second", "u", 9)+
			likeMany("third", "u", 8)).is(200)
		ranked := func(list string) []string { return idsOf(s.pageThrough(list+"&wait=true", 2)) }

		// An author's second post gives way to another's, and likes count for less with age.
		all := []string{"best", "third", "second", "plain", "old"}
		for _, list := range []string{"/v1/feeds/all?", "/v1/users/fan/mentions?", "/v1/posts/p/quotes?", "/v1/search?q=is:quote&"} {
			assert.Equal(t, all, ranked(list+"rank=top"), list)
		}
		assert.Equal(t, []string{"best", "third", "second", "old"}, ranked("/v1/users/fan/timeline?rank=top"))
		assert.Equal(t, []string{"best", "second", "old"}, ranked("/v1/users/ada/posts?rank=top"))
		// Postings alone cannot decide a phrase, or a post whose quote has been withdrawn.
		assert.Empty(t, ranked(`/v1/search?q="best+of"&rank=top`))
		s.says("eve", "carrier", `,"quote_of":{"id":"inner","author":"una","text":"Zebra"}`)
		assert.Equal(t, []string{"carrier"}, ranked("/v1/search?q=zebra&rank=top"))
		s.relate("PUT fan blocks/una", "")
		assert.Empty(t, ranked("/v1/search?q=zebra&rank=top&viewer=fan"))
		s.call("DELETE /v1/posts/carrier", "").is(204)
		assert.Regexp(t, `(?s)Text of best.*Text of third`, s.call("GET /v1/feeds/all?rank=top&format=atom", "").is(200).body)
		assert.Contains(t, s.call("GET /v1/search?q=best&rank=top&highlight=true", "").is(200).body, `"highlights"`)

		s.call("PUT /v1/rankings/mine", `{"score":"1"}`).is(201)
		assert.Equal(t, "plain", ranked("/v1/feeds/all?rank=mine")[0])
		s.call("PUT /v1/rankings/mine", `{"score":"meta.boost + 100 * author.followers + author.posts + (following ? 0 : 1000)"}`).is(200)
		s.restart()
		scores := map[string]float64{}
		for _, item := range s.cards("/v1/feeds/all?rank=mine&viewer=fan").Items {
			scores[item.Post.ID] = item.Score
		}
		assert.Equal(t, map[string]float64{"plain": 1001, "third": 201, "second": 110, "best": 103, "old": 103}, scores)

		// Each page asks again who may see what.
		next := map[string]string{}
		for _, list := range []string{"/v1/feeds/all?viewer=fan&rank=top", "/v1/search?q=is:quote&viewer=fan&rank=top"} {
			next[list] = s.page(list, "limit=1").Next
		}
		s.relate("PUT bob blocks/fan", "")
		s.call("DELETE /v1/posts/second", "").is(204)
		s.call("PATCH /v1/users/dan", `{"private":true}`).is(200)
		for list, cursor := range next {
			assert.Equal(t, []string{"old"}, s.page(list, "limit=1", "cursor="+cursor).ids(), list)
		}

		plain := s.page("/v1/feeds/all?limit=1")
		s.call("GET /v1/feeds/all?rank=top&after="+plain.Newest, "").refused(400, "invalid_request")
		s.call("GET /v1/feeds/all?rank=top&cursor="+plain.Next, "").refused(400, "invalid_cursor")
		s.call("PUT /v1/rankings/bad", `{"score":"sum(1..9999999999)"}`).refused(422, "invalid_ranking")
		s.call("PUT /v1/rankings/top", `{"score":"1"}`).refused(409, "ranking_built_in")
		s.call("DELETE /v1/rankings/mine", "").is(204)
		s.call("GET /v1/feeds/all?rank=mine", "").refused(422, "unknown_ranking")
		s.call("GET /v1/rankings/mine", "").refused(404, "ranking_not_found")
	})
}

func TestPagingARankedListWhileReactionsPourInRepeatsAndSkipsNothing(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.follows("fan", "ada")
	ids := s.saysMany("ada", "p", 1100)
	var likes strings.Builder
	for i, id := range ids {
		likes.WriteString(likeMany(id, "u", i%7+i/1000*10))
	}
	s.call("POST /v1/reactions", likes.String()).is(200)
	s.call("PUT /v1/rankings/liked", `{"score":"counts.reactions.like"}`).is(201)
	// The oldest 100 have the most, but are no candidates.
	var want []string
	for count := 6; len(want) < 200; count-- {
		for i := count; i < 1000 && len(want) < 200; i += 7 {
			want = append(want, ids[i])
		}
	}

	const list = "/v1/users/fan/timeline?rank=liked&wait=true&limit=9&cursor="
	page := s.cards(list)
	var got []string
	for round := 0; ; round++ {
		for _, item := range page.Items {
			got = append(got, item.Post.ID)
			require.InDelta(t, 6-(len(got)-1)/142, item.Score, 0)
		}
		if page.Next == "" {
			break
		}
		require.Less(t, len(page.Next), 4000)
		require.Equal(t, page.Next, url.QueryEscape(page.Next))
		// The last of the order, and posts from outside it, overtake all that have been read.
		var pouring sync.WaitGroup
		pouring.Go(func() {
			s.call("POST /v1/reactions", likeMany(want[199-round], "v", 30)+likeMany(ids[7*round], "v", 30))
		})
		s.says("ada", fmt.Sprint("new", round), "")
		page = s.cards(list + page.Next)
		pouring.Wait()
	}
	assert.Equal(t, want, got)
	assert.Equal(t, 35, page.Items[len(page.Items)-1].Counts.Reactions["like"])
}

func TestTrendsAreWhatRisesAgainstItsOwnPast(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		count := 0
		uses := func(text string, authors int, more string) (lines string) {
			for i := range authors {
				count++
				lines += fmt.Sprintf(`{"id":"t%d","author":"u%d","text":%q%s}`+"\n", count, i, text, more)
			}
			return lines
		}
		trends := func(query string) (found []string) {
			for _, trend := range decode[struct{ Items []client.Trend }](s.call("GET /v1/trends?"+query, "").is(200)).Items {
				found = append(found, fmt.Sprint(trend.Name, " ", trend.Authors, "/", trend.Usual))
			}
			return found
		}
		s.ingest(uses("#Otters https://example.com/otters?utm_source=a#top", 3, `,"lang":"en"`) +
			uses("#otters https://EXAMPLE.com/otters", 5, `,"lang":"de"`) +
			uses("#morning https://example.com/daily", 9, "") + uses("#growing", 6, "") +
			uses("#secret", 9, `,"visibility":"followers"`) + uses("#late", 9, writtenAgo(3*time.Hour)))
		for range 20 {
			s.ingest(uses("#spam", 1, ""))
		}
		s.call("POST /v1/ingest?import=true", uses("#morning https://example.com/daily", 9, writtenAgo(day+time.Minute))+
			uses("#growing", 2, writtenAgo(2*day+time.Minute))+uses("#otters", 9, writtenAgo(9*day))).is(200)
		assert.Equal(t, []string{"otters 5/0", "growing 6/2"}, trends("wait=true"))
		assert.Equal(t, []string{"otters 3/0"}, trends("wait=true&lang=EN"))
		assert.Equal(t, []string{"https://example.com/otters 5/0"}, trends("wait=true&kind=links"))

		s.call("PUT /v1/users/u0/identities/twitter/1", "").is(200)
		s.call("POST /v1/posts", `{"author":"twitter:1","text":"#otters"}`).is(201)
		s.call("PATCH /v1/users/u4", `{"private":true}`).is(200)
		s.call("DELETE /v1/posts/t7", "").is(204)
		assert.Equal(t, []string{"otters 3/0"}, trends("limit=1"))

		for _, p := range [][2]string{{"ada", "hot"}, {"ada", "warm"}, {"bob", "mild"}, {"cy", "vain"}, {"eve", "locked"}} {
			s.says(p[0], p[1], "")
		}
		s.ingest(by("v0", "a", replyingTo("hot")) + by("dan", "r", reposting("hot")) + by("cy", "own", replyingTo("vain")))
		s.call("POST /v1/reactions", likeMany("hot", "v", 4)+likeMany("warm", "v", 4)+likeMany("mild", "v", 2)+
			likeMany("vain", "v", 1)+likeMany("locked", "v", 9)).is(200)
		s.call("PATCH /v1/users/eve", `{"private":true}`).is(200)
		assert.Equal(t, []string{"hot 5/0", "mild 2/0"}, trends("wait=true&kind=posts"))
		s.relate("PUT dan mutes/bob", "")
		items := s.cards("/v1/trends?kind=posts&viewer=dan").Items
		require.Len(t, items, 1)
		assert.Equal(t, "r", items[0].Viewer.Repost)

		s.skew.Add(int64(2 * time.Hour))
		s.call("POST /v1/reactions", likeMany("hot", "w", 3)+likeMany("mild", "w", 3)).is(200)
		assert.Equal(t, []string{"mild 3/2"}, trends("wait=true&kind=posts"))
		assert.Empty(t, trends("wait=true"))
		s.call("GET /v1/trends?kind=words", "").refused(422, "invalid_request")
		s.call("GET /v1/trends?lang=en+OR+a", "").refused(422, "invalid_request")
	})
}
