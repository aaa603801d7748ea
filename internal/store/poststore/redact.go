package poststore

import (
	"bytes"
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/post"
)

// ForStream returns the post of an event as a stream may show it now, or nil if it may not.
func (r *Restrictions) ForStream(ctx context.Context, e *eventlog.Event) ([]byte, error) {
	if restriction, err := r.ofEvent(ctx, e); err != nil || restriction != 0 {
		return nil, err
	}
	if !e.Carries {
		return e.Body, nil
	}
	return r.Redact(ctx, e.Body)
}

// Redact reduces each restricted post inside an encoded post to its id.
func (r *Restrictions) Redact(ctx context.Context, body []byte) ([]byte, error) {
	return r.redact(ctx, body, Deleted|Hidden|Private)
}

func (r *Restrictions) redact(ctx context.Context, body []byte, reasons Restriction) ([]byte, error) {
	if !MayCarry(body) {
		return body, nil
	}
	var p post.Post
	if err := new(native.Decoder).DecodeStored(body, &p); err != nil {
		return nil, fmt.Errorf("reading a stored post: %w", err)
	}
	if changed, err := r.Strip(ctx, &p, reasons); err != nil || !changed {
		return body, err
	}
	return new(native.Encoder).Append(nil, &p)
}

// MayCarry is false only for an encoded post that has no other inside it, nor a copy of one's text.
func MayCarry(body []byte) bool {
	// Quotes inside strings are escaped, so a post that carries another always has one of these.
	return bytes.Contains(body, []byte(`_of":{`)) || bytes.Contains(body, []byte(`_to":{`)) || bytes.Contains(body, []byte(`"text":"RT @`))
}

// Strip reduces to its id each post inside p that is restricted for one of the reasons, or whose author is, or that says that it is private.
// A repost loses its own copy of such a post's content too, even one that was cut short.
func (r *Restrictions) Strip(ctx context.Context, p *post.Post, reasons Restriction) (changed bool, err error) {
	for _, ref := range p.Refs() {
		if ref == nil || ref.Post == nil && (ref != p.RepostOf || !native.IsRetweet(p)) {
			continue
		}
		restriction, err := r.Of(ctx, []byte(ref.ID))
		if err != nil {
			return false, err
		}
		if ref.Post == nil {
			if restriction&reasons != 0 {
				dropCopy(p)
				changed = true
			}
			continue
		}
		author, err := r.OfUser(ctx, ref.Post.Author.ID)
		if err != nil {
			return false, err
		}
		if (restriction|author)&reasons != 0 || ref.Post.Visibility == post.Followers {
			if ref == p.RepostOf && (native.RepeatsRepost(p) || native.IsRetweet(p)) {
				dropCopy(p)
			}
			ref.Post, changed = nil, true
			continue
		}
		inner, err := r.Strip(ctx, ref.Post, reasons)
		if err != nil {
			return false, err
		}
		changed = changed || inner
	}
	return changed, nil
}

func dropCopy(repost *post.Post) {
	repost.Text, repost.Hashtags, repost.Cashtags, repost.Mentions, repost.Links, repost.Media, repost.Poll = "", nil, nil, nil, nil, nil, nil
}
