package stars

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/pack"
)

func TestAStarIsReadBackUnlessItsFormatIsNewer(t *testing.T) {
	sent := star{post: "p", user: "bob", author: "ada"}
	e := sent.event(starred)
	read, err := starOf(e)
	require.NoError(t, err)
	require.Equal(t, sent, read)

	e.Body[0]++
	_, err = starOf(e)
	require.ErrorIs(t, err, pack.ErrNewer)
}
