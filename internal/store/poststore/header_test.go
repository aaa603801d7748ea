package poststore

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/pack"
)

func FuzzHeader(f *testing.F) {
	h := Header{Author: "ada", Private: true, RepostOf: "p", CopyBy: "bob", Feeds: []string{"g"},
		Mentions: []string{"a", "b"}, Carried: []string{"bob"}, ImportedAt: 7,
		OwnWords: true, Backdated: []Feed{BackdatedFeed("g", 9)}}
	h.Targets[Quote] = Target{ID: "q", Author: "cy", Refused: true}
	f.Add(h.Append(nil))
	f.Add([]byte{headerVersion + 1})
	f.Fuzz(func(t *testing.T, data []byte) {
		read, err := DecodeHeader(data)
		if len(data) > 0 && data[0] > headerVersion {
			require.ErrorIs(t, err, pack.ErrNewer)
		}
		if err != nil {
			return
		}
		again, err := DecodeHeader(read.Append(nil))
		require.NoError(t, err)
		require.Equal(t, read, again)
		require.Equal(t, read.Author, string(peekHeader(data).author))
		require.Equal(t, read.RepostOf != "", IsRepost(data))
		isLasting := read.RepostOf == "" && !read.Unstored && read.ExpiresAt == 0
		require.Equal(t, isLasting && read.Author != "", len(LastingAuthor(data)) > 0)
	})
}
