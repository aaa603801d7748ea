package e2e_test

import (
	"encoding/xml"
	"html"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/test/harness"
)

func TestACommentReachesWordPressOnce(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	blog := startWordPress(t)
	data := t.TempDir()
	open := blog.url + "/?p=1"
	stored := func(author string) string {
		return html.UnescapeString(blog.php(`foreach (get_comments(['status' => 'any', 'search' => '` + author +
			`']) as $c) echo "$c->comment_author|$c->comment_content|$c->comment_approved\n";`))
	}

	// The real binary is killed when WordPress has the comment, and has not yet said so.
	process, err := harness.Start(t.Context(), builtBinary(t), data, "--outbound-allow", "127.0.0.1/32")
	require.NoError(t, err)
	acknowledged := make(chan struct{})
	killed := make(chan struct{})
	blog.onPosted.Store(new(func() {
		<-acknowledged
		process.Kill()
		close(killed)
	}))
	doomed := &testServer{t: t, url: process.URL}
	admin := "Bearer " + harness.AdminKey
	doomed.call("PUT /v1/sites/blog", blog.site("admin", blog.admin), "Authorization", admin).is(201)
	const name, text = `Zoë <i> 100%41 O'Hare`, `<script>alert("é")</script> & <b>bold</b> C:\new &amp; 日本 🦦`
	doomed.call("PUT /v1/users/zoe", `{"name":"`+name+`"}`, "Authorization", admin).is(200)
	key := "Bearer " + decode[struct{ Key string }](doomed.call("POST /v1/keys", `{"scopes":["comments"],"user":"zoe"}`,
		"Authorization", admin)).Key
	var sent relayed
	require.NoError(t, xml.Unmarshal([]byte(doomed.relay(key, "sendcomment.xml", "url", open, "comment", text).is(200).body), &sent))
	close(acknowledged)
	select {
	case <-killed:
	case <-time.After(patience):
		t.Fatal(doomed.relay(key, "commentstatus", "comment_id", sent.ID).body)
	}

	s := start(t, allowLoopback, func(s *testServer) { s.config.DataDir = data })
	assert.Equal(t, "queued", s.storedComment(sent.ID).State)
	s.skew.Add(int64(2 * time.Minute))
	assert.Equal(t, "awaiting_moderation: the blog holds it for moderation", s.arrives(sent.ID))
	assert.Equal(t, name+"|"+text+"|0\n", stored("Hare"))
	assert.EqualValues(t, 1, blog.posts.Load())

	assert.Contains(t, s.arrives(s.comment(key, open+"&utm_source=rss", text).ID), "awaiting_moderation",
		"a duplicate has the state of the first")
	blog.php(`wp_update_post(['ID' => 1, 'post_status' => 'draft']);`)
	s.call("POST /v1/comments/"+sent.ID+"/retry", "").is(200)
	assert.Equal(t, "awaiting_moderation", s.commentWhen(sent.ID, func(c storedComment) bool {
		return c.RetryAt.IsZero() || time.Until(c.RetryAt) > 150*time.Second
	}).State)

	blog.php(`wp_publish_post(1); wp_set_comment_status(get_comments(['status' => 'hold'])[0], 'approve');`)
	s.skew.Add(int64(time.Hour))
	s.commentWhen(sent.ID, func(c storedComment) bool { return c.State == "delivered" })
	shown := (&testServer{t: t, url: blog.url}).call("GET /?p=1", "", "Authorization", "").is(200).body
	assert.Equal(t, 1, strings.Count(shown, "&lt;script&gt;alert("))
	assert.NotContains(t, shown, "<script>alert")
	assert.NotContains(t, shown, "<b>bold")

	assert.Equal(t, "delivered", s.arrives(s.comment(key, open, "An answer", "reply_to", "comment:"+sent.ID).ID), "the blog now knows her")
	assert.Equal(t, "1", blog.php(`echo get_comments(['search' => 'An answer'])[0]->comment_parent > 0;`))
	assert.Equal(t, "failed: comments are closed on this post", s.arrives(s.comment(key, blog.url+"/?p=100", "Too late").ID))
	assert.Equal(t, "failed: the post's page answered 404 Not Found", s.arrives(s.comment(key, blog.url+"/?p=999", "Lost").ID))
	assert.Equal(t, "failed: the page is not a WordPress post", s.arrives(s.comment(key, blog.url+"/", "Astray").ID))

	// With a wrong password the comment waits. An account that cannot look comments up leans on WordPress's check for
	// duplicates.
	s.call("PUT /v1/sites/blog", blog.site("subscriber", "wrong")).is(200)
	waiting := s.comment(s.commenter("yves"), open, "Patient").ID
	assert.Contains(t, s.commentWhen(waiting, func(c storedComment) bool { return c.Reason != "" }).Reason, "application password")
	blog.loseAnswer.Store(true)
	s.call("PUT /v1/sites/blog", blog.site("subscriber", blog.subscriber)).is(200)
	s.commentWhen(waiting, func(c storedComment) bool { return strings.Contains(c.Reason, "502") })
	s.skew.Add(int64(2 * time.Minute))
	assert.Contains(t, s.arrives(waiting), "delivered: the blog has this comment already")
	assert.Equal(t, "yves|Patient|0\n", stored("yves"))
	assert.NotContains(t, s.call("GET /v1/sites", "").body+s.logs.String(), blog.subscriber)
}
