package timeline

import (
	"context"

	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
)

// Show returns the body of a stored post as a viewer may see it, or as anyone may if viewer is empty. It refuses a post
// that is not for them exactly as one that does not exist. A mute keeps nobody from a post that they ask for by id.
func (s *Service) Show(ctx context.Context, viewer string, stored *poststore.Stored) (body []byte, err error) {
	v := &public
	if viewer != "" {
		if v, err = s.views.get(ctx, viewer, s.stamps.now.Load()); err != nil {
			return nil, err
		}
	}
	if v.excluded[stored.Author] == graph.Block || !v.mayRead(&stored.Header, s.named) {
		return nil, poststore.NotFound()
	}
	if len(v.excluded) == 0 || !poststore.MayCarry(stored.Body) {
		return stored.Body, nil
	}
	return s.withoutBlocked(ctx, v, &stored.Header, stored.Body)
}
