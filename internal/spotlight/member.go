package spotlight

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/store/sqldb"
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
	User     string   `json:"user" required:"false" doc:"Needed only in bulk."`
	Name     string   `json:"name,omitempty" doc:"Shown with the photo."`
	Country  string   `json:"country"`
	Lat      *float64 `json:"lat"`
	Lon      *float64 `json:"lon"`
	ShownTo  []string `json:"shown_to" required:"false" doc:"Audiences. Left out, it is the one called everyone."`
	Sees     []string `json:"sees" required:"false" doc:"Likewise."`
	Category string   `json:"category,omitempty"`
	Banned   bool     `json:"banned" required:"false"`
	Photos   []Photo  `json:"photos" required:"false" doc:"In order of preference."`
}

// Photo is an image that the app keeps.
type Photo struct {
	ID     string      `json:"id" required:"false"`
	URL    string      `json:"url"`
	Alt    string      `json:"alt,omitempty"`
	Status PhotoStatus `json:"status,omitempty" enum:"pending,approved,rejected" doc:"The default is pending."`
}

// PhotoStatus is what moderation has made of a photo.
type PhotoStatus string

// The statuses.
const (
	Pending  PhotoStatus = "pending"
	Approved PhotoStatus = "approved"
	Rejected PhotoStatus = "rejected"
)

// Check fills in defaults, and refuses a member that could not be kept.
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
	err = errors.Join(input.CheckID(`"user"`, m.User), input.CheckID(`"name"`, m.Name),
		input.CheckID(`"category"`, m.Category))
	for _, audiences := range []*[]string{&m.ShownTo, &m.Sees} {
		if *audiences == nil {
			*audiences = []string{everyone}
		}
		slices.Sort(*audiences)
		*audiences = slices.Compact(*audiences)
		for _, name := range *audiences {
			err = cmp.Or(err, input.CheckID("an audience", name))
		}
	}
	for i := range m.Photos {
		err = cmp.Or(err, m.Photos[i].check())
		if m.photo(m.Photos[i].ID) != &m.Photos[i] {
			err = cmp.Or(err, fmt.Errorf("two photos have the id %s", input.Quote(m.Photos[i].ID)))
		}
	}
	if err != nil {
		return input.Refusal("invalid_request", err)
	}
	return nil
}

func (p *Photo) check() error {
	p.Status = PhotoStatus(strings.ToLower(string(cmp.Or(p.Status, Pending))))
	address, err := url.Parse(p.URL)
	switch {
	case p.ID == "":
		return errors.New(`a photo needs an "id"`)
	case len(p.URL) > maxURLBytes || len(p.Alt) > maxAltBytes:
		return &input.LimitError{What: `a photo's "url" or "alt"`, Limit: "4,096 and 2,048 bytes"}
	case p.URL == "" || err != nil || address.Scheme != "" && address.Scheme != "http" && address.Scheme != "https":
		return errors.New(`a photo needs a "url" that is http, https or relative`)
	case p.Status != Pending && p.Status != Approved && p.Status != Rejected:
		return errors.New(`a photo's "status" must be pending, approved or rejected`)
	}
	return input.CheckID("a photo's id", p.ID)
}

// photo returns nil if the member has none with that id.
func (m *Member) photo(id string) *Photo {
	if i := slices.IndexFunc(m.Photos, func(p Photo) bool { return p.ID == id }); i >= 0 {
		return &m.Photos[i]
	}
	return nil
}

// photoFor returns the photo that an entry shows, or else the one that it waits for, or nil.
func (m *Member) photoFor(preferred string) *Photo {
	for _, status := range [...]PhotoStatus{Approved, Pending} {
		if p := m.photo(preferred); p != nil && p.Status == status {
			return p
		}
		if i := slices.IndexFunc(m.Photos, func(p Photo) bool { return p.Status == status }); i >= 0 {
			return &m.Photos[i]
		}
	}
	return nil
}

func noMember(user string) error {
	return fault.New(fault.NotFound, "member_not_found",
		"There is no member %s. Make one with PUT /v1/spotlight/members/{user}.", input.Quote(user))
}

// loadMember returns nil if there is none.
func loadMember(ctx context.Context, from sqldb.Querier, user string) (m *Member, err error) {
	err = sqldb.EachRow(ctx, from, func(rows *sql.Rows) error {
		var encoded sql.RawBytes
		if err := rows.Scan(&encoded); err != nil {
			return err
		}
		return json.Unmarshal(encoded, &m)
	}, `SELECT member FROM spotlight_members WHERE user_id = $1`, user)
	return m, err
}

func needMember(ctx context.Context, from sqldb.Querier, user string) (*Member, error) {
	m, err := loadMember(ctx, from, user)
	if m == nil && err == nil {
		return nil, noMember(user)
	}
	return m, err
}

// Member returns one, or refuses their id.
func (s *Spotlight) Member(ctx context.Context, user string) (*Member, error) {
	return needMember(ctx, s.parts.DB, user)
}

// EditMember stores what edit makes of a member, who is nil if there is none yet. Their entries follow at once.
func (s *Spotlight) EditMember(
	ctx context.Context, user string, edit func(*Member) (*Member, error),
) (m *Member, err error) {
	err = s.change(ctx, func(ctx context.Context, c *change) error {
		if err := s.parts.Users.CheckNotErased(ctx, user); err != nil {
			return err
		}
		if m, err = loadMember(ctx, c.tx, user); err != nil {
			return err
		}
		// Banning, and taking a photo down, must work on a disk that is nearly full.
		if err := s.parts.Room(); err != nil && m == nil {
			return err
		}
		if m, err = edit(m); err != nil {
			return err
		} else if m == nil {
			return noMember(user)
		} else if m.User = cmp.Or(m.User, user); m.User != user {
			return invalid(`"user" is not the one in the path. Leave it out.`)
		}
		if err := m.Check(); err != nil {
			return err
		}
		return c.saveMembers(ctx, []*Member{m})
	})
	return m, err
}

// PutMembers stores members that have been checked, but for those who were erased. Of two with one id, the later counts.
func (s *Spotlight) PutMembers(ctx context.Context, members []*Member) error {
	return s.add(ctx, func(ctx context.Context, c *change) error {
		var kept []*Member
		seen := map[string]bool{}
		for _, m := range slices.Backward(members) {
			err := s.parts.Users.CheckNotErased(ctx, m.User)
			if _, erased := errors.AsType[*fault.Error](err); err != nil && !erased {
				return err
			} else if !erased && !seen[m.User] {
				kept, seen[m.User] = append(kept, m), true
			}
		}
		return c.saveMembers(ctx, kept)
	})
}

func (c *change) saveMembers(ctx context.Context, members []*Member) error {
	insert := c.tx.Bulk(`INSERT INTO spotlight_members (user_id, member) VALUES ... ON CONFLICT (user_id) DO UPDATE SET member = excluded.member`, 2)
	users := make([]string, len(members))
	busy := map[string]bool{}
	for i, m := range members {
		encoded, err := json.Marshal(m)
		if err != nil {
			return err
		}
		insert.Add(ctx, m.User, encoded)
		users[i], busy[m.User] = m.User, slices.ContainsFunc(m.Photos, func(p Photo) bool { return p.Status == Pending })
	}
	err := insert.Flush(ctx)
	// Most members have no entry and nothing to review, and so nothing to reconcile.
	for _, query := range []string{`SELECT user_id FROM spotlight_entries WHERE state <> 'ended' AND user_id IN (...)`,
		`SELECT user_id FROM spotlight_reviews WHERE user_id IN (...)`} {
		if err == nil {
			err = sqldb.EachIn(ctx, c.tx, func(rows *sql.Rows) error {
				var user string
				err := rows.Scan(&user)
				busy[user] = true
				return err
			}, query, users)
		}
	}
	for _, m := range members {
		if err == nil && busy[m.User] {
			err = c.reconcile(ctx, m.User, m)
		}
	}
	c.members = append(c.members, users...)
	return err
}

// DeleteMember withdraws a member's entries and forgets them.
func (s *Spotlight) DeleteMember(ctx context.Context, user string) error {
	return s.change(ctx, func(ctx context.Context, c *change) error { return c.removeMember(ctx, user, Withdrawn) })
}

func (c *change) removeMember(ctx context.Context, user string, reason EndReason) error {
	if err := c.endAll(ctx, user, reason); err != nil {
		return err
	}
	c.members = append(c.members, user)
	if err := c.exec(ctx, `DELETE FROM spotlight_reviews WHERE user_id = $1`, user); err != nil {
		return err
	}
	return c.exec(ctx, `DELETE FROM spotlight_members WHERE user_id = $1`, user)
}
