package route

import (
	"net/http"
	"strings"
)

// Effect is what a request does to the server's data. It decides which of its key's limits apply.
type Effect int

// The effects. Any write that is not purely a removal Adds.
const (
	Reads Effect = iota
	Adds
	Removes
)

// Writes reports whether the route is closed to a read-only key.
func (rt *Route) Writes() bool { return rt.Method != http.MethodGet && !rt.Safe }

// NeedsRoom reports whether every request to the route adds to the disk, and may be refused with a plain problem. Bulk
// routes and those outside /v1 word their own refusals.
func (rt *Route) NeedsRoom() bool {
	alwaysAdds := rt.Writes() && rt.Method != http.MethodDelete && rt.EffectOf == nil && !rt.StoresNothing
	return alwaysAdds && strings.HasPrefix(rt.Path, "/v1/") && rt.Responses["503"] == nil
}

// Effect returns what a request to the route would do.
func (rt *Route) Effect(r *http.Request, body []byte) Effect {
	switch {
	case !rt.Writes():
		return Reads
	case rt.EffectOf != nil:
		return rt.EffectOf(r, body)
	case rt.Method == http.MethodDelete:
		return Removes
	}
	return Adds
}
