// Package social holds the built files of the example app, so that the demo can serve it without Node.js.
package social

import "embed"

// Files has the app under "public".
//
//go:embed public
var Files embed.FS
