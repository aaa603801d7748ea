package console

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestANodeThatIsCutOffSignsNobodyInOrOut(t *testing.T) {
	t.Parallel()
	handler := New(http.NotFoundHandler(), nil, nil, func(context.Context) error { return context.DeadlineExceeded }, "http://localhost")
	for _, call := range []string{"POST /console/session", "GET /console/session", "DELETE /console/session", "GET /console/api/v1/stats"} {
		method, path, _ := strings.Cut(call, " ")
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), method, path, strings.NewReader(`{"key":"k"}`)))
		assert.Equal(t, http.StatusServiceUnavailable, reply.Code, call)
		assert.Equal(t, "1", reply.Header().Get("Retry-After"), call)
		assert.Contains(t, reply.Body.String(), `"code":"cluster_unavailable"`, call)
	}
}
