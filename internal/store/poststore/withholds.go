package poststore

import "context"

// Withholds reports whether any of some posts or users is restricted at this moment.
func (r *Restrictions) Withholds(ctx context.Context, posts, users []string) (bool, error) {
	for _, id := range posts {
		if restriction, err := r.RestrictionOf(ctx, []byte(id)); err != nil || restriction != 0 {
			return true, err
		}
	}
	for _, id := range users {
		if restriction, err := r.RestrictionOfUser(ctx, id); err != nil || restriction != 0 {
			return true, err
		}
	}
	return false, nil
}
