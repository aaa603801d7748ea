package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFeedsAreManagedAndCopied(t *testing.T) {
	t.Parallel()
	from, to := newShell(t), newShell(t)
	old, fresh := startServer(t, t.TempDir()), startServer(t, t.TempDir())
	from.use(old)
	to.use(fresh)
	assert.JSONEq(t, `{"id":"group/1","private":true}`, from.ok("feeds", "private", "group/1"))
	from.write("follows", "follower,feed,status\nada,group/1,accepted\neve,group/1,accepted\nmal,group/1,pending\n")
	assert.Contains(t, from.ok("import", "follows", "follows"), `"skipped":1`)
	from.write("users", `{"type":"block","user":"bob","target":"eve"}`)
	from.ok("import", "users", "users")
	const frame = `{"id":"ID","author":"bob","text":"","feeds":["group/1"],"meta":{"a":"FILL"}}` + "\n"
	post := func(id string, fill int) string {
		return strings.NewReplacer("ID", id, "FILL", strings.Repeat("x", fill)).Replace(frame)
	}
	from.write("posts", post("p1", 0)+post("p2", 0)+post("long", 4<<20-len(frame)))
	from.ok("ingest", "posts")
	from.ok("feeds", "remove", "group/1", "p1")

	for _, what := range []string{"users", "follows", "posts"} {
		to.write(what, from.ok("export", what))
		to.ok("import", what, "--strict", what)
	}
	assert.Equal(t, []string{"p2", "long"}, listed(t, fresh.Client, "/v1/users/ada/timeline"))
	for _, outsider := range []string{"eve", "mal"} {
		assert.Contains(t, to.ok("feeds", "show", "group/1", "--viewer", outsider), `"items":[],"private":true`)
	}
	to.ok("feeds", "empty", "group/1")
	assert.Empty(t, listed(t, fresh.Client, "/v1/users/ada/timeline"))
	assert.Contains(t, to.ok("feeds", "open", "group/1"), `"private":false`)
}
