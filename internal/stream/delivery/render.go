package delivery

import (
	"context"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/output"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/post"
)

// Event is one message for a reader, before it is written. It is valid until the sink has taken it.
type Event struct {
	// Head's Type may also be native.CheckpointEvent, native.LimitEvent or native.ErrorEvent.
	output.Head
	// Post is set for a post or an edit. It is native JSON, with what may not be shown left out and any enrichments put in.
	Post []byte
	// Code and Detail are set for an error.
	Code, Detail string
	// LeftOut is set for a limit event.
	LeftOut int64

	logged   eventlog.Event
	key      encodingKey
	delivery *Delivery
}

// Render says how an event is written: add appends it, on one line. If add is nil the event is left out.
type Render func(ctx context.Context, e *Event) (add func([]byte) []byte, err error)

// Time returns when an event about a post or a user entered the log.
func (e *Event) Time() time.Time { return time.UnixMilli(e.logged.Key.UnixMilli()) }

// Shared returns an encoding of the event's post, which must not be changed. While the post
// is recent, encode runs once for all readers that give the same name.
func (e *Event) Shared(name string, encode func(*post.Post) ([]byte, error)) ([]byte, error) {
	s, err := e.sharePost("caller's "+name, func(p *post.Post, s *encoding) (err error) {
		s.data, err = encode(p)
		return err
	})
	return s.data, err
}

func (e *Event) share(name string, fill func(*encoding) error) (*encoding, error) {
	key := e.key
	key.name = name
	return e.delivery.encodings.get(key, fill)
}

func (e *Event) sharePost(name string, fill func(*post.Post, *encoding) error) (*encoding, error) {
	return e.share(name, func(s *encoding) error {
		var p post.Post
		if err := new(native.Decoder).DecodeStored(e.Post, &p); err != nil {
			return fmt.Errorf("reading the post at position %d of the log: %w", e.key.position, err)
		}
		return fill(&p, s)
	})
}

// AppendNative appends the event in the native format.
func (e *Event) AppendNative(dst []byte) []byte {
	switch {
	case e.Post != nil:
		dst = native.AppendPostEvent(dst, e.Cursor, e.Type, e.Post, e.Rules)
		dst = native.AppendEnrichments(dst[:len(dst)-1], e.Enrichments)
		dst = native.AppendBackfill(dst, e.Backfill)
		dst = append(dst, e.Highlights...)
		return append(dst, '}')
	case e.Type == native.CheckpointEvent:
		return native.AppendCheckpoint(dst, e.Cursor)
	case e.Type == native.LimitEvent:
		return native.AppendLimit(dst, e.Cursor, e.LeftOut)
	case e.Type == native.ErrorEvent:
		return native.AppendError(dst, e.Cursor, e.Code, e.Detail)
	}
	return native.AppendNotice(dst, e.Cursor, e.Type, e.ID)
}

// renderAs returns the rendering of e in a format. An event that the format has no shape for keeps its native one.
func renderAs(f output.Format, e *Event) Render {
	var body *output.Body
	native := e.AppendNative
	other := func(dst []byte) []byte { return body.Append(dst, &e.Head) }
	return func(ctx context.Context, e *Event) (_ func([]byte) []byte, err error) {
		switch f {
		case output.Original:
			body, err = e.original(ctx)
		case output.AS1:
			body, err = e.activity(f, output.AS1Post, output.AS1Delete)
		case output.AS2:
			body, err = e.activity(f, output.AS2Post, output.AS2Delete)
		case output.Native:
		}
		if body == nil {
			return native, err
		}
		return other, err
	}
}

func (e *Event) activity(
	f output.Format,
	ofPost func(post.EventType, *post.Post) (*output.Body, error),
	ofDelete func(string, time.Time) (*output.Body, error),
) (*output.Body, error) {
	if e.Type == post.Deleted {
		return ofDelete(string(e.ID), e.Time())
	}
	if e.Post == nil {
		return nil, nil
	}
	s, err := e.sharePost(string(f), func(p *post.Post, s *encoding) (err error) {
		s.body, err = ofPost(e.Type, p)
		return err
	})
	return s.body, err
}

// original gives the bytes as received only if all that is in them may be shown at this moment.
func (e *Event) original(ctx context.Context) (*output.Body, error) {
	if e.Post == nil {
		return nil, nil
	}
	s, err := e.share(string(output.Original), func(s *encoding) error {
		if e.key.redacted == 0 && !e.Backfill { // the store keeps no original
			s.body, s.contents = output.AsReceived(e.logged.Original, e.logged.Meta)
		}
		return nil
	})
	withheld := s.body == nil
	if err == nil && !withheld {
		withheld, err = e.delivery.screen.Withholds(ctx, s.contents.Posts, s.contents.Users)
	}
	if withheld {
		return output.Rebuilt(e.Post), err
	}
	return s.body, err
}
