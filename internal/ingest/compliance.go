package ingest

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/post"
)

// addBatchResult applies a result of one of X's batch compliance jobs to the post or to the user that it is about.
func (b *bulk) addBatchResult(ctx context.Context, line int, e *network.Event) error {
	if !b.storeIsCurrent {
		if err := b.awaitStore(ctx); err != nil {
			return err
		}
		b.storeIsCurrent = true
	}
	about, err := b.subjectOf(ctx, e)
	if err != nil {
		return err
	}
	hideUser := &network.Event{Kind: network.UserHidden, ID: e.ID, Reason: e.Reason}
	switch about {
	case network.PostSubject, network.LikelyPost:
		return b.addTombstone(ctx, line, eventlog.PostDeleted, e.ID)
	case network.UserSubject, network.LikelyUser:
		if e.Batch.UserKind == network.UserErased {
			return b.addTombstone(ctx, line, eventlog.UserErased, e.ID)
		}
		return b.addHiding(ctx, line, hideUser)
	case network.SnowflakeSubject:
		// Only one of the two exists, and it may yet be in a replay, inside another post, or still to come.
		needed, err := b.hide(ctx, eventlog.UserHidden, e.ID, e.Reason)
		if err != nil {
			return err
		}
		if needed {
			b.filling.addUncounted(b.noticeEvent(eventlog.UserHidden, e.ID))
		}
		return b.addTombstone(ctx, line, eventlog.PostDeleted, e.ID)
	default:
		return fault.New(fault.Invalid, "invalid_post",
			"%s may be a post or a user; name the compliance job's type with the format x_posts or x_users", e.ID)
	}
}

// subjectOf narrows down what a result is about, from what is stored under its number.
func (b *bulk) subjectOf(ctx context.Context, e *network.Event) (network.Subject, error) {
	guess := e.Batch.Subject
	if guess == network.PostSubject || guess == network.UserSubject {
		return guess, nil
	}
	stored, err := b.store.Find(ctx, e.ID)
	if err != nil {
		return 0, err
	}
	isPost := stored.Version != 0
	if isPost && guess != network.SnowflakeSubject && !e.Batch.CreatedAt.IsZero() {
		var p post.Post
		if err := new(native.Decoder).DecodeStored(stored.Body, &p); err != nil {
			return 0, err
		}
		if p.CreatedAt.Sub(e.Batch.CreatedAt).Abs() <= time.Second {
			return network.PostSubject, nil
		}
		isPost = false
	}
	if guess == network.LikelyPost || guess == network.LikelyUser {
		return guess, nil
	}
	written, err := b.store.Keys(ctx, []poststore.Feed{poststore.UserFeed(e.ID)}, eventlog.Span{Before: eventlog.MaxKey}, 1)
	if err != nil {
		return 0, err
	}
	switch isUser := len(written) > 0; {
	case isPost && !isUser:
		return network.PostSubject, nil
	case isUser && !isPost:
		return network.UserSubject, nil
	}
	// The same results may be sent again, after the first time has taken away what was stored.
	if erased, err := b.isGone(ctx, eventlog.UserErased, e.ID); err != nil || erased {
		return network.UserSubject, err
	}
	if deleted, err := b.isGone(ctx, eventlog.PostDeleted, e.ID); err != nil || deleted {
		return network.PostSubject, err
	}
	return guess, nil
}

// addGeoScrub takes the location off a post, or off a user's posts up to some number.
func (b *bulk) addGeoScrub(line int, e *network.Event) {
	kind := poststore.UserGeoScrubbed
	value := e.UpTo
	if e.Kind == network.PostGeoScrubbed {
		kind = poststore.PostGeoScrubbed
		value = 1
	}
	if b.store.AnnotationOf(kind, e.ID) >= value {
		b.filling.repeats++
		return
	}
	b.filling.add(poststore.AnnotationEvent(kind, e.ID, value), line, true)
}
