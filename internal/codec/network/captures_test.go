package network_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/post"
)

// These tests read real captures a second time, with the standard library, and compare.

func captures(t testing.TB, patterns ...string) map[string][]byte {
	t.Helper()
	root := os.Getenv("MILLRACE_TESTDATA")
	if root == "" {
		t.Skip("MILLRACE_TESTDATA is not set")
	}
	files := map[string][]byte{}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join(root, "data", pattern))
		require.NotEmpty(t, paths, pattern)
		for _, path := range paths {
			data, err := os.ReadFile(path)
			require.NoError(t, err)
			if zipped, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
				data, err = io.ReadAll(zipped)
				require.NoError(t, err)
			}
			files[filepath.Base(path)] = data
		}
	}
	return files
}

// node is JSON of any shape.
type node struct{ value any }

func parse(data []byte) (n node) {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	if json.Valid(data) {
		_ = d.Decode(&n.value)
	}
	return n
}

// at returns the value at the first of the dotted paths that has one.
func (n node) at(paths ...string) node {
	for _, path := range paths {
		value := n.value
		for name := range strings.SplitSeq(path, ".") {
			object, _ := value.(map[string]any)
			value = object[name]
		}
		if value != nil {
			return node{value}
		}
	}
	return node{}
}

func (n node) text(paths ...string) string {
	if value := n.at(paths...).value; value != nil {
		return fmt.Sprint(value)
	}
	return ""
}

func (n node) has(path string) bool { return n.at(path).value != nil }

// all returns a list's elements, or else the value alone.
func (n node) all() (nodes []node) {
	list, isList := n.value.([]any)
	if !isList && n.value != nil {
		return []node{n}
	}
	for _, value := range list {
		nodes = append(nodes, node{value})
	}
	return nodes
}

func (n node) find(field, value string) node {
	for _, element := range n.all() {
		if element.text(field) == value {
			return element
		}
	}
	return node{}
}

// expected is an event as summary words it, and for a post its fields.
type expected struct {
	event, author, handle, text string
	links, rules                []string
}

var (
	unescape = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace
	tags     = regexp.MustCompile(`(?is)<(script|style|iframe|noscript)\b.*?</(script|style|iframe|noscript)>|<!--.*?-->|<[a-z/!?]("[^"]*"|[^>])*>`)
	anchors  = regexp.MustCompile(`(?i)<a\s[^>]*href="(https?://[^"]*)"[^>]*>`)
)

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

func fromHTML(source string) (e expected) {
	e.text = html.UnescapeString(tags.ReplaceAllString(source, ""))
	for _, a := range anchors.FindAllStringSubmatch(source, -1) {
		if !strings.Contains(a[0], `mention`) {
			e.links = append(e.links, strings.TrimSpace(html.UnescapeString(a[1])))
		}
	}
	return e
}

func tweet(id, author, handle, text string, urls node, expansions node) expected {
	e := expected{event: "posted twitter:" + id, author: "twitter:" + author, handle: handle, text: unescape(text),
		rules: []string{"from:" + author}}
	for _, u := range urls.all() {
		e.links = append(e.links, cmp.Or(expansions.find("url", u.text("url")).text("expanded_url"),
			u.text("unwound.url", "unwound_url", "expanded_url", "url")))
	}
	return e
}

func (e expected) reposting(original expected) expected {
	e.text = "RT @" + original.handle + ": " + original.text
	e.links = original.links
	e.rules = append(e.rules, "retweets_of:"+strings.TrimPrefix(original.author, "twitter:"))
	return e
}

func expectTwitter(n node) []expected {
	if n.has("delete") {
		return []expected{{event: "deleted twitter:" + n.text("delete.status.id_str")}}
	} else if n.has("status_withheld") {
		return []expected{{event: "hidden twitter:" + n.text("status_withheld.id")}}
	} else if n.has("user_withheld") {
		return []expected{{event: "user-hidden twitter:" + n.text("user_withheld.id")}}
	} else if n.has("scrub_geo") {
		return []expected{{event: "user-geo-scrubbed twitter:" + n.text("scrub_geo.user_id_str")}}
	} else if !n.has("user") {
		return []expected{{event: "skipped"}}
	}
	e := tweet(n.text("id_str"), n.text("user.id_str"), n.text("user.screen_name"),
		n.text("extended_tweet.full_text", "text"), n.at("extended_tweet.entities.urls", "entities.urls"), node{})
	if n.has("in_reply_to_status_id_str") {
		e.rules = append(e.rules, "to:"+n.text("in_reply_to_user_id_str"), "to:"+n.text("in_reply_to_screen_name"),
			"in_reply_to_tweet_id:"+n.text("in_reply_to_status_id_str"))
	}
	if n.has("retweeted_status") {
		e = e.reposting(expectTwitter(n.at("retweeted_status"))[0])
	}
	return []expected{e}
}

func expectGnip(n node) []expected {
	read := func(a node) expected {
		return tweet(strings.Split(a.text("id"), ":")[2], strings.Split(a.text("actor.id"), ":")[2], a.text("actor.preferredUsername"),
			a.text("long_object.body", "body"), a.at("long_object.twitter_entities.urls", "twitter_entities.urls"), n.at("gnip.urls"))
	}
	e := read(n)
	if n.has("inReplyTo") {
		e.rules = append(e.rules, "to:"+strings.Split(n.text("inReplyTo.link"), "/")[3])
	}
	if n.text("verb") == "share" {
		e = e.reposting(read(n.at("object")))
	}
	return []expected{e}
}

func expectX(n node) (all []expected) {
	if n.text("action") == "delete" {
		return []expected{{event: "deleted twitter:" + n.text("id")}}
	}
	read := func(t node) expected {
		return tweet(t.text("id"), t.text("author_id"),
			n.at("includes.users").find("id", t.text("author_id")).text("username"), t.text("text"), t.at("entities.urls"), node{})
	}
	for _, t := range n.at("data").all() {
		e := read(t)
		e.rules = append(e.rules, "conversation_id:"+t.text("conversation_id"))
		if t.at("referenced_tweets").find("type", "replied_to").has("id") {
			e.rules = append(e.rules, "to:"+t.text("in_reply_to_user_id"))
		}
		if original := n.at("includes.tweets").find("id", t.at("referenced_tweets").find("type", "retweeted").text("id")); original.has("id") {
			e = e.reposting(read(original))
		}
		all = append(all, e)
	}
	return all
}

func expectJetstream(n node) []expected {
	did := n.text("did")
	collection := n.text("commit.collection")
	record := n.at("commit.record")
	uri := "at://" + did + "/" + collection + "/" + n.text("commit.rkey")
	e := expected{event: "skipped"}
	switch n.text("commit.operation", "account.active") + " " + strings.TrimPrefix(collection, "app.bsky.") {
	case "true ":
		e.event = "user-unhidden " + did
	case "create actor.profile", "update actor.profile", "delete actor.profile":
		e.event = "user-labeled " + did
	case "delete feed.post", "delete feed.repost":
		e.event = "deleted " + uri
	case "create graph.follow":
		e.event = "followed " + did + " " + record.text("subject") + " " + uri
	case "delete graph.follow":
		e.event = "unfollowed " + did + " " + uri
	case "create feed.like":
		if subject := record.text("subject.uri"); strings.Contains(subject, "/app.bsky.feed.post/") {
			e.event = "liked " + did + " " + subject + " " + n.text("commit.rkey")
		}
	case "delete feed.like":
		e.event = "unliked " + did + " " + n.text("commit.rkey")
	case "create feed.repost":
		e = expected{event: "posted " + uri, author: did, rules: []string{"retweets_of_tweet_id:" + record.text("subject.uri")}}
	case "create feed.post":
		e = expected{event: "posted " + uri, author: did, text: record.text("text"), rules: []string{"from:" + did}}
		for _, facet := range record.at("facets").all() {
			if link := facet.at("features").all()[0]; link.has("uri") {
				e.links = append(e.links, link.text("uri"))
			}
		}
		if card := record.at("embed.external", "embed.media.external"); card.has("uri") {
			e.links = append(e.links, card.text("uri"))
		}
		if record.has("reply") {
			e.rules = append(e.rules, "to:"+strings.Split(record.text("reply.parent.uri"), "/")[2],
				"conversation_id:"+record.text("reply.root.uri"))
		}
	}
	return []expected{e}
}

func expectMastodon(n node) (all []expected) {
	switch {
	case n.text("event") == "update":
		n = parse([]byte(n.text("payload")))
	case n.text("event") == "delete":
		return []expected{{event: "deleted mastodon::" + n.text("payload")}}
	case n.has("event") || n.has("error"):
		return []expected{{event: "skipped"}}
	}
	for _, s := range n.all() {
		e := fromHTML(s.text("content"))
		e.event, e.author, e.handle = "posted "+s.text("uri"), s.text("account.url"), s.text("account.acct")
		if !strings.Contains(e.handle, "@") {
			e.handle += "@" + strings.Split(e.author, "/")[2]
		}
		e.rules = []string{"from:" + e.handle}
		all = append(all, e)
	}
	return all
}

func targets(p *post.Post) (links []string) {
	for _, l := range p.Links {
		links = append(links, cmp.Or(l.ExpandedURL, l.URL))
	}
	return links
}

func TestCapturesAgreeWithTheirOwnFields(t *testing.T) {
	for _, kind := range []struct {
		format network.Format
		files  []string
		expect func(node) []expected
	}{
		{network.Twitter, []string{"wire/twitter_v1/*.gz", "wire/twitter_v1/notices/*"}, expectTwitter},
		{network.Gnip, []string{"wire/gnip/*"}, expectGnip},
		{network.X, []string{"wire/x_v2/*"}, expectX},
		{network.Jetstream, []string{"wire/jetstream/*"}, expectJetstream},
		{network.Mastodon, []string{"wire/mastodon/*"}, expectMastodon},
	} {
		for name, data := range captures(t, kind.files...) {
			t.Run(name, func(t *testing.T) {
				records := [][]byte{data}
				if !json.Valid(data) {
					records = bytes.Split(data, []byte("\n"))
				}
				var want []expected
				for i, record := range records {
					if json.Valid(record) {
						want = append(want, kind.expect(parse(record))...)
					} else if len(bytes.TrimSpace(record)) > 0 {
						want = append(want, expected{event: fmt.Sprint("broken line ", i+1)})
					}
				}
				for _, f := range []network.Format{network.Auto, kind.format} {
					got := decodeAll(t, f, bytes.NewReader(data))
					require.Len(t, got, len(want))
					for i := range got {
						assertEvent(t, want[i], got[i], kind.format)
					}
				}
			})
		}
	}
}

func assertEvent(t *testing.T, want expected, got located, f network.Format) {
	t.Helper()
	if got.Kind == network.Broken {
		assert.Equal(t, want.event, fmt.Sprint("broken line ", got.line), got.Err)
		return
	}
	require.Equal(t, want.event, summary([]located{got})[0])
	if p := got.Post; p != nil {
		assert.Equal(t, f, got.Format)
		assert.Equal(t, []string{want.author, want.handle}, []string{p.Author.ID, p.Author.Handle})
		if f == network.Mastodon {
			assert.Equal(t, squeeze(want.text), squeeze(p.Text))
		} else {
			assert.Equal(t, want.text, p.Text)
		}
		assert.Subset(t, targets(p), want.links, p.ID)
		assert.Subset(t, want.links, targets(p), p.ID)
		assert.False(t, p.CreatedAt.IsZero())
		assert.True(t, json.Valid(got.Original))
		assertMatches(t, p, want.rules...)
	}
}

// BenchmarkTwitter decodes real tweets, beside encoding/json into a map.
func BenchmarkTwitter(b *testing.B) {
	var tweets [][]byte
	for _, data := range captures(b, "wire/twitter_v1/*.gz") {
		for line := range bytes.Lines(data) {
			if parse(line).has("user") {
				tweets = append(tweets, line)
			}
		}
	}
	var d network.Decoder
	for name, decode := range map[string]func([]byte) error{
		"millrace": func(line []byte) error { return d.Decode(recordio.Record{Data: line})[0].Err },
		"map":      func(line []byte) error { return json.Unmarshal(line, new(map[string]any)) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if err := decode(tweets[i%len(tweets)]); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
