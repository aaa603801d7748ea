package timeline

import (
	"context"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/post"
)

// Reader applies a viewer's relations to posts that were found outside a timeline. It is a [poststore.Reader].
type Reader struct{ *Viewer }

// Reader returns the reader that a viewer is now, or nil if viewer is empty.
func (s *Service) Reader(ctx context.Context, viewer string) (*Reader, error) {
	if viewer == "" {
		return nil, nil
	}
	v, err := s.Viewer(ctx, viewer)
	return &Reader{v}, err
}

// MayList reports whether a post belongs in the reader's lists. As in a timeline, a repost does not if the author of
// its original is muted or blocked.
func (r *Reader) MayList(ctx context.Context, id string, h *poststore.Header) (bool, error) {
	visible, err := r.MaySee(ctx, id, h)
	if err != nil || !visible || r.Mutes(h.Author) {
		return false, err
	}
	if h.RepostOf == "" || len(r.view.excluded) == 0 {
		return true, nil
	}
	if h.CopyBy != "" {
		return r.view.excluded[h.CopyBy] == 0, nil
	}
	author, err := r.service.posts.AuthorOf(ctx, h.RepostOf)
	return r.view.excluded[author] == 0, err
}

// Redact reduces to their ids the posts inside a body whose authors are among Blocked.
func (r *Reader) Redact(ctx context.Context, h *poststore.Header, body []byte) ([]byte, error) {
	return r.withoutBlocked(ctx, h, body)
}

// Blocked returns the users who block the reader, or are blocked by them.
func (r *Reader) Blocked() (users []string) {
	for user, relation := range r.view.excluded {
		if relation == graph.Block {
			users = append(users, user)
		}
	}
	return users
}

// byline is an author's profile, as it is cached. Most authors have none.
type byline struct {
	stamp
	profile *graph.Profile
}

func (b *byline) weight() int {
	if b.profile == nil {
		return 96
	}
	return 1024
}

func (s *Service) loadBylines(ctx context.Context, authors []string) (map[string]*byline, error) {
	profiles, err := s.users.Bylines(ctx, authors)
	bylines := make(map[string]*byline, len(authors))
	for _, author := range authors {
		changes := stripeOf(s.stamps, profileTopic, author)
		bylines[author] = &byline{stamp{from: [3]stripe{changes, changes}}, profiles[author]}
	}
	return bylines, err
}

// LayProfilesOver gives the post of each item the current profile of its author.
func (s *Service) LayProfilesOver(ctx context.Context, items []Item) error {
	authors := make([]string, len(items))
	for i := range items {
		authors[i] = items[i].author
	}
	bylines := make([]*byline, len(authors))
	if err := s.bylines.getAll(ctx, authors, bylines, s.stamps.now.Load()); err != nil {
		return err
	}
	for i, byline := range bylines {
		if byline.profile == nil {
			continue
		}
		body, err := native.Rewrite([]byte(items[i].Post), func(p *post.Post) *post.Post {
			byline.profile.LayOver(&p.Author)
			return p
		})
		if err != nil {
			return err
		}
		items[i].Post = string(body)
	}
	return nil
}
