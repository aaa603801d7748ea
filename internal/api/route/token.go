package route

import "github.com/millrace/millrace/internal/auth"

// TokenAccess is what a user token with scopes may do on a route. The zero value is nothing.
//
// On any route that it opens, the request's query gets the token's user as its "viewer".
type TokenAccess uint8

// The kinds of access.
const (
	// ReadsOwn is for what only the user in the path may read.
	ReadsOwn TokenAccess = iota + 1
	// ReadsAsViewer is for a handler that shows only what the viewer may see, whoever is in the path.
	ReadsAsViewer
	// WritesOwn is for what users do in their own name. A user in the path must be the token's, and the handler checks
	// any other subject.
	WritesOwn
)

// Scope returns the one that a token needs.
func (a TokenAccess) Scope() auth.TokenScope {
	if a == WritesOwn {
		return auth.Write
	}
	return auth.Read
}

// TakesTokens reports whether some user token opens the route, which any web page may then call.
func (rt *Route) TakesTokens() bool { return rt.ForUser || rt.Token != 0 }
