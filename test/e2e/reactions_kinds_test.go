package e2e_test

import (
	"fmt"
	"testing"
)

func TestTheLimitOnKindsHoldsOnceAServerHasMany(t *testing.T) {
	onEachDatabase(t, func(_ *testing.T, s *testServer) {
		s.says("ada", "p", "")
		// The first of these finds no kind in use, so the server must hear of the others as they are stored.
		for i := range 20 {
			s.call("PUT "+reactionURL("bob", fmt.Sprint("k", i), "p")+"?wait=true", "").is(204)
		}
		s.call("PUT "+reactionURL("bob", "k20", "p"), "").refused(422, "too_many_kinds")
		s.restart()
		s.call("PUT "+reactionURL("bob", "k20", "p"), "").refused(422, "too_many_kinds")
		s.react("cy", "k20", "p")
	})
}
