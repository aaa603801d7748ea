package native

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/post"
)

func FuzzProfile(f *testing.F) {
	f.Add(`{"handle":"otter","name":"","verified":false,"followers_count":3,"pinned":["a","b","a"]}`)
	f.Add(`{"id":"bob","bio":null,"pinned":null}`)
	f.Fuzz(func(t *testing.T, text string) {
		_ = DecodeProfile([]byte(text), new(post.Author)) // it must not panic
		patch, err := ParseProfilePatch([]byte(text))
		if err != nil {
			return
		}
		stored, err := PatchProfile("ada", []byte(`{"id":"ada","bio":"Swims"}`), patch)
		if err != nil {
			return
		}
		var read post.Author
		require.NoError(t, DecodeProfile(stored, &read))
		require.Equal(t, "ada", read.ID)
		pinned, err := PinnedIn(stored)
		require.NoError(t, err)
		require.LessOrEqual(t, len(pinned), MaxPinned)
	})
}
