package app

import "net/http"

func (e *engine) withConsole(api http.Handler) http.Handler { return api }
