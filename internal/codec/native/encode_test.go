package native_test

import (
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/post"
)

// fill sets about half of all that v holds, so that a field which the encoder does not know fails the test.
func fill(t *testing.T, rng *rand.Rand, v reflect.Value, depth int) {
	if v.Type() == reflect.TypeFor[post.Poll]() {
		v.Set(reflect.ValueOf(post.Poll{Options: []string{"a", "<b>"}})) // no decoder makes one without options
		return
	}
	if depth > 8 || depth > 0 && rng.IntN(3) == 0 {
		return
	}
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.UnixMicro(rng.Int64N(1e16)).In(time.FixedZone("", 1800*rng.IntN(3)))))
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		v.SetBytes([]byte("{ \"a\":\n[1.0, \"\\u00e9<\\/\"], \"a\": null }"))
	case kind == reflect.String:
		v.SetString([]string{"a", "12345678", "<é & 😀>\u2028", "a \"b\"\n\\", "seven..\x00", "\x7f"}[rng.IntN(6)])
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(rng.Int64N(1000) - 1)
	case v.CanFloat():
		v.SetFloat(rng.NormFloat64())
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, rng, v.Elem(), depth+1)
	case kind == reflect.Slice, kind == reflect.Array:
		if kind == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), rng.IntN(3), 2))
		}
		for i := range v.Len() {
			fill(t, rng, v.Index(i), depth+1)
		}
	default:
		require.Equal(t, reflect.Struct, kind)
		for i := range v.NumField() {
			fill(t, rng, v.Field(i), depth+1)
		}
	}
}

func TestEncoderWritesWhatTheTagsDescribe(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		var p post.Post
		fill(t, rng, reflect.ValueOf(&p).Elem(), 0)
		want, err := json.Marshal(&p, jsontext.AllowDuplicateNames(true))
		require.NoError(t, err)
		require.Equal(t, string(want), encode(t, &p))
	}
	for _, bad := range []post.Post{{Meta: []byte("{")}, {CreatedAt: time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)}} {
		kept, err := new(native.Encoder).Append([]byte("kept"), &bad)
		require.Error(t, err)
		require.Equal(t, "kept", string(kept))
	}
}

func FuzzAppendString(f *testing.F) {
	for _, seed := range []string{"", "12345678", "1234567\x00", "é\xff", "a long \"one\"\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		want, _ := jsontext.AppendQuote(nil, s)
		require.Equal(t, want, input.AppendString(nil, s))
	})
}
