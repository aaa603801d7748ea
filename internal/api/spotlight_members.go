package api

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/api/sink"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/internal/ingest"
	"github.com/millrace/millrace/internal/spotlight"
)

const (
	memberPath  = "/members/{user}"
	memberBytes = 1 << 20
)

type entryList struct {
	Entries []spotlight.Entry `json:"entries" doc:"Newest first."`
	Next    string            `json:"next,omitempty" doc:"Absent on the last page."`
}

type reviewList struct {
	Photos []spotlight.Review `json:"photos"`
}

func (s *Server) addMemberRoutes() {
	router.Handle(s.Router, spotlightRoute("get-member", "GET", memberPath, "Read a member",
		0), func(ctx context.Context, in *UserID) (*reply[*spotlight.Member], error) {
		if err := route.CheckID(in.User); err != nil {
			return nil, err
		}
		m, err := s.Spotlight.Member(ctx, in.User)
		return &reply[*spotlight.Member]{m}, err
	})
	router.Handle(s.Router, spotlightRoute("delete-member", "DELETE", memberPath,
		"Withdraw a member's entries, and forget them",
		0), func(ctx context.Context, in *UserID) (*struct{}, error) {
		if err := route.CheckID(in.User); err != nil {
			return nil, err
		}
		return nil, s.Spotlight.DeleteMember(ctx, in.User)
	})
	router.Handle(s.Router, spotlightRoute("list-entries", "GET", memberPath+"/entries", "List a member's entries", 0),
		s.listEntries)
	router.Handle(s.Router, spotlightRoute("list-reviews", "GET", "/moderation",
		"Read the head of the queue of pending photos",
		0), func(ctx context.Context, in *struct {
		Limit int `query:"limit" minimum:"1" maximum:"10000" default:"100"`
	}) (*reply[reviewList], error) {
		reviews, err := s.Spotlight.Reviews(ctx, in.Limit)
		return &reply[reviewList]{reviewList{reviews}}, err
	})

	member := router.SchemaOf[spotlight.Member](s.Router)
	photo := router.SchemaOf[spotlight.Photo](s.Router)
	s.addMemberEdit("put-member", "PUT", "", "Make or replace a member", member, func(r *http.Request, _ *spotlight.Member) (*spotlight.Member, error) {
		m := new(spotlight.Member)
		return m, input.DecodeStrictly(middleware.BodyOf(r), m)
	})
	s.addMemberEdit("edit-member", "PATCH", "", "Change a member", member, func(r *http.Request, m *spotlight.Member) (*spotlight.Member, error) {
		if m == nil {
			return nil, nil
		}
		return m, input.PatchStrictly(middleware.BodyOf(r), m)
	})
	s.addMemberEdit("put-photo", "PUT", "/photos/{id}", "Add or replace a photo", photo, editPhoto)
	s.addMemberEdit("edit-photo", "PATCH", "/photos/{id}", "Change a photo, as by approving it", photo, editPhoto)
	s.addMemberEdit("delete-photo", "DELETE", "/photos/{id}", "Delete a photo", nil, editPhoto)

	rt := spotlightRoute("put-members", "POST", "/members", "Make or replace members in bulk", 0)
	rt.RequestBody = &huma.RequestBody{Required: true, Content: route.Content(sink.LinesType, member)}
	rt.Responses = s.bulkResponses("Every accepted member is on disk.")
	s.HandleRaw(rt, func(w http.ResponseWriter, r *http.Request) error { return s.serveBulk(w, r, s.putMembers) })
}

// addMemberEdit adds a route that replies with the member as edit leaves them. Without a body's schema, it takes no
// body and gives none.
func (s *Server) addMemberEdit(
	id, method, path, summary string,
	body *huma.Schema,
	edit func(*http.Request, *spotlight.Member) (*spotlight.Member, error),
) {
	rt := spotlightRoute(id, method, memberPath+path, summary, 0)
	rt.Parameters = []*huma.Param{userParam()}
	if path != "" {
		rt.Parameters = append(rt.Parameters, route.Param("path", "id", huma.TypeString, "The photo's id, percent-encoded."))
	}
	rt.Responses = map[string]*huma.Response{"204": {Description: "No block shows it any longer."}}
	if body != nil {
		if method == http.MethodPatch {
			body = &huma.Schema{
				Type:       huma.TypeObject,
				Properties: s.OpenAPI().Components.Schemas.SchemaFromRef(body.Ref).Properties,
			}
		}
		rt.BodyLimit, rt.RequestBody = memberBytes, &huma.RequestBody{
			Required: true,
			Content:  route.Content("application/json", body),
		}
		rt.Responses = map[string]*huma.Response{"200": route.JSONReply("The member. Every block obeys the change.",
			router.SchemaOf[spotlight.Member](s.Router))}
	}
	s.HandleRaw(rt, func(w http.ResponseWriter, r *http.Request) error {
		user, err := route.PathID(r, "user")
		if err != nil {
			return err
		}
		m, err := s.Spotlight.EditMember(r.Context(), user, func(m *spotlight.Member) (*spotlight.Member, error) {
			return edit(r, m)
		})
		if err == nil && body == nil {
			w.WriteHeader(http.StatusNoContent)
		} else if err == nil {
			respond.JSON(w, m)
		}
		return err
	})
}

func editPhoto(r *http.Request, m *spotlight.Member) (_ *spotlight.Member, err error) {
	if m == nil {
		return nil, nil
	}
	id := r.PathValue("id")
	i := slices.IndexFunc(m.Photos, func(p spotlight.Photo) bool { return p.ID == id })
	switch {
	case r.Method == http.MethodDelete:
		m.Photos = slices.DeleteFunc(m.Photos, func(p spotlight.Photo) bool { return p.ID == id })
		return m, nil
	case r.Method == http.MethodPatch && i < 0:
		return nil, fault.New(fault.NotFound, "photo_not_found", "The member has no photo %s. PUT adds one.", input.Quote(id))
	case r.Method == http.MethodPatch:
		// An approval is of an image, not of an id.
		before := m.Photos[i]
		m.Photos[i].Status = ""
		err = input.PatchStrictly(middleware.BodyOf(r), &m.Photos[i])
		if m.Photos[i].URL == before.URL {
			m.Photos[i].Status = cmp.Or(m.Photos[i].Status, before.Status)
		}
	default:
		if i < 0 {
			i = len(m.Photos)
			m.Photos = append(m.Photos, spotlight.Photo{})
		}
		m.Photos[i] = spotlight.Photo{ID: id}
		err = input.DecodeStrictly(middleware.BodyOf(r), &m.Photos[i])
	}
	if err == nil && m.Photos[i].ID != id {
		err = fault.New(fault.Invalid, "invalid_request", `"id" is not the one in the path. Leave it out.`)
	}
	return m, err
}

func (s *Server) listEntries(ctx context.Context, in *struct {
	UserID
	Page
}) (*reply[entryList], error) {
	if err := route.CheckID(in.User); err != nil {
		return nil, err
	}
	entries, next, err := readPage(in.Page, func(after string, limit int) ([]spotlight.Entry, error) {
		return s.Spotlight.Entries(ctx, in.User, after, limit)
	}, func(e *spotlight.Entry) (string, int) { return e.ID, 0 })
	return &reply[entryList]{entryList{entries, next}}, err
}

func (s *Server) putMembers(ctx context.Context, body io.Reader) (ingest.Result, error) {
	type row = ingest.Row[*spotlight.Member]
	return ingest.InBatches(func(yield func(row, error) bool) {
		records, err := recordio.NewReader(body, nil)
		for err == nil {
			var record recordio.Record
			if record, err = records.Next(); err != nil {
				break
			}
			m := new(spotlight.Member)
			if record.Err == nil {
				record.Err = cmp.Or(input.DecodeStrictly(record.Data, m), m.Check(), s.Users.CheckNotErased(ctx, m.User))
			}
			if !yield(row{Line: record.Line, Value: m, Size: len(record.Data), Err: record.Err}, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(row{}, err)
		}
	}, 2000, func(members []*spotlight.Member) error { return s.Spotlight.PutMembers(ctx, members) })
}
