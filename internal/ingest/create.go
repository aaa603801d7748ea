package ingest

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/post"
)

// Created is the result of Create.
type Created struct {
	Post poststore.Stored
	ID   string
	// IsNew is false if the same post was there already.
	IsNew   bool
	Ignored input.Ignored
}

// receivedNative is shared by all single posts, and never changed.
var receivedNative = receivedAs("native")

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
	if p.RepostOf != nil {
		defer in.lockRepost(&p)()
	}
	e, err := k.pack(ctx, &envelope{post: &p, original: body, meta: receivedNative})
	if err != nil {
		return Created{}, err
	}
	stored, err := in.store.Find(ctx, p.ID)
	if err != nil {
		return Created{}, err
	}
	isNew := false
	if stored.Version == 0 {
		if k.refusal != nil {
			return Created{}, k.refusal
		}
		if stored, isNew, err = k.write(ctx, e, &p); err != nil {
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

// write appends the event that was just packed for p, and returns the post that is then stored under its id.
func (k *packer) write(ctx context.Context, e *eventlog.Event, p *post.Post) (_ poststore.Stored, isNew bool, _ error) {
	position, outcome, err := k.sequencer.Write(ctx, e)
	if err != nil {
		return poststore.Stored{}, false, err
	}
	if outcome != eventlog.Appended {
		return k.storeIfMissing(ctx, p, outcome)
	}
	stored := poststore.Stored{Version: p.Version, Header: k.lastHeader, Body: slices.Clone(e.Body)}
	if err := k.stage.Sync(ctx, position); err != nil || stored.RepostOf == "" {
		return stored, true, err
	}
	return stored, true, k.undoIfSecond(ctx, p.ID, &stored.Header)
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
