package spotlight

import (
	"context"
	"database/sql"
	"fmt"
	"unique"

	"github.com/go-json-experiment/json"
	"github.com/golang/geo/s2"
	"github.com/maypok86/otter/v2"

	"github.com/millrace/millrace/internal/base/caching"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// viewerBytes is the size of the cache, which is enough for about two million viewers.
const viewerBytes = 512 << 20

// viewer is what a member's view depends on. It is immutable.
type viewer struct {
	point   s2.Point
	country string
	sees    []string
	// inline backs sees when there is one audience, as there usually is.
	inline [1]string
	// blocked holds those whom they block, and those who block them.
	blocked map[string]bool
}

func newViewerCache() caching.Cache[string, *viewer] {
	return caching.New(&otter.Options[string, *viewer]{
		MaximumWeight: viewerBytes,
		Weigher: func(user string, v *viewer) uint32 {
			return uint32(224 + len(user) + 16*len(v.sees) + 64*len(v.blocked))
		},
	})
}

func (s *Spotlight) loadViewers(ctx context.Context, users []string) (map[string]*viewer, error) {
	blocked, err := s.parts.Users.Blocked(ctx, users)
	if err != nil {
		return nil, err
	}
	viewers := make(map[string]*viewer, len(users))
	return viewers, sqldb.EachIn(ctx, s.parts.DB, func(rows *sql.Rows) error {
		var encoded sql.RawBytes
		var m struct {
			User    string   `json:"user"`
			Country string   `json:"country"`
			Lat     float64  `json:"lat"`
			Lon     float64  `json:"lon"`
			Sees    []string `json:"sees"`
		}
		if err := rows.Scan(&encoded); err != nil {
			return err
		}
		err := json.Unmarshal(encoded, &m)
		// Countries and audiences are few, so viewers share their names.
		v := &viewer{point: pointAt(m.Lat, m.Lon), country: unique.Make(m.Country).Value(), blocked: blocked[m.User]}
		v.sees = v.inline[:0]
		for _, audience := range m.Sees {
			v.sees = append(v.sees, unique.Make(audience).Value())
		}
		viewers[m.User] = v
		return err
	}, `SELECT member FROM spotlight_members WHERE user_id IN (...)`, users)
}

// viewersOf returns those of the users who are members, and keeps them in memory.
func (s *Spotlight) viewersOf(ctx context.Context, users []string) (map[string]*viewer, error) {
	// Others may be waiting for this load, so one reader's cancellation must not end it.
	loader := otter.BulkLoaderFunc[string, *viewer](s.loadViewers)
	viewers, err := s.viewers.BulkGet(context.WithoutCancel(ctx), users, loader)
	if err != nil {
		return nil, fmt.Errorf("reading members: %w", err)
	}
	return viewers, nil
}

func (s *Spotlight) viewer(ctx context.Context, user string) (*viewer, error) {
	if v, found := s.viewers.GetIfPresent(user); found {
		return v, nil
	}
	viewers, err := s.viewersOf(ctx, []string{user})
	if err == nil && viewers[user] == nil {
		err = noMember(user)
	}
	return viewers[user], err
}

// InvalidateViewers drops what is cached of users, whose blocked users or membership may have changed.
func (s *Spotlight) InvalidateViewers(users []string) {
	for _, user := range users {
		s.viewers.Invalidate(user)
	}
}
