package e2e_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func TestTheManualHasEveryErrorCode(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/api.md")
	require.NoError(t, err)
	document := start(t).call("GET /openapi.json", "").is(200).body
	codes := gjson.Get(document, "components.schemas.Problem.properties.code.enum").Array()
	require.NotEmpty(t, codes)
	for _, code := range codes {
		assert.True(t, strings.Contains(string(manual), "`"+code.Str+"`"), "api.md lacks %s", code.Str)
	}
}

func TestEveryRouteDescribesItsErrors(t *testing.T) {
	t.Parallel()
	for path, operations := range gjson.Get(start(t).call("GET /openapi.json", "").is(200).body, "paths").Map() {
		for method, operation := range operations.Map() {
			assert.True(t, operation.Get("responses.default").Exists(), "%s %s", method, path)
		}
	}
}

func TestARefusalGivesItsBoundInDigits(t *testing.T) {
	t.Parallel()
	refusal := start(t).call("POST /v1/users/ada/tokens", `{"ttl_seconds":99999999}`).refused(422, "invalid_request")
	assert.Contains(t, refusal.body, " 31536000")
}
