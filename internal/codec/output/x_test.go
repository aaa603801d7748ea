package output_test

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/output"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/post"
)

const allOfX = "tweet.fields=attachments,author_id,conversation_id,created_at,entities,geo,in_reply_to_user_id,lang,note_tweet,possibly_sensitive,referenced_tweets,source" +
	"&expansions=author_id,in_reply_to_user_id,referenced_tweets.id,referenced_tweets.id.author_id,attachments.media_keys,attachments.poll_ids,geo.place_id" +
	"&user.fields=location,verified,public_metrics&media.fields=url,alt_text&place.fields=name,country_code,geo"

func xLine(t testing.TB, native, query string) string {
	values, _ := url.ParseQuery(query) // what it could read
	start, err := output.XPost(decode(t, native), output.ParseXFields(values))
	require.NoError(t, err)
	return string(output.AppendXLine(nil, start, []byte(`{"id":"1"}`)))
}

func TestXGivesTheFieldsAskedFor(t *testing.T) {
	const native = `{"id":"twitter:5","author":{"id":"twitter:7","handle":"ada","name":"Ada","location":"Ely","followers_count":3},
		"text":"🦦 & #otter @bob $OTR https://t.co/a","created_at":"2026-01-31T09:30:00Z","lang":"en","app":"Web","conversation_id":"twitter:1",
		"hashtags":["otter"],"mentions":["bob"],"cashtags":["OTR"],"links":[{"url":"https://t.co/a","expanded_url":"https://zoo.example/a","status":200,"title":"Zoo"}],
		"media":[{"type":"gif","url":"https://m.example/1","alt":"swims"}],"poll":{"options":["yes"]},"geo":{"lat":52,"lon":0.5},
		"place":{"id":"ab","name":"Ely","full_name":"Ely, England","country":"GB","bbox":[0,52,1,53]},
		"reply_to":{"id":"twitter:4","author":{"id":"twitter:8","handle":"bob"},"text":""},"quote_of":"twitter:3","meta":{"edit_of":"twitter:2"}}`
	const base = `"id":"5","text":"🦦 &amp; #otter @bob $OTR https://t.co/a","edit_history_tweet_ids":["2","5"]`
	assert.JSONEq(t, `{"data":{`+base+`},"matching_rules":[{"id":"1"}]}`, xLine(t, native, "user.fields=location"))
	assert.JSONEq(t, `{"data":{`+base+`,"author_id":"7","created_at":"2026-01-31T09:30:00.000Z","conversation_id":"1","in_reply_to_user_id":"8",
		"lang":"en","source":"Web","possibly_sensitive":false,"referenced_tweets":[{"type":"replied_to","id":"4"},{"type":"quoted","id":"3"}],
		"entities":{"hashtags":[{"start":8,"end":14,"tag":"otter"}],"mentions":[{"start":15,"end":19,"username":"bob"}],"cashtags":[{"start":20,"end":24,"tag":"OTR"}],
			"urls":[{"start":25,"end":39,"url":"https://t.co/a","expanded_url":"https://zoo.example/a","display_url":"zoo.example/a","unwound_url":"https://zoo.example/a","status":200,"title":"Zoo"}]},
		"attachments":{"media_keys":["1_5"],"poll_ids":["5"]},"geo":{"place_id":"ab","coordinates":{"type":"Point","coordinates":[0.5,52]}}},
		"includes":{"users":[
			{"id":"7","name":"Ada","username":"ada","location":"Ely","verified":false,"public_metrics":{"followers_count":3,"following_count":0,"tweet_count":0,"listed_count":0}},
			{"id":"8","name":"bob","username":"bob","verified":false,"public_metrics":{"followers_count":0,"following_count":0,"tweet_count":0,"listed_count":0}}],
		"media":[{"media_key":"1_5","type":"animated_gif","url":"https://m.example/1","alt_text":"swims"}],
		"places":[{"id":"ab","full_name":"Ely, England","name":"Ely","country_code":"GB","geo":{"type":"Feature","bbox":[0,52,1,53],"properties":{}}}],
		"polls":[{"id":"5","options":[{"position":1,"label":"yes","votes":0}]}]},"matching_rules":[{"id":"1"}]}`, xLine(t, native, allOfX))
}

func TestXRepostsAndLongPosts(t *testing.T) {
	long := strings.Repeat("é", 281)
	assert.JSONEq(t, `{"data":{"id":"r","text":"RT @bob: `+long+`","edit_history_tweet_ids":["r"],"note_tweet":{"text":"RT @bob: `+long+`"},"referenced_tweets":[{"type":"retweeted","id":"o"}]},
		"includes":{"tweets":[{"id":"o","text":"`+long+`","edit_history_tweet_ids":["o"],"note_tweet":{"text":"`+long+
		`"}}]},"matching_rules":[{"id":"1"}]}`,
		xLine(t, `{"id":"r","author":"ada","repost_of":{"id":"o","author":"bob","text":"`+long+`"}}`,
			"post.fields=note_post&expansions=referenced_posts.id"))
}

func FuzzX(f *testing.F) {
	f.Add(`{"id":"a","author":"b","text":"\ud83e\udda6 #é","quote_of":{"id":"q","text":"x"},"poll":{"options":[]}}`,
		allOfX, `{"add":[{"value":"a"}]}`)
	f.Add(`{}`, "", `{"delete":{"ids":[1,"2"],"values":["a"]}}`)
	f.Fuzz(func(t *testing.T, text, query, change string) {
		if parsed, err := rulefile.ParseXRuleChange([]byte(change)); err == nil {
			require.True(t, json.Valid([]byte(strings.TrimSpace(change))))
			require.True(t, parsed.Add == nil || parsed.Delete == nil)
		}
		if new(native.Decoder).Decode([]byte(text), new(post.Post)) != nil {
			return
		}
		line := xLine(t, text, query)
		require.True(t, json.Valid([]byte(line)))
		require.False(t, strings.ContainsFunc(line, func(r rune) bool { return r < ' ' || r > 127 }), line)
	})
}
