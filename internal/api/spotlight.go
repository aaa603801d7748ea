package api

import (
	"context"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/api/wire"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/spotlight"
)

const spotlightPath = "/v1/spotlight"

func spotlightRoute(id, method, path, summary string, bodyLimit int64) route.Route {
	return route.Route{
		Operation: route.Operation(id, method+" "+spotlightPath+path, summary),
		Scopes:    route.Scopes(auth.Spotlight),
		BodyLimit: bodyLimit,
	}
}

// ThingID is the part of an input that names an entry or an invitation. It is exported for huma to see it when embedded.
type ThingID struct {
	ID string `path:"id"`
}

// made is the output of a route that may find the thing made already.
type made[T any] struct {
	Status int
	Body   T
}

func madeOf[T any](thing T, isNew bool) *made[T] {
	if isNew {
		return &made[T]{http.StatusCreated, thing}
	}
	return &made[T]{http.StatusOK, thing}
}

type invitationRequest struct {
	User string `json:"user" minLength:"1"`
}

func (s *Server) addSpotlightRoutes() {
	router.Handle(s.Router, spotlightRoute("get-spotlight-settings", "GET", "/settings", "Read the spotlight's settings", 0),
		func(context.Context, *struct{}) (*reply[wire.Settings], error) {
			return &reply[wire.Settings]{wire.SettingsOf(s.Spotlight.Settings())}, nil
		})
	router.Handle(s.Router, spotlightRoute("put-spotlight-settings", "PUT", "/settings",
		"Replace the spotlight's settings", route.SmallBody),
		func(ctx context.Context, in *struct{ Body wire.Settings }) (*reply[wire.Settings], error) {
			settings, err := s.Spotlight.PutSettings(ctx, in.Body.Domain())
			return &reply[wire.Settings]{wire.SettingsOf(settings)}, err
		})

	rt := spotlightRoute("create-entry", "POST", "/entries", "Put a member in the spotlight", route.SmallBody)
	rt.Description = "200 if the payment or invitation has made an entry already, and 409 if that is another user's."
	rt.DefaultStatus = http.StatusCreated
	router.Handle(s.Router, rt, func(ctx context.Context, in *struct{ Body wire.Request }) (*made[wire.Entry], error) {
		entry, isNew, err := s.Spotlight.Enter(ctx, spotlight.Request(in.Body))
		return madeOf(wire.Entry(entry), isNew), err
	})
	router.Handle(s.Router, spotlightRoute("get-entry", "GET", "/entries/{id}", "Read an entry",
		0), func(ctx context.Context, in *ThingID) (*reply[wire.Entry], error) {
		if err := route.CheckID(in.ID); err != nil {
			return nil, err
		}
		entry, err := s.Spotlight.Entry(ctx, in.ID)
		return &reply[wire.Entry]{wire.Entry(entry)}, err
	})
	router.Handle(s.Router, spotlightRoute("withdraw-entry", "DELETE", "/entries/{id}", "Withdraw an entry", 0),
		withThing(s.Spotlight.Withdraw))

	rt = spotlightRoute("create-invitation", "POST", "/invitations", "Invite a member to enter free", route.SmallBody)
	rt.Description = "200 if they hold an invitation already, and 409 if they do not qualify or no place is free."
	rt.DefaultStatus = http.StatusCreated
	router.Handle(s.Router, rt, func(ctx context.Context, in *struct{ Body invitationRequest }) (*made[wire.Invitation], error) {
		if err := route.CheckID(in.Body.User); err != nil {
			return nil, err
		}
		invitation, isNew, err := s.Spotlight.Invite(ctx, in.Body.User)
		return madeOf(wire.Invitation(invitation), isNew), err
	})
	router.Handle(s.Router, spotlightRoute("decline-invitation", "DELETE", "/invitations/{id}", "Decline an invitation", 0),
		withThing(s.Spotlight.Decline))

	rt = spotlightRoute("get-view", "GET", "/views/{user}", "Read the block that a member sees", 0)
	rt.Parameters = []*huma.Param{userParam(),
		route.Param("query", "since", huma.TypeString,
			"The as_of of the read before. Entries that were showing then count no further view.")}
	rt.Responses = map[string]*huma.Response{"200": route.JSONReply("The block.", router.SchemaOf[spotlightView](s.Router))}
	rt.ForUser = true
	s.HandleRaw(rt, s.getView)

	s.addMemberRoutes()
	s.addDistrictRoutes()
}

func withThing(do func(context.Context, string) error) func(context.Context, *ThingID) (*struct{}, error) {
	return func(ctx context.Context, in *ThingID) (*struct{}, error) {
		if err := route.CheckID(in.ID); err != nil {
			return nil, err
		}
		return nil, do(ctx, in.ID)
	}
}

// spotlightView describes what getView writes.
type spotlightView struct {
	District district    `json:"district" doc:"The nearest."`
	Slots    int         `json:"slots"`
	Refresh  float64     `json:"refresh_seconds" doc:"The block shifts no more often than this."`
	AsOf     string      `json:"as_of"`
	Entries  []wire.Face `json:"entries" doc:"First place first."`
}

func (s *Server) getView(w http.ResponseWriter, r *http.Request) error {
	user, err := s.livingUser(r)
	if err != nil {
		return err
	}
	var since int64
	if text := r.URL.Query().Get("since"); text != "" {
		if since, err = strconv.ParseInt(text, 10, 64); err != nil {
			return fault.New(fault.Malformed, "invalid_request", `Send the "as_of" of an earlier reply as since, unchanged.`)
		}
	}
	var space [16]string
	view, err := s.Spotlight.View(r.Context(), user, since, space[:])
	if err != nil {
		return err
	}
	buffer := pageBuffers.Get().(*[]byte)
	defer pageBuffers.Put(buffer)
	out := input.AppendString(append((*buffer)[:0], `{"district":{"id":`...), view.District.ID)
	out = input.AppendString(append(out, `,"name":`...), view.District.Name)
	out = strconv.AppendFloat(append(out, `,"distance_km":`...), roundedKM(view.District.DistanceKM), 'f', -1, 64)
	out = strconv.AppendInt(append(out, `},"slots":`...), int64(view.Settings.Slots), 10)
	out = strconv.AppendFloat(append(out, `,"refresh_seconds":`...), view.Settings.MinInterval, 'f', -1, 64)
	out = append(strconv.AppendInt(append(out, `,"as_of":"`...), view.AsOf, 10), `","entries":[`...)
	for i, face := range view.Faces {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, face...)
	}
	*buffer = append(out, "]}\n"...)
	header := w.Header()
	header["Content-Type"] = []string{"application/json"}
	header["Cache-Control"] = []string{"no-store"}
	header["Content-Length"] = []string{strconv.Itoa(len(*buffer))}
	_, _ = w.Write(*buffer) // the client has gone
	return nil
}
