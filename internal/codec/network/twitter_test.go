package network_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/codec/recordio"
)

const longTweet = `{"created_at":"Tue Jan 14 20:28:42 +0000 2020","id":1217181234567890400,"id_str":"1217181234567890465","text":"AT&amp;T is… https://t.co/self","truncated":true,` +
	`"source":"<a href=\"https://app.example\">Tea &amp; Toast</a>","in_reply_to_status_id_str":"40","in_reply_to_user_id_str":"8","in_reply_to_screen_name":"bob",` +
	`"user":{"id_str":"7","screen_name":"ada","name":"Ada","description":null,"followers_count":5,"friends_count":-1},"lang":"en",` +
	`"geo":{"coordinates":[40.5,-105.25]},"coordinates":{"coordinates":[-105.25,40.5]},` +
	`"place":{"id":"p","name":"Lyons","country_code":"US","bounding_box":{"coordinates":[[[-106,40],[-106,41],[-105,41],[-105,40]]]}},` +
	`"entities":{"urls":[{"url":"https://t.co/self"}]},"extended_tweet":{"full_text":"AT&amp;T is &amp;lt;3 &copy; #otters @bob https://t.co/a",` +
	`"entities":{"hashtags":[{"text":"otters"}],"user_mentions":[{"screen_name":"bob"}],"media":[{"type":"photo"}],` +
	`"urls":[{"url":"https://t.co/a","expanded_url":"https://bit.example/a","unwound":{"url":"https://zoo.example/a","status":200,"title":"River life"}}]},` +
	`"extended_entities":{"media":[{"type":"animated_gif","url":"https://t.co/m","media_url_https":"https://img.example/m","ext_alt_text":"splash"}]}}}`

func TestALongTweet(t *testing.T) {
	p := onePost(t, longTweet)
	assert.JSONEq(t, `{"id":"twitter:1217181234567890465","author":{"id":"twitter:7","handle":"ada","name":"Ada","followers_count":5},
		"text":"AT&T is &lt;3 &copy; #otters @bob https://t.co/a","created_at":"2020-01-14T20:28:42Z","url":"https://x.com/ada/status/1217181234567890465",
		"langs":["en"],"hashtags":["otters"],"mentions":["bob"],"cashtags":[],"app":"Tea & Toast",
		"links":[{"url":"https://t.co/a","expanded_url":"https://zoo.example/a","status":200,"title":"River life"}],
		"media":[{"type":"gif","url":"https://img.example/m","alt":"splash"}],"geo":{"lat":40.5,"lon":-105.25},
		"place":{"id":"p","name":"Lyons","country":"US","bbox":[-106,40,-105,41]},
		"reply_to":{"id":"twitter:40","author":{"id":"twitter:8","handle":"bob"},"text":""}}`, encode(t, p))
	assertMatches(t, p, `"AT&T"`, "!amp", "from:7", "from:ada", "from:twitter:7", "!from:8", "to:8", "to:bob", "!to:7",
		"in_reply_to_tweet_id:40", "conversation_id:40",
		"@bob", "#otters", "url:zoo", "url_title:river", "place_country:US", "point_radius:[-105.25 40.5 1km]",
		`source:"Tea & Toast"`, "otters lang:en is:reply has:media")
}

func TestATweetThatADatabaseHasExported(t *testing.T) {
	exported := strings.Replace(longTweet, `"id":1217181234567890400`, `"_id":{"$oid":"5e"},"id":{"$numberLong":"1217181234567890465"}`, 1)
	assert.Equal(t, onePost(t, longTweet), onePost(t, exported))
}

func TestARetweetHasTheWholeText(t *testing.T) {
	quote := `{"id_str":"50","user":{"id_str":"9","screen_name":"cy"},"full_text":"look","entities":{},"quoted_status":` + longTweet + `}`
	p := onePost(t, `{"id":60,"user":{"id":1,"screen_name":"di"},"text":"RT @cy: lo…","retweeted_status":`+quote+
		`,"quoted_status":`+longTweet+`}`)
	assert.Equal(t, "RT @cy: look", p.Text)
	assert.Equal(t, []string{"cy"}, p.Mentions)
	assert.Nil(t, p.QuoteOf)
	assert.Equal(t, onePost(t, longTweet), p.RepostOf.Post.QuoteOf.Post)
	assertMatches(t, p, "from:1", "retweets_of:9", "retweets_of:cy", "retweets_of_tweet_id:50", "#otters is:retweet", "!from:cy")
}

const xIncludes = `"includes":{"users":[{"id":"7","username":"ada","name":"Ada","public_metrics":{"followers_count":5,"tweet_count":2}},{"id":"8","username":"bob"}],` +
	`"tweets":[{"id":"40","author_id":"8","text":"cut…","note_tweet":{"text":"long &amp; whole #x","entities":{"hashtags":[{"tag":"x"}]}},"referenced_tweets":[{"type":"quoted","id":"40"}]}],` +
	`"media":[{"media_key":"3_1","type":"photo","url":"https://img.example/m","alt_text":"splash"}],"polls":[{"id":"5","options":[{"label":"yes"}]}],` +
	`"places":[{"id":"p","full_name":"Lyons, CO","country_code":"US","geo":{"bbox":[-106,40,-105,41]}}]}`

const xLine = `{"data":{"id":"42","author_id":"7","text":"a &lt; b $OTR https://t.co/a","created_at":"2022-10-03T17:57:11.000Z","conversation_id":"30","lang":"en",` +
	`"edit_history_tweet_ids":["41","42"],"in_reply_to_user_id":"8","referenced_tweets":[{"type":"replied_to","id":"39"}],` +
	`"attachments":{"media_keys":["3_1"],"poll_ids":["5"]},"geo":{"place_id":"p"},"entities":{"cashtags":[{"tag":"OTR"}],` +
	`"urls":[{"url":"https://t.co/a","expanded_url":"https://zoo.example/a","status":200,"title":"T","description":"D"}]}},` + xIncludes + `,"errors":[{"title":"Not Found"}],"matching_rules":[]}`

const xPage = "{\n" + `"data":[{"id":"43","author_id":"7","text":"RT @bob: lo…","referenced_tweets":[{"type":"retweeted","id":"40"}]},` + "\n" + `{"id":"44","text":"bare"}],` + xIncludes + "\n}"

func TestALineOfXsStream(t *testing.T) {
	p := onePost(t, xLine)
	assert.JSONEq(t, `{"id":"twitter:42","author":{"id":"twitter:7","handle":"ada","name":"Ada","followers_count":5,"posts_count":2},"text":"a < b $OTR https://t.co/a",
		"created_at":"2022-10-03T17:57:11Z","url":"https://x.com/ada/status/42","langs":["en"],"hashtags":[],"mentions":[],"cashtags":["OTR"],
		"links":[{"url":"https://t.co/a","expanded_url":"https://zoo.example/a","status":200,"title":"T","description":"D"}],
		"media":[{"type":"image","url":"https://img.example/m","alt":"splash"}],"poll":{"options":["yes"]},
		"place":{"id":"p","full_name":"Lyons, CO","country":"US","bbox":[-106,40,-105,41]},
		"reply_to":{"id":"twitter:39","author":{"id":"twitter:8","handle":"bob"},"text":""},"conversation_id":"twitter:30","meta":{"edit_of":"twitter:41"}}`, encode(t, p))
	assertMatches(t, p, "from:7", "to:8", "to:bob", "conversation_id:30", "!conversation_id:42", "in_reply_to_tweet_id:39", "$OTR")

	renamed := strings.NewReplacer("referenced_tweets", "referenced_posts", "note_tweet", "note_post", "tweet_ids",
		"post_ids", `"tweets"`, `"posts"`)
	assert.Equal(t, p, onePost(t, renamed.Replace(xLine)))
	assert.Equal(t, read(t, xPage)[0].Post, read(t, renamed.Replace(xPage))[0].Post)
}

func TestAPageOfXsPosts(t *testing.T) {
	events := read(t, xPage)
	require.Equal(t, []string{"posted twitter:43", "posted twitter:44"}, summary(events))
	assert.Equal(t, "RT @bob: long & whole #x", events[0].Post.Text)
	assertMatches(t, events[0].Post, "from:ada", "retweets_of:8", "retweets_of_tweet_id:40", "#x")
	assert.Equal(t, "twitter:unknown", events[1].Post.Author.ID)
}

func TestXsPostsAsArchivingToolsFlattenThem(t *testing.T) {
	p := onePost(t, `{"id":"43","text":"RT @bob: lo…","author_id":"7","author":{"id":"7","username":"ada"},"attachments":{"media_keys":["3_1"],"media":[{"type":"video"}]},`+
		`"referenced_tweets":[{"type":"retweeted","id":"40","text":"long","author_id":"8","author":{"id":"8","username":"bob"}}]}`)
	assert.Equal(t, "RT @bob: long", p.Text)
	assertMatches(t, p, "from:ada", "from:7", "retweets_of:bob")
}

const gnipShare = `{"id":"tag:search.x.com,2005:61","objectType":"activity","verb":"share","postedTime":"2017-05-24T20:32:51.000Z","body":"RT @bob: lo…",` +
	`"actor":{"id":"id:twitter.com:7","preferredUsername":"ada","location":{"displayName":"Lyons"}},"twitter_lang":"en",` +
	`"gnip":{"urls":[{"url":"https://t.co/a","expanded_url":"https://zoo.example/a","expanded_status":200,"expanded_url_title":"T","expanded_url_description":null}]},` +
	`"object":{"id":"tag:search.twitter.com,2005:40","verb":"post","actor":{"id":"id:twitter.com:8","preferredUsername":"bob"},"body":"lo…",` +
	`"long_object":{"body":"@cy long &amp; whole https://t.co/a","twitter_entities":{"user_mentions":[{"screen_name":"cy","id_str":"9"}],"urls":[{"url":"https://t.co/a","expanded_url":"https://bit.example/a"}]}},` +
	`"inReplyTo":{"link":"http://twitter.com/cy/statuses/39"},"geo":{"coordinates":[40.5,-105.25]},` +
	`"location":{"name":"Lyons","twitter_country_code":"US","link":"https://api.twitter.com/1.1/geo/id/p.json","geo":{"coordinates":[[[-106,40],[-105,41]]]}}}}`

func TestAGnipShare(t *testing.T) {
	p := onePost(t, gnipShare)
	assert.Equal(t, "RT @bob: @cy long & whole https://t.co/a", p.Text)
	assert.JSONEq(t, `{"id":"twitter:40","author":{"id":"twitter:8","handle":"bob"},"text":"@cy long & whole https://t.co/a","hashtags":[],"mentions":["cy"],"cashtags":[],
		"links":[{"url":"https://t.co/a","expanded_url":"https://zoo.example/a","status":200,"title":"T"}],"geo":{"lat":40.5,"lon":-105.25},
		"place":{"id":"p","name":"Lyons","country":"US","bbox":[-106,40,-105,41]},"reply_to":{"id":"twitter:39","author":{"id":"twitter:9","handle":"cy"},"text":""}}`, encode(t, p.RepostOf.Post))
	assertMatches(t, p, "from:7", "bio_location:lyons", "retweets_of:8", "url:zoo", "conversation_id:61")
}

func TestNoticesOfTwitterXAndGnip(t *testing.T) {
	for line, want := range map[string]string{
		`{"delete":{"status":{"id":303747490128207873,"user_id":7},"timestamp_ms":"1"}}`:             "deleted twitter:303747490128207873",
		`{"data":{"delete":{"tweet":{"id":"5","author_id":"7"},"event_at":"2022-12-23T12:34:56Z"}}}`: "deleted twitter:5",
		`{"id":"5","action":"delete","reason":"deleted"}`:                                            "deleted twitter:5",
		`{"objectType":"activity","verb":"delete","object":{"id":"tag:search.twitter.com,2005:5"}}`:  "deleted twitter:5",
		`{"verb":"delete","id":"tag:search.twitter.com,2005:5"}`:                                     "deleted twitter:5",
		`{"objectType":"activity","verb":"user_suspend","object":{"id":"tag:search.twitter.com:7"}}`: "user-hidden twitter:7",
		`{"data":{"drop":{"tweet":{"id":"5"}}}}`:                                                     "hidden twitter:5",
		`{"undrop":{"status":{"id_str":"5"}}}`:                                                       "unhidden twitter:5",
		`{"user_protect":{"id":7}}`:                                                                  "user-hidden twitter:7",
		`{"data":{"user_delete":{"user":{"id":"7"}}}}`:                                               "user-hidden twitter:7",
		`{"data":{"user_undelete":{"user":{"id":"7"}}}}`:                                             "user-unhidden twitter:7",
		`{"id":"5","action":"delete","reason":"scrub_geo"}`:                                          "geo-scrubbed twitter:5",
		`{"delete":{"favorite":{"tweet_id":5,"user_id":7}}}`:                                         "skipped",
		`{"limit":{"track":1}}`:                                                                      "skipped",
		`{"data":{"something_new":{"id":"5"}}}`:                                                      "skipped",
		`{"info":{"message":"Replay Request Completed"}}`:                                            "skipped",
		`{"error":{"message":"closing"}}`:                                                            "skipped",
		`{"errors":[{"title":"operational-disconnect"}]}`:                                            "skipped",
		`{"meta":{"result_count":0}}`:                                                                "skipped",
		`{"data":[],"meta":{}}`:                                                                      "skipped",
		`{"data":[{"id":"7","username":"ada"}]}`:                                                     "skipped",
		`{"event":"favorite","source":{},"target":{}}`:                                               "skipped",
	} {
		assert.Equal(t, []string{want}, summary(read(t, line)), line)
	}
	assert.Contains(t, read(t, `{"disconnect":{"code":4,"reason":"stall"}}`)[0].Notice, "stall")
}

func TestWhatIsPassedOverInATweetIsStillChecked(t *testing.T) {
	const start = `{"id_str":"1","text":"a","user":{"id":2,"screen_name":"b"},`
	for rest, want := range map[string]string{
		`"x":[1,]}`:                            "invalid JSON at byte",
		"\"x\":\"\xff\"}":                      "not UTF-8",
		"\"x\":1}\u00a0":                       "after top-level value",
		`"entities":{"urls":[{"url":1}]}}`:     `"entities.urls.0.url" has the wrong type`,
		`"edit_history":{"edit_tweet_ids":1}}`: `"edit_history.edit_tweet_ids" has the wrong type`,
		`"x":` + strings.Repeat("[", 100) + strings.Repeat("]", 100) + "}": "100 levels",
	} {
		d := network.Decoder{Format: network.Twitter}
		assert.ErrorContains(t, d.Decode(recordio.Record{Data: []byte(start + rest)})[0].Err, want)
	}
}
