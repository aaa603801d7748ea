package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"net/http"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/millrace/millrace/test/harness"
)

// surfaceFile has a line for each name that a release has made public.
const surfaceFile = "testdata/surface.txt"

var pin = flag.Bool("pin", false, "add what is new to "+surfaceFile)

func TestNothingReleasedIsRemovedOrChanged(t *testing.T) {
	t.Parallel()
	server := startServer(t, t.TempDir())
	present := slices.Concat(goSurface(t, "post", "rule", "match", "client"),
		commandSurface("millrace", newParser().Model.Node), httpSurface(t, server), metricSurface(t, server))
	data, err := os.ReadFile(surfaceFile)
	require.NoError(t, err)
	released := strings.FieldsFunc(string(data), func(c rune) bool { return c == '\n' || c == '\r' })
	if *pin {
		released = slices.Compact(slices.Sorted(slices.Values(append(released, present...))))
		require.NoError(t, os.WriteFile(surfaceFile, []byte(strings.Join(released, "\n")+"\n"), 0o644))
	}
	require.NotEmpty(t, released)
	for _, line := range released {
		if !slices.Contains(present, line) {
			assert.Fail(t, "removed or changed since its release: "+line)
		}
	}
}

// goSurface lists the exported names of packages, with their types, fields and methods.
func goSurface(t *testing.T, packages ...string) (lines []string) {
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		file, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-f", "{{.Export}}", path).Output()
		if err != nil {
			return nil, err
		}
		return os.Open(strings.TrimSpace(string(file)))
	})
	for _, name := range packages {
		p, err := compiled.Import("github.com/millrace/millrace/" + name)
		require.NoError(t, err)
		for _, member := range p.Scope().Names() {
			if token.IsExported(member) {
				lines = append(lines, describe("go "+name+"."+member, p.Scope().Lookup(member))...)
			}
		}
	}
	return lines
}

func describe(name string, object types.Object) (lines []string) {
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("%s %s = %s", name, spell(object.Type()), object.Val().ExactString())}
	case *types.TypeName:
		for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
			if f := method.Obj().(*types.Func); f.Exported() {
				lines = append(lines, fmt.Sprintf("%s.%s (%s) %s", name, f.Name(), spell(f.Signature().Recv().Type()), spell(f.Type())))
			}
		}
		s, isStruct := object.Type().Underlying().(*types.Struct)
		if !isStruct {
			return append(lines, name+" "+spell(object.Type().Underlying()))
		}
		for i := range s.NumFields() {
			if field := s.Field(i); field.Exported() {
				inJSON, _, _ := strings.Cut(reflect.StructTag(s.Tag(i)).Get("json"), ",")
				lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s.%s %s %s", name, field.Name(), spell(field.Type()), inJSON)))
			}
		}
		return append(lines, name+" struct")
	}
	return []string{name + " " + spell(object.Type())}
}

var parameterName = regexp.MustCompile(`(\(|, )\w+ `)

// spell writes a type without the names of parameters, which no caller depends on.
func spell(t types.Type) string {
	return parameterName.ReplaceAllString(types.TypeString(t, (*types.Package).Name), "$1")
}

// commandSurface lists a command and those below it, with their arguments, flags and variables.
func commandSurface(name string, command *kong.Node) []string {
	lines := []string{name}
	for i := range command.Positional {
		lines = append(lines, fmt.Sprintf("%s ARG%d", name, i+1))
	}
	for _, f := range command.Flags {
		if f.Hidden {
			continue
		}
		lines = append(lines, name+" --"+f.Name)
		if f.Short != 0 {
			lines = append(lines, fmt.Sprintf("%s -%c", name, f.Short))
		}
		for _, variable := range f.Envs {
			lines = append(lines, "env "+variable)
		}
	}
	for _, child := range command.Children {
		lines = append(lines, commandSurface(name+" "+child.Name, child)...)
		for _, alias := range child.Aliases {
			lines = append(lines, name+" "+alias)
		}
	}
	return lines
}

func fetch(t *testing.T, server *harness.Process, path string) []byte {
	response, err := server.Do(t.Context(), http.MethodGet, path, nil)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return body
}

// metricSurface lists the metrics of a server that has answered a request, with their types.
func metricSurface(t *testing.T, server *harness.Process) (lines []string) {
	fetch(t, server, "/v1/stats")
	for _, found := range regexp.MustCompile(`(?m)^# TYPE (millrace_.*)$`).FindAllSubmatch(fetch(t, server, "/metrics"), -1) {
		lines = append(lines, "metric "+string(found[1]))
	}
	return lines
}

// httpSurface lists the routes in a server's OpenAPI document, their query parameters, the fields of its schemas, and
// the codes of errors.
func httpSurface(t *testing.T, server *harness.Process) (lines []string) {
	text := fetch(t, server, "/openapi.json")
	for _, code := range gjson.GetBytes(text, "components.schemas.Problem.properties.code.enum").Array() {
		lines = append(lines, "error "+code.Str)
	}
	var document struct {
		Paths      map[string]map[string]struct{ Parameters []struct{ In, Name string } }
		Components struct {
			Schemas map[string]struct{ Properties map[string]any }
		}
	}
	require.NoError(t, json.Unmarshal(text, &document))
	for path, methods := range document.Paths {
		for method, operation := range methods {
			route := "route " + path + " " + strings.ToUpper(method)
			lines = append(lines, route)
			for _, parameter := range operation.Parameters {
				if parameter.In == "query" {
					lines = append(lines, route+" ?"+parameter.Name)
				}
			}
		}
	}
	for name, schema := range document.Components.Schemas {
		for field := range schema.Properties {
			lines = append(lines, "schema "+name+"."+field)
		}
	}
	return lines
}
