// Package route declares an HTTP route: its OpenAPI operation, its parameters, and who may call it.
package route

import (
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/store/poststore"
)

// StreamPath starts every route that a key tied to other streams may not use.
const StreamPath = "/v1/streams/{name}"

// Limits on bodies that several routes share.
const (
	// SmallBody is for a body that holds only a few settings.
	SmallBody = 16 << 10
	// RuleChangeBody is for a change to a stream's rules.
	RuleChangeBody = 64 << 20
)

// Route declares an operation. Its entry in the OpenAPI document and the checks before its handler both come from here.
type Route struct {
	huma.Operation
	// Scopes lists those of which a key needs one. Only an open route has none.
	Scopes []auth.Scope
	// Open marks a route that needs no key.
	Open bool
	// Local marks a route about this process alone. Any node answers it, even one that is cut off from the others.
	Local bool
	// Token says what a user token with scopes may do here.
	Token TokenAccess
	// ForUser also opens the route to a token without scopes, of the user in its path.
	ForUser bool
	// ForFeedKey also opens the route to a tied key that has been granted the feed whose name is the path's {id}.
	ForFeedKey bool
	// SecretOf, if set, names the feed whose secret opens the route.
	SecretOf func(*http.Request) (poststore.Feed, error)
	// BodyLimit, if set, has the body read and checked as JSON text before the handler runs.
	BodyLimit int64
	// Safe marks a route that changes nothing, though it is no GET.
	Safe bool
	// StoresNothing marks a write that needs no room on the disk.
	StoresNothing bool
	// EffectOf is for a route whose method does not tell whether a request adds, removes or only checks.
	EffectOf func(r *http.Request, body []byte) Effect
}

// Operation returns an operation for a pattern such as "GET /v1/posts/{id}".
func Operation(id, pattern, summary string) huma.Operation {
	method, path, _ := strings.Cut(pattern, " ")
	return huma.Operation{OperationID: id, Method: method, Path: path, Summary: summary}
}

// Scopes returns its arguments as a list.
func Scopes(s ...auth.Scope) []auth.Scope { return s }

// SecurityRequirements lists the credentials that open the route, as OpenAPI gives them.
func (rt *Route) SecurityRequirements() (ways []map[string][]string) {
	for _, scope := range rt.Scopes {
		ways = append(ways, map[string][]string{"bearer": {string(scope)}}, map[string][]string{"basic": {string(scope)}})
	}
	if rt.ForFeedKey {
		ways = append(ways, map[string][]string{"bearer": {string(auth.Streams)}})
	}
	if rt.ForUser {
		ways = append(ways, map[string][]string{"token": {}})
	}
	if rt.Token != 0 {
		ways = append(ways, map[string][]string{"token": {string(rt.Token.Scope())}})
	}
	return ways
}

// Content describes a body of one media type.
func Content(mediaType string, schema *huma.Schema) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{mediaType: {Schema: schema}}
}

// JSONReply describes a reply whose body is JSON.
func JSONReply(description string, schema *huma.Schema) *huma.Response {
	return &huma.Response{Description: description, Content: Content("application/json", schema)}
}

// Param describes a parameter in the path, the query or a header.
func Param(in, name, kind, description string) *huma.Param {
	return &huma.Param{
		In:          in,
		Name:        name,
		Required:    in == "path",
		Description: description,
		Schema:      &huma.Schema{Type: kind},
	}
}
