package client_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
)

func TestAKeyIsMadeChangedAndRevoked(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	made, err := admin.CreateKey(ctx, client.Key{
		Name:    "acme",
		Scopes:  []string{"streams"},
		Streams: []string{"acme"},
		Feeds:   []string{"acme"},
	})
	require.NoError(t, err)
	customer := client.Client{URL: admin.URL, Key: made.Secret}
	putCode := func() string {
		_, err := customer.PutStream(ctx, client.Stream{Name: "acme", Feed: "acme"})
		if problem, ok := errors.AsType[*client.Problem](err); ok {
			return problem.Code
		}
		require.NoError(t, err)
		return ""
	}
	assert.Empty(t, putCode())

	changed, err := admin.EditKey(ctx, made.ID, client.KeyChange{ReadOnly: new(true)})
	require.NoError(t, err)
	assert.Equal(t, []string{"acme"}, changed.Feeds)
	assert.Equal(t, "key_read_only", putCode())
	changed, err = admin.EditKey(ctx, made.ID, client.KeyChange{ReadOnly: new(false), Feeds: []string{}})
	require.NoError(t, err)
	assert.Empty(t, changed.Feeds)

	var listed []client.Key
	for key, err := range admin.Keys(ctx) {
		require.NoError(t, err)
		listed = append(listed, key)
	}
	assert.Contains(t, listed, changed)
	require.NoError(t, admin.RevokeKey(ctx, made.ID))
	assert.Equal(t, "key_invalid", putCode())
}
