package e2e_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/internal/api/openapi"
)

var record = flag.Bool("record", false, "write the replies of the OpenAPI document's examples anew")

func TestEveryFieldAndParameterIsDescribed(t *testing.T) {
	t.Parallel()
	document := gjson.Parse(start(t).call("GET /openapi.json", "").is(200).body)
	var bare []string
	for name, schema := range document.Get("components.schemas").Map() {
		for field, described := range schema.Get("properties").Map() {
			if described.Get("description").Str == "" {
				bare = append(bare, name+"."+field)
			}
		}
	}
	for _, path := range document.Get("paths").Map() {
		for _, op := range path.Map() {
			id := op.Get("operationId").Str
			for _, parameter := range op.Get("parameters").Array() {
				if parameter.Get("description").Str == "" {
					bare = append(bare, id+"?"+parameter.Get("name").Str)
				}
			}
			for _, body := range op.Get("requestBody.content").Map() {
				assert.True(t, body.Get("examples").Exists(), "%s has an example", id)
			}
		}
	}
	assert.Empty(t, bare)
}

func TestTheExamplesAreWhatAServerAnswers(t *testing.T) {
	t.Parallel()
	outside := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(outside.Close)
	s := start(t, allowLoopback)
	played := strings.NewReplacer("https://app.example", outside.URL+"/app", "https://blog.example", outside.URL+"/blog")
	shown := strings.NewReplacer(outside.URL+"/app", "https://app.example", outside.URL+"/blog", "https://blog.example",
		s.url, "http://127.0.0.1:8750")
	secrets := regexp.MustCompile(`((?:"(?:key|token|secret)":"|secret=|ticket=)[\w.]{6})[^"&]{12,}`)

	examples, err := openapi.Examples()
	require.NoError(t, err)
	latest := map[string]string{}
	fill := func(text string) string {
		return played.Replace(os.Expand(text, func(name string) string { return latest[name] }))
	}
	for i, example := range examples {
		key := adminKey
		if strings.Contains(example.Request, " /2/") {
			key = latest["key"] // X's routes need one that is tied to a stream
		}
		mediaType := "application/json"
		if strings.Contains(example.Request, " /api/") {
			mediaType = "application/x-www-form-urlencoded"
		}
		got := s.call(fill(example.Request), fill(example.Body), "Authorization", "Bearer "+key, "Content-Type", mediaType)
		fields := gjson.Parse(got.body).Map()
		for name, value := range fields {
			latest[name] = cmp.Or(value.Str, latest[name])
		}
		assert.Equal(t, example.Operation, s.operationOf(fill(example.Request)).Get("operationId").Str)
		if *record {
			examples[i].Status = got.status
			examples[i].Reply = secrets.ReplaceAllString(shown.Replace(strings.TrimSpace(got.body)), "${1}…")
			continue
		}
		require.Equal(t, example.Status, got.status, "%s: %s", example.Request, got.body)
		assert.ElementsMatch(t, slices.Collect(maps.Keys(gjson.Parse(example.Reply).Map())), slices.Collect(maps.Keys(fields)),
			"%s; if its reply has changed, run this test with -record", example.Request)
		if json.Valid([]byte(example.Body)) {
			s.checkRequest(fill(example.Request), fill(example.Body))
		}
	}
	if *record {
		written, err := yaml.Marshal(examples)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile("../../internal/api/openapi/examples.yaml", written, 0o600))
	}
}
