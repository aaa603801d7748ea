package console

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"
)

// files serves static/. A browser revalidates each time, so it never runs the files of two releases together.
func files() http.Handler {
	// Not the system's table, which on Windows may call a script plain text.
	types := map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := cmp.Or(strings.TrimPrefix(r.URL.Path, "/"), "index.html")
		data, err := static.ReadFile("static/" + name)
		if err != nil || r.Method != http.MethodGet && r.Method != http.MethodHead {
			refuse(w, http.StatusNotFound, "route_not_found", "The console has no such page. It starts at /console/.")
			return
		}
		header := w.Header()
		header.Set("Content-Type", types[path.Ext(name)]+"; charset=utf-8")
		header.Set("Cache-Control", "no-cache")
		header.Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(data)))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	})
}
