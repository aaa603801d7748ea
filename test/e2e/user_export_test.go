package e2e_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// userExport returns the values of a user's export, by their type.
func (s *testServer) userExport(user string) map[string][]string {
	s.t.Helper()
	byType := map[string][]string{}
	for line := range strings.Lines(s.call("GET /v1/users/"+user+"/export", "").is(200).body) {
		var fields map[string]json.RawMessage
		require.NoError(s.t, json.Unmarshal([]byte(line), &fields))
		kind := strings.Trim(string(fields["type"]), `"`)
		byType[kind] = append(byType[kind], string(fields[kind]))
	}
	return byType
}

func TestAUsersExportHasAllOfTheirsAndNothingOfOthers(t *testing.T) {
	inTown(t, func(t *testing.T, s *town) {
		s.call("PUT /v1/users/ada", `{"handle":"ada1","name":"Ada"}`).is(200)
		s.call("PUT /v1/users/ada/identities/x/12", "").is(200)
		s.says("ada", "public", "")
		s.says("ada", "secret", `,"visibility":"followers"`)
		s.says("ada", "hidden", "")
		s.says("ada", "deleted", "")
		s.says("twitter:12", "tweet", "")
		s.says("bob", "others", "")
		s.call("PATCH /v1/posts/hidden", `{"hidden":true}`).is(200)
		s.call("DELETE /v1/posts/deleted", "").is(204)
		s.follows("ada", "bob")
		s.follows("fan", "ada")
		s.relate("PUT ada following/feeds/club", "")
		s.relate("PUT ada mutes/bore", "")
		s.relate("PUT ada blocks/foe", "")
		s.relate("PUT stalker mutes/ada", "")
		s.relate("PUT stalker blocks/ada", "")
		s.react("ada", "bookmark", "others")
		s.react("twitter:12", "like", "others")
		s.react("bob", "bookmark", "public")
		s.join("ada", 0, "")
		s.buy("ada")
		s.comment(s.commenter("ada"), newMentioned(t).url, "A comment of hers.")

		got := s.userExport("ada")
		for kind, parts := range map[string][]string{
			"profile": {`"Ada"`, "twitter:12"}, "handle": {"ada1"}, "identity": {"twitter:12"},
			"hidden_post": {"Text of hidden."}, "follow": {`"feed":"club"`, `"target":"bob"`}, "follower": {`"user":"fan"`},
			"mute": {"bore"}, "block": {"foe"}, "reaction": {"bookmark", "like"},
			"spotlight_member": {"/ada/1.jpg"}, "spotlight_entry": {"ada"}, "comment": {"A comment of hers."},
		} {
			require.Len(t, got[kind], len(parts), kind)
			for i, part := range parts {
				assert.Contains(t, got[kind][i], part)
			}
		}
		whole := s.call("GET /v1/users/ada/export", "").body
		for _, id := range []string{"public", "secret", "tweet"} {
			assert.Contains(t, whole, "Text of "+id)
		}
		for _, others := range []string{"Text of deleted", "Text of others", "stalker"} {
			assert.NotContains(t, whole, others)
		}

		assert.Len(t, s.userExport("stranger"), 1)
		s.call("DELETE /v1/users/ada", "").is(204)
		s.call("GET /v1/users/ada/export", "").refused(410, "user_erased")
	})
}
