package demo

import (
	"fmt"
	"io"
	"net/http"

	"github.com/cespare/xxhash/v2"
)

// servePortrait draws a face, which is always the same for a name.
func servePortrait(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "image/svg+xml")
	w.Header().Set("Cache-Control", "max-age=86400")
	_, _ = io.WriteString(w, portrait(seeded(xxhash.Sum64String(r.PathValue("name"))))) // the client has gone
}

// hairstyles are what lies behind the head, and what in front.
var hairstyles = [][2]string{
	{``, `<path d="M23 44c-3-30 37-30 34 0-2-8-5-11-7-13-7 3-15 3-21 1-3 3-5 7-6 12z"/>`},
	{`<path d="M19 46c-2-34 44-34 42 0l2 28H17z"/>`, `<path d="M23 43c0-26 34-26 34 0-7-3-13-8-16-13-4 6-10 11-18 13z"/>`},
	{`<circle cx="40" cy="18" r="8"/>`, `<path d="M23 43c-2-28 36-28 34 0-4-9-10-12-17-12s-13 3-17 12z"/>`},
	{`<circle cx="40" cy="38" r="23"/>`, `<path d="M23 40c2-21 32-21 34 0-9-10-25-10-34 0z"/>`},
	{`<path d="M19 46c-2-34 44-34 42 0v12q-21 8-42 0z"/>`, `<path d="M23 38c1-20 33-20 34 0z"/>`},
	{``, `<path d="M24 40c0-22 32-22 32 0-5-11-27-11-32 0z"/>`},
}

func portrait(r random) string {
	hue := r.IntN(360)
	hair := pick(r, hairstyles)
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 80 100" width="320" height="400">`+
		`<rect width="80" height="100" fill="hsl(%[1]d,55%%,80%%)"/><circle cx="%[2]d" cy="14" r="30" fill="#fff" opacity=".22"/><g fill="%[3]s">%[4]s</g>`+
		`<path d="M8 100c0-22 14-28 32-28s32 6 32 28z" fill="hsl(%[5]d,42%%,42%%)"/>`+
		`<g fill="%[6]s"><path d="M33 58h14v15q-7 8-14 0z"/><path d="M33 58h14v7q-7 5-14 0z" fill="#000" opacity=".12"/><ellipse cx="40" cy="45" rx="16" ry="19"/></g>`+
		`<g fill="%[3]s">%[7]s</g><g fill="#241a17"><circle cx="33.5" cy="46" r="1.6"/><circle cx="46.5" cy="46" r="1.6"/></g>`+
		`<g fill="none" stroke="#241a17" stroke-width="1.2" stroke-linecap="round">%[8]s</g></svg>`,
		hue, r.IntN(80), r.expand("{#2b2220|#2b2220|#4a3024|#7a4a2b|#b5652d|#d8b260|#a9a9b0}"), hair[0], (hue+120+r.IntN(120))%360,
		r.expand("{#f8d9c0|#efc19c|#dba578|#bd8256|#96603d|#7a4b31}"), hair[1],
		r.expand(`<path d="{M35 54q5 5 10 0|M36 55q4 2 8 0|M35 54q5 6 10 0z}"/>{|||<circle cx="33.5" cy="46" r="5"/><circle cx="46.5" cy="46" r="5"/><path d="M38.5 45h3"/>}`))
}
