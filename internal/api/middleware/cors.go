package middleware

import (
	"net/http"
)

// AllowAnyOrigin lets any web page read the reply. That is safe on routes that take user tokens: they use no cookie, so
// a page gets only what its own token opens.
func AllowAnyOrigin(header http.Header) {
	header["Access-Control-Allow-Origin"] = []string{"*"}
	header["Access-Control-Expose-Headers"] = []string{"*"}
}

// Preflight answers a browser's OPTIONS request for such a route.
func Preflight(w http.ResponseWriter, _ *http.Request) {
	header := w.Header()
	AllowAnyOrigin(header)
	header.Set("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
	header.Set("Access-Control-Allow-Headers", "Authorization, *") // the star alone leaves out Authorization
	header.Set("Access-Control-Max-Age", "86400")
	w.WriteHeader(http.StatusNoContent)
}
