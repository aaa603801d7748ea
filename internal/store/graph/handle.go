package graph

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/post"
)

// Posts are indexed by the names that they mention, and intake looks none of those up. Whose mention it is follows
// when it is read, from the post's key and the handle's tenures.

// Tenure is a time in which a user held a handle. Those of one handle never overlap.
type Tenure struct {
	// Handle is as HandleKey returns it. User is empty if they have been erased.
	Handle, User string
	// Since is zero for the first holder, who gets all earlier mentions too, such as those in imported history.
	// Until is MaxKey for the present one.
	Since, Until eventlog.SortKey
}

// Covers reports whether a post at a key was made in the tenure.
func (t Tenure) Covers(key eventlog.SortKey) bool { return t.Since <= key && key < t.Until }

// Tenures is the history of a handle, or of a user, oldest first.
type Tenures []Tenure

// HolderAt returns the user whose tenure covers a key, or nothing.
func (all Tenures) HolderAt(key eventlog.SortKey) string {
	for _, t := range all {
		if t.Covers(key) {
			return t.User
		}
	}
	return ""
}

// Holder returns the present holder, or nothing.
func (all Tenures) Holder() string { return all.HolderAt(eventlog.MaxKey - 1) }

// HandleKey returns a handle as mentions name it, or nothing if no mention could.
func HandleKey(handle string) string {
	handle = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(handle), "@"))
	if input.CheckID("", handle) != nil {
		return ""
	}
	return strings.ToLower(handle)
}

// HandleIn returns the HandleKey of a stored profile, which may be empty.
func HandleIn(profile []byte) string {
	var author post.Author
	if len(profile) > 0 {
		_ = native.DecodeProfile(profile, &author) // it was read in the same way before it was stored
	}
	return HandleKey(author.Handle)
}

// PinnedMention is what a post is indexed by in place of a name, where its key does not tell whose mention that is,
// as when an edit added it after the handle had changed hands. No name has a control character.
func PinnedMention(name, user string) string { return name + "\x01" + strings.ToLower(user) }

// MentionedName returns the name in a mention that may be pinned.
func MentionedName(mention string) string {
	name, _, _ := strings.Cut(mention, "\x01")
	return name
}

// Pin returns what a post must be indexed by for the mention of a name to go to a holder, who may be nobody, and as
// always to the user whose id the name is.
func Pin(name, holder string) []string {
	if holder == "" || strings.ToLower(holder) == name {
		return []string{PinnedMention(name, name)}
	}
	return []string{PinnedMention(name, name), PinnedMention(name, holder)}
}

const selectTenures = `SELECT handle, user_id, since_key, until_key FROM handles WHERE `

func scanTenure(rows *sql.Rows) (t Tenure, err error) {
	err = rows.Scan(&t.Handle, &t.User, &t.Since, &t.Until)
	return t, err
}

func tenuresWhere(ctx context.Context, from sqldb.Querier, condition string, args ...any) (all Tenures, err error) {
	err = sqldb.EachRow(ctx, from, func(rows *sql.Rows) error {
		t, err := scanTenure(rows)
		all = append(all, t)
		return err
	}, selectTenures+condition+` ORDER BY since_key`, args...)
	if err != nil {
		return nil, fmt.Errorf("reading the holders of handles: %w", err)
	}
	return all, nil
}

// TenuresOfHandle returns who has held a handle.
func (s *Store) TenuresOfHandle(ctx context.Context, handle string) (Tenures, error) {
	return tenuresWhere(ctx, s.db, `handle = $1`, handle)
}

// TenuresOfUser returns the handles that a user has held.
func (s *Store) TenuresOfUser(ctx context.Context, user string) (Tenures, error) {
	return tenuresWhere(ctx, s.db, `user_id = $1`, user)
}

const insertTenure = `INSERT INTO handles (handle, user_id, since_key, until_key) VALUES ($1, $2, $3, $4)`

// moveHandle ends a user's tenure at a key, and begins one of a handle with this history, if that is free.
func moveHandle(ctx context.Context, tx sqldb.Tx, user, handle string, history Tenures, at eventlog.SortKey) error {
	if history.Holder() == user {
		return nil
	}
	if err := releaseHandle(ctx, tx, user, at); err != nil || handle == "" || history.Holder() != "" {
		return err
	}
	var since eventlog.SortKey
	if len(history) > 0 {
		since = max(at, history[len(history)-1].Until) // an imported tenure goes by another server's clock
	}
	_, err := tx.ExecContext(ctx, insertTenure, handle, user, int64(since), int64(eventlog.MaxKey))
	return err
}

func releaseHandle(ctx context.Context, tx sqldb.Tx, user string, at eventlog.SortKey) error {
	_, err := tx.ExecContext(ctx, `UPDATE handles SET until_key = CASE WHEN since_key < $1 THEN $1 ELSE since_key + 1 END
		WHERE user_id = $2 AND until_key = $3`, int64(at), user, int64(eventlog.MaxKey))
	return err
}

// eraseTenures keeps the times, or the next holder would count as the first and get the erased user's mentions.
func eraseTenures(ctx context.Context, tx sqldb.Tx, user string, at eventlog.SortKey) error {
	if err := releaseHandle(ctx, tx, user, at); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `UPDATE handles SET user_id = '' WHERE user_id = $1`, user)
	return err
}

const tenureVersion = 1

// Event returns the event that imports the tenure. It has no effect if it overlaps another.
func (t Tenure) Event() *eventlog.Event {
	body := pack.AppendBytes([]byte{tenureVersion}, t.User)
	body = pack.AppendUint(pack.AppendUint(body, uint64(t.Since)), uint64(t.Until))
	return &eventlog.Event{Kind: TenureImported, ID: []byte(t.Handle), Body: body}
}

func (s *Store) saveTenure(ctx context.Context, tx sqldb.Tx, e *eventlog.Event) error {
	r := pack.NewVersionedReader(e.Body, tenureVersion)
	t := Tenure{Handle: string(e.ID), User: r.Text(), Since: eventlog.SortKey(r.Uint()), Until: eventlog.SortKey(r.Uint())}
	if r.Err() != nil {
		return fmt.Errorf("reading the tenure of a handle: %w", r.Err())
	}
	if erased, err := s.erased(ctx, t.User); err != nil || erased {
		return err
	}
	overlaps, err := tenuresWhere(ctx, tx, `handle = $1 AND since_key < $2 AND until_key > $3`,
		t.Handle, int64(t.Until), int64(t.Since))
	if err != nil || len(overlaps) > 0 {
		return err
	}
	if t.Until == eventlog.MaxKey {
		if err := releaseHandle(ctx, tx, t.User, e.Key); err != nil {
			return err
		}
	}
	s.changes.Profiles = append(s.changes.Profiles, t.User)
	_, err = tx.ExecContext(ctx, insertTenure, t.Handle, t.User, int64(t.Since), int64(t.Until))
	return err
}

// CheckHandle refuses a handle, as HandleKey returns it, that another user holds.
func (s *Store) CheckHandle(ctx context.Context, user, handle string) error {
	history, err := s.TenuresOfHandle(ctx, handle)
	if holder := history.Holder(); holder != "" && holder != user {
		return handleTakenError(handle, holder)
	}
	return err
}
