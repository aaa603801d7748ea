package ingest

import (
	"context"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/post"
)

// contentSource says where a repost's own text and attachments came from. If it is not known, both fields are
// empty, and the content counts as a copy: it is withdrawn with the original.
type contentSource struct {
	ownWords bool
	// copiedFrom is the author of an original that the repost copies and does not carry.
	copiedFrom string
}

// sourceOf compares a repost with its original, which can no longer be done once that has been deleted.
func (k *packer) sourceOf(ctx context.Context, in *envelope) (contentSource, error) {
	p := in.post
	if p.RepostOf == nil || !native.HasContent(p) {
		return contentSource{}, nil
	}
	if in.asStored != nil && in.asStored.OwnWords {
		return contentSource{ownWords: true}, nil
	}
	if carried := p.RepostOf.Post; carried != nil && native.HasContent(carried) {
		return contentSource{ownWords: !native.Copies(p, carried)}, nil
	}
	stored, err := k.store.Load(ctx, []string{p.RepostOf.ID})
	if err != nil {
		return contentSource{}, err
	}
	if len(stored) == 0 || stored[0].Unstored || stored[0].Unavailable != nil || stored[0].RepostOf != "" {
		return contentSource{ownWords: in.earlier != nil && in.earlier.OwnWords}, nil
	}
	var original post.Post
	if err := new(native.Decoder).DecodeStored(stored[0].Body, &original); err != nil {
		return contentSource{}, err
	}
	if native.Copies(p, &original) {
		return contentSource{copiedFrom: original.Author.ID}, nil
	}
	return contentSource{ownWords: true}, nil
}
