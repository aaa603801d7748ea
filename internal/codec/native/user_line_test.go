package native

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/post"
)

func FuzzUserLine(f *testing.F) {
	f.Add([]byte(`{"type":"block","user":"a","target":"b","suspends":[{"follower":"b","reposts":true,"replies":false}]}`))
	f.Add([]byte(`{"type":"handle","handle":"a","until":"2020-01-02T03:04:05.006Z"}`))
	f.Add([]byte(`{"type":"withheld","content":{"id":"p","author":"a","text":""}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		line, err := DecodeUserLine(data)
		if err != nil {
			return
		}
		encoded, err := line.Encode()
		require.NoError(t, err)
		again, err := DecodeUserLine(encoded)
		require.NoError(t, err)
		twice, err := again.Encode()
		require.NoError(t, err)
		require.Equal(t, string(encoded), string(twice))
	})
}

func FuzzAsStored(f *testing.F) {
	f.Add([]byte(`{"as_stored":{"mentions":["a"],"own_words":true,"removed_from":["g"]},"id":"p","author":"a"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var p, again post.Post
		notes, err := new(Decoder).DecodeAsStored(data, &p)
		if err != nil || notes == nil {
			return
		}
		body, err := new(Encoder).Append(nil, &p)
		if err != nil {
			return
		}
		line, err := AppendAsStored(nil, body, notes)
		require.NoError(t, err)
		read, err := new(Decoder).DecodeAsStored(line, &again)
		require.NoError(t, err)
		require.ElementsMatch(t, notes.Mentions, read.Mentions)
		require.Equal(t, p.ID, again.ID)
	})
}
