package e2e_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

var accountAccess = map[string]string{
	"DELETE /v1/users/{user}/tokens":          "timelines spotlight",
	"GET /v1/users":                           "timelines user:viewer",
	"GET /v1/users/{user}/suggestions":        "timelines user:own",
	"GET /v1/users/{user}/requests":           "timelines user:own",
	"GET /v1/users/{user}/following/requests": "timelines user:own",
	"PUT /v1/users/{user}/requests/{id}":      "timelines user:write",
	"DELETE /v1/users/{user}/requests/{id}":   "timelines user:write",
	"DELETE /v1/users/{user}/followers/{id}":  "timelines user:write",
}

func TestATokensScopesHoldOnEveryRoute(t *testing.T) {
	t.Parallel()
	s := start(t)
	reader := s.token("theirs", `{"scopes":["read"]}`)
	writer := s.token("theirs", `{"scopes":["write"]}`)
	other := s.token("other", `{"scopes":["read","write"]}`)
	for route, allowed := range everyRoute() {
		if allowed == "anyone" {
			continue
		}
		request := requestTo(route) + endingQuery(route)
		as := func(token string) reply { return s.call(request, "", "Authorization", token) }
		opens := func(token string, wanted bool) {
			r := as(token)
			if !wanted {
				r.refused(403, "token_forbidden")
				return
			}
			assert.NotContains(t, []int{401, 403, 500}, r.status, "%s: %s", route, r.body)
			assert.Equal(t, "*", r.header.Get("Access-Control-Allow-Origin"), route)
		}
		asViewer := strings.Contains(allowed, "user:viewer")
		opens(reader, asViewer || strings.Contains(allowed, "user:own"))
		opens(writer, strings.Contains(allowed, "user:write"))
		if strings.Contains(route, "{user}") {
			opens(other, asViewer)
		}
		s.call(request+"&viewer=theirs", "", "Authorization", other).refused(403, "token_forbidden")

		if method, path, _ := strings.Cut(request, " "); strings.Contains(allowed, "user:") {
			preflight := s.call("OPTIONS "+path, "", "Authorization", "").is(204)
			assert.Contains(t, preflight.header.Get("Access-Control-Allow-Methods"), method)
		}
	}
}
