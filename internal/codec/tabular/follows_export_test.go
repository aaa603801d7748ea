package tabular_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/tabular"
)

func followsOf(owner, file string) (follows []tabular.Follow, err error) {
	for follow, err := range tabular.ReadFollowsOf(owner, strings.NewReader(file)) {
		if err != nil {
			return follows, err
		}
		follow.Line = 0
		follows = append(follows, follow)
	}
	return follows, nil
}

func TestANetworksListIsOfTheNamedUser(t *testing.T) {
	bob := tabular.Follow{Follower: "ada", Followed: "https://social.example/@bob"}
	quietBob := bob
	quietBob.NoReposts = true
	for file, want := range map[string]tabular.Follow{
		"Account address,Show boosts,Notify on new posts,Languages\nbob@social.example,false,false,\"en, de\"\n": quietBob,
		"Account address;Show boosts\r\n@bob@Social.example;TRUE\r\n":                                            bob,
		"bob@social.example\n": bob,
		"window.YTD.following.part0 = [\n{\n\"following\" : {\"accountId\" : \"7\"}\n}\n]": {Follower: "ada", Followed: "twitter:7"},
	} {
		follows, err := followsOf("ada", file)
		require.NoError(t, err, file)
		assert.Equal(t, []tabular.Follow{want}, follows, file)

		follows, err = followsOf("", file)
		require.ErrorContains(t, err, "--follower", file)
		assert.Empty(t, follows, file)
	}
	for file, cause := range map[string]string{
		"Account address,Hide notifications\nbob@social.example,true\n": "muted accounts",
		`window.YTD.block.part0 = [{"blocking":{"accountId":"7"}}]`:     "give following.js",
		"cy bob\n": "names the followers itself",
	} {
		_, err := followsOf("ada", file)
		assert.ErrorContains(t, err, cause)
	}
}

func TestAFirstLineThatMightBeAHeaderSaysHowItWasRead(t *testing.T) {
	for file, want := range map[string]struct {
		follows int
		warning string
	}{
		"subscriber,publisher\nfan5,star5\n": {1, `line 1 was read as a header, in which "subscriber" follows "publisher"`},
		"target,source\nstar5,fan5\n":        {1, `line 1 was read as a header, in which "source" follows "target"`},
		"fan,idol\nfan5,star5\n":             {2, `line 1 was read as a follow: "fan" follows "idol"`},
		"follower,followed\nfan5,star5\n":    {1, ""},
		"ada bob\nbob cy\n":                  {2, ""},
		"1 2\n3 4\n":                         {2, ""},
	} {
		follows, err := followsOf("", file)
		require.NoError(t, err)
		require.Len(t, follows, want.follows, file)
		assert.Contains(t, follows[0].Warning, want.warning, file)
		assert.Equal(t, want.warning == "", follows[0].Warning == "", file)
	}
}
