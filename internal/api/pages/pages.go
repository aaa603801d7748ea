// Package pages serves what people see in a browser outside the console: the account pages, a comment's own page, and
// the spotlight widget.
package pages

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"errors"
	"html/template"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/auth/identity"
	"github.com/millrace/millrace/internal/relay"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
)

// pageFormTimeout is short, as anyone may send a form.
const pageFormTimeout = 10 * time.Second

// These pages are for commenters and for blogs. They run no script, and are no part of the OpenAPI document.
var (
	//go:embed pages.html
	pagesHTML string
	//go:embed pages.css
	pagesCSS string

	templates = template.Must(template.New("").Funcs(template.FuncMap{"styles": func() template.CSS {
		return template.CSS(pagesCSS)
	}}).Parse(pagesHTML))
)

// Site is the pages, and what they act on.
type Site struct {
	Logger     *slog.Logger
	Keys       *auth.Keyring
	Posts      *poststore.Store
	Users      *graph.Manager
	Relay      *relay.Relay
	Identities *identity.Service

	router *router.Router
}

// AddRoutes adds the pages and the widget.
func (s *Site) AddRoutes(r *router.Router) {
	s.router = r
	s.addWidgetRoute()
	s.addPages()
}

// handlePage adds a page. Its handler returns an error only if it has written nothing.
func (s *Site) handlePage(pattern string, handler func(http.ResponseWriter, *http.Request) error) {
	styles := sha256.Sum256([]byte(pagesCSS))
	origins := http.NewCrossOriginProtection()
	policy := "default-src 'none'; img-src data:; base-uri 'none'; frame-ancestors 'none'; style-src 'sha256-" +
		base64.StdEncoding.EncodeToString(styles[:]) + "'"
	s.router.HandleUndeclared(pattern, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(middleware.BodyTimeout + middleware.ReplyTimeout))
		for name, value := range map[string]string{"Content-Type": "text/html; charset=utf-8",
			"Content-Security-Policy": policy,
			"X-Content-Type-Options":  "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store"} {
			w.Header().Set(name, value)
		}
		var err error = respond.NewProblem(http.StatusForbidden, "cross_origin", "That form was sent from another site.")
		if origins.Check(r) == nil {
			if err = s.router.AwaitCluster(new(route.Route), r); err == nil {
				err = s.router.Bodies.ReadForm(w, r, pageFormTimeout)
			}
			if err == nil {
				err = handler(w, r)
			}
		}
		if failure, ok := errors.AsType[*identity.Failure](err); ok {
			s.Logger.Warn("a sign-in failed", "provider", failure.Title, "error", failure.Cause)
			err = respond.NewProblem(http.StatusBadGateway, "provider_failed",
				failure.Title+" did not answer as expected. Try again, or tell this server's operator.")
		}
		if err != nil {
			p := respond.PlainProblemFor(r.Context(), s.Logger, err)
			back := ""
			if strings.Contains(pattern, AccountPath) {
				back = s.Identities.PublicURL + AccountPath
			}
			w.WriteHeader(p.Status)
			render(w, "problem", struct{ Title, Detail, Back string }{p.Title, p.Detail, back})
		}
	})
}

func render[T any](w http.ResponseWriter, name string, data T) {
	_ = templates.ExecuteTemplate(w, name, data) // the client has gone
}

// commentPage is the source of a Webmention, marked up as an h-entry.
func (s *Site) commentPage(w http.ResponseWriter, r *http.Request) error {
	id, err := route.PathID(r, "id")
	if err != nil {
		return err
	}
	c, err := s.Relay.Shown(r.Context(), id)
	if err == nil {
		render(w, "comment", struct {
			*relay.Comment
			Lines []string
			Page  string
			// Target must hold the URL exactly as it was sent, which the template would normalise. Its scheme has been checked.
			Target template.HTMLAttr
		}{c, strings.Split(c.Text, "\n"), s.Relay.PageOf(c),
			template.HTMLAttr(`href="` + template.HTMLEscapeString(c.URL) + `"`)})
	}
	return err
}
