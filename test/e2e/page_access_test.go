package e2e_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/api/pages"
)

// pageAccess has the routes that are not in the OpenAPI document, and what each answers to someone who is not signed in.
var pageAccess = map[string]int{
	"GET /comments/{id}": 404, "GET /account": 200, "GET /account/enter": 410, "POST /account/sign-out": 200,
	"POST /account/start/{provider}": 404, "GET /account/callback/{provider}": 404,
	"POST /account/unlink": 403, "POST /account/key": 403, "POST /account/join": 403,
}

// A route that goes straight onto a mux is in neither table, so each such place is listed.
func TestNoRouteIsAddedPastTheTables(t *testing.T) {
	t.Parallel()
	require.ElementsMatch(t, pages.Patterns(), slices.Collect(maps.Keys(pageAccess)))
	files, err := sourceFiles("../../internal")
	require.NoError(t, err)
	var found []string
	for _, file := range files {
		file = filepath.ToSlash(file)
		if strings.HasSuffix(file, "_test.go") || strings.Contains(file, "/demo/") {
			continue
		}
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, call := range regexp.MustCompile(`(?:[mM]ux\.Handle(?:Func)?|\.handlePage|\.HandleUndeclared)\(([^,]+),`).FindAllSubmatch(source, -1) {
			found = append(found, strings.TrimPrefix(file, "../../internal/")+" "+string(call[1]))
		}
	}
	assert.ElementsMatch(t, []string{
		`api/router/router.go "/"`, `api/router/router.go pattern`, `api/router/router.go pattern`,
		`api/relay.go "/api/"`, `api/pages/pages.go pattern`,
		`api/pages/account.go pattern`, `api/pages/account.go commentPagePattern`,
		`api/console/console.go "GET /session"`, `api/console/console.go "POST /session"`, `api/console/console.go "DELETE /session"`,
		`api/console/console.go "/api/"`, `api/console/console.go "/"`,
	}, found)
}

func TestNoKeyOrTokenOpensAPageOrTheConsole(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, key := range []string{"", "Bearer " + adminKey, s.token("theirs", "")} {
		for route, status := range pageAccess {
			assert.Equal(t, status, s.call(requestTo(route), "", "Authorization", key).status, route)
		}
		for _, request := range []string{"GET /console/session", "DELETE /console/session"} {
			s.call(request, "", "Authorization", key).refused(401, "signed_out")
		}
		for route := range everyRoute() {
			s.call(strings.Replace(requestTo(route), " ", " /console/api", 1), "", "Authorization", key).refused(401, "signed_out")
		}
	}
}

// sourceFiles lists the Go files under a folder.
func sourceFiles(root string) (files []string, err error) {
	err = filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") {
			files = append(files, path)
		}
		return err
	})
	return files, err
}
