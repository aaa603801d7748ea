package network_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/post"
)

const (
	archivedTweet = `{"tweet":{"id":"7","id_str":"7","created_at":"Mon Mar 04 10:00:00 +0000 2024","lang":"en",
		"full_text":"An otter &amp; a heron came down to the mill pond at dawn and…","retweet_count":"0",
		"coordinates":{"type":"Point","coordinates":["2.5","48.25"]},"entities":{"hashtags":[],"urls":[]}}}`
	everyone = `"https://www.w3.org/ns/activitystreams#Public"`
	adasFans = `"https://social.example/users/ada/followers"`
)

func TestAnArchivedTweetNeedsAnAuthor(t *testing.T) {
	file := "window.YTD.tweets.part0 = [\n" + archivedTweet + ",\n" +
		strings.Replace(archivedTweet, `"lang"`, `"deleted_at":"x","lang"`, 1) + "\n]"
	events := read(t, file)
	require.Len(t, events, 2)
	require.ErrorIs(t, events[0].Err, network.ErrNoAuthor)
	assert.Equal(t, network.Skipped, events[1].Kind)

	for _, format := range []network.Format{network.Auto, network.Twitter} {
		d := network.Decoder{Format: format, Author: "ada"}
		e := d.Decode(recordio.Record{Data: []byte(archivedTweet)})[0]
		require.NoError(t, e.Err)
		assert.JSONEq(t, `{"id":"twitter:7","author":{"id":"ada"},"created_at":"2024-03-04T10:00:00Z","langs":["en"],
			"text":"An otter & a heron came down to the mill pond at dawn and…","url":"https://x.com/i/status/7",
			"hashtags":[],"mentions":[],"cashtags":[],"links":[],"geo":{"lat":48.25,"lon":2.5}}`, encode(t, e.Post))
	}
}

func TestTheArchivesOtherFilesCompleteATweet(t *testing.T) {
	const whole = "An otter & a heron came down to the mill pond at dawn and stayed #wild"
	var archive network.TwitterArchive
	assert.Nil(t, archive.Join("account", []byte(`{"account":{"accountId":"5","username":"ada","email":"a@b.example"}}`)))
	for _, text := range []string{"Another post of the thread", whole} {
		assert.Nil(t, archive.Join("note_tweet", []byte(`{"noteTweet":{"createdAt":"2024-03-04T10:00:00.000Z","core":{"text":"`+text+`"}}}`)))
	}
	e := read(t, string(archive.Join("tweets", []byte(archivedTweet))))[0]
	require.NoError(t, e.Err)
	assert.Equal(t, post.Author{ID: "twitter:5", Handle: "ada"}, e.Post.Author)
	assert.Equal(t, whole, e.Post.Text)
	assertMatches(t, e.Post, "#wild from:5")
	assert.NotContains(t, string(e.Original), "a@b.example")
}

func TestTheArchivesPrivatePartsAreRefused(t *testing.T) {
	for _, part := range []string{"direct_messages", "twitter_circle_tweet", "deleted_tweets"} {
		records, err := recordio.NewPostReader(strings.NewReader("window.YTD."+part+".part0 = [ "+archivedTweet+" ]"), false, nil)
		require.NoError(t, err)
		_, err = records.Next()
		assert.ErrorContains(t, err, part)
	}
}

func created(id, to, cc, more string) string {
	audience := `"to":[` + to + `],"cc":[` + cc + `]`
	return `{"id":"https://social.example/s/` + id + `/activity","type":"Create","actor":"https://social.example/users/ada",` + audience +
		`,"object":{"id":"https://social.example/s/` + id + `","type":"Note","published":"2024-03-04T10:00:00Z",` + audience +
		`,"summary":null,"inReplyTo":null,"content":"<p>An otter</p>"` + more + `}}`
}

func outbox(items ...string) string {
	return `{"@context":["https://www.w3.org/ns/activitystreams",{"toot":"http://joinmastodon.org/ns#"}],"id":"outbox.json",` +
		`"type":"OrderedCollection","orderedItems":[` + strings.Join(items, ",") + `],"totalItems":1}`
}

func TestAnOutbox(t *testing.T) {
	p := onePost(t, outbox(created("1", everyone, adasFans, `,"sensitive":true,"contentMap":{"en":"x"},
		"tag":[{"type":"Hashtag","name":"#wild"},{"type":"Mention","name":"@bob","href":"https://social.example/users/bob"}],
		"attachment":[{"mediaType":"image/png","url":"/media_attachments/1.png","name":"A splash"}],"oneOf":[{"name":"Yes"}]`)))
	assert.JSONEq(t, `{"id":"https://social.example/s/1","author":{"id":"https://social.example/@ada","handle":"ada@social.example"},
		"text":"An otter","created_at":"2024-03-04T10:00:00Z","labels":["sensitive"],"langs":["en"],"hashtags":["wild"],"links":[],
		"mentions":["bob@social.example"],"media":[{"type":"image","alt":"A splash"}],"poll":{"options":["Yes"]}}`, encode(t, p))

	boost := onePost(t, outbox(`{"id":"https://social.example/s/2/activity","type":"Announce","to":`+everyone+
		`,"actor":"https://social.example/users/ada","published":"2024-03-04T10:00:00Z","object":"https://other.example/s/9"}`))
	assert.Equal(t, "https://other.example/s/9", boost.RepostOf.ID)
}

func TestOnlyWhatIsForEveryoneLeavesAnOutbox(t *testing.T) {
	const bob = `"https://social.example/users/bob"`
	var taken []string
	for _, e := range read(t, outbox(
		created("public", everyone, adasFans, ""),
		created("unlisted", adasFans, everyone, ""),
		created("followers", adasFans, bob, ""),
		created("direct", bob, "", ""),
		created("nobody", "", "", ""),
		created("local", everyone, "", `,"localOnly":true`),
		strings.Replace(created("inner", bob, "", ""), bob, everyone, 1),
		strings.Replace(created("outer", everyone, "", ""), everyone, bob, 1),
	)) {
		require.NoError(t, e.Err)
		if e.HasPost() {
			taken = append(taken, strings.TrimPrefix(e.Post.ID, "https://social.example/s/"))
		}
	}
	assert.Equal(t, []string{"public", "unlisted"}, taken)
}

func TestAnOutboxMayBeLongerThanALine(t *testing.T) {
	item := created("1", everyone, "", `,"padding":"`+strings.Repeat("x", 100_000)+`"`)
	events := read(t, outbox(strings.Repeat(item+",", 49)+item))
	require.Len(t, events, 50)
	assert.Equal(t, "An otter", events[49].Post.Text)
}

func TestAnActivityOfAnotherTypeIsReported(t *testing.T) {
	events := read(t, outbox(strings.Replace(created("1", everyone, "", ""), "Create", "create.", 1)))
	assert.ErrorContains(t, events[0].Err, `"type" is "create."`)
}

func TestGetStreamIsNamed(t *testing.T) {
	events := read(t, `{"id":"1","actor":"user:ada","verb":"post","object":"note:1","message":"An otter"}`)
	assert.ErrorContains(t, events[0].Err, "read as GetStream")
}

func FuzzExports(f *testing.F) {
	f.Add("window.YTD.tweets.part0 = [" + archivedTweet + "]")
	f.Add(outbox(created("1", everyone, adasFans, "")))
	f.Fuzz(func(t *testing.T, file string) {
		d := network.Decoder{Author: "ada"}
		records, err := recordio.NewPostReader(strings.NewReader(file), false, nil)
		for count := 0; err == nil; count++ {
			require.LessOrEqual(t, count, len(file))
			var record recordio.Record
			record, err = records.Next()
			require.NotEmpty(t, d.Decode(record))
			new(network.TwitterArchive).Join("tweets", record.Data)
		}
	})
}
