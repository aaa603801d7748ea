package e2e_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace/millrace/internal/api/wire"
)

// statuses gives each of a member's photos as id:status.
func (s *town) statuses(user string) (photos []string) {
	s.t.Helper()
	for _, p := range decode[wire.Member](s.spot("GET /members/"+user, "").is(200)).Photos {
		photos = append(photos, fmt.Sprint(p.ID, ":", p.Status))
	}
	return photos
}

func TestSendingAMemberAgainKeepsTheVerdicts(t *testing.T) {
	inTown(t, func(t *testing.T, s *town) {
		const photos = `"photos":[{"id":"1","url":"/1.jpg"},{"id":"2","url":"/2.jpg"}]`
		told := s.told()
		s.join("ada", 0, photos)
		s.spot("PATCH /members/ada/photos/1", `{"status":"approved"}`).is(200)
		s.spot("PATCH /members/ada/photos/2", `{"status":"rejected"}`).is(200)
		assert.Equal(t, []string{"spotlight.photo_approved ada 1", "spotlight.photo_rejected ada 2"}, []string{<-told, <-told})
		entry := s.buy("ada")
		for request, body := range map[string]string{
			"PUT /members/ada":          member("ada", 0, photos),
			"POST /members":             member("ada", 0, photos),
			"PATCH /members/ada":        "{" + photos + "}",
			"PUT /members/ada/photos/1": `{"url":"/1.jpg"}`,
		} {
			s.spot(request, body).is(200)
			assert.Equal(t, []string{"1:approved", "2:rejected"}, s.statuses("ada"), request)
			assert.Equal(t, []string{"showing", "ada"}, []string{s.outcome(entry), s.sees("ada")}, request)
		}
		s.join("ada", 0, `"photos":[{"id":"a","url":"/2.jpg"},{"id":"b","url":"/1.jpg"},{"id":"1","url":"/new.jpg"}]`)
		assert.Equal(t, []string{"a:rejected", "b:approved", "1:pending"}, s.statuses("ada"), "a verdict is on an image")

		s.spot("PATCH /members/ada", `{"banned":true}`).is(200)
		s.join("ada", 0, photos)
		s.spot("POST /entries", `{"user":"ada","payment":"banned"}`).refused(409, "not_eligible")
		s.spot("POST /members", member("bob", 0, `"photos":[{"id":"1","url":"/1.jpg","status":"approved"}]`)+member("bob", 0, photos)).is(200)
		assert.Equal(t, []string{"1:approved", "2:pending"}, s.statuses("bob"))
		s.spot("PATCH /members/bob/photos/2", `{"status":"approved"}`).is(200)
		assert.Equal(t, "spotlight.photo_approved bob 2", <-told, "nothing else was a verdict")
	})
}

func TestAVerdictOnAPhotoIsConditionalAndCanBeUndone(t *testing.T) {
	inTown(t, func(t *testing.T, s *town) {
		const photo, seen = "/members/ada/photos/1", `"expect":{"url":"/1.jpg","status":"pending"}`
		told := s.told()
		hears := func(events ...string) {
			t.Helper()
			for _, want := range events {
				assert.Equal(t, "spotlight."+want, <-told)
			}
		}
		entry := s.show("ada", 0, `"photos":[{"id":"1","url":"/1.jpg"}]`)
		s.spot("POST "+photo+"/undo", "").refused(409, "nothing_to_undo")
		s.spot("PATCH "+photo, `{"status":"approved","expect":{"url":"/0.jpg"}}`).refused(412, "photo_changed")
		s.spot("PATCH "+photo, `{"status":"approved",`+seen+`}`).is(200)
		s.spot("PATCH "+photo, `{"status":"rejected",`+seen+`}`).refused(412, "photo_changed")
		assert.Equal(t, "ada", s.sees("ada"))
		hears("photo_pending ada 1", "photo_approved ada 1")

		s.spot("POST "+photo+"/undo", `{"expect":{"status":"rejected"}}`).refused(412, "photo_changed")
		s.spot("POST "+photo+"/undo", `{"expect":{"status":"approved"}}`).is(200)
		assert.Equal(t, []string{"", "waiting_for_photo"}, []string{s.sees("ada"), s.outcome(entry)})
		assert.Contains(t, s.spot("GET /moderation", "").body, `"urgent":true`)
		hears("photo_reopened ada 1", "photo_pending ada 1")

		s.spot("PATCH "+photo, `{"status":"rejected",`+seen+`}`).is(200)
		assert.Equal(t, "no_photo", s.outcome(entry))
		hears("photo_rejected ada 1", "refund_due ada pay1 no_photo")
		s.join("ada", 0, `"photos":[{"id":"1","url":"/1.jpg"}]`)
		s.spot("POST "+photo+"/undo", "").is(200)
		assert.Equal(t, "waiting_for_photo", s.outcome(entry))
		hears("photo_reopened ada 1", "refund_cancelled ada pay1")

		s.skew.Add(int64(5 * time.Second))
		s.spot("PATCH "+photo, `{"status":"approved"}`).is(200)
		s.spot("PATCH "+photo, `{"status":"rejected"}`).is(200)
		assert.Empty(t, s.sees("ada"))
		s.restart()
		s.spot("POST "+photo+"/undo", "").is(200)
		assert.Equal(t, []string{"ada", "showing"}, []string{s.sees("ada"), s.outcome(entry)})
	})
}

func TestAVerdictOnACommentIsConditionalAndCanBeUndone(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		blog := newMentioned(t)
		id := s.comment(s.commenter("ada"), blog.url, withLinks(3, 0)).ID
		path := " /v1/comments/" + id
		s.call("POST"+path+"/undo", "").refused(409, "nothing_to_undo")
		assert.Contains(t, s.call("GET"+path, "").body, `"version":1`)
		s.call("PATCH"+path, `{"spam":false,"delay_seconds":600}`, "If-Match", `"1"`).is(200)
		s.call("PATCH"+path, `{"spam":true}`, "If-Match", `"1"`).refused(412, "comment_changed")
		s.call("DELETE"+path, "", "If-Match", `"1"`).refused(412, "comment_changed")
		s.call("POST"+path+"/undo", "", "If-Match", `"1"`).refused(412, "comment_changed")
		s.call("GET /v1/posts/comment:"+id, "").is(200)
		assert.Equal(t, []string{"comment:" + id}, s.home("ada"))

		s.moderate(id, false) // a repeat must not become the verdict to undo
		s.call("POST"+path+"/undo", "", "If-Match", `"2"`).is(200)
		assert.Equal(t, "held: it has 3 links", s.arrives(id), "the blog never had it")
		assert.Empty(t, s.home("ada"))
		assert.JSONEq(t, `{"spam":0,"good":0,"trained":false}`, s.call("GET /v1/relay/examples", "").body)
		s.call("POST"+path+"/undo", "").refused(409, "nothing_to_undo")
	}, allowLoopback)
}

func TestUndoingSpamEnablesTheAccountAndUnlearnsTheText(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		blog := newMentioned(t)
		undo := func(id string) { s.call("POST /v1/comments/"+id+"/undo", "").is(200) }
		disabled := func() string { return s.call("GET /v1/relay/accounts", "").body }
		key := s.commenter("ada")
		var ids []string
		for i := range 5 {
			ids = append(ids, s.comment(key, blog.url, withLinks(3, i)).ID)
		}
		for _, id := range ids {
			s.moderate(id, true)
		}
		assert.Contains(t, disabled(), "ada")
		undo(ids[1])
		assert.NotContains(t, disabled(), "ada")
		s.moderate(ids[1], true)
		assert.Contains(t, disabled(), "ada", "the other four still count")
		s.call("PATCH /v1/relay/accounts/ada", `{"disabled":true}`).is(200)
		undo(ids[1])
		assert.Contains(t, disabled(), "ada", "an operator's word stands")

		// Two verdicts on one text, undone in the order in which they were given.
		const text = "A rather long remark about the weir and its otters"
		first := s.comment(s.commenter("bob"), blog.url, text).ID
		second := s.comment(s.commenter("cy"), blog.url, text).ID
		before := s.call("GET /v1/relay/examples", "").body
		s.moderate(first, true)
		s.moderate(second, true)
		undo(first)
		assert.NotEqual(t, before, s.call("GET /v1/relay/examples", "").body)
		undo(second)
		assert.Equal(t, before, s.call("GET /v1/relay/examples", "").body)

		// With this many examples, one more or less does not by itself have the classifier trained again.
		table := "text,label\n"
		for i := range 150 {
			table += fmt.Sprintf("Buy cheap pills now %d,spam\nI liked page %[1]d,ham\n", i)
		}
		s.call("POST /v1/relay/examples", table).is(200)
		asked := 0
		score := func() float64 {
			asked++
			id := s.comment(s.commenter(fmt.Sprint("u", asked)), blog.url, text+" today").ID
			return decode[struct {
				Score float64 `json:"spam_score"`
			}](s.call("GET /v1/comments/"+id, "")).Score
		}
		untaught := score()
		s.moderate(first, true)
		s.restart()
		assert.Greater(t, score(), untaught)
		undo(first)
		assert.Equal(t, untaught, score())
	}, allowLoopback)
}
