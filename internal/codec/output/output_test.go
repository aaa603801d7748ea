package output_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	vocab "github.com/go-ap/activitypub"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/output"
	"github.com/millrace/millrace/post"
)

const tweet = `{"id":"twitter:20","created_at":"2024-05-06T07:08:09Z","lang":"en","app":"Web","source":"x",
	"author":{"id":"twitter:12","handle":"ada","name":"Ada L","bio":"1 < 2","location":"London","followers_count":7},
	"text":"🦦 AT&T <b>#go</b> #golang\n@bob https://t.co/a","hashtags":["golang","go"],
	"links":[{"url":"https://t.co/a","expanded_url":"https://example.com/a","status":200,"title":"A"}],
	"media":[{"type":"image","url":"https://example.com/i.png","alt":"an otter"}],
	"geo":{"lat":51.5,"lon":-0.1},"place":{"name":"Soho","country":"GB","bbox":[-1,51,0,52]},
	"reply_to":"twitter:19","quote_of":{"id":"q 1:é","author":"eve","text":"quoted"}}`

func decode(t testing.TB, line string) *post.Post {
	t.Helper()
	p := new(post.Post)
	require.NoError(t, new(native.Decoder).Decode([]byte(line), p))
	new(native.Encoder).Complete(p)
	return p
}

func write(t testing.TB, body *output.Body, kind post.EventType) []byte {
	t.Helper()
	line := body.Append(nil, &output.Head{Cursor: []byte("c0"), Type: kind, ID: []byte("p"),
		Rules: []byte(`{"id":"7","tag":"t"},{"id":"r\"2"}`)})
	require.NotContains(t, string(line), "\n")
	require.NotContains(t, string(line), "\r")
	cursor, got, err := native.EventHead(line)
	require.NoError(t, err)
	require.Equal(t, []string{"c0", string(kind)}, []string{cursor, got})
	return line
}

func members(t *testing.T, line []byte) (m map[string]json.RawMessage) {
	t.Helper()
	require.NoError(t, json.Unmarshal(line, &m))
	return m
}

func TestAS1HasGnipsShape(t *testing.T) {
	body, err := output.AS1Post(post.Created, decode(t, tweet))
	require.NoError(t, err)
	got := members(t, write(t, body, post.Created))
	for name, want := range map[string]string{
		"id": `"tag:search.twitter.com,2005:20"`, "objectType": `"activity"`, "verb": `"post"`, "postedTime": `"2024-05-06T07:08:09.000Z"`,
		"link": `"http://twitter.com/ada/statuses/20"`, "twitter_lang": `"en"`, "generator": `{"displayName":"Web"}`,
		"body":      `"🦦 AT&amp;T &lt;b&gt;#go&lt;/b&gt; #golang\n@bob https://t.co/a"`,
		"inReplyTo": `{"id":"tag:search.twitter.com,2005:19","link":"http://twitter.com/i/statuses/19"}`,
		"actor": `{"objectType":"person","id":"id:twitter.com:12","preferredUsername":"ada","displayName":"Ada L","summary":"1 < 2",
			"link":"http://www.twitter.com/ada","location":{"objectType":"place","displayName":"London"},"verified":false,"followersCount":7}`,
		"geo": `{"type":"Point","coordinates":[51.5,-0.1]}`,
		"location": `{"objectType":"place","displayName":"Soho","name":"Soho","twitter_country_code":"GB",
			"geo":{"type":"Polygon","coordinates":[[[-1,51],[-1,52],[0,52],[0,51]]]}}`,
		"twitter_entities": `{"hashtags":[{"text":"golang","indices":[34,41]},{"text":"go","indices":[20,23]}],"symbols":[],
			"user_mentions":[{"screen_name":"bob","indices":[42,46]}],
			"urls":[{"url":"https://t.co/a","expanded_url":"https://example.com/a","display_url":"example.com/a","indices":[47,61]}],
			"media":[{"type":"photo","media_url":"https://example.com/i.png","media_url_https":"https://example.com/i.png","ext_alt_text":"an otter"}]}`,
		"gnip": `{"urls":[{"url":"https://t.co/a","expanded_url":"https://example.com/a","expanded_status":200,"expanded_url_title":"A"}],
			"matching_rules":[{"tag":"t","id":7,"id_str":"7"},{"tag":null,"id_str":"r\"2"}]}`,
	} {
		assert.JSONEq(t, want, string(got[name]), name)
	}
	assert.Equal(t, `"urn:millrace:post:q%201%3A%C3%A9"`, string(members(t, got["twitter_quoted_status"])["id"]))
}

func TestAS1SharesEditsAndDeletes(t *testing.T) {
	body, err := output.AS1Post(post.Created, decode(t, `{"id":"r","author":"bob","repost_of":{"id":"p","author":"ada","text":"hi #go"}}`))
	require.NoError(t, err)
	share := members(t, write(t, body, post.Created))
	assert.Equal(t, `"share" "RT @ada: hi #go" "hi #go"`,
		string(share["verb"])+" "+string(share["body"])+" "+string(members(t, share["object"])["body"]))

	body, err = output.AS1Post(post.Edited, decode(t, tweet))
	require.NoError(t, err)
	assert.Equal(t, `"update"`, string(members(t, write(t, body, post.Edited))["verb"]))

	body, err = output.AS1Delete("twitter:20", time.Unix(1, 0))
	require.NoError(t, err)
	assert.JSONEq(t, `{"millrace":{"cursor":"c0","type":"delete","id":"p"},"id":"tag:search.twitter.com,2005:20","objectType":"activity","verb":"delete",
		"timestamp":"1970-01-01T00:00:01.000Z","object":{"id":"tag:search.twitter.com,2005:20","objectType":"activity"}}`,
		string(write(t, body, post.Deleted)))
}

// readAS2 reads an event back with GoActivityPub.
func readAS2(t *testing.T, body *output.Body, kind post.EventType, want vocab.ActivityVocabularyType) *vocab.Activity {
	t.Helper()
	item, err := vocab.UnmarshalJSON(write(t, body, kind))
	require.NoError(t, err)
	a, err := vocab.ToActivity(item)
	require.NoError(t, err)
	require.EqualValues(t, want, a.Type)
	require.True(t, a.To.Contains(vocab.PublicNS))
	return a
}

func object(t *testing.T, item vocab.Item) *vocab.Object {
	t.Helper()
	o, err := vocab.ToObject(item)
	require.NoError(t, err)
	return o
}

func items(t *testing.T, item vocab.Item) vocab.ItemCollection {
	t.Helper()
	all, err := vocab.ToItemCollection(item)
	require.NoError(t, err)
	return *all
}

func TestAnotherParserReadsAS2(t *testing.T) {
	body, err := output.AS2Post(post.Created, decode(t, tweet))
	require.NoError(t, err)
	create := readAS2(t, body, post.Created, vocab.CreateType)
	actor, err := vocab.ToActor(create.Actor)
	require.NoError(t, err)
	assert.Equal(t, []string{"urn:millrace:user:twitter%3A12", "ada", "Ada L", "1 &lt; 2"},
		[]string{actor.ID.String(), actor.PreferredUsername.First().String(), actor.Name.First().String(), actor.Summary.First().String()})

	note := object(t, create.Object)
	assert.EqualValues(t, vocab.NoteType, note.Type)
	assert.Equal(t, "urn:millrace:post:twitter%3A20", note.ID.String())
	assert.Equal(t, "🦦 AT&amp;T &lt;b&gt;#go&lt;/b&gt; #golang<br>@bob https://t.co/a", note.Content.First().String())
	assert.Equal(t, time.Date(2024, 5, 6, 7, 8, 9, 0, time.UTC), note.Published.UTC())
	assert.Equal(t, actor.ID, note.AttributedTo.GetLink())
	assert.Equal(t, "urn:millrace:post:twitter%3A19", note.InReplyTo.GetLink().String())
	place, err := vocab.ToPlace(note.Location)
	require.NoError(t, err)
	assert.Equal(t, []float64{51.5, -0.1}, []float64{place.Latitude, place.Longitude})
	assert.EqualValues(t, vocab.MentionType, items(t, note.Tag).First().GetType(), "this parser passes over hashtags, which are an extension")
	attached := items(t, note.Attachment)
	require.Len(t, attached, 3)
	assert.Equal(t, "an otter", object(t, attached[0]).Name.First().String())
	assert.Equal(t, "https://example.com/a", object(t, attached[1]).URL.GetLink().String())
	assert.Equal(t, "quoted", object(t, attached[2]).Content.First().String())
}

func TestAnotherParserReadsAS2RepostsEditsAndDeletes(t *testing.T) {
	body, err := output.AS2Post(post.Created,
		decode(t, `{"id":"r","author":"bob","repost_of":{"id":"https://m.example/1","author":"ada","text":"hi"}}`))
	require.NoError(t, err)
	reposted := object(t, readAS2(t, body, post.Created, vocab.AnnounceType).Object)
	assert.Equal(t, "https://m.example/1 hi", reposted.ID.String()+" "+reposted.Content.First().String())

	body, err = output.AS2Post(post.Edited, decode(t, `{"id":"p","version":2,"author":"ada","text":"which?","poll":{"options":["a","b"]}}`))
	require.NoError(t, err)
	update := readAS2(t, body, post.Edited, vocab.UpdateType)
	question, err := vocab.ToQuestion(update.Object)
	require.NoError(t, err)
	assert.Len(t, items(t, question.OneOf), 2)

	body, err = output.AS2Delete("p", time.Unix(1, 0))
	require.NoError(t, err)
	tombstone, err := vocab.ToTombstone(readAS2(t, body, post.Deleted, vocab.DeleteType).Object)
	require.NoError(t, err)
	assert.Equal(t, question.ID, tombstone.ID)
}

func asReceived(original, inputFormat string) (*output.Body, output.Contents) {
	return output.AsReceived([]byte(original), []byte(`{"format":"`+inputFormat+`"}`))
}

func TestAnOriginalKeepsItsBytes(t *testing.T) {
	const head = `{"millrace":{"cursor":"c0","type":"post","id":"p","format":"twitter","matching_rules":[{"id":"7","tag":"t"},{"id":"r\"2"}]}`
	for original, want := range map[string]string{
		`{"id":9007199254740993, "cursor":5,"text":"\u00e9\/\n"}`: `,"id":9007199254740993, "cursor":5,"text":"\u00e9\/\n"}`,
		" {\r\n  \"a\": [\r\n1.0 ],\n  \"b\": 2\n}\n":             `,"a": [1.0 ],  "b": 2}`,
		`{}`: `}`,
		`{"millrace":{"cursor":"forged"},"a":{"millrace":1},"Mill\u0072ace":2}`: `,"a":{"millrace":1}}`,
	} {
		body, _ := asReceived(original, "twitter")
		require.NotNil(t, body, original)
		assert.Equal(t, head+want, string(write(t, body, post.Created)))
	}
}

func TestWhatCannotBeServedAsReceived(t *testing.T) {
	for _, c := range [][2]string{
		{``, "rss"}, {`"a string"`, "rss"}, {`[1]`, "rss"}, {`{"a":1`, "twitter"}, {`{"a":1}{}`, "twitter"}, {`{"text":"new"}`, "merge-patch"},
		{`{"author":"a","text":"x","Quote_Of":{"id":"q","author":"b","text":"y","visibility":"followers"}}`, "native"},
		{`{"quote":{"quoted_status":{"visibility":"private"}}}`, "mastodon"},
		{`{"includes":{"users":[{"protected":true}]}}`, "x"},
	} {
		body, _ := asReceived(c[0], c[1])
		assert.Nil(t, body, c[0])
	}
}

func TestContentsNameAllThatIsInside(t *testing.T) {
	_, c := asReceived(`{"author":"a","text":"x","reply_to":"bare","quote_of":{"id":1,"author":"b","repost_of":{"id":"r","author":{"id":"c"},"text":"y"}}}`, "native")
	assert.Equal(t, output.Contents{Posts: []string{"1", "r"}, Users: []string{"b", "c"}}, c)

	_, c = asReceived(`{"data":{"id":"1"},"includes":{"tweets":[{"id":9007199254740993,"author_id":"3","text":"id"}]},"tags":["id","4"],
		"actor":{"id":"id:twitter.com:5"},"reblog":{"uri":"https://m.example/6"}}`, "x")
	want := []string{"https://m.example/6", "twitter:1", "twitter:3", "twitter:5", "twitter:9007199254740993"}
	assert.Equal(t, output.Contents{Posts: want, Users: want}, c)
}

func FuzzOutput(f *testing.F) {
	f.Add(tweet)
	f.Add(`{"millrace":1, "id":"İ","author":"a","text":"İ #İ","links":["",":"],"repost_of":"x"}`)
	f.Fuzz(func(t *testing.T, input string) {
		bodies := make([]*output.Body, 3)
		bodies[0], _ = asReceived(input, "twitter")
		if p := new(post.Post); new(native.Decoder).Decode([]byte(input), p) == nil {
			var err error
			new(native.Encoder).Complete(p)
			bodies[1], err = output.AS1Post(post.Edited, p)
			require.NoError(t, err)
			bodies[2], err = output.AS2Post(post.Edited, p)
			require.NoError(t, err)
		}
		for _, body := range bodies {
			if body != nil && strings.Count(input, "[")+strings.Count(input, "{") < 1000 {
				var event struct{ Millrace struct{ Cursor string } }
				require.NoError(t, json.Unmarshal(write(t, body, post.Edited), &event))
				require.Equal(t, "c0", event.Millrace.Cursor)
			}
		}
	})
}
