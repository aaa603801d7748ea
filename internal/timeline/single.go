package timeline

import (
	"cmp"
	"context"
	"slices"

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

// CheckTarget refuses a post whose lists a viewer may not read. One that is not stored has lists if it has acts, as when
// only reposts carry it.
func (s *Service) CheckTarget(ctx context.Context, viewer, id string) error {
	stored, err := s.posts.FindHeader(ctx, id)
	if err != nil {
		return err
	}
	restriction, err := s.posts.RestrictionOf(ctx, []byte(id))
	if err != nil || restriction&poststore.Deleted != 0 {
		return cmp.Or(err, poststore.WasDeleted())
	}
	if stored.Version == 0 {
		possible, err := s.posts.MayHaveActs(ctx, id)
		if err != nil || restriction != 0 || !slices.Contains(possible[:], true) {
			return cmp.Or(err, poststore.NotFound())
		}
		return nil
	}
	v, err := s.Viewer(ctx, viewer)
	if err != nil {
		return err
	}
	if visible, err := v.MaySee(ctx, id, &stored.Header); err != nil || !visible {
		return cmp.Or(err, poststore.NotFound())
	}
	return nil
}
