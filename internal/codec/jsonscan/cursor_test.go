package jsonscan_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/jsonscan"
)

// walk reads every token beside the library, and requires the same of each.
func walk(t *testing.T, c *jsonscan.Cursor, d *jsontext.Decoder) {
	next := func() jsontext.Token {
		token, err := d.ReadToken()
		require.NoError(t, err)
		return token
	}
	require.Equal(t, d.PeekKind(), c.Kind())
	switch c.Kind() {
	case '{':
		c.Enter()
		next()
		for name, ok := c.Field(); ok; name, ok = c.Field() {
			requireSameText(t, next().String(), name)
			walk(t, c, d)
		}
		next()
	case '[':
		next()
		for c.Enter(); c.Element(); {
			walk(t, c, d)
		}
		next()
	case '"':
		requireSameText(t, next().String(), c.String())
	default:
		require.Equal(t, next().String(), c.Raw())
	}
	require.NoError(t, c.Err())
	require.Equal(t, d.StackDepth(), c.Depth())
	require.Equal(t, d.StackPointer(), c.Pointer())
}

// The cursor leaves invalid UTF-8 as it is, since callers refuse it beforehand.
func requireSameText(t *testing.T, want, got string) {
	require.Equal(t, []rune(want), []rune(got))
}

func FuzzCursorEqualsTheLibrary(f *testing.F) {
	for _, seed := range []string{
		` { "a" : [ 1, -0.5e+7, true, false, null, {}, [] ], "\u00e9\n" : "\ud83d\ude00 \ud83d é\/ and some more" } `,
		``, `{`, `[1,]`, `[,1]`, `{,}`, `{"a":1,}`, `{"a"}`, `{"a":}`, `{1:2}`, `[1 2]`, `[}`, `{"a":1]`, `[[]{}]`, `01`,
		`[01]`, `-`, `1.`, `1e`, `.5`,
		`nul`, `"\x"`, `"\u12g4"`, `"\u12`, `"a`, `"\`, "\"a\tb\"", "\"\xff\"", "[\x00]", `" !#[]"`,
		strings.Repeat("[", 10000) + strings.Repeat("]", 10000), strings.Repeat("[", 10001) + strings.Repeat("]", 10001),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		decoder := func() *jsontext.Decoder {
			return jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		}
		want, err := decoder().ReadValue()
		var c jsonscan.Cursor
		c.Reset(text)
		got := c.Raw()
		require.Equal(t, err, c.Err())
		if err != nil {
			return
		}
		require.Equal(t, string(want), got)
		c.Reset(text)
		if len(text) < 500 {
			walk(t, &c, decoder())
		}
	})
}

func TestValuesMayBeLeftUnread(t *testing.T) {
	var c jsonscan.Cursor
	c.Reset(`{"a": {"x":[1]}, "b": 2, "c": [tru]}`)
	c.Kind()
	c.Enter()
	var names string
	for name, ok := c.Field(); ok; name, ok = c.Field() {
		names += name
		c.Kind()
	}
	require.Equal(t, "abc", names)
	require.Equal(t, 3, c.Deepest())
	require.ErrorContains(t, c.Err(), "literal true", "what is passed over is still checked")
}
