package e2e_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/millrace/millrace/internal/codec/rulefile"
)

func TestNoChangeToRulesReplacesOneUnseen(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *testServer) {
		const path = " /v1/streams/wild/rules"
		add := func(body string) string {
			return decode[struct{ Added []rulefile.Rule }](s.call("POST"+path, body).is(200)).Added[0].ID
		}
		values := func() (all []string) {
			for _, r := range decode[struct{ Rules []rulefile.Rule }](s.call("GET"+path, "")).Rules {
				all = append(all, r.Value)
			}
			return slices.Sorted(slices.Values(all))
		}
		edit := func(id, from, to string) string {
			return fmt.Sprintf(`{"add":[{"id":%q,"value":%q}],"expect":[{"id":%[1]q,"value":%[3]q}]}`, id, to, from)
		}
		s.stream("wild")
		first := add(`{"add":[{"value":"otter"}]}`)
		add(edit(first, "otter", "heron"))
		second := add(`{"add":[{"value":"otter"}]}`)
		assert.Equal(t, second, add(`{"add":[{"value":"otter"},{"value":"otter"}]}`), "adding it again is still safe")
		assert.Equal(t, []string{"heron", "otter"}, values())

		assert.Contains(t, s.call("POST"+path, edit(first, "otter", "egret")).refused(412, "rule_changed").body, "heron")
		s.call("DELETE"+path+"/"+second, "").is(204)
		s.call("POST"+path, edit(second, "otter", "egret")).refused(412, "rule_changed")
		s.call("POST"+path, `{"delete":["x"],"expect":[{"value":"heron"}]}`).refused(422, "invalid_request")
		assert.Equal(t, []string{"heron"}, values())

		_, key := s.newKey(`{"scopes":["streams"],"streams":["wild"]}`)
		s.call("POST /2/tweets/search/stream/rules", `{"add":[{"value":"otter"}]}`, "Authorization", key).is(201)
		assert.Equal(t, []string{"heron", "otter"}, values(), "X's API derives the same first id")
	})
}
