package client_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
)

func TestLimitsStateAndFilters(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	limits := client.Limits{Rules: 2, MatchesPerDay: 5}
	_, err := admin.PutStream(ctx, client.Stream{Name: "limited", Limits: limits})
	require.NoError(t, err)
	rules := []client.Rule{{ID: "a", Value: "zander -zoo", Tag: "fish & chips"}, {ID: "b", Value: "zebu"}}
	_, err = admin.ChangeRules(ctx, "limited", client.RuleChange{Add: rules})
	require.NoError(t, err)
	_, err = admin.ChangeRules(ctx, "limited", client.RuleChange{Add: []client.Rule{{Value: "weir"}}})
	assert.Equal(t, "rule_limit", problemOf(t, err).Code)

	stream, err := admin.Stream(ctx, "limited")
	require.NoError(t, err)
	stream, err = admin.PutStream(ctx, stream)
	require.NoError(t, err)
	assert.Equal(t, limits, stream.Limits)
	assert.Equal(t, [...]int64{2, 3}, [...]int64{stream.State.Rules, stream.State.Terms})

	for _, filter := range []client.RuleFilter{{Text: "ZOO"}, {Tag: "fish & chips"}, {IDs: []string{"a", "none"}}} {
		found, err := collect(admin.FindRules(ctx, "limited", filter))
		require.NoError(t, err)
		assert.Equal(t, rules[:1], found, "%+v", filter)
	}
}
