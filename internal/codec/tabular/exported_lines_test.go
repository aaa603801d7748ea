package tabular_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/codec/tabular"
)

func TestFollowsAsJSON(t *testing.T) {
	objects := []string{`{"follower":"ada","followed":7,"note":[1]}`, `{"Follower":"ada","feed":"group","reposts":false,"replies":null}`}
	want := []tabular.Follow{{Follower: "ada", Followed: "7"}, {Follower: "ada", Followed: "group", Feed: true, NoReposts: true}}
	for _, file := range []string{"\ufeff\r\n" + strings.Join(objects, "\r\n\r\n"), "[\n " + strings.Join(objects, ",\n ") + "\n]"} {
		var got []tabular.Follow
		for f, err := range tabular.ReadFollows(strings.NewReader(file)) {
			require.NoError(t, err)
			f.Line = 0
			got = append(got, f)
		}
		assert.Equal(t, want, got)
	}
	for line, want := range map[string]string{
		`{"follower":"a"}`:                              `either "followed" or "feed"`,
		`{"follower":"a","followed":"b","feed":"c"}`:    `either "followed" or "feed"`,
		`{"follower":"a","followed":"b","replies":"?"}`: `"replies" must be true or false`,
		`{"follower":"a","followed":1.2e17}`:            "whole number",
		`{"follower":"a",`:                              "ends too soon",
	} {
		got, err := readFollows(strings.NewReader(line + "\n" + `{"follower":"y","followed":"z"}`))
		require.NoError(t, err)
		assert.Contains(t, got[0], want)
		assert.Equal(t, "y>z", got[1])
	}
	got, err := readFollows(strings.NewReader("{1-2} {3-4}"))
	require.NoError(t, err)
	assert.Equal(t, []string{"{1-2}>{3-4}"}, got)
}

func FuzzExportedLines(f *testing.F) {
	f.Add(`{"stream":"s","settings":{"kind":"links"}}` + "\n" + `{"stream":"s","id":1,"value":"a \"b\"","tag":"t"}` + "\n{")
	f.Add(`[{"follower":"a","feed":"\u00e9","replies":false},{"follower":"a","followed":"b","feed":true}]`)
	f.Fuzz(func(t *testing.T, file string) {
		for follow, err := range tabular.ReadFollows(strings.NewReader(file)) {
			if err != nil || follow.Err != nil {
				continue
			}
			follow.Line = 1
			for again, err := range tabular.ReadFollows(bytes.NewReader(tabular.AppendFollowJSON(nil, follow))) {
				require.NoError(t, err)
				require.Equal(t, follow, again)
			}
		}
		for line, err := range rulefile.ReadStreamLines(strings.NewReader(file)) {
			if _, bad := errors.AsType[*input.LineError](err); bad || line.Value == "" {
				continue
			}
			line.Line = 1
			for again, err := range rulefile.ReadStreamLines(bytes.NewReader(rulefile.AppendStreamRule(nil, line.Stream, line.Rule))) {
				require.NoError(t, err)
				require.Equal(t, line, again)
			}
		}
	})
}
