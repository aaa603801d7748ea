package e2e_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
)

func TestAGroupStaysListedWhileItsNewestActIsUndone(t *testing.T) {
	t.Parallel()
	s := start(t)
	posts := s.saysMany("ada", "p", 60)
	var likes []string
	for _, id := range posts {
		likes = append(likes, reactionLine("cy", "like", id), reactionLine("bob", "like", id))
	}
	s.reactInBulk(likes...)
	undone := make(chan struct{})
	defer func() { <-undone }()
	go func() {
		defer close(undone)
		for _, id := range posts {
			path := fmt.Sprintf("/v1/posts/%s/reactions/like/bob?wait=true", id)
			_, err := client.Call[struct{}](t.Context(), client.Client{URL: s.url, Key: adminKey}, http.MethodDelete, path, nil)
			assert.NoError(t, err)
		}
	}()
	for more := true; more; {
		select {
		case <-undone:
			more = false
		default:
		}
		page := decode[notificationPage](s.call("GET /v1/users/ada/notifications?limit=200&wait=true", "").is(200))
		require.Equal(t, len(posts), len(page.Items))
	}
}
