package ingest

import (
	"cmp"
	"context"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/post"
)

// Edit applies a merge patch, and returns once the result can be read back.
// It is refused unless matches accepts the current version.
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
			// The reply names that version, so every node must serve it.
			if err := in.stage.SyncStored(ctx); err != nil {
				return stored, false, err
			}
			return stored, false, fault.New(fault.Stale, "version_mismatch",
				"The post is at version %d. Read it again and send that version in If-Match.", stored.Version)
		}
		edit, err := k.patched(ctx, stored, patch, body)
		if err != nil {
			return stored, false, err
		}
		// Hide before the edit and unhide after it, so that neither the new text nor the old one shows against the
		// sender's wish.
		if patch.Hidden != nil && *patch.Hidden {
			if err := in.hidePost(ctx, id, restriction); err != nil {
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

// hidePost hides a post that has a restriction, so that no network can show it again.
func (in *Intake) hidePost(ctx context.Context, id string, restriction poststore.Restriction) error {
	if restriction&poststore.Hidden != 0 {
		return in.KeepHidden(ctx, eventlog.PostHidden, id)
	}
	return in.notice(ctx, eventlog.PostHidden, id)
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
	e, err := k.pack(ctx, &envelope{
		post:     edited,
		edited:   true,
		earlier:  &version{stored, old},
		original: original,
		meta:     receivedAs("merge-patch"),
	})
	return e, cmp.Or(err, k.refusal)
}
