package api

import (
	"context"
	"net/http"
	"slices"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/api/wire"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/spotlight"
)

const photoPath = "/photos/{id}"

type reviewList struct {
	Photos []wire.Review `json:"photos" doc:"The photos that await a verdict."`
}

func (s *Server) addPhotoRoutes() {
	rt := spotlightRoute("list-reviews", "GET", "/moderation", "Read the head of the queue of pending photos", 0)
	router.Handle(s.Router, rt, s.listReviews)

	change := router.SchemaOf[wire.PhotoChange](s.Router)
	s.HandleRaw(s.memberRoute("put-photo", "PUT", photoPath, "Add or replace a photo", change), s.editMember(putPhoto))
	rt = s.memberRoute("edit-photo", "PATCH", photoPath, "Change a photo, as by approving it", change)
	s.HandleRaw(rt, s.editMember(patchPhoto))
	s.HandleRaw(s.memberRoute("delete-photo", "DELETE", photoPath, "Delete a photo", nil), s.editMember(deletePhoto))

	rt = s.memberRoute("undo-photo-verdict", "POST", photoPath+"/undo", "Undo the latest verdict on a photo",
		router.SchemaOf[wire.ConditionalRequest](s.Router))
	rt.Description = "An entry that the verdict ended is live again, and its refund is cancelled."
	rt.RequestBody.Required = false
	s.HandleRaw(rt, s.undoPhotoVerdict)
}

func (s *Server) listReviews(ctx context.Context, in *struct {
	Limit int `query:"limit" minimum:"1" maximum:"10000" default:"100" doc:"The most to give."`
}) (*reply[reviewList], error) {
	reviews, err := s.Spotlight.Reviews(ctx, in.Limit)
	list := wire.Map(reviews, func(r spotlight.Review) wire.Review { return wire.Review(r) })
	return &reply[reviewList]{reviewList{list}}, err
}

func putPhoto(r *http.Request, stored *spotlight.Member) (*wire.Member, error) {
	if stored == nil {
		return nil, nil
	}
	change := wire.PhotoChange{Photo: wire.Photo{ID: r.PathValue("id")}}
	if err := input.DecodeStrictly(middleware.BodyOf(r), &change); err != nil {
		return nil, err
	}
	return withPhoto(stored, r.PathValue("id"), change)
}

func patchPhoto(r *http.Request, stored *spotlight.Member) (*wire.Member, error) {
	if stored == nil {
		return nil, nil
	}
	id := r.PathValue("id")
	before := stored.Photo(id)
	if before == nil {
		return nil, spotlight.NoPhotoError(id)
	}
	// The status is left out, since it must not carry over to another URL.
	change := wire.PhotoChange{Photo: wire.Photo{ID: id, URL: before.URL, Alt: before.Alt}}
	if err := input.PatchStrictly(middleware.BodyOf(r), &change); err != nil {
		return nil, err
	}
	return withPhoto(stored, id, change)
}

// withPhoto returns the member with a photo added or replaced, if the change's precondition holds.
func withPhoto(stored *spotlight.Member, id string, change wire.PhotoChange) (*wire.Member, error) {
	if change.ID != id {
		return nil, fault.New(fault.Invalid, "invalid_request", `"id" is not the one in the path. Leave it out.`)
	}
	if err := spotlight.Precondition(change.Expect).Check(stored.Photo(id)); err != nil {
		return nil, err
	}
	m := wire.MemberOf(stored)
	if i := slices.IndexFunc(m.Photos, func(p wire.Photo) bool { return p.ID == id }); i >= 0 {
		m.Photos[i] = change.Photo
	} else {
		m.Photos = append(m.Photos, change.Photo)
	}
	return m, nil
}

func deletePhoto(r *http.Request, stored *spotlight.Member) (*wire.Member, error) {
	if stored == nil {
		return nil, nil
	}
	m := wire.MemberOf(stored)
	m.Photos = slices.DeleteFunc(m.Photos, func(p wire.Photo) bool { return p.ID == r.PathValue("id") })
	return m, nil
}

func (s *Server) undoPhotoVerdict(w http.ResponseWriter, r *http.Request) error {
	user, err := route.PathID(r, "user")
	if err != nil {
		return err
	}
	var request wire.ConditionalRequest
	if body := middleware.BodyOf(r); len(body) > 0 {
		if err := input.DecodeStrictly(body, &request); err != nil {
			return err
		}
	}
	m, err := s.Spotlight.UndoVerdict(r.Context(), user, r.PathValue("id"), spotlight.Precondition(request.Expect))
	if err == nil {
		respond.JSON(w, wire.MemberOf(m))
	}
	return err
}
