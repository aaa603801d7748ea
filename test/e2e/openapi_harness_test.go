package e2e_test

import (
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// largestChecked keeps the checks cheap. A larger reply has more items, and no other shape.
const largestChecked = 16 << 10

// description is the OpenAPI document, which is the same for every server. Clients' types are generated from it, so
// each reply that a test gets is held to it.
var description struct {
	sync.Mutex
	paths    []describedPath
	compiler *jsonschema.Compiler
}

type describedPath struct {
	template   string
	pattern    *regexp.Regexp
	operations gjson.Result
}

func (s *testServer) loadDescription() {
	if description.compiler != nil {
		return
	}
	response, err := http.Get(s.url + "/openapi.json") //nolint:noctx // it is on loopback, and short
	if err != nil {
		return // a test has made the server hard to reach, and a later one will load it
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK || strings.Contains(string(text), "/stars") {
		return
	}
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(string(text)))
	require.NoError(s.t, err)
	description.compiler = jsonschema.NewCompiler()
	require.NoError(s.t, description.compiler.AddResource("file:///openapi.json", document))
	parameter := regexp.MustCompile(`\\\{\w+\\\}`)
	for template, operations := range gjson.GetBytes(text, "paths").Map() {
		pattern := regexp.MustCompile("^" + parameter.ReplaceAllString(regexp.QuoteMeta(template), "[^/]+") + "$")
		description.paths = append(description.paths, describedPath{template, pattern, operations})
	}
}

// locate returns the operation of a request such as "GET /v1/stats", and its JSON pointer in the document.
func (s *testServer) locate(request string) (op gjson.Result, pointer string) {
	description.Lock()
	defer description.Unlock()
	s.loadDescription()
	method, target, _ := strings.Cut(request, " ")
	method = strings.ToLower(method)
	path, _, _ := strings.Cut(target, "?")
	fewest := len(path)
	for _, p := range description.paths {
		parameters := strings.Count(p.template, "{")
		if parameters < fewest && p.pattern.MatchString(path) && p.operations.Get(method).Exists() {
			fewest = parameters
			op = p.operations.Get(method)
			pointer = "/paths/" + escapeInPointer(p.template) + "/" + method
		}
	}
	return op, pointer
}

func escapeInPointer(name string) string { return url.PathEscape(strings.ReplaceAll(name, "/", "~1")) }

func (s *testServer) operationOf(request string) gjson.Result {
	op, _ := s.locate(request)
	return op
}

func (s *testServer) checkRequest(request, body string) {
	s.t.Helper()
	op, pointer := s.locate(request)
	for mediaType := range op.Get("requestBody.content").Map() {
		s.validate(request, pointer+"/requestBody/content/"+escapeInPointer(mediaType), body)
	}
}

func (s *testServer) checkReply(request string, r reply) {
	s.t.Helper()
	mediaType := r.header.Get("Content-Type")
	isJSON := mediaType == "application/json" || mediaType == "application/problem+json"
	if !isJSON || r.body == "" || len(r.body) > largestChecked {
		return
	}
	op, pointer := s.locate(request)
	status := strconv.Itoa(r.status)
	if r.status >= http.StatusBadRequest && !op.Get("responses."+status).Exists() {
		status = "default"
	}
	if _, described := op.Get("responses." + status + ".content").Map()[mediaType]; described {
		s.validate(request, pointer+"/responses/"+status+"/content/"+escapeInPointer(mediaType), r.body)
	}
}

func (s *testServer) validate(request, content, body string) {
	s.t.Helper()
	description.Lock()
	schema, err := description.compiler.Compile("file:///openapi.json#" + content + "/schema")
	description.Unlock()
	require.NoError(s.t, err)
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(body))
	require.NoError(s.t, err, body)
	assert.NoError(s.t, schema.Validate(value), "/openapi.json does not describe this body of %.200s: %.600s", request, body)
}
