package wire

import (
	"slices"

	"github.com/millrace/millrace/internal/spotlight"
)

// Member is a user as the spotlight knows them.
type Member struct {
	User     string   `json:"user" required:"false" doc:"Needed only in bulk."`
	Name     string   `json:"name,omitempty" doc:"Shown with the photo."`
	Country  string   `json:"country" doc:"An ISO 3166 alpha-2 code."`
	Lat      *float64 `json:"lat" doc:"Their latitude, in degrees."`
	Lon      *float64 `json:"lon" doc:"Their longitude, in degrees."`
	ShownTo  []string `json:"shown_to" required:"false" doc:"Audiences. Left out, it is the one called everyone."`
	Sees     []string `json:"sees" required:"false" doc:"Likewise."`
	Category string   `json:"category,omitempty" doc:"The group that the spotlight's balance counts them in."`
	Banned   *bool    `json:"banned" required:"false" nullable:"false" doc:"Left out, it stays as it is."`
	Photos   []Photo  `json:"photos" required:"false" doc:"In order of preference."`
}

// Photo is an image that the app keeps.
type Photo struct {
	ID     string                `json:"id" required:"false" doc:"The app's own id for it."`
	URL    string                `json:"url" doc:"Where the image is."`
	Alt    string                `json:"alt,omitempty" doc:"What it shows, for screen readers."`
	Status spotlight.PhotoStatus `json:"status,omitempty" enum:"pending,approved,rejected" doc:"Left out, a known url keeps its status, and a new one is pending."`
}

// PhotoPrecondition is a photo as a moderator saw it.
type PhotoPrecondition struct {
	URL    string                `json:"url,omitempty" doc:"The URL that you saw."`
	Status spotlight.PhotoStatus `json:"status,omitempty" enum:"pending,approved,rejected" doc:"The status that you saw."`
}

// ConditionalRequest makes a request about a photo conditional.
type ConditionalRequest struct {
	Expect PhotoPrecondition `json:"expect,omitzero" required:"false" doc:"The photo as you saw it. If it differs now, the reply is 412 and nothing changes."`
}

// PhotoChange is the body of a request that changes a photo.
type PhotoChange struct {
	Photo
	ConditionalRequest
}

// MemberOf converts the domain's member.
func MemberOf(m *spotlight.Member) *Member {
	return &Member{
		User:     m.User,
		Name:     m.Name,
		Country:  m.Country,
		Lat:      m.Lat,
		Lon:      m.Lon,
		ShownTo:  slices.Clone(m.ShownTo),
		Sees:     slices.Clone(m.Sees),
		Category: m.Category,
		Banned:   m.Banned,
		Photos:   Map(m.Photos, photoOf),
	}
}

// Domain converts the member for the spotlight.
func (m *Member) Domain() *spotlight.Member {
	return &spotlight.Member{
		User:     m.User,
		Name:     m.Name,
		Country:  m.Country,
		Lat:      m.Lat,
		Lon:      m.Lon,
		ShownTo:  m.ShownTo,
		Sees:     m.Sees,
		Category: m.Category,
		Banned:   m.Banned,
		Photos:   Map(m.Photos, Photo.domain),
	}
}

func photoOf(p spotlight.Photo) Photo { return Photo{p.ID, p.URL, p.Alt, p.Status} }

func (p Photo) domain() spotlight.Photo {
	return spotlight.Photo{ID: p.ID, URL: p.URL, Alt: p.Alt, Status: p.Status}
}
