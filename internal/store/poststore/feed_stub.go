package poststore

import (
	"context"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/codec/atproto"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/post"
)

// Bluesky asks a feed only for its posts' ids. So a Bluesky post that a stream files, and that is not stored, leaves
// a feed stub: a post's record with Unstored set, and none of its words. Filings, reactions, deletes and expiry treat
// that as any post. It is found only by its id, and [Store.Find] passes over it, so intake takes the post itself if
// that comes.

// feedStubLife is how long a feed stub stays after the last filing that needed it.
const feedStubLife = 7 * 24 * time.Hour

// FeedStubsFor returns the events that must come before the filing of the post in an event: its own stub if it is not
// stored, and one for a post that it reposts without carrying.
func FeedStubsFor(e *eventlog.Event) (stubs []*eventlog.Event, err error) {
	if !atproto.IsURI(e.ID) {
		return nil, nil
	}
	h, err := DecodeHeader(e.Header)
	if err != nil {
		return nil, err
	}
	if author, ok := atproto.Owner(h.RepostOf, atproto.Posts); ok && h.CopyBy == "" {
		// With no version, it takes the place of no other stub.
		original, err := feedStub(&post.Post{ID: h.RepostOf, Author: post.Author{ID: author}}, false, e.Key)
		if err != nil {
			return nil, err
		}
		stubs = append(stubs, original)
	}
	if !h.Unstored {
		return stubs, nil
	}
	var p post.Post
	if err := new(native.Decoder).DecodeStored(e.Body, &p); err != nil {
		return nil, fmt.Errorf("making a post's stub: %w", err)
	}
	kept := post.Post{
		ID:        p.ID,
		Author:    post.Author{ID: p.Author.ID},
		CreatedAt: p.CreatedAt,
		Version:   p.Version,
		Labels:    p.Labels,
	}
	if h.RepostOf != "" {
		kept.RepostOf = &post.Ref{ID: h.RepostOf}
	}
	own, err := feedStub(&kept, h.Reply, e.Key)
	return append(stubs, own), err
}

func feedStub(p *post.Post, isReply bool, filed eventlog.SortKey) (*eventlog.Event, error) {
	// Every post that is served has a time and a version. Of one that was only named, the first sign is its filing.
	shown := *p
	shown.Version = max(p.Version, 1)
	if p.CreatedAt.IsZero() {
		shown.CreatedAt = filed.Time()
	}
	body, err := new(native.Encoder).Append(nil, &shown)
	if err != nil {
		return nil, fmt.Errorf("making a post's stub: %w", err)
	}
	h := HeaderOf(p)
	h.Reply = isReply
	h.Unstored = true
	h.ExpiresAt = filed.UnixMilli() + feedStubLife.Milliseconds()
	return &eventlog.Event{
		Kind:    FeedStubKept,
		ID:      []byte(p.ID),
		Version: uint32(p.Version),
		Header:  h.Append(nil),
		Body:    body,
	}, nil
}

// putFeedStub stores the stub in an event, or renews the one that is there, unless the post itself is stored.
func (w *writer) putFeedStub(ctx context.Context, e *eventlog.Event) (err error) {
	r := &record{
		kind:   postRecord,
		Stored: Stored{ID: string(e.ID), Key: e.Key, Version: max(1, int(e.Version)), Body: e.Body},
	}
	r.packed = e.Header
	if r.Header, err = DecodeHeader(e.Header); err != nil {
		return err
	}
	isDeleted, err := w.isDeleted(ctx, r)
	if err != nil || isDeleted {
		return err
	}
	old, err := w.find(ctx, r.ID)
	if err != nil || old != nil && !old.Unstored {
		return err
	}
	w.changes.Posts = append(w.changes.Posts, r.ID)
	if old == nil {
		return w.insert(ctx, r)
	}
	expiresAt := max(r.ExpiresAt, old.ExpiresAt)
	if int(e.Version) < old.Version {
		r.Stored = old.Stored
	}
	r.Key = old.Key
	r.ExpiresAt = expiresAt
	r.packed = r.Append(nil)
	w.drop(old)
	w.add(r)
	return nil
}

// findToReplace is find for a post that is about to be stored. It takes away a feed stub, whose filings pass to the post.
func (w *writer) findToReplace(ctx context.Context, r *record) (*record, error) {
	old, err := w.find(ctx, r.ID)
	if old == nil || !old.Unstored {
		return old, err
	}
	if !r.Unstored {
		w.drop(old)
		w.changes.Posts = append(w.changes.Posts, r.ID)
	}
	return nil, nil
}

func (x *indexer) indexFeedStub(r *record) {
	x.addFlag(notAPost)
	if r.RepostOf == "" {
		x.addID(isOriginal, r.ID)
	} else {
		x.addID(isRepost, r.ID)
	}
	x.indexTimes(r)
}
