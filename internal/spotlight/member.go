package spotlight

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
)

// The limits of a member.
const (
	MaxAudiences = 20
	MaxPhotos    = 100
	maxURLBytes  = 4096
	maxAltBytes  = 2048
)

// everyone is the audience of members who name none.
const everyone = "everyone"

// Member is a user as the spotlight knows them. Its JSON form is stored.
type Member struct {
	User     string   `json:"user"`
	Name     string   `json:"name,omitempty"`
	Country  string   `json:"country"`
	Lat      *float64 `json:"lat"`
	Lon      *float64 `json:"lon"`
	ShownTo  []string `json:"shown_to"`
	Sees     []string `json:"sees"`
	Category string   `json:"category,omitempty"`
	// Banned may be nil in a member who is being saved, and then keeps its stored value.
	Banned *bool `json:"banned"`
	// Photos are in order of preference.
	Photos []Photo `json:"photos"`
}

// Photo is an image that the app keeps.
type Photo struct {
	ID  string `json:"id"`
	URL string `json:"url"`
	Alt string `json:"alt,omitempty"`
	// Status may be empty in a photo that is being saved. A known image then keeps its own, and a new one is pending.
	Status PhotoStatus `json:"status,omitempty"`
	Undo   *photoUndo  `json:"undo,omitempty"`
}

// public returns a copy of the photo that may be sent to others.
func (p *Photo) public() *Photo {
	return &Photo{ID: p.ID, URL: p.URL, Alt: p.Alt, Status: p.Status}
}

// PhotoStatus is what moderation has made of a photo.
type PhotoStatus string

// The statuses.
const (
	Pending  PhotoStatus = "pending"
	Approved PhotoStatus = "approved"
	Rejected PhotoStatus = "rejected"
)

// Check fills in defaults, and refuses a member that is not valid.
func (m *Member) Check() (err error) {
	switch {
	case m.User == "":
		return invalid(`"user" is missing.`)
	case m.Lat == nil || m.Lon == nil || max(*m.Lat, -*m.Lat) > 90 || max(*m.Lon, -*m.Lon) > 180:
		return invalid(`A member needs "lat", from -90 to 90, and "lon", from -180 to 180.`)
	case max(len(m.ShownTo), len(m.Sees)) > MaxAudiences || len(m.Photos) > MaxPhotos:
		return fault.New(fault.TooLarge, "too_large", "A member may have %d audiences each way, and %d photos.",
			MaxAudiences, MaxPhotos)
	}
	if m.Country, err = CountryCode(m.Country); err != nil {
		return err
	}
	m.ShownTo = normalAudiences(m.ShownTo)
	m.Sees = normalAudiences(m.Sees)
	if err := m.checkFields(); err != nil {
		return input.Refusal("invalid_request", err)
	}
	return nil
}

// normalAudiences sorts a list and removes repeats. Nil stands for the default, and an empty list for nobody.
func normalAudiences(audiences []string) []string {
	if audiences == nil {
		return []string{everyone}
	}
	slices.Sort(audiences)
	return slices.Compact(audiences)
}

func (m *Member) checkFields() error {
	err := errors.Join(
		input.CheckID(`"user"`, m.User),
		input.CheckID(`"name"`, m.Name),
		input.CheckID(`"category"`, m.Category),
	)
	if err != nil {
		return err
	}
	for _, name := range slices.Concat(m.ShownTo, m.Sees) {
		if err := input.CheckID("an audience", name); err != nil {
			return err
		}
	}
	for i := range m.Photos {
		p := &m.Photos[i]
		if err := p.check(); err != nil {
			return err
		}
		if m.Photo(p.ID) != p {
			return fmt.Errorf("two photos have the id %s", input.Quote(p.ID))
		}
	}
	return nil
}

func (p *Photo) check() error {
	p.Status = PhotoStatus(strings.ToLower(string(p.Status)))
	address, err := url.Parse(p.URL)
	switch {
	case p.ID == "":
		return errors.New(`a photo needs an "id"`)
	case len(p.URL) > maxURLBytes || len(p.Alt) > maxAltBytes:
		return &input.LimitError{What: `a photo's "url" or "alt"`, Limit: "4,096 and 2,048 bytes"}
	case p.URL == "" || err != nil || address.Scheme != "" && address.Scheme != "http" && address.Scheme != "https":
		return errors.New(`a photo needs a "url" that is http, https or relative`)
	case p.Status != "" && p.Status != Pending && p.Status != Approved && p.Status != Rejected:
		return errors.New(`a photo's "status" must be pending, approved or rejected`)
	}
	return input.CheckID("a photo's id", p.ID)
}

// Photo returns the member's photo with an id, or nil.
func (m *Member) Photo(id string) *Photo {
	if i := slices.IndexFunc(m.Photos, func(p Photo) bool { return p.ID == id }); i >= 0 {
		return &m.Photos[i]
	}
	return nil
}

// photoFor returns the photo that an entry shows, or else the one that it waits for, or nil.
func (m *Member) photoFor(preferred string) *Photo {
	for _, status := range [...]PhotoStatus{Approved, Pending} {
		if p := m.Photo(preferred); p != nil && p.Status == status {
			return p
		}
		if i := slices.IndexFunc(m.Photos, func(p Photo) bool { return p.Status == status }); i >= 0 {
			return &m.Photos[i]
		}
	}
	return nil
}
