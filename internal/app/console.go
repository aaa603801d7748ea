package app

import (
	"net/http"

	"github.com/millrace/millrace/internal/console"
)

func (e *engine) withConsole(api http.Handler) http.Handler {
	return console.New(api, e.Keys, e.config.PublicURL)
}
