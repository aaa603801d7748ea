package api

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/api/openapi"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/post"
)

func (s *Server) addPostRoutes() {
	id := route.Param("path", "id", huma.TypeString, "The post's id, percent-encoded.")
	written := func(description string) *huma.Response {
		return route.JSONReply(description, openapi.Named("WrittenPost"))
	}

	op := route.Operation("create-post", "POST /v1/posts", "Add a post")
	op.Description = "Returns once the post is on disk and can be read back. " +
		"A known id is 409 for a different post, and 410 if deleted. " +
		`The reply names any unknown fields in "ignored_fields".`
	op.RequestBody = &huma.RequestBody{Required: true, Content: route.Content("application/json", openapi.Named("NewPost"))}
	op.Responses = map[string]*huma.Response{"201": written("The new post."), "200": written("The same post was there already.")}
	op.Parameters = []*huma.Param{route.Param("header", "Idempotency-Key", huma.TypeString,
		"With a token, which cannot choose the id: a value that is new for each post, so that sending it again makes no second.")}
	s.HandleRaw(route.Route{
		Operation: op,
		Scopes:    route.Scopes(auth.Ingest),
		Token:     route.WritesOwn,
		BodyLimit: input.MaxLineBytes,
	}, s.createPost)

	op = route.Operation("get-post", "GET /v1/posts/{id}", "Read a post")
	op.Description = "A hidden post is 404, and a deleted one 410."
	op.Parameters = []*huma.Param{id, route.Param("query", "wait", huma.TypeBoolean,
		"First wait for everything acknowledged so far, such as edits sent in bulk."),
		route.Param("query", "viewer", huma.TypeString,
			"404 unless this user may see the post, or if it is empty, anyone. Without it, any post is given.")}
	found := route.JSONReply("The post. Its ETag is its version.", router.SchemaOf[post.Post](s.Router))
	op.Responses = map[string]*huma.Response{"200": found}
	rt := route.Route{Operation: op, Scopes: route.Scopes(auth.Ingest, auth.Timelines), Token: route.ReadsAsViewer}
	s.HandleRaw(rt, withPostID(s.getPost))

	op = route.Operation("edit-post", "PATCH /v1/posts/{id}", "Edit, hide or unhide a post")
	op.Description = "A JSON merge patch. An edit raises the version; hiding does not."
	patch := openapi.Named("PostPatch")
	op.Parameters = []*huma.Param{id, route.Param("header", "If-Match", huma.TypeString,
		"The version that the post must be at.")}
	op.RequestBody = &huma.RequestBody{Required: true, Content: route.Content("application/merge-patch+json", patch)}
	op.Responses = map[string]*huma.Response{"200": written(`The post, with "hidden":true if it is hidden.`)}
	s.HandleRaw(route.Route{
		Operation: op,
		Scopes:    route.Scopes(auth.Ingest),
		Token:     route.WritesOwn,
		BodyLimit: input.MaxLineBytes,
	}, withPostID(s.editPost))

	op = route.Operation("delete-post", "DELETE /v1/posts/{id}", "Delete a post for good")
	op.Description = "The id need not be known: a post that arrives under it later is dropped. " +
		"With a token, it must be that of one of the user's posts."
	op.Parameters = []*huma.Param{id}
	op.Responses = map[string]*huma.Response{"204": {Description: "No route will serve the post again."}}
	s.HandleRaw(route.Route{Operation: op, Scopes: route.Scopes(auth.Ingest), Token: route.WritesOwn}, withPostID(s.deletePost))
}

type postHandler func(w http.ResponseWriter, r *http.Request, id string) error

func withPostID(handler postHandler) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		id := r.PathValue("id")
		if err := input.CheckID("the id", id); err != nil {
			return fault.New(fault.Invalid, "invalid_request", "No post can have that id: %v.", err)
		}
		return asSeenByToken(r.Context(), handler(w, r, id))
	}
}

func (s *Server) createPost(w http.ResponseWriter, r *http.Request) error {
	body, err := s.newPostBody(r)
	if err != nil {
		return err
	}
	created, err := s.Intake.Create(r.Context(), body)
	if err != nil {
		return err
	}
	status := http.StatusOK
	if created.IsNew {
		status = http.StatusCreated
		w.Header().Set("Location", "/v1/posts/"+url.PathEscape(created.ID))
	}
	writePost(w, status, withIgnored(created.Post, created.Ignored))
	return nil
}

func (s *Server) getPost(w http.ResponseWriter, r *http.Request, id string) error {
	wait, err := route.BoolQuery(r, "wait", false)
	if err != nil {
		return err
	}
	query := r.URL.Query()
	if err := route.CheckID(query.Get("viewer")); err != nil {
		return err
	}
	stored, err := s.Posts.Get(r.Context(), id, wait)
	if err == nil && query.Has("viewer") {
		stored.Body, err = s.Timelines.Show(r.Context(), query.Get("viewer"), &stored)
	}
	if err == nil {
		stored.Body, err = s.Users.WithByline(r.Context(), stored.Body, stored.Author)
	}
	if err == nil {
		writePost(w, http.StatusOK, stored)
	}
	return err
}

func (s *Server) editPost(w http.ResponseWriter, r *http.Request, id string) error {
	body, err := s.editBody(r, id)
	if err != nil {
		return err
	}
	ignored, err := native.IgnoredInPatch(body)
	if err != nil {
		return input.Refusal("invalid_post", err)
	}
	stored, hidden, err := s.Intake.Edit(r.Context(), id, body, func(version int) bool {
		return ifMatch(r, version)
	})
	if err != nil {
		return err
	}
	if hidden {
		stored.Body = append(stored.Body[:len(stored.Body)-1], `,"hidden":true}`...)
	}
	writePost(w, http.StatusOK, withIgnored(stored, ignored))
	return nil
}

// ifMatch is true without the header.
func ifMatch(r *http.Request, version int) bool {
	tags := r.Header.Values("If-Match")
	return len(tags) == 0 || listsVersion(strings.Join(tags, ","), version)
}

func (s *Server) deletePost(w http.ResponseWriter, r *http.Request, id string) error {
	needed, err := s.mayDelete(r.Context(), id)
	if needed {
		err = s.Intake.Delete(r.Context(), id)
	}
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

// withIgnored names a request's unknown fields in the post that it gets as its reply.
func withIgnored(stored poststore.Stored, ignored input.Ignored) poststore.Stored {
	if len(ignored) > 0 {
		names, _ := json.Marshal(ignored, input.Lenient...) // strings always encode
		stored.Body = fmt.Appendf(stored.Body[:len(stored.Body)-1], `,"ignored_fields":%s}`, names)
	}
	return stored
}

func writePost(w http.ResponseWriter, status int, stored poststore.Stored) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("ETag", `"`+strconv.Itoa(stored.Version)+`"`)
	w.WriteHeader(status)
	_, _ = w.Write(append(stored.Body, '\n')) // the client has gone
}
