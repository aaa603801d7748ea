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
// It sets e.Carries if it takes anything out.
func (r *Restrictions) ForStream(ctx context.Context, e *eventlog.Event) ([]byte, error) {
	if restriction, err := r.ofEvent(ctx, e); err != nil || restriction != 0 {
		return nil, err
	}
	if !e.Carries && !isOldRepost(e.Header) && !r.MayScrub(e.Body) {
		return e.Body, nil
	}
	header, err := DecodeHeader(e.Header)
	if err != nil {
		return nil, err
	}
	e.Carries = true
	return r.Redact(ctx, &header, e.Body)
}

// isOldRepost reports a repost with a header of version 1, whose event may lack Carries though it has a copy.
func isOldRepost(header []byte) bool {
	return len(header) > 0 && header[0] == 1 && IsRepost(header)
}

// Redact reduces each restricted post inside an encoded post to its id, and takes out scrubbed locations.
func (r *Restrictions) Redact(ctx context.Context, h *Header, body []byte) ([]byte, error) {
	return r.redact(ctx, h, body, anyReason)
}

func (r *Restrictions) redact(ctx context.Context, h *Header, body []byte, reasons Restriction) ([]byte, error) {
	if !MayCarry(body) && !r.MayScrub(body) {
		return body, nil
	}
	var p post.Post
	if err := new(native.Decoder).DecodeStored(body, &p); err != nil {
		return nil, fmt.Errorf("reading a stored post: %w", err)
	}
	if changed, err := r.Strip(ctx, &p, h.OwnWords, reasons); err != nil || !changed {
		return body, err
	}
	return new(native.Encoder).Append(nil, &p)
}

// MayCarry is false only for an encoded post that has no other inside it, nor a copy of one's content.
func MayCarry(body []byte) bool {
	// Quotes inside strings are escaped, so a post that carries another always has one of these.
	return bytes.Contains(body, []byte(`_of":{`)) || bytes.Contains(body, []byte(`_to":{`)) ||
		bytes.Contains(body, []byte(`"repost_of":"`))
}

// Strip reduces to its id each post inside p that is restricted for one of the reasons, or whose author is, or that
// says that it is private. A repost of such a post loses its own content too, unless that is known to be no copy:
// from ownWords, which is that of p's header, or from a comparison with the post that it carries.
// Scrubbed locations go whatever the reasons.
func (r *Restrictions) Strip(
	ctx context.Context, p *post.Post, ownWords bool, reasons Restriction,
) (changed bool, err error) {
	changed = r.scrubGeo(p)
	for _, ref := range p.Refs() {
		if ref == nil || ref.Post == nil && (ref != p.RepostOf || ownWords || !native.HasContent(p)) {
			continue
		}
		restriction, err := r.ofRef(ctx, ref)
		if err != nil {
			return false, err
		}
		if restriction&reasons != 0 || ref.Post != nil && ref.Post.Visibility == post.Followers {
			Withdraw(p, ref, ownWords)
			changed = true
		} else if ref.Post != nil {
			inner, err := r.Strip(ctx, ref.Post, false, reasons)
			if err != nil {
				return false, err
			}
			if inner && ref == p.RepostOf && !ownWords && ref.Post.RepostOf != nil && !native.HasContent(ref.Post) {
				native.DropContent(p) // a copy of the copy that has just gone
			}
			changed = changed || inner
		}
	}
	return changed, nil
}

// Withdraw reduces one of p's references to its id, and takes any copy of that post's content out of a repost.
func Withdraw(p *post.Post, ref *post.Ref, ownWords bool) {
	if ref == p.RepostOf && !ownWords && (ref.Post == nil || native.Copies(p, ref.Post)) {
		native.DropContent(p)
	}
	ref.Post = nil
}

// ofRef returns the restrictions on a post that is referred to and on its author together.
func (r *Restrictions) ofRef(ctx context.Context, ref *post.Ref) (Restriction, error) {
	own, err := r.RestrictionOf(ctx, []byte(ref.ID))
	if err != nil || !r.anyUser.Load() {
		return own, err
	}
	var author string
	if ref.Post != nil {
		author = ref.Post.Author.ID
	} else if author, err = r.authorOf(ctx, ref.ID); err != nil {
		return 0, err
	}
	ofAuthor, err := r.RestrictionOfUser(ctx, author)
	return own | ofAuthor, err
}
