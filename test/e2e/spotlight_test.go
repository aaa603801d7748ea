package e2e_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/api/wire"
	"github.com/millrace/millrace/internal/spotlight"
)

// Along the equator a tenth of a degree is 11 km. Westbury and Middleton are 44 km apart, Easton is far off, and
// Overborder is close.
const somePlaces = `id,name,country,lat,lon,population
w,Westbury,FR,0,0,900000
m,Middleton,FR,0,0.4,200000
e,Easton,FR,0,3,300000
i,Islet,FR,0,6,5000
o,Overborder,DE,0,0.01,800000
`

// town is a server with those places, whose clock moves only when it is told to.
type town struct {
	*testServer
	payments atomic.Int64
}

// inTown runs a test of the spotlight, whose state is all in SQL, on each database.
func inTown(t *testing.T, test func(*testing.T, *town)) {
	onEachDatabase(t, func(t *testing.T, started *testServer) {
		s := &town{testServer: started}
		require.Equal(t, 5, decode[ingested](s.spot("POST /places", somePlaces).is(200)).Accepted)
		test(t, s)
		assert.NotContains(t, s.logs.String(), "level=ERROR")
	}, allowLoopback, stillClock)
}

// stillClock lets only the test move the clock.
func stillClock(s *testServer) {
	began := time.Now()
	s.config.Now = func() time.Time { return began.Add(time.Duration(s.skew.Load())) }
}

func (s *town) spot(request, body string) reply {
	s.t.Helper()
	return s.call(strings.Replace(request, " ", " /v1/spotlight", 1), body)
}

// member returns one in the country FR, with an approved photo. more is further fields, which replace these.
func member(user string, lon float64, more string) string {
	fields := map[string]any{"user": user, "country": "FR", "lat": 0, "lon": lon,
		"photos": []map[string]string{{"id": "1", "url": "/" + user + "/1.jpg", "status": "approved"}}}
	if err := json.Unmarshal([]byte("{"+more+"}"), &fields); err != nil {
		panic(err)
	}
	return jsonLine(fields)
}

func (s *town) join(user string, lon float64, more string) {
	s.t.Helper()
	s.spot("PUT /members/"+user, member(user, lon, more)).is(200)
}

func (s *town) buy(user string) wire.Entry {
	s.t.Helper()
	return decode[wire.Entry](s.spot("POST /entries", fmt.Sprintf(`{"user":%q,"payment":"pay%d"}`, user, s.payments.Add(1))).is(201))
}

// show has a new member buy once the blocks can shift again.
func (s *town) show(user string, lon float64, more string) wire.Entry {
	s.t.Helper()
	s.join(user, lon, more)
	s.skew.Add(int64(5 * time.Second))
	return s.buy(user)
}

func (s *town) entry(e wire.Entry) wire.Entry {
	s.t.Helper()
	return decode[wire.Entry](s.spot("GET /entries/"+e.ID, "").is(200))
}

// outcome is an entry's state or, once it has ended, the reason.
func (s *town) outcome(e wire.Entry) string {
	s.t.Helper()
	e = s.entry(e)
	if e.EndReason != nil {
		return string(*e.EndReason)
	}
	return string(e.State)
}

// sees gives a user for each entry, with the id of the photo unless that is 1.
func (s *town) sees(user string) string {
	s.t.Helper()
	var shown []string
	for _, face := range decode[struct{ Entries []wire.Face }](s.spot("GET /views/"+user, "").is(200)).Entries {
		shown = append(shown, strings.TrimSuffix(face.User+"/"+face.Photo.ID, "/1"))
	}
	return strings.Join(shown, " ")
}

func (s *town) after(d time.Duration, user, want string) {
	s.t.Helper()
	s.skew.Add(int64(d))
	s.eventually(func() bool { return s.sees(user) == want })
}

// told returns the events that a webhook gets, each as its type and what it is about.
func (s *town) told() <-chan string {
	events := make(chan string, 100)
	var batches sync.Map
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var batch struct {
			Events []struct {
				Type, User, Payment string
				EndReason           string `json:"end_reason"`
				Photo               struct{ ID string }
			}
		}
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		// A restart sends a batch again if it has cut off the answer.
		if _, isRepeat := batches.LoadOrStore(r.Header.Get("Webhook-Id"), true); isRepeat {
			return
		}
		assert.NoError(s.t, json.Unmarshal(body, &batch))
		for _, e := range batch.Events {
			events <- strings.Join(strings.Fields(fmt.Sprintln(e.Type, e.User, e.Payment, e.EndReason, e.Photo.ID)), " ")
		}
	}))
	s.t.Cleanup(receiver.Close)
	s.call("PUT /v1/webhooks/app", fmt.Sprintf(`{"url":%q,"events":["spotlight.*"]}`, receiver.URL)).is(201)
	return events
}

func TestEntriesGoIntoEveryDistrictAndViewsAreFilledUp(t *testing.T) {
	inTown(t, func(t *testing.T, s *town) {
		s.spot("PUT /settings", `{"slots":2}`).is(200)
		for user, lon := range map[string]float64{"west": 0, "middle": 0.4, "east": 3} {
			s.join(user, lon, "")
		}
		s.show("abroad", 0, `"country":"DE"`)
		assert.Equal(t, []string{"", "abroad"}, []string{s.sees("west"), s.sees("abroad")})
		s.show("w1", 0, "")
		assert.Equal(t, []string{"w1", "w1"}, []string{s.sees("west"), s.sees("east")}, "a short block is filled up")
		s.show("m1", 0.4, "")
		assert.Equal(t, []string{"w1 m1", "m1 w1", "m1 w1"}, []string{s.sees("west"), s.sees("middle"), s.sees("east")})
		between := s.show("between", 0.15, "")
		s.show("e1", 3, "")
		assert.Equal(t, []string{"between w1", "between m1", "e1 between"}, []string{s.sees("west"), s.sees("middle"), s.sees("east")})

		s.spot("PUT /countries/fr", `{"min_population":500000}`).is(200)
		assert.Equal(t, []string{"between w1", "between w1"}, []string{s.sees("west"), s.sees("east")}, "one district is left")
		s.after(time.Minute, "west", "e1 between")
		s.after(time.Minute, "west", "m1 e1")
		s.spot("PUT /countries/FR", `{"extra_km":0,"centres":["i"]}`).is(200)
		s.restart()
		assert.Equal(t, []string{"w1 between", "m1 w1", "e1 m1"}, []string{s.sees("west"), s.sees("middle"), s.sees("east")}, "nobody was lost")
		assert.Equal(t, "showing", s.outcome(between))
		s.spot("PATCH /members/between", `{"lon":6}`).is(200)
		assert.Equal(t, []string{"w1 m1", "between e1"}, []string{s.sees("west"), s.sees("between")})

		s.show("nowhere", 0, `"country":"AQ"`)
		assert.Equal(t, "nowhere", s.sees("nowhere"), "a country without places is one district")
		s.spot("PUT /countries/DE", `{"min_population":9000000}`).is(200)
		assert.JSONEq(t, `{"districts":[{"id":"o","name":"Overborder","distance_km":1.112}]}`,
			s.spot("GET /districts?country=DE&lat=0&lon=0", "").is(200).body)
		s.spot("PUT /countries/DE", `{"centres":["w"]}`).refused(422, "invalid_request")
	})
}

func TestPeopleSeeOnlyTheirAudiencesAndNeverABlocker(t *testing.T) {
	inTown(t, func(t *testing.T, s *town) {
		s.join("likes-a", 0, `"sees":["a"]`)
		s.join("likes-both", 0, `"sees":["a","b"]`)
		s.show("a1", 0, `"shown_to":["a"]`)
		s.show("ab", 0, `"shown_to":["a","b"]`)
		s.show("b1", 0, `"shown_to":["b"]`)
		s.show("far", 3, `"shown_to":["a"]`)
		assert.Equal(t, []string{"ab a1 far", "b1 ab a1 far", ""}, []string{s.sees("likes-a"), s.sees("likes-both"), s.sees("a1")})
		s.relate("PUT likes-a blocks/ab", "")
		s.relate("PUT far blocks/likes-a", "")
		s.relate("PUT likes-a mutes/a1", "")
		assert.Equal(t, "a1", s.sees("likes-a"))
		s.relate("DELETE far blocks/likes-a", "")
		assert.Equal(t, "a1 far", s.sees("likes-a"))
		s.spot("PATCH /members/ab", `{"shown_to":["c"],"sees":["c"]}`).is(200)
		assert.Equal(t, []string{"b1 a1 far", "ab"}, []string{s.sees("likes-both"), s.sees("ab")})
	})
}

func TestEntriesQueueRotateAndExpire(t *testing.T) {
	inTown(t, func(t *testing.T, s *town) {
		told := s.told()
		s.spot("PUT /settings", `{"slots":2,"entry_seconds":600}`).is(200)
		entries := map[string]wire.Entry{}
		for i, user := range []string{"a", "b", "quitter", "c"} {
			s.join(user, 0, "")
			entries[user] = s.buy(user)
			assert.Equal(t, time.Duration(i)*5*time.Second, entries[user].StartsAt.Sub(entries[user].CreatedAt))
		}
		assert.Equal(t, []string{"showing", "waiting"}, []string{s.outcome(entries["a"]), s.outcome(entries["b"])})
		assert.Equal(t, entries["a"].ID, decode[wire.Entry](s.spot("POST /entries", `{"user":"a","payment":"pay1"}`).is(200)).ID)
		s.spot("POST /entries", `{"user":"b","payment":"pay1"}`).refused(409, "reference_taken")
		s.spot("DELETE /entries/"+entries["quitter"].ID, "").is(204)
		assert.Equal(t, "spotlight.refund_due quitter pay3 withdrawn", <-told)
		s.after(5*time.Second, "a", "b a")
		s.after(5*time.Second, "a", "c b")
		assert.Equal(t, []any{spotlight.Resting, 10.0}, []any{s.entry(entries["a"]).State, s.entry(entries["a"]).ShownSeconds})
		s.after(time.Minute, "a", "a c")
		s.spot("DELETE /entries/"+entries["a"].ID, "").is(204)
		assert.Equal(t, "c b", s.sees("a"), "the gap is filled at once")
		s.skew.Add(int64(5 * time.Second))
		again := s.buy("b")
		assert.Equal(t, []string{"b c", "resting", "showing"}, []string{s.sees("a"), s.outcome(entries["b"]), s.outcome(again)})

		before := s.entry(again).Views
		asOf := decode[struct {
			AsOf string `json:"as_of"`
		}](s.spot("GET /views/c", "")).AsOf
		s.spot("GET /views/c?since="+asOf, "").is(200)
		s.restart()
		assert.Equal(t, before+1, s.entry(again).Views, "looking again at the same block is no new view")
		assert.Len(t, decode[struct{ Entries []wire.Entry }](s.spot("GET /members/b/entries", "").is(200)).Entries, 2)

		s.after(-time.Hour, "a", "b c")
		s.eventually(func() bool {
			s.skew.Add(int64(time.Second))
			return s.sees("a") == "c b"
		})
		s.after(2*time.Hour, "a", "")
		assert.Equal(t, "expired", s.outcome(entries["c"]))
		assert.Empty(t, told, "those who were shown get no refund")
	})
}

func TestOnlyApprovedPhotosAreShown(t *testing.T) {
	inTown(t, func(t *testing.T, s *town) {
		told := s.told()
		queue := func() (photos []string) {
			for _, r := range decode[struct{ Photos []wire.Review }](s.spot("GET /moderation", "").is(200)).Photos {
				photos = append(photos, fmt.Sprint(r.User, "/", r.ID, " ", r.Urgent))
			}
			return photos
		}
		s.join("early", 0, `"photos":[{"id":"x","url":"/x.jpg"}]`)
		ada := s.show("ada", 0, `"photos":[{"id":"no","url":"/no.jpg","status":"rejected"},{"id":"p","url":"/p.jpg","status":"pending"}]`)
		assert.Equal(t, []any{spotlight.WaitingForPhoto, (*time.Time)(nil), ""}, []any{ada.State, ada.StartsAt, s.sees("ada")})
		assert.Equal(t, []string{"ada/p true", "early/x false"}, queue())
		assert.Equal(t, "spotlight.photo_pending ada p", <-told)
		s.spot("PATCH /members/ada/photos/p", `{"status":"approved"}`).is(200)
		assert.Equal(t, "ada/p", s.sees("ada"))

		s.spot("PUT /members/ada/photos/q", `{"url":"/q.jpg","status":"approved"}`).is(200)
		s.spot("PUT /members/ada/photos/r", `{"url":"/r.jpg","status":"approved"}`).is(200)
		s.spot("PATCH /members/ada/photos/p", `{"status":"rejected"}`).is(200)
		assert.Equal(t, "ada/q", s.sees("ada"))
		s.spot("DELETE /members/ada/photos/q", "").is(204)
		s.spot("PATCH /members/ada/photos/r", `{"alt":"Ada"}`).is(200)
		assert.Equal(t, "ada/r", s.sees("ada"))
		s.spot("PATCH /members/ada/photos/r", `{"url":"/another.jpg"}`).is(200)
		assert.Equal(t, []string{"spotlight.photo_approved ada p", "spotlight.photo_rejected ada p"}, []string{<-told, <-told})
		assert.Equal(t, []string{"", "waiting_for_photo", "spotlight.photo_pending ada r"},
			[]string{s.sees("ada"), s.outcome(ada), <-told}, "a new image is not approved")
		s.spot("PATCH /members/ada/photos/r", `{"status":"approved"}`).is(200)
		assert.Equal(t, "ada/r", s.sees("ada"))

		assert.Equal(t, "spotlight.photo_approved ada r", <-told)

		early := s.buy("early")
		s.spot("PATCH /members/early/photos/x", `{"status":"rejected"}`).is(200)
		assert.Equal(t, []string{"no_photo", "spotlight.photo_pending early x", "spotlight.photo_rejected early x",
			"spotlight.refund_due early pay2 no_photo"},
			[]string{s.outcome(early), <-told, <-told, <-told})
		assert.Empty(t, queue())
		s.spot("POST /entries", `{"user":"early","payment":"again"}`).refused(409, "not_eligible")
	})
}

func TestBannedHiddenAndErasedMembersLeaveAtOnce(t *testing.T) {
	inTown(t, func(t *testing.T, s *town) {
		told := s.told()
		s.show("stays", 0, "")
		for user, request := range map[string]string{
			"banned": `PATCH /v1/spotlight/members/banned {"banned":true}`, "hidden": `PATCH /v1/users/hidden {"hidden":true}`,
			"erased": "DELETE /v1/users/erased ", "withdrawn": "DELETE /v1/spotlight/members/withdrawn ",
		} {
			shown := s.show(user, 0, `"name":"Xyzzy"`)
			waiting := s.buy(user)
			require.Equal(t, user+" stays", s.sees("stays"))
			words := strings.SplitN(request, " ", 3)
			require.Less(t, s.call(words[0]+" "+words[1], words[2]).status, 300)
			assert.Equal(t, []string{"stays", user, user}, []string{s.sees("stays"), s.outcome(shown), s.outcome(waiting)})
			assert.Equal(t, fmt.Sprint("spotlight.refund_due ", user, " ", waiting.Payment, " ", user), <-told)
			assert.Contains(t, []int{404, 409, 410}, s.spot("POST /entries", `{"user":"`+user+`","payment":"late"}`).status)
		}
		s.spot("GET /members/erased", "").refused(404, "member_not_found")
		s.spot("PUT /members/erased", member("erased", 0, "")).refused(410, "user_erased")
		s.spot("GET /views/erased", "").refused(410, "user_erased")
	})
}

func TestThreeFreePlacesGiveThreeInvitations(t *testing.T) {
	inTown(t, func(t *testing.T, s *town) {
		const asking = 1000
		var members strings.Builder
		for i := range asking {
			members.WriteString(member(fmt.Sprint("f", i), 0, `"category":"f"`))
		}
		require.Equal(t, asking, decode[ingested](s.spot("POST /members", members.String()).is(200)).Accepted)
		invite := func(user string) reply { return s.spot("POST /invitations", `{"user":"`+user+`"}`) }
		invite("f0").refused(409, "not_eligible")
		s.spot("PUT /settings", `{"balance":{"category":"f"}}`).is(200)

		var mu sync.Mutex
		var given []wire.Invitation
		var all sync.WaitGroup
		for i := range asking {
			all.Go(func() {
				r := invite(fmt.Sprint("f", i))
				for r.status == 429 {
					r = invite(fmt.Sprint("f", i))
				}
				mu.Lock()
				defer mu.Unlock()
				if r.status == 201 {
					given = append(given, decode[wire.Invitation](r))
				} else {
					assert.Contains(t, r.body, "no_place_free")
				}
			})
		}
		all.Wait()
		require.Len(t, given, 3)
		var others []string
		for i := 0; len(others) < 4; i++ {
			if user := fmt.Sprint("f", i); !slices.ContainsFunc(given, func(g wire.Invitation) bool { return g.User == user }) {
				others = append(others, user)
			}
		}
		use := func(user string, i wire.Invitation) reply {
			return s.spot("POST /entries", fmt.Sprintf(`{"user":%q,"invitation":%q}`, user, i.ID))
		}
		s.restart()
		assert.Equal(t, given[0], decode[wire.Invitation](invite(given[0].User).is(200)))
		use(others[0], given[0]).refused(409, "reference_taken")
		use(given[0].User, given[0]).is(201)
		use(given[0].User, given[0]).is(200)
		invite(others[0]).refused(409, "no_place_free")
		invite(given[0].User).refused(409, "not_eligible")

		s.spot("DELETE /invitations/"+given[1].ID, "").is(204)
		use(given[1].User, given[1]).refused(410, "invitation_expired")
		assert.Equal(t, spotlight.Waiting, s.buy(others[1]).State)
		invite(others[0]).refused(409, "no_place_free")
		s.skew.Add(int64(30 * time.Second))
		use(given[2].User, given[2]).refused(410, "invitation_expired")
		invite(others[2]).is(201)
		invite(others[3]).refused(409, "no_place_free")

		s.join("m", 3, `"category":"m"`)
		s.join("unapproved", 3, `"category":"f","photos":[{"id":"1","url":"/1.jpg"}]`)
		s.join("elsewhere", 3, `"category":"f"`)
		invite("m").refused(409, "not_eligible")
		invite("unapproved").refused(409, "not_eligible")
		invite("elsewhere").is(201)
	})
}

func TestBadSpotlightInputIsRefusedByName(t *testing.T) {
	t.Parallel()
	s := &town{testServer: start(t)}
	for more, want := range map[string]string{
		`"country":"France"`: "two letters", `"lat":91`: "-90", `"lat":null`: "lat",
		`"lat":"1"`: `\"lat\" must be a number`, `"baned":true`: `no field \"baned\"`,
		`"user":"bob"`: "path", `"sees":"a"`: "must be a list", `"photos":[{"id":"1","url":"javascript:x"}]`: "http",
		`"photos":[{"url":"/a"}]`:                                "id",
		`"photos":[{"id":"1","url":"/a"},{"id":"1","url":"/b"}]`: "two photos",
		`"photos":[{"id":"1","url":"/a","status":"ok"}]`:         "status", `"name":"\u0000"`: "control",
	} {
		assert.Contains(t, s.spot("PUT /members/ada", member("ada", 0, more)).refused(422, "invalid_request").body, want, more)
	}
	s.spot("PUT /members/ada", "{").refused(400, "invalid_json")
	s.spot("PUT /members/ada", member("ada", 0, `"sees":[`+strings.Repeat(`"a",`, 20)+`"b"]`)).refused(413, "too_large")
	s.spot("PATCH /members/ada", "{}").refused(404, "member_not_found")
	s.spot("GET /views/ada", "").refused(404, "member_not_found")
	result := decode[ingested](s.spot("POST /members",
		member("ada", 0, "")+"{\n"+member("", 0, "")+member("ada", 1, `"country":"fr"`)).is(200))
	assert.Equal(t, [3]int{2, 2, 3}, [3]int{result.Accepted, result.Rejected, result.Errors[1].Line})
	assert.Contains(t, s.spot("PATCH /members/ada", `{"Banned":true,"photos":null}`).is(200).body,
		`"country":"FR","lat":0,"lon":1,"shown_to":["everyone"],"sees":["everyone"],"banned":true,"photos":[]`)
	s.spot("PATCH /members/ada/photos/1", "{}").refused(404, "photo_not_found")
	s.spot("POST /entries", `{"user":"ada"}`).refused(422, "invalid_request")
	s.spot("POST /entries", `{"user":"ada","invitation":"none"}`).refused(404, "invitation_not_found")
	s.spot("GET /entries/none", "").refused(404, "entry_not_found")
	s.spot("PUT /settings", `{"slots":101}`).refused(422, "invalid_request")
	for _, query := range []string{"", "country=FR&lat=1", "country=FR&lat=NaN&lon=0", "country=FR&lat=48,8&lon=2"} {
		s.spot("GET /districts?"+query, "").refused(422, "invalid_request")
	}
}
