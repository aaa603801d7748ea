package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/timeline"
)

// addHiddenRoutes adds those of moderators, who have the scope that hides posts.
func (s *Server) addHiddenRoutes() {
	list := s.listRoute("list-hidden", "/v1/hidden", "List the posts that are hidden, or whose authors are")
	list.Scopes = route.Scopes(auth.Ingest)
	s.HandleRaw(list, func(w http.ResponseWriter, r *http.Request) error {
		return s.serveList(w, r, r.URL.Query(), timeline.List{Hidden: true})
	})

	op := route.Operation("get-hidden", "GET /v1/hidden/{id}", "Read a post that is hidden, or whose author is")
	op.Parameters = []*huma.Param{postIDParam()}
	op.Responses = map[string]*huma.Response{"200": route.JSONReply("Its item.", router.SchemaOf[PostItem](s.Router))}
	s.HandleRaw(route.Route{Operation: op, Scopes: list.Scopes}, withPostID(s.getHidden))
}

func (s *Server) getHidden(w http.ResponseWriter, r *http.Request, id string) error {
	stored, _, err := s.Posts.Latest(r.Context(), id)
	if err != nil {
		return err
	}
	item, hidden, err := s.Timelines.HiddenItem(r.Context(), &stored)
	if err != nil {
		return err
	}
	if !hidden {
		return fault.New(fault.NotFound, "post_not_hidden", "That post is not hidden. Read it with GET /v1/posts/{id}.")
	}
	out := s.newPageWriter(w)
	out.openItem(0, &item)
	out.text("}")
	out.finish()
	return nil
}
