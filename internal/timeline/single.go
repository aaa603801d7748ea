package timeline

import (
	"cmp"
	"context"

	"github.com/millrace/millrace/internal/store/poststore"
)

// Show returns the body of a stored post as a viewer may see it, or as anyone may if viewer is empty. It refuses a post
// that is not for them exactly as one that does not exist. A mute keeps nobody from a post that they ask for by id.
func (s *Service) Show(ctx context.Context, viewer string, stored *poststore.Stored) (body []byte, err error) {
	v, err := s.Viewer(ctx, viewer)
	if err != nil {
		return nil, err
	}
	visible, err := v.MaySee(ctx, stored.ID, &stored.Header)
	if err != nil || !visible {
		return nil, cmp.Or(err, poststore.NotFound())
	}
	return v.withoutBlocked(ctx, &stored.Header, stored.Body)
}
