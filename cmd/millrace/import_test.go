package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
)

// listed returns the ids of the posts in a list, oldest first.
func listed(t *testing.T, c client.Client, path string) (ids []string) {
	for cursor := ""; ; {
		page, err := client.Call[struct {
			Items []struct{ Post struct{ ID string } }
			Next  string
		}](t.Context(), c, http.MethodGet, path+"?wait=true&limit=200&cursor="+cursor, nil)
		require.NoError(t, err)
		for _, item := range page.Items {
			ids = append(ids, item.Post.ID)
		}
		cursor = page.Next
		if cursor == "" {
			slices.Reverse(ids)
			return ids
		}
	}
}

func TestMovingIn(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	server := startServer(t, t.TempDir())
	sh.use(server)
	var many strings.Builder
	for i := range 2500 {
		fmt.Fprintf(&many, "bob;fan%d;\r\n", i)
	}
	sh.write("follows.csv", "\ufeffOur follows\r\n\r\nFollowed;Follower;Replies\r\n"+many.String()+
		"\"Cy, Jr.\";ada;no\r\n;lost;\r\nbob;ada;yes\r\n")
	got := sh.run("", "import", "follows", "follows.csv")
	assert.Contains(t, got.stdout, `"accepted":2502,`)
	assert.Contains(t, got.stderr, "follows.csv: line 2505: ")
	assert.Zero(t, got.code)
	assert.Equal(t, 1, sh.run("nobody\n", "import", "follows").code)

	got = sh.run(`{"id":"new","author":"bob","text":"x","created_at":"2021-03-04 10:00"}
{"id":"undated","author":"bob","text":"x"}
{"id":"reply","author":"Cy, Jr.","text":"x","created_at":"2020-01-01","reply_to":"old"}
{"id":"old","author":"Cy, Jr.","text":"x","created_at":1500000000}`, "import", "posts")
	assert.Contains(t, got.stderr, `line 2: "created_at" is missing`)
	assert.Equal(t, []string{"old", "new"}, listed(t, server.Client, "/v1/users/ada/timeline"))
	assert.Equal(t, []string{"new"}, listed(t, server.Client, "/v1/users/fan2499/timeline"))
}
