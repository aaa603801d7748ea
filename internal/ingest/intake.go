// Package ingest takes posts, edits and deletes from users, wraps each in its
// envelope and hands it to the sequencer.
package ingest

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/feeds"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/post"
)

// Intake is the way in for posts. Its methods may be called from any goroutine.
type Intake struct {
	sequencer *eventlog.Sequencer
	db        *sqldb.DB
	stage     *projection.Stage
	store     *poststore.Store
	users     *graph.Store
	feeds     *feeds.Store
	now       func() time.Time
	packers   sync.Pool

	readerCountries []string

	repeats, rejected atomic.Uint64
}

// Parts are what an intake writes to and reads from.
type Parts struct {
	Sequencer *eventlog.Sequencer
	DB        *sqldb.DB
	Stage     *projection.Stage
	Posts     *poststore.Store
	Users     *graph.Store
	Feeds     *feeds.Store
	Now       func() time.Time
	// ReaderCountries are the ISO 3166 codes of all the countries that readers are in. Without any, they may be anywhere.
	ReaderCountries []string
}

// New returns an intake.
func New(p Parts) *Intake {
	in := &Intake{
		sequencer:       p.Sequencer,
		db:              p.DB,
		stage:           p.Stage,
		store:           p.Posts,
		users:           p.Users,
		feeds:           p.Feeds,
		now:             p.Now,
		readerCountries: p.ReaderCountries,
	}
	in.packers.New = func() any { return &packer{Intake: in} }
	return in
}

// Counts returns how many posts were repeats, and how many bulk lines were rejected, since the start.
func (in *Intake) Counts() (repeats, rejected uint64) { return in.repeats.Load(), in.rejected.Load() }

func invalid(err error) error { return input.Refusal("invalid_post", err) }

// Created is what came of Create.
type Created struct {
	Post poststore.Stored
	ID   string
	// IsNew is false if the same post was there already.
	IsNew   bool
	Ignored input.Ignored
}

// Create adds one post, and returns once it can be read back.
func (in *Intake) Create(ctx context.Context, body []byte) (Created, error) {
	k := in.packers.Get().(*packer)
	defer in.packers.Put(k)
	var p post.Post
	if err := k.decoder.Decode(body, &p); err != nil {
		return Created{}, invalid(err)
	}
	var ignored input.Ignored
	ignored.Add(k.decoder.Unknown()...)
	undated := p.CreatedAt.IsZero()
	e, err := k.pack(ctx, &envelope{post: &p, original: body, meta: receivedAs("native")})
	if err != nil {
		return Created{}, err
	}
	stored, err := in.store.Find(ctx, p.ID)
	if err != nil {
		return Created{}, err
	}
	isNew := false
	if stored.Version == 0 {
		position, outcome, err := in.sequencer.Write(ctx, e)
		if err == nil {
			err = in.stage.Sync(ctx, position)
		}
		isNew = outcome == eventlog.Appended
		if err == nil && isNew {
			stored = poststore.Stored{Version: p.Version, Header: k.filedAs, Body: slices.Clone(e.Body)}
		} else if err == nil {
			stored, isNew, err = in.storeIfMissing(ctx, &p, outcome)
		}
		if err != nil {
			return Created{}, err
		}
	}
	if !isNew {
		if err := k.checkSame(ctx, &p, stored, undated); err != nil {
			return Created{}, err
		}
		if err := in.stage.SyncStored(ctx); err != nil {
			return Created{}, err
		}
		in.repeats.Add(1)
	}
	stored.Body, err = in.store.Redact(ctx, &stored.Header, stored.Body)
	return Created{Post: stored, ID: p.ID, IsNew: isNew, Ignored: ignored}, err
}

// checkSame refuses a post that differs from the stored one in more than what the server filled in.
func (k *packer) checkSame(ctx context.Context, p *post.Post, stored poststore.Stored, undated bool) error {
	var old post.Post
	if err := k.decoder.DecodeStored(stored.Body, &old); err != nil {
		return err
	}
	if _, err := k.store.Strip(ctx, &old, stored.OwnWords, poststore.Lasting); err != nil {
		return err
	}
	p.Version = old.Version
	if undated {
		p.CreatedAt = old.CreatedAt
	}
	if same, err := native.SamePost(p, &old); err != nil || same {
		return err
	}
	return idTaken()
}

func idTaken() error {
	return fault.New(fault.Conflict, "post_exists", "Another post has that id. Use a new id, or PATCH the post to edit it.")
}

// Edit applies a merge patch, and returns once the result can be read back.
// matches must accept the current version.
func (in *Intake) Edit(
	ctx context.Context, id string, body []byte, matches func(version int) bool,
) (stored poststore.Stored, hidden bool, err error) {
	patch, err := native.ParsePatch(body)
	if err != nil {
		return stored, false, invalid(err)
	}
	k := in.packers.Get().(*packer)
	defer in.packers.Put(k)
	var restriction poststore.Restriction
	for written := false; !written; {
		tried := stored.Version
		if stored, restriction, err = in.store.Latest(ctx, id); err != nil {
			return stored, false, err
		}
		if stored.Version == tried {
			return stored, false, fault.New(fault.Conflict, "post_exists",
				"A different post was ingested under this id since, so it cannot be edited. Delete it and use a new id.")
		}
		if !matches(stored.Version) {
			return stored, false, fault.New(fault.Stale, "version_mismatch",
				"The post is at version %d. Read it again and send that version in If-Match.", stored.Version)
		}
		edit, err := k.patched(ctx, stored, patch, body)
		if err != nil {
			return stored, false, err
		}
		// Hide before the edit and unhide after it, so that neither the new text nor the old one shows against the
		// sender's wish.
		if patch.Hidden != nil && *patch.Hidden && restriction&poststore.Hidden == 0 {
			if err := in.notice(ctx, eventlog.PostHidden, id); err != nil {
				return stored, false, err
			}
		}
		if patch.Hidden != nil && *patch.Hidden && restriction&poststore.Hidden != 0 {
			if err := in.KeepHidden(ctx, eventlog.PostHidden, id); err != nil {
				return stored, false, err
			}
		}
		if edit == nil {
			if err := in.stage.SyncStored(ctx); err != nil {
				return stored, false, err
			}
			break
		}
		// The sequencer takes one post for each version, so of two edits at once, one goes round again.
		_, outcome, err := in.sequencer.Write(ctx, edit)
		if err != nil {
			return stored, false, err
		}
		written = outcome == eventlog.Appended
	}
	if patch.Hidden != nil && !*patch.Hidden && restriction&poststore.Hidden != 0 {
		if err := in.notice(ctx, eventlog.PostUnhidden, id); err != nil {
			return stored, false, err
		}
	}
	if stored, restriction, err = in.store.Latest(ctx, id); err != nil {
		return stored, false, err
	}
	stored.Body, err = in.store.Redact(ctx, &stored.Header, stored.Body)
	return stored, restriction&poststore.Hidden != 0, err
}

// patched returns the event for an edit, or nil if the patch changes nothing.
func (k *packer) patched(
	ctx context.Context, stored poststore.Stored, patch native.Patch, original []byte,
) (*eventlog.Event, error) {
	if patch.IsEmpty() {
		return nil, nil // so a post that has grown past a limit can still be hidden
	}
	var old post.Post
	if err := k.decoder.DecodeStored(stored.Body, &old); err != nil {
		return nil, err
	}
	edited, err := patch.Apply(&old)
	if err != nil {
		return nil, invalid(err)
	}
	if edited.CreatedAt.IsZero() {
		edited.CreatedAt = old.CreatedAt
	}
	edited.Version = old.Version
	if err := checkFixed(&old, edited); err != nil {
		return nil, err
	}
	if same, err := native.SamePost(&old, edited); err != nil || same {
		return nil, err
	}
	edited.Version++
	return k.pack(ctx, &envelope{post: edited, edited: true, earlier: &version{stored, old}, original: original, meta: receivedAs("merge-patch")})
}

func idOf(ref *post.Ref) string {
	if ref == nil {
		return ""
	}
	return ref.ID
}

// Delete leaves a tombstone, even for an id that no post has yet. It is obeyed from the moment that Delete returns.
func (in *Intake) Delete(ctx context.Context, id string) error {
	if restriction, err := in.store.Of(ctx, []byte(id)); err != nil || restriction&poststore.Deleted != 0 {
		return err
	}
	return in.notice(ctx, eventlog.PostDeleted, id)
}

func (in *Intake) notice(ctx context.Context, kind eventlog.Kind, id string) error {
	_, _, err := in.sequencer.Write(ctx, &eventlog.Event{Kind: kind, ID: []byte(id)})
	return err
}
