package main

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
)

func TestWhatIsExportedImportsAsTheSame(t *testing.T) {
	t.Parallel()
	from := newShell(t)
	to := newShell(t)
	old := startServer(t, t.TempDir(), "--archive-after", "1s")
	fresh := startServer(t, t.TempDir())
	from.use(old)
	to.use(fresh)
	from.write("history", `{"id":"p1","author":{"id":"bob","name":"Bob"},"text":"<b>é\n#go @ada","created_at":"2019-05-01T12:00:00Z","lang":"fr","meta":{"n":1.50}}
{"id":"p2","author":"cy","text":"#not","hashtags":[],"created_at":"2019-05-02T12:00:00Z","reply_to":"p1","feeds":["group"]}
{"id":"p3","author":"cy","created_at":"2019-05-03T12:00:00Z","repost_of":"p1"}
{"id":"p4","author":"bob","text":"Friends only","created_at":"2019-05-04T12:00:00Z","visibility":"followers"}
{"id":"deleted","author":"bob","text":"x","created_at":"2019-05-05T12:00:00Z"}
{"id":"hidden","author":"bob","text":"x","created_at":"2019-05-06T12:00:00Z"}`)
	from.ok("import", "posts", "history")
	for _, call := range [][3]string{{http.MethodDelete, "deleted"}, {http.MethodPatch, "hidden", `{"hidden":true}`},
		{http.MethodPatch, "p4", `{"text":"Edited"}`}} {
		_, err := client.Call[struct{}](t.Context(), old.Client, call[0], client.Path("posts", call[1]), []byte(call[2]))
		require.NoError(t, err)
	}
	from.write("follows", "follower,followed,feed,reposts,replies\nada,bob,,,\nada,cy,,no,no\n\"\"\"dee\"\", jr\",,group,,\n")
	from.ok("import", "follows", "follows")
	from.ok("streams", "create", "otters", "--format", "as2", "--enrich", "links", "--deletes", "all", "--feed", "found")
	from.ok("rules", "add", "otters", `"sea otter" -zoo`, "--id", "r1", "--tag", "é")
	from.ok("rules", "add", "otters", "heron")
	from.ok("streams", "create", "some", "--kind", "sample", "--percent", "5")
	from.ok("streams", "create", "us", "--kind", "mentions", "--users", "ada,bob")

	for what, lines := range map[string]int{"posts": 4, "follows": 3, "rules": 5} {
		exported := from.run("", "export", what)
		require.Zero(t, exported.code, exported.stderr)
		assert.Equal(t, lines, strings.Count(exported.stdout, "\n"), exported.stdout)
		assert.Equal(t, what == "posts", strings.Contains(exported.stderr, "hidden posts were left out (1)"))
		for range 2 {
			imported := to.run(exported.stdout, "import", what)
			require.Equal(t, outcome{stdout: imported.stdout}, imported)
		}
		assert.Equal(t, exported.stdout, to.ok("export", what))
	}
	assert.Equal(t, []string{"p1", "p4"}, listed(t, fresh.Client, "/v1/users/ada/timeline"))
	assert.Equal(t, []string{"p2"}, listed(t, fresh.Client, client.Path("users", `"dee", jr`, "timeline")))
	assert.Contains(t, to.ok("streams", "show", "otters"), `"format":"as2","enrich":["links"],"deletes":"all","feed":"found"`)

	refused := to.run(`{"stream":"new","value":"fine"}
{"stream":"new","value":"a AND b"}
{"value":"no stream"}
{"stream":"new","id":"x","value":"a"}
{"stream":"new","id":"x","value":"b"}`, "import", "rules")
	assert.Equal(t, 2, refused.code)
	assert.Regexp(t, `(?s)line 2: position 3.*line 3: it has no "stream".*line 5: the id "x"`, refused.stderr)
	assert.Contains(t, to.run("", "import", "rules").stderr, "is empty")
	assert.NotContains(t, to.ok("streams"), `"new"`)
	assert.JSONEq(t, `{"streams":2,"rules":2}`,
		to.run(`{"stream":"new","value":"a"}`+"\n"+`{"stream":"otters","value":"a"}`, "import", "rules").stdout)
	assert.Contains(t, to.ok("streams", "show", "otters"), `"format":"as2"`, "settings stay unless the file has some")
}
