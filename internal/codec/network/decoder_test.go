package network_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

type located struct {
	network.Event
	line int
}

// decodeAll reads a file as an ingest does, and copies what the decoder would reuse.
func decodeAll(t testing.TB, f network.Format, r io.Reader) (events []located) {
	t.Helper()
	records, err := recordio.NewPostReader(r, f == network.Feed, nil)
	require.NoError(t, err)
	d := network.Decoder{Format: f}
	for {
		record, err := records.Next()
		if errors.Is(err, io.EOF) {
			return events
		}
		require.NoError(t, err)
		for _, e := range d.Decode(record) {
			e.Original = []byte(string(e.Original))
			if e.Post != nil {
				e.Post = new(*e.Post)
			}
			events = append(events, located{e, record.Line})
		}
	}
}

func read(t testing.TB, file string) []located {
	t.Helper()
	return decodeAll(t, network.Auto, strings.NewReader(file))
}

func onePost(t *testing.T, file string) *post.Post {
	t.Helper()
	events := read(t, file)
	require.Len(t, events, 1)
	require.NoError(t, events[0].Err)
	require.NotNil(t, events[0].Post)
	return events[0].Post
}

func encode(t testing.TB, p *post.Post) string {
	t.Helper()
	encoded, err := new(native.Encoder).Append(nil, p)
	require.NoError(t, err)
	return string(encoded)
}

// summary gives each event as its kind and what it concerns.
func summary(events []located) (all []string) {
	kinds := strings.Fields("skipped broken posted edited deleted hidden unhidden user-hidden user-unhidden user-erased followed unfollowed " +
		"geo-scrubbed user-geo-scrubbed user-labeled liked unliked")
	for _, e := range events {
		line := kinds[e.Kind] + " " + e.ID + " " + e.Target
		if e.HasPost() {
			line += e.Post.ID
		} else if e.Err != nil {
			line += e.Err.Error()
		} else {
			line += " " + e.Alias
		}
		all = append(all, strings.Join(strings.Fields(line), " "))
	}
	return all
}

// assertMatches checks rules against a post. One that starts with "!" must not match.
func assertMatches(t *testing.T, p *post.Post, rules ...string) {
	t.Helper()
	for _, value := range rules {
		value, negated := strings.CutPrefix(value, "!")
		r, err := rule.Parse(value)
		require.NoError(t, err, value)
		assert.Equal(t, !negated, r.Matches(p), value)
	}
}

var samples = map[network.Format]string{
	network.Native: `{"id":"n","author":"ada","text":"hi"}`, network.Twitter: longTweet, network.X: xLine, network.Gnip: gnipShare,
	network.Jetstream: jetstreamPost, network.Mastodon: status, network.Feed: jsonFeed,
}

func TestFormatsAreToldApartInAnyOrder(t *testing.T) {
	for first, a := range samples {
		for second, b := range samples {
			alone := append(read(t, a), decodeAll(t, second, strings.NewReader(b))...)
			mixed := read(t, a+"\r\n"+b)
			require.Equal(t, summary(alone), summary(mixed))
			assert.Equal(t, first, mixed[0].Format)
			assert.Equal(t, second, mixed[len(mixed)-1].Format)
		}
	}
}

func TestANativePostMayHaveFieldsThatNetworksUse(t *testing.T) {
	for _, field := range []string{
		`"id_str":"1"`, `"data":{"id":"1","text":"x"}`, `"delete":{"status":{"id":1}}`, `"event":"update"`, `"error":"x"`,
		`"items":[]`, `"time_us":1`, `"results":[]`,
		`"user":{"screen_name":"x"}`, `"verb":"like","objectType":"note"`, `"spoiler_text":""`, `"public_metrics":{}`,
		`"retweet_count":1,"limit":3`, `"gnip":{}`,
	} {
		for _, before := range []string{samples[network.Native], longTweet} {
			events := read(t, before+"\n{"+field+`,"id":"1","author":{"id":"7"},"text":"hi"}`)
			assert.Equal(t, []string{"posted 1"}, summary(events[1:]), field)
		}
	}
}

func TestWhatIsNoPostIsRefusedByName(t *testing.T) {
	for line, reason := range map[string]string{
		`{"text":"hi","user":"ada"}`:                                    `"author" is missing`,
		`{"text":"hi","error":"none"}`:                                  `"author" is missing`,
		`{"colour":"red"}`:                                              `"author" is missing`,
		`{"author":"a","text":"x","geo":[1]}`:                           `"geo" must be an object`,
		`{"id_str":"1","text":"hi"}`:                                    `read as twitter: "user" is missing`,
		`{"id_str":"1","text":7}`:                                       `"text" has the wrong type`,
		`{"id_str":"1.2e18","text":""}`:                                 `is not a whole number`,
		`{"delete":{"status":{}}}`:                                      `"delete" has no id`,
		`{"data":{"text":"hi"}}`:                                        `"id" is missing`,
		`{"event":"update","payload":"{"}`:                              `"payload" is not a status`,
		`{"time_us":1,"kind":"commit","commit":{"operation":"create"}}`: `"did" is missing`,
		longTweet[:200]:                                                 "it ends too soon",
		longTweet + longTweet:                                           "invalid JSON",
		longTweet + "\r" + longTweet:                                    "carriage return alone",
		"<html>":                                                        "not RSS, Atom or JSON Feed",
		`<opml version="1"></opml>`:                                     "millrace sources import",
		"<rss><channel><item><title>x":                                  "read as feed",
		`{"id_str":"1","text":"` + "\xff" + `"}`:                        "not UTF-8",
		`{"id_str":"1","x":` + strings.Repeat("[", 101):                 "100 levels",
		`{"id_str":"1","user":{"id":2},"text":"` + strings.Repeat("x", native.MaxTextBytes+1) + `"}`: "256 KiB",
		"<rss>" + strings.Repeat(" ", recordio.MaxDocumentBytes):                                     "16 MiB",
	} {
		events := read(t, line)
		require.Len(t, events, 1)
		assert.ErrorContains(t, events[0].Err, reason, "%.60s", line)
	}
	assert.ErrorContains(t, decodeAll(t, network.Native, strings.NewReader(xLine))[0].Err, `"author" is missing`)
	assert.ErrorContains(t, decodeAll(t, network.Mastodon, strings.NewReader(samples[network.Native]))[0].Err, `"uri" is missing`)
	_, err := network.ParseFormat("csv")
	assert.ErrorContains(t, err, network.Names)
}

func TestABrokenFirstLineCostsOnlyItself(t *testing.T) {
	for _, first := range []string{`:"photo"}`, ":null}", "id: 7", "<html>", "<b>otter</b>", "[1"} {
		got := summary(read(t, first+"\n"+samples[network.Native]+"\n"+samples[network.Native]))
		assert.Equal(t, []string{"posted n", "posted n"}, got[max(len(got)-2, 0):], first)
	}
}

func TestListsAndPagesGiveEachPostItsOwnBytes(t *testing.T) {
	native := samples[network.Native]
	for file, want := range map[string][]string{
		`{"statuses":[` + longTweet + `,{"id_str":"9"}],"search_metadata":{}}`: {longTweet, ""},
		`{"results":[` + gnipShare + `],"next":"x"}`:                           {gnipShare},
		"[" + status + "]\n[" + status + "]":                                   {status, status},
		native + "\n[" + status + "," + native + "]":                           {native, status, native},
		`{"data":[` + native + `]}`:                                            {native},
		`{"data":[{"id":"1","text":"a"},{"id":"2","text":"b"}]}`:               {`{"id":"1","text":"a"}`, `{"id":"2","text":"b"}`},
		xLine: {xLine},
	} {
		var got []string
		for _, e := range read(t, file) {
			got = append(got, string(e.Original))
		}
		assert.Equal(t, want, got)
	}
}

func TestDetectionAddsNoWorkToNativePosts(t *testing.T) {
	record := recordio.Record{Data: []byte(`{"id":"n","author":"ada","text":"hi","extra":1,"Data":{}}`)}
	var native native.Decoder
	var auto network.Decoder
	var p post.Post
	want := testing.AllocsPerRun(100, func() { _ = native.Decode(record.Data, &p) })
	assert.InDelta(t, want, testing.AllocsPerRun(100, func() { auto.Decode(record) }), 0)
}

func FuzzDecode(f *testing.F) {
	for _, seed := range samples {
		f.Add(seed)
	}
	for _, seed := range []string{rss, atom, xPage, serverSent, `{"delete":{"status":{"id":1}}}`, `<opml><outline xmlUrl="x"/></opml>`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		_, _ = network.ReadOPML([]byte(file))
		if strings.HasPrefix(file, "\x1f\x8b") {
			return
		}
		events := read(t, file)
		require.Equal(t, summary(events), summary(decodeAll(t, network.Auto, iotest.OneByteReader(strings.NewReader(file)))))
		for _, e := range events {
			if e.HasPost() {
				require.NotEmpty(t, e.Post.Author.ID)
				require.NoError(t, new(native.Decoder).DecodeStored([]byte(encode(t, e.Post)), new(post.Post)), fmt.Sprint(e.Format))
				require.True(t, len(e.Original) == 0 ||
					jsontext.Value(e.Original).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) ||
					e.Format == network.Native)
			}
		}
	})
}
