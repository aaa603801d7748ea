package native_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/post"
)

const fullPost = `{"id":"p","author":{"id":"a","handle":"h","name":"N","bio":"b","location":"l","verified":true,` +
	`"followers_count":0,"following_count":2,"posts_count":3,"listed_count":4},"text":"<b> \"é\"\n","created_at":"2026-01-31T09:30:00.5Z",` +
	`"version":2,"title":"t","content_warning":"c","url":"u","type":"like","lang":"en","langs":["en"],"hashtags":[],"mentions":["m"],"cashtags":["c"],` +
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
		`"2026-01-31T10:30:00+01:00"`, `"2026-01-31 09:30"`, `"2026-01-31t09:30:00z"`, `"2026/01/31 09:30:00"`, `"2026-01-31 09:30:00 UTC"`, `"2026-01-31 10:30:00+01"`,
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
		native.MaxIDBytes:   func(n int) string { return `"text":"","id":"` + strings.Repeat("x", n) + `"` },
		native.MaxNesting:   func(n int) string { return `"text":"[[[","x":` + strings.Repeat("[", n-1) + strings.Repeat("]", n-1) },
	} {
		_, err := decode(`{"author":"a",` + spell(limit) + `}`)
		require.NoError(t, err)
		_, err = decode(`{"author":"a",` + spell(limit+1) + `}`)
		var over *native.LimitError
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

// readAll gives each record as its line and its compacted JSON, or "bad".
func readAll(r io.Reader) (got []string, err error) {
	records, err := native.NewReader(r, nil)
	for err == nil {
		var record native.Record
		if record, err = records.Next(); err == nil {
			var compact bytes.Buffer
			if json.Compact(&compact, record.Data) != nil {
				compact.WriteString("bad")
			}
			got = append(got, fmt.Sprint(record.Line, " ", compact.String()))
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return got, err
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const a, b = `{"a":"é}\""}`, `{"b":[{}]}`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(a + "\r\n" + b + "\r\n")
	require.NoError(t, err)
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = zipper.Write([]byte(a + "\n" + b))
	require.NoError(t, zipper.Close())
	long := `"` + strings.Repeat("x", native.MaxLineBytes-2) + `"`

	for name, c := range map[string]struct {
		file string
		want []string
	}{
		"empty":             {"", nil},
		"empty array":       {"[]\n", nil},
		"marks and blanks":  {"\ufeff" + a + "\r\n\r\n \n\ufeff" + b, []string{"1 " + a, "4 " + b}},
		"UTF-16":            {utf16, []string{"1 " + a, "2 " + b}},
		"gzip":              {zipped.String(), []string{"1 " + a, "2 " + b}},
		"array":             {"[" + a + ",\n" + b + "]", []string{"1 " + a, "2 " + b}},
		"indented":          {"{\n \"a\": \"é}\\\"\"\n}\n{\n \"b\": [{}]\n}\n", []string{"1 " + a, "4 " + b}},
		"wrapped":           {"{\n\"rules\": [\n" + a + "," + b + "],\n\"meta\":{\"n\":2}\n}\n", []string{"3 " + a, "3 " + b}},
		"broken first line": {"{\n" + a + "\n", []string{"1 bad", "2 " + a}},
		"array cut short":   {"[" + a + ",\n{\"cut\":\"sho\n" + b + "]", []string{"1 " + a, "2 bad", "3 " + b}},
		"array of numbers":  {"[1]\n" + a + "\n", []string{"1 [1]", "2 " + a}},
		"longest line":      {long + "\r\n" + a, []string{"1 " + long, "2 " + a}},
		"too long a line":   {long + " \n" + a, []string{"1 bad", "2 " + a}},
	} {
		got, err := readAll(strings.NewReader(c.file))
		require.NoError(t, err, name)
		assert.True(t, assert.ObjectsAreEqual(c.want, got), "%s: got %.200q", name, got)
	}

	_, err = readAll(bytes.NewReader(zipped.Bytes()[:zipped.Len()-4]))
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func TestRuleFiles(t *testing.T) {
	read := func(file string, plain bool) (got []string) {
		for r, err := range native.ReadRules(strings.NewReader(file), plain) {
			if err != nil {
				got = append(got, err.Error())
			} else {
				got = append(got, fmt.Sprintf("%d %s|%s|%s", r.Line, r.ID, r.Value, r.Tag))
			}
		}
		return got
	}
	assert.Equal(t, []string{"1 |a b|", "3 |#c|", "4 |d|"}, read("\ufeff a b\r\n\r\n#c\rd", true))
	assert.Equal(t, []string{"1 7|a|t", `line 2: the JSON value has no "value"`, "3 |b|"},
		read(`{"id":7,"value":"a","tag":"t","tree":[]}`+"\n{}\n"+`{"Value":"b","tag":null}`, false))
	assert.Equal(t, []string{"2 |a|", "3 |b|"}, read("{\"rules\":[\n{\"value\":\"a\"},\n{\"value\":\"b\"}]}", false))
	assert.Equal(t, []string{"3 |a|", "4 |b|"}, read("{\n\"sent\":1,\"rules\":[\n{\"value\":\"a\"},\n{\"value\":\"b\"}]}", false))
	assert.Contains(t, read("otter", false)[0], ".txt")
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
	require.Equal(t, encode(t, p), encode(t, &again), line)
}

func FuzzDecode(f *testing.F) {
	f.Add(fullPost)
	f.Add(`{"author":1,"text":"\ud83d #a","poll":["a"],"place":"x","created_at":1769851800,"meta":{"a":"\ud83d","a":1}}`)
	f.Add(`{"add":[{"value":"a"}],"delete":[1],"hidden":true}`)
	f.Fuzz(func(t *testing.T, line string) {
		_, _ = native.ParseRuleChange([]byte(line))
		if patch, err := native.ParsePatch([]byte(line)); err == nil {
			_, _ = patch.Apply(&post.Post{Author: post.Author{ID: "a"}})
		}
		requireRoundTrip(t, line)
	})
}

func FuzzReader(f *testing.F) {
	for _, seed := range []string{"{}\n{}", "[{},\n{\"a\":\"\\\"\"}]", "{\"rules\":[{\"value\":\"a\"}],\"x\":1}", "{\n\"a\":1}", "\xff\xfe{\x00}\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		whole, err := readAll(strings.NewReader(file))
		trickled, trickleErr := readAll(iotest.OneByteReader(strings.NewReader(file)))
		require.Equal(t, err, trickleErr)
		require.Equal(t, whole, trickled)
		for r, err := range native.ReadRules(strings.NewReader(file), false) {
			require.True(t, err != nil || r.Line > 0)
		}
	})
}
