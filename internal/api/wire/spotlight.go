package wire

import (
	"time"

	"github.com/millrace/millrace/internal/spotlight"
)

// The spotlight's bodies. Where a type has the same fields as the domain's, handlers convert it with a cast.

// Settings hold for all blocks. A field that is left out takes its default.
type Settings struct {
	Slots       int     `json:"slots,omitempty" minimum:"1" maximum:"100" doc:"Photos in a block. The default is 12."`
	MinInterval float64 `json:"min_interval_seconds,omitempty" minimum:"0.01" maximum:"86400" doc:"The least time between two shifts. The default is 5."`
	Idle        float64 `json:"idle_seconds,omitempty" minimum:"0.01" maximum:"86400" doc:"How long a block stands before an earlier entry rotates back in. The default is 60."`
	Lifetime    float64 `json:"entry_seconds,omitempty" minimum:"0.01" maximum:"31536000" doc:"How long an entry lasts from its turn. The default is a day."`
	Balance     Balance `json:"balance" required:"false" doc:"Who is invited to enter free."`
}

// Balance says who is invited to enter free.
type Balance struct {
	Category string   `json:"category,omitempty" doc:"Without one, nobody is."`
	MinShare *float64 `json:"min_share,omitempty" minimum:"0" maximum:"1" doc:"The default is 0.25."`
	Hold     float64  `json:"hold_seconds,omitempty" minimum:"0.01" maximum:"86400" doc:"How long an invitation reserves a place. The default is 30."`
}

// Country says how a country is divided into districts. A field that is left out takes its default.
type Country struct {
	MinPopulation *int64   `json:"min_population,omitempty" minimum:"0" doc:"Places with more people than this are centres. The default is 150,000."`
	ExtraKM       *float64 `json:"extra_km,omitempty" minimum:"0" maximum:"20000" doc:"How much further than the nearest a member's other centres may be. The default is 30."`
	Centres       []string `json:"centres" required:"false" maxItems:"5000" doc:"The ids of places that are centres whatever their size."`
}

// Request asks for an entry, with a payment or an invitation.
type Request struct {
	User       string `json:"user" minLength:"1" doc:"The member who enters."`
	Payment    string `json:"payment,omitempty" doc:"The app's own reference. The same one again is the same entry."`
	Invitation string `json:"invitation,omitempty" doc:"The id of their invitation, in place of a payment."`
	Photo      string `json:"photo,omitempty" doc:"The id of the photo to show if it is approved. The default is the first that is."`
}

// Entry is a member's paid or invited place in the spotlight.
type Entry struct {
	ID           string               `json:"id" doc:"The entry's id."`
	User         string               `json:"user" doc:"The member."`
	Payment      string               `json:"payment,omitempty" doc:"The app's own reference to what was paid."`
	Invitation   string               `json:"invitation,omitempty" doc:"Or the invitation that was accepted."`
	Photo        string               `json:"photo" doc:"The id of the photo that it shows, or waits for."`
	State        spotlight.State      `json:"state" enum:"waiting_for_photo,waiting,showing,resting,ended" doc:"In the member's nearest district, as are the times."`
	CreatedAt    time.Time            `json:"created_at" doc:"When it was asked for."`
	StartsAt     *time.Time           `json:"starts_at" doc:"When its turn came, or is expected to. Null while it waits for a photo, or if it ended first."`
	ExpiresAt    time.Time            `json:"expires_at" doc:"When it ends at the latest."`
	Views        int64                `json:"views" doc:"In any district."`
	ShownSeconds float64              `json:"shown_seconds" doc:"How long it has been shown."`
	EndReason    *spotlight.EndReason `json:"end_reason" doc:"expired, withdrawn, no_photo, banned, hidden or erased. Null until it ends."`
}

// Invitation reserves a free entry for one member.
type Invitation struct {
	ID        string    `json:"id" doc:"Send it to enter, or to decline."`
	User      string    `json:"user" doc:"The member who is invited."`
	ExpiresAt time.Time `json:"expires_at" doc:"Until when their place is reserved."`
}

// Review is a pending photo in the moderation queue.
type Review struct {
	User   string    `json:"user" doc:"The member."`
	ID     string    `json:"id" doc:"The photo's id."`
	URL    string    `json:"url" doc:"Where the image is."`
	Urgent bool      `json:"urgent" doc:"An entry is waiting for it."`
	Since  time.Time `json:"since" doc:"When it began to wait."`
}

// KnownCountry is one that has places or blocks.
type KnownCountry struct {
	Code   string `json:"code" doc:"Its ISO 3166 alpha-2 code."`
	Places int    `json:"places" doc:"How many of its places are known."`
	Blocks int    `json:"blocks" doc:"Those that have an entry."`
}

// LiveBlock is what one district shows to one audience.
type LiveBlock struct {
	DistrictID   string `json:"district_id" doc:"The district's id."`
	DistrictName string `json:"district_name" doc:"The name of the place at its centre."`
	Audience     string `json:"audience" doc:"Whom the block is shown to."`
	Entries      []Face `json:"entries" doc:"First place first."`
	Waiting      int    `json:"waiting" doc:"Entries that have yet to have their turn."`
}

// SettingsOf converts the domain's settings.
func SettingsOf(s spotlight.Settings) Settings {
	return Settings{s.Slots, s.MinInterval, s.Idle, s.Lifetime, Balance(s.Balance)}
}

// Domain converts the settings for the spotlight.
func (s Settings) Domain() spotlight.Settings {
	return spotlight.Settings{
		Slots:       s.Slots,
		MinInterval: s.MinInterval,
		Idle:        s.Idle,
		Lifetime:    s.Lifetime,
		Balance:     spotlight.Balance(s.Balance),
	}
}

// Face is an entry as a viewer gets it.
type Face struct {
	User  string `json:"user" doc:"The member."`
	Name  string `json:"name,omitempty" doc:"Shown with the photo."`
	Photo Photo  `json:"photo" doc:"The photo that is shown."`
}

// LiveBlockOf converts the domain's block.
func LiveBlockOf(b spotlight.LiveBlock) LiveBlock {
	faces := Map(b.Entries, func(f spotlight.Face) Face { return Face{f.User, f.Name, photoOf(f.Photo)} })
	return LiveBlock{b.DistrictID, b.DistrictName, b.Audience, faces, b.Waiting}
}
