package graph

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/post"
)

// A change to a profile is its version, whether it starts from an empty profile,
// and a merge patch. It is merged where it is stored, so two at once both count.
// From version 2, one that takes another user's handle has no effect.
const profileVersion = 2

// ProfileEvent returns the event that applies a merge patch to a user's profile, or with replace to an empty one.
func ProfileEvent(user string, patch []byte, replace bool) *eventlog.Event {
	body := []byte{profileVersion, 0}
	if replace {
		body[1] = 1
	}
	return &eventlog.Event{Kind: ProfileChanged, ID: []byte(user), Body: append(body, patch...)}
}

func storedProfile(ctx context.Context, from sqldb.Querier, user string) (profile []byte, err error) {
	err = sqldb.EachRow(ctx, from, func(rows *sql.Rows) error {
		return rows.Scan(&profile)
	}, `SELECT profile FROM profiles WHERE user_id = $1`, user)
	return profile, err
}

func (s *Store) saveProfile(ctx context.Context, tx sqldb.Tx, e *eventlog.Event) (err error) {
	user := string(e.ID)
	r := pack.NewVersionedReader(e.Body, profileVersion)
	replace := r.Uint() != 0
	if r.Err() != nil {
		return fmt.Errorf("reading a change to a profile: %w", r.Err())
	}
	profile, err := storedProfile(ctx, tx, user)
	if err != nil {
		return err
	}
	oldHandle := HandleIn(profile)
	if replace {
		profile = nil
	}
	if erased, err := s.erased(ctx, user); err != nil || erased {
		return err
	}
	patch, err := native.ParseProfilePatch(r.Rest())
	if err == nil {
		profile, err = native.PatchProfile(user, profile, patch)
	}
	if err != nil {
		// It was checked when it was sent. It can fail now only if two patches at once passed the limit on size.
		return nil //nolint:nilerr // as above
	}
	if handle := HandleIn(profile); handle != "" || oldHandle != "" {
		history, err := tenuresWhere(ctx, tx, `handle = $1`, handle)
		if err != nil {
			return err
		}
		if holder := history.Holder(); holder != "" && holder != user && handle != oldHandle && r.Version() >= 2 {
			return nil
		}
		if err := moveHandle(ctx, tx, user, handle, history, e.Key); err != nil {
			return err
		}
	}
	s.changes.Profiles = append(s.changes.Profiles, user)
	_, err = tx.ExecContext(ctx, `INSERT INTO profiles (user_id, profile) VALUES ($1, $2)
		ON CONFLICT (user_id) DO UPDATE SET profile = excluded.profile`, user, profile)
	return err
}

// Profile is how an author is shown. A nil one leaves the author as each post describes them.
type Profile struct {
	// owner is set for a linked identity, whose byline is its owner's.
	owner  string
	stored []byte
}

// LayOver replaces what a post says of its author by what the profile says.
func (p *Profile) LayOver(a *post.Author) {
	if p != nil && p.stored != nil {
		_ = native.DecodeProfile(p.stored, a) // it was read in the same way before it was stored
	}
	if p != nil && p.owner != "" {
		a.ID = p.owner
	}
}

func (p *Profile) pinned() []string {
	if p == nil {
		return nil
	}
	pinned, _ := native.PinnedIn(p.stored) // it was read in the same way before it was stored
	return pinned
}

// Bylines is Profiles for the authors of posts. A linked identity gets its owner's.
func (s *Store) Bylines(ctx context.Context, authors []string) (map[string]*Profile, error) {
	linked, err := identitiesWhere(ctx, s.db, "author_id", authors)
	if err != nil {
		return nil, err
	}
	authors = slices.Clip(authors)
	for _, i := range linked {
		authors = append(authors, i.User)
	}
	profiles, err := s.Profiles(ctx, authors)
	if err != nil {
		return nil, err
	}
	for _, i := range linked {
		profiles[i.Author] = &Profile{i.User, cmp.Or(profiles[i.User], profiles[i.Author], new(Profile)).stored}
	}
	return profiles, nil
}

// Profiles returns the profiles of those of the users who have one.
func (s *Store) Profiles(ctx context.Context, users []string) (map[string]*Profile, error) {
	profiles := map[string]*Profile{}
	err := sqldb.EachIn(ctx, s.db, func(rows *sql.Rows) error {
		var user string
		var profile []byte
		err := rows.Scan(&user, &profile)
		profiles[user] = &Profile{stored: profile}
		return err
	}, `SELECT user_id, profile FROM profiles WHERE user_id IN (...)`, users)
	if err != nil {
		return nil, fmt.Errorf("reading profiles: %w", err)
	}
	return profiles, nil
}

// WithByline returns an encoded post with its author's profile in it. Any one partition will do for that.
func (s *Store) WithByline(ctx context.Context, body []byte, author string) ([]byte, error) {
	var profiles map[string]*Profile
	err := s.db.Fallback(func(db *sqldb.DB) (err error) {
		profiles, err = s.in(db).Bylines(ctx, []string{author})
		return err
	})
	if err != nil || profiles[author] == nil {
		return body, err
	}
	return native.Rewrite(body, func(p *post.Post) *post.Post {
		profiles[author].LayOver(&p.Author)
		return p
	})
}
