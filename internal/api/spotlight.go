package api

import (
	"context"
	"net/http"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/api/wire"
	"github.com/millrace/millrace/internal/auth"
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

// SpotlightID is the part of an input that names an entry or an invitation. It is exported for huma to see it when
// embedded.
type SpotlightID struct {
	ID string `path:"id" doc:"The id that the spotlight gave it."`
}

// createdReply is the output of an idempotent POST: 201 if it made something, and 200 if that existed already.
type createdReply[T any] struct {
	Status int
	Body   T
}

func replyCreated[T any](body T, isNew bool) *createdReply[T] {
	if isNew {
		return &createdReply[T]{http.StatusCreated, body}
	}
	return &createdReply[T]{http.StatusOK, body}
}

type invitationRequest struct {
	User string `json:"user" minLength:"1" doc:"The member to invite, if they are eligible."`
}

func (s *Server) addSpotlightRoutes() {
	rt := spotlightRoute("get-spotlight-settings", "GET", "/settings", "Read the spotlight's settings", 0)
	router.Handle(s.Router, rt, s.getSpotlightSettings)

	rt = spotlightRoute("put-spotlight-settings", "PUT", "/settings", "Replace the spotlight's settings", route.SmallBody)
	router.Handle(s.Router, rt, s.putSpotlightSettings)

	rt = spotlightRoute("create-entry", "POST", "/entries", "Put a member in the spotlight", route.SmallBody)
	rt.Description = "200 if the payment or invitation has made an entry already, and 409 if that is another user's."
	rt.DefaultStatus = http.StatusCreated
	router.Handle(s.Router, rt, s.createEntry)

	rt = spotlightRoute("get-entry", "GET", "/entries/{id}", "Read an entry", 0)
	router.Handle(s.Router, rt, s.getEntry)

	rt = spotlightRoute("withdraw-entry", "DELETE", "/entries/{id}", "Withdraw an entry", 0)
	router.Handle(s.Router, rt, s.withdrawEntry)

	rt = spotlightRoute("create-invitation", "POST", "/invitations", "Invite a member to enter free", route.SmallBody)
	rt.Description = "200 if they hold an invitation already, and 409 if they do not qualify or no place is free."
	rt.DefaultStatus = http.StatusCreated
	router.Handle(s.Router, rt, s.createInvitation)

	rt = spotlightRoute("decline-invitation", "DELETE", "/invitations/{id}", "Decline an invitation", 0)
	router.Handle(s.Router, rt, s.declineInvitation)

	s.addViewRoute()
	s.addMemberRoutes()
	s.addDistrictRoutes()
}

func (s *Server) getSpotlightSettings(context.Context, *struct{}) (*reply[wire.Settings], error) {
	return &reply[wire.Settings]{wire.SettingsOf(s.Spotlight.Settings())}, nil
}

func (s *Server) putSpotlightSettings(
	ctx context.Context, in *struct{ Body wire.Settings },
) (*reply[wire.Settings], error) {
	settings, err := s.Spotlight.PutSettings(ctx, in.Body.Domain())
	return &reply[wire.Settings]{wire.SettingsOf(settings)}, err
}

func (s *Server) createEntry(ctx context.Context, in *struct{ Body wire.Request }) (*createdReply[wire.Entry], error) {
	entry, isNew, err := s.Spotlight.Enter(ctx, spotlight.Request(in.Body))
	return replyCreated(wire.Entry(entry), isNew), err
}

func (s *Server) getEntry(ctx context.Context, in *SpotlightID) (*reply[wire.Entry], error) {
	if err := route.CheckID(in.ID); err != nil {
		return nil, err
	}
	entry, err := s.Spotlight.Entry(ctx, in.ID)
	return &reply[wire.Entry]{wire.Entry(entry)}, err
}

func (s *Server) withdrawEntry(ctx context.Context, in *SpotlightID) (*struct{}, error) {
	if err := route.CheckID(in.ID); err != nil {
		return nil, err
	}
	return nil, s.Spotlight.Withdraw(ctx, in.ID)
}

func (s *Server) createInvitation(
	ctx context.Context, in *struct{ Body invitationRequest },
) (*createdReply[wire.Invitation], error) {
	if err := route.CheckID(in.Body.User); err != nil {
		return nil, err
	}
	invitation, isNew, err := s.Spotlight.Invite(ctx, in.Body.User)
	return replyCreated(wire.Invitation(invitation), isNew), err
}

func (s *Server) declineInvitation(ctx context.Context, in *SpotlightID) (*struct{}, error) {
	if err := route.CheckID(in.ID); err != nil {
		return nil, err
	}
	return nil, s.Spotlight.Decline(ctx, in.ID)
}
