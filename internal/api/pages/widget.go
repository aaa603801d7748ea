package pages

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/route"
)

var (
	//go:embed widget.js
	widgetScript string
	//go:embed widget.css
	widgetStyles string
)

func (s *Site) addWidgetRoute() {
	// The styles travel inside the script, so that a page's security policy need not allow them.
	script := strings.Replace(widgetScript, "'widget.css'", strconv.Quote(widgetStyles), 1)
	etag := fmt.Sprintf(`"%.12x"`, sha256.Sum256([]byte(script)))

	op := route.Operation("get-spotlight-widget", "GET /v1/spotlight/widget.js",
		"Get the script that shows the spotlight on a page")
	op.Responses = map[string]*huma.Response{
		"200": {Description: "The script.", Content: route.Content("text/javascript", &huma.Schema{Type: huma.TypeString})},
		"304": {Description: "The caller's copy is current."},
	}
	s.router.HandleRaw(route.Route{Operation: op, Open: true}, func(w http.ResponseWriter, r *http.Request) error {
		header := w.Header()
		middleware.AllowAnyOrigin(header)
		header.Set("Cross-Origin-Resource-Policy", "cross-origin")
		header.Set("Content-Type", "text/javascript; charset=utf-8")
		header.Set("Cache-Control", "public, max-age=600")
		header.Set("ETag", etag)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(script))
		return nil
	})
}
