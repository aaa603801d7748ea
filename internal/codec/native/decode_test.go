package native_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/post"
)

const fullPost = `{"id":"p","author":{"id":"a","handle":"h","name":"N","bio":"b","location":"l","verified":true,"bot":true,` +
	`"followers_count":0,"following_count":2,"posts_count":3,"listed_count":4},"text":"<b> \"é\"\n","created_at":"2026-01-31T09:30:00.5Z",` +
	`"version":2,"title":"t","content_warning":"c","labels":["sensitive"],"url":"u","type":"like","lang":"en","langs":["en"],"hashtags":[],"mentions":["m"],"cashtags":["c"],` +
	`"links":[{"url":"u","expanded_url":"e","status":200,"title":"t","description":"d"}],"media":[{"type":"image","url":"u","alt":"a"}],` +
	`"poll":{"options":["x"]},"geo":{"lat":0,"lon":-1.5},"place":{"id":"i","name":"n","full_name":"f","country":"FR","bbox":[1,2,3,4]},` +
	`"reply_to":"r","repost_of":{"id":"o","author":{"id":"b"},"text":"<x>"},"quote_of":"q","conversation_id":"c","feeds":["group:1"],` +
	`"visibility":"followers","source":"s","app":"a","nullcast":true,"meta":{"big":12345678901234567890}}`

func decode(line string) (*post.Post, error) {
	p := new(post.Post)
	return p, new(native.Decoder).Decode([]byte(line), p)
}

func encode(t *testing.T, p *post.Post) string {
	t.Helper()
	encoded, err := new(native.Encoder).Append(nil, p)
	require.NoError(t, err)
	return string(encoded)
}

func TestEveryFieldSurvivesARoundTrip(t *testing.T) {
	p, err := decode(fullPost)
	require.NoError(t, err)
	assert.Equal(t, fullPost, encode(t, p)) //nolint:testifylint // the exact bytes matter

	var standard post.Post
	require.NoError(t, json.Unmarshal([]byte(fullPost), &standard))
	assert.Equal(t, p, &standard)
}

func TestLooseSpellingsGiveTheSamePost(t *testing.T) {
	p, err := decode(`{"ID":1234567890123456789,"Author":7,"TEXT":"cut \ud83d","hashtags":["#a"],"links":["u"],"geo":{"latitude":"1","lng":2},"lang":" en ","title":null,"extra":[{}]}`)
	require.NoError(t, err)
	assert.JSONEq(t, `{"id":"1234567890123456789","author":{"id":"7"},"text":"cut \ufffd","lang":"en","hashtags":["a"],"links":[{"url":"u"}],"geo":{"lat":1,"lon":2}}`, encode(t, p))

	for _, spelling := range []string{
		`"2026-01-31T10:30:00+01:00"`, `"2026-01-31 09:30"`, `"2026-01-31t09:30:00z"`, `"2026/01/31 09:30:00"`,
		`"2026-01-31 09:30:00 UTC"`, `"2026-01-31 10:30:00+01"`,
		`"Sat Jan 31 09:30:00 +0000 2026"`, `"Sat, 31 Jan 2026 09:30:00 GMT"`, `"31 Jan 2026 09:30"`, `1769851800`, `"1769851800000"`,
	} {
		p, err := decode(`{"author":"a","text":"","created_at":` + spelling + `}`)
		if assert.NoError(t, err) {
			assert.Equal(t, int64(1769851800), p.CreatedAt.Unix(), spelling)
		}
	}
}

func TestBadPostsNameTheCause(t *testing.T) {
	with := func(fields string) string { return `{"author":"a","text":"x",` + fields + `}` }
	for line, cause := range map[string]string{
		`{"author":"a","text":"x"`:                 "ends too soon",
		`{"author":"a",,}`:                         "invalid JSON at byte 15",
		`[1]`:                                      "must be an object",
		`{"text":"x"}`:                             `"author" is missing`,
		`{"author":"a","txet":"x"}`:                `"text" is missing`,
		with(`"id":"a"`) + with(`"id":"b"`):        "line of its own",
		with(`"title":5`):                          `"title" must be a string`,
		with(`"id":1.2e18`):                        "whole number",
		with(`"id":"a\u0000"`):                     "control character",
		with(`"title":"caf` + "\xe9\""):            "UTF-8",
		with(`"created_at":"01/02/2026"`):          "two ways",
		with(`"geo":{"lat":91,"lon":0}`):           `"geo.lat" must be a number from -90 to 90`,
		with(`"geo":{"lat":1}`):                    `both "lat" and "lon"`,
		with(`"visibility":"secret"`):              `"public" or "followers"`,
		with(`"lang":"en."`):                       "not a language code",
		with(`"id":"a"`) + "\r" + with(`"id":"b"`): "carriage return",
		with(`"meta":[]`):                          `"meta" must be an object`,
		with(`"quote_of":{"langs":"en"}`):          `"quote_of.langs" must be a list`,
	} {
		_, err := decode(line)
		assert.ErrorContains(t, err, cause, line)
	}
}

func TestLimitsOfAPost(t *testing.T) {
	for limit, spell := range map[int]func(n int) string{
		native.MaxTextBytes: func(n int) string { return `"text":"` + strings.Repeat("x", n) + `"` },
		input.MaxIDBytes:    func(n int) string { return `"text":"","id":"` + strings.Repeat("x", n) + `"` },
		input.MaxNesting:    func(n int) string { return `"text":"[[[","x":` + strings.Repeat("[", n-1) + strings.Repeat("]", n-1) },
	} {
		_, err := decode(`{"author":"a",` + spell(limit) + `}`)
		require.NoError(t, err)
		_, err = decode(`{"author":"a",` + spell(limit+1) + `}`)
		var over *input.LimitError
		require.ErrorAs(t, err, &over)
	}
}

func TestPatchFindsEntitiesAgainUnlessTheyWereGiven(t *testing.T) {
	old, err := decode(`{"author":"a","text":"#one @bob","mentions":["carol"],"lang":"en","title":"t","meta":{"a":1,"b":12345678901234567890}}`)
	require.NoError(t, err)
	new(native.Encoder).Complete(old)
	patch, err := native.ParsePatch([]byte(`{"text":"#two @dan","lang":"fr","title":null,"meta":{"a":null},"hidden":true}`))
	require.NoError(t, err)
	edited, err := patch.Apply(old)
	require.NoError(t, err)
	assert.Equal(t, `{"id":"","author":{"id":"a"},"text":"#two @dan","lang":"fr","langs":["fr"],"hashtags":["two"],"mentions":["carol"],"meta":{"b":12345678901234567890}}`, encode(t, edited)) //nolint:testifylint // JSONEq rounds numbers
	assert.True(t, *patch.Hidden)
}

// Whatever is accepted must read the same once it is stored, whichever field is blank or of an odd shape.
func TestEveryAcceptedPostCanBeReadBack(t *testing.T) {
	values := []string{`""`, `" "`, `"# #a"`, `null`, `0`, `{}`, `[]`, `{"url":""}`, `{"id":""}`, `{"options":[""]}`, `{"links":[""]}`}
	for field := range reflect.TypeFor[post.Post]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		for _, value := range values {
			requireRoundTrip(t, fmt.Sprintf(`{"author":"a","text":"b",%q:%s}`, name, value))
			requireRoundTrip(t, fmt.Sprintf(`{"author":"a","text":"b",%q:[%s]}`, name, value))
		}
	}
	p, err := decode(`{"author":"a","text":"b","place":"","links":["","c"],"hashtags":["# d"]}`)
	require.NoError(t, err)
	assert.JSONEq(t, `{"id":"","author":{"id":"a"},"text":"b","links":[{"url":"c"}],"hashtags":["d"]}`, encode(t, p))
}

func requireRoundTrip(t *testing.T, line string) {
	p, err := decode(line)
	if err != nil {
		return
	}
	require.True(t, json.Valid(bytes.TrimSpace([]byte(line))))
	new(native.Encoder).Complete(p)
	var again post.Post
	require.NoError(t, new(native.Decoder).DecodeStored([]byte(encode(t, p)), &again), line)
	var viewer native.Decoder
	for range 2 { // the second uses the first one's memory
		var viewed post.Post
		require.NoError(t, viewer.View([]byte(encode(t, p)), &viewed), line)
		require.Equal(t, again, viewed, line)
	}
	require.Equal(t, encode(t, p), encode(t, &again), line)
}

func FuzzDecode(f *testing.F) {
	f.Add(fullPost)
	f.Add(`{"author":1,"text":"\ud83d #a","poll":["a"],"place":"x","created_at":1769851800,"meta":{"a":"\ud83d","a":1}}`)
	f.Add(`{"add":[{"value":"a"}],"delete":[1],"hidden":true}`)
	f.Fuzz(func(t *testing.T, line string) {
		_, _ = rulefile.ParseRuleChange([]byte(line))
		if patch, err := native.ParsePatch([]byte(line)); err == nil {
			_, _ = patch.Apply(&post.Post{Author: post.Author{ID: "a"}})
		}
		requireRoundTrip(t, line)
	})
}
