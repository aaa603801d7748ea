package api

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/openapi"
	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/api/sink"
	"github.com/millrace/millrace/internal/api/wire"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/internal/ingest"
	"github.com/millrace/millrace/internal/spotlight"
)

const (
	memberPath  = "/members/{user}"
	memberBytes = 1 << 20
	// membersPerBatch are saved together.
	membersPerBatch = 2000
)

type entryList struct {
	Entries []wire.Entry `json:"entries" doc:"Newest first."`
	Next    string       `json:"next,omitempty" doc:"Absent on the last page."`
}

func (s *Server) addMemberRoutes() {
	router.Handle(s.Router, spotlightRoute("get-member", "GET", memberPath, "Read a member", 0), s.getMember)
	rt := spotlightRoute("delete-member", "DELETE", memberPath, "Withdraw a member's entries, and forget them", 0)
	router.Handle(s.Router, rt, s.deleteMember)
	rt = spotlightRoute("list-entries", "GET", memberPath+"/entries", "List a member's entries", 0)
	router.Handle(s.Router, rt, s.listEntries)

	member := router.SchemaOf[wire.Member](s.Router)
	s.HandleRaw(s.memberRoute("put-member", "PUT", "", "Make or replace a member", member), s.editMember(replaceMember))
	rt = s.memberRoute("edit-member", "PATCH", "", "Change a member", openapi.Named("MemberPatch"))
	s.HandleRaw(rt, s.editMember(patchMember))

	rt = spotlightRoute("put-members", "POST", "/members", "Make or replace members in bulk", 0)
	rt.RequestBody = &huma.RequestBody{Required: true, Content: route.Content(sink.LinesType, member)}
	rt.Responses = s.bulkResponses("Every accepted member is on disk.")
	s.HandleRaw(rt, func(w http.ResponseWriter, r *http.Request) error { return s.serveBulk(w, r, s.putMembers) })

	s.addPhotoRoutes()
}

// memberRoute declares a route that changes a member and replies with them. With a nil body it has no body either way.
func (s *Server) memberRoute(id, method, path, summary string, body *huma.Schema) route.Route {
	rt := spotlightRoute(id, method, memberPath+path, summary, 0)
	rt.Parameters = []*huma.Param{userParam()}
	if path != "" {
		rt.Parameters = append(rt.Parameters, route.Param("path", "id", huma.TypeString, "The photo's id, percent-encoded."))
	}
	if body == nil {
		rt.Responses = map[string]*huma.Response{"204": {Description: "No block shows it any longer."}}
		return rt
	}
	if method == http.MethodPatch && path != "" {
		// No field of a photo's patch is required.
		fields := s.OpenAPI().Components.Schemas.SchemaFromRef(body.Ref).Properties
		body = &huma.Schema{Type: huma.TypeObject, Properties: fields}
	}
	rt.BodyLimit = memberBytes
	rt.RequestBody = &huma.RequestBody{Required: true, Content: route.Content("application/json", body)}
	member := router.SchemaOf[wire.Member](s.Router)
	rt.Responses = map[string]*huma.Response{"200": route.JSONReply("The member. Every block obeys the change.", member)}
	return rt
}

// A memberEdit returns what a request makes of the stored member. Both are nil if there is no such member.
type memberEdit func(r *http.Request, stored *spotlight.Member) (*wire.Member, error)

// editMember returns a handler that applies an edit in the spotlight's transaction.
func (s *Server) editMember(edit memberEdit) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		user, err := route.PathID(r, "user")
		if err != nil {
			return err
		}
		m, err := s.Spotlight.EditMember(r.Context(), user, func(stored *spotlight.Member) (*spotlight.Member, error) {
			edited, err := edit(r, stored)
			if err != nil || edited == nil {
				return nil, err
			}
			return edited.Domain(), nil
		})
		if err != nil {
			return err
		}
		if r.Method == http.MethodDelete {
			w.WriteHeader(http.StatusNoContent)
		} else {
			respond.JSON(w, wire.MemberOf(m))
		}
		return nil
	}
}

func replaceMember(r *http.Request, _ *spotlight.Member) (*wire.Member, error) {
	m := new(wire.Member)
	return m, input.DecodeStrictly(middleware.BodyOf(r), m)
}

func patchMember(r *http.Request, stored *spotlight.Member) (*wire.Member, error) {
	if stored == nil {
		return nil, nil
	}
	m := wire.MemberOf(stored)
	err := input.PatchStrictly(middleware.BodyOf(r), m)
	m.Banned = cmp.Or(m.Banned, new(false)) // the patch set it to null
	return m, err
}

func (s *Server) getMember(ctx context.Context, in *UserID) (*reply[*wire.Member], error) {
	if err := route.CheckID(in.User); err != nil {
		return nil, err
	}
	m, err := s.Spotlight.Member(ctx, in.User)
	if err != nil {
		return nil, err
	}
	return &reply[*wire.Member]{wire.MemberOf(m)}, nil
}

func (s *Server) deleteMember(ctx context.Context, in *UserID) (*struct{}, error) {
	if err := route.CheckID(in.User); err != nil {
		return nil, err
	}
	return nil, s.Spotlight.DeleteMember(ctx, in.User)
}

func (s *Server) listEntries(ctx context.Context, in *struct {
	UserID
	Page
}) (*reply[entryList], error) {
	if err := route.CheckID(in.User); err != nil {
		return nil, err
	}
	read := func(after string, limit int) ([]spotlight.Entry, error) {
		return s.Spotlight.Entries(ctx, in.User, after, limit)
	}
	entries, next, err := readPage(in.Page, read, func(e *spotlight.Entry) (string, int) { return e.ID, 0 })
	list := wire.Map(entries, func(e spotlight.Entry) wire.Entry { return wire.Entry(e) })
	return &reply[entryList]{entryList{list, next}}, err
}

func (s *Server) putMembers(ctx context.Context, body io.Reader) (ingest.Result, error) {
	type row = ingest.Row[*spotlight.Member]
	rows := func(yield func(row, error) bool) {
		records, err := recordio.NewReader(body, nil)
		for err == nil {
			var record recordio.Record
			if record, err = records.Next(); err != nil {
				break
			}
			var m *spotlight.Member
			if record.Err == nil {
				m, record.Err = s.readMember(ctx, record.Data)
			}
			if !yield(row{Line: record.Line, Value: m, Size: len(record.Data), Err: record.Err}, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(row{}, err)
		}
	}
	save := func(members []*spotlight.Member) error { return s.Spotlight.PutMembers(ctx, members) }
	return ingest.InBatches(rows, membersPerBatch, save)
}

func (s *Server) readMember(ctx context.Context, data []byte) (*spotlight.Member, error) {
	var sent wire.Member
	if err := input.DecodeStrictly(data, &sent); err != nil {
		return nil, err
	}
	m := sent.Domain()
	if err := m.Check(); err != nil {
		return nil, err
	}
	return m, s.Users.CheckNotErased(ctx, m.User)
}
