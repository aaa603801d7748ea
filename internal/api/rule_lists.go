package api

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/catalog"
)

// listItems and listEdit only describe the bodies that rulefile.ParseListRequest reads.
type listItems struct {
	Items []string `json:"items" maxItems:"1000000" example:"[\"ada\",\"sea otter\"]" doc:"Authors, for list:, or keywords and phrases, for words:."`
}

type listEdit struct {
	Items  []string `json:"items,omitempty" maxItems:"100000" doc:"Items to add."`
	Add    []string `json:"add,omitempty" maxItems:"100000" doc:"Another name for items."`
	Remove []string `json:"remove,omitempty" maxItems:"100000" doc:"Items to take out first, each as it was added."`
}

type listSummary struct {
	Name     string   `json:"name" example:"staff" doc:"The name that rules use after list: or words:."`
	Count    int      `json:"count" doc:"How many items it has."`
	Warnings []string `json:"warnings,omitempty" doc:"After a change: ways in which the items may not mean what they seem to."`
}

type listPage struct {
	Name  string   `json:"name" example:"staff" doc:"The name that rules use after list: or words:."`
	Count int      `json:"count" doc:"How many items it has in all."`
	Items []string `json:"items" doc:"In the order of their bytes."`
	Next  string   `json:"next,omitempty" doc:"Absent on the last page."`
}

type listsPage struct {
	Lists []listSummary `json:"lists" doc:"By name."`
	Next  string        `json:"next,omitempty" doc:"Absent on the last page."`
}

// ListName is the part of an input that names a list. It is exported for huma to see it when embedded.
type ListName struct {
	List string `path:"list" doc:"Up to 128 letters, digits and _ . -"`
}

func (s *Server) addListRoutes() {
	const shared, own = "/v1/lists", route.StreamPath + "/lists"
	read := func(id, path, summary string) route.Route {
		return route.Route{Operation: route.Operation(id, "GET "+path, summary), Scopes: route.Scopes(auth.Streams)}
	}
	router.Handle(s.Router, read("list-lists", shared, "List the shared lists"),
		func(ctx context.Context, in *Page) (*reply[listsPage], error) { return s.listLists(ctx, "", *in) })
	router.Handle(s.Router, read("list-stream-lists", own, "List a stream's own lists"),
		func(ctx context.Context, in *struct {
			StreamName
			Page
		}) (*reply[listsPage], error) {
			return s.listLists(ctx, in.Name, in.Page)
		})
	router.Handle(s.Router, read("get-list", shared+"/{list}", "Read a page of a shared list"),
		func(ctx context.Context, in *struct {
			ListName
			Page
		}) (*reply[listPage], error) {
			return s.getList(ctx, catalog.ListName{List: in.List}, in.Page)
		})
	router.Handle(s.Router, read("get-stream-list", own+"/{list}", "Read a page of a stream's own list"),
		func(ctx context.Context, in *struct {
			StreamName
			ListName
			Page
		}) (*reply[listPage], error) {
			return s.getList(ctx, catalog.ListName{Stream: in.Name, List: in.List}, in.Page)
		})
	s.addListChangeRoutes("list", shared+"/{list}", "a shared list")
	s.addListChangeRoutes("stream-list", own+"/{list}", "a stream's own list",
		route.Param("path", "name", huma.TypeString, "The stream."))
}

func (s *Server) addListChangeRoutes(id, path, what string, params ...*huma.Param) {
	changed := route.JSONReply("The change is on disk.", router.SchemaOf[listSummary](s.Router))
	made := route.JSONReply("The list is new.", router.SchemaOf[listSummary](s.Router))
	declare := func(method, summary string, body *huma.Schema) route.Route {
		op := route.Operation(strings.ToLower(method)+"-"+id, method+" "+path, summary)
		op.Description = "The change applies to every post sent after the reply."
		op.Parameters = append(slices.Clone(params), route.Param("path", "list", huma.TypeString, "The list."))
		op.RequestBody = &huma.RequestBody{Required: method != http.MethodDelete, Content: route.Content("application/json", body)}
		op.Responses = map[string]*huma.Response{"200": changed, "201": made}
		return route.Route{Operation: op, Scopes: route.Scopes(auth.Streams), BodyLimit: route.RuleChangeBody}
	}
	s.HandleRaw(declare(http.MethodPut, "Make or replace "+what, router.SchemaOf[listItems](s.Router)), s.putList)

	patch := declare(http.MethodPatch, "Add and remove items of "+what, router.SchemaOf[listEdit](s.Router))
	patch.EffectOf = effectOfListEdit
	s.HandleRaw(patch, s.patchList)

	remove := declare(http.MethodDelete, "Delete "+what, router.SchemaOf[listItems](s.Router))
	remove.Description = "To the rules that name it, it is then empty. With a body, only the items in that are removed."
	remove.Responses = map[string]*huma.Response{"204": {Description: "The change is on disk."}}
	s.HandleRaw(remove, s.deleteList)
}

func effectOfListEdit(_ *http.Request, body []byte) route.Effect {
	if request, err := rulefile.ParseListRequest(body); err == nil && len(request.Items) == 0 {
		return route.Removes
	}
	return route.Adds
}

// checkListOwner keeps a tied key from the shared lists. The router has kept it from other streams.
func checkListOwner(ctx context.Context, streamName string) error {
	if streamName == "" && middleware.KeyOf(ctx).Tied() {
		return fault.New(fault.Forbidden, "list_forbidden",
			"That key is tied to streams, and has only their lists. Use /v1/streams/{name}/lists.")
	}
	return nil
}

func (s *Server) listLists(ctx context.Context, streamName string, page Page) (*reply[listsPage], error) {
	if err := checkListOwner(ctx, streamName); err != nil {
		return nil, err
	}
	owner, err := s.Streams.ListOwner(ctx, streamName)
	if err != nil {
		return nil, err
	}
	lists, next, err := readPage(page, func(after string, limit int) ([]catalog.List, error) {
		return s.Streams.Lists(ctx, owner.ID, after, limit)
	}, func(l *catalog.List) (string, int) { return l.Name, len(l.Name) })
	body := listsPage{Next: next}
	for _, l := range lists {
		body.Lists = append(body.Lists, listSummary{Name: l.Name, Count: l.Items})
	}
	return &reply[listsPage]{body}, err
}

func (s *Server) getList(ctx context.Context, name catalog.ListName, page Page) (*reply[listPage], error) {
	if err := checkListOwner(ctx, name.Stream); err != nil {
		return nil, err
	}
	l, err := s.Streams.GetList(ctx, name)
	if err != nil {
		return nil, err
	}
	body := listPage{Name: l.Name, Count: l.Items}
	body.Items, body.Next, err = readPage(page, func(after string, limit int) ([]string, error) {
		return s.Streams.ItemsAt(ctx, l, l.Changed, after, limit)
	}, func(item *string) (string, int) { return *item, len(*item) })
	return &reply[listPage]{body}, err
}

func listNameOf(r *http.Request) catalog.ListName {
	return catalog.ListName{Stream: r.PathValue("name"), List: r.PathValue("list")}
}

func listRequestOf(r *http.Request) (rulefile.ListRequest, error) {
	if err := checkListOwner(r.Context(), r.PathValue("name")); err != nil {
		return rulefile.ListRequest{}, err
	}
	request, err := rulefile.ParseListRequest(middleware.BodyOf(r))
	if err != nil {
		return request, input.Refusal("invalid_list", err)
	}
	return request, nil
}

func (s *Server) putList(w http.ResponseWriter, r *http.Request) error {
	request, err := listRequestOf(r)
	if err != nil {
		return err
	}
	if request.Items == nil || request.Remove != nil {
		return fault.New(fault.Invalid, "invalid_list", `Send the whole list, as {"items":[…]}. To change a part, use PATCH.`)
	}
	return s.changeList(w, r, stream.ListChange{Action: stream.ReplaceList, Add: request.Items})
}

func (s *Server) patchList(w http.ResponseWriter, r *http.Request) error {
	request, err := listRequestOf(r)
	if err = cmp.Or(err, checkListEdit(request)); err != nil {
		return err
	}
	if len(request.Items) == 0 { // it passes for a removal, so it must make no list
		if _, err := s.Streams.GetList(r.Context(), listNameOf(r)); err != nil {
			return err
		}
	}
	return s.changeList(w, r, stream.ListChange{Action: stream.EditList, Add: request.Items, Remove: request.Remove})
}

func checkListEdit(request rulefile.ListRequest) error {
	if max(len(request.Items), len(request.Remove)) > rulefile.MaxListEdits {
		return fault.New(fault.TooLarge, "too_large",
			"One call may add 100,000 items, and remove as many. Send several, or the whole list with PUT.")
	}
	return nil
}

func (s *Server) changeList(w http.ResponseWriter, r *http.Request, change stream.ListChange) error {
	name := listNameOf(r)
	result, err := s.Streams.ChangeList(r.Context(), name, change, middleware.KeyOf(r.Context()).Tied())
	if err != nil {
		return err
	}
	summary := listSummary{Name: name.List, Count: result.Items}
	if i := slices.IndexFunc(change.Add, func(item string) bool { return strings.HasSuffix(item, ".bsky.social") }); i >= 0 {
		summary.Warnings = []string{input.Quote(change.Add[i]) +
			" is a Bluesky handle, and those in a list are not resolved; Bluesky's events name users by their DIDs"}
	}
	status := http.StatusOK
	if result.IsNew {
		status = http.StatusCreated
	}
	respond.JSONStatus(w, status, summary)
	return nil
}

func (s *Server) deleteList(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	err := checkListOwner(ctx, r.PathValue("name"))
	if err == nil && len(bytes.TrimSpace(middleware.BodyOf(r))) > 0 {
		err = s.removeListItems(r)
	} else if err == nil {
		err = s.Streams.DeleteList(ctx, listNameOf(r))
	}
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func (s *Server) removeListItems(r *http.Request) error {
	request, err := listRequestOf(r)
	if err = cmp.Or(err, checkListEdit(request)); err != nil {
		return err
	}
	if request.Items == nil && request.Remove == nil {
		return s.Streams.DeleteList(r.Context(), listNameOf(r))
	}
	if _, err := s.Streams.GetList(r.Context(), listNameOf(r)); err != nil {
		return err
	}
	change := stream.ListChange{Action: stream.EditList, Remove: append(request.Items, request.Remove...)}
	_, err = s.Streams.ChangeList(r.Context(), listNameOf(r), change, false)
	return err
}
