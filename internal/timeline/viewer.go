package timeline

import (
	"context"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
)

// gone are the restrictions that keep a post from everyone.
const gone = poststore.Deleted | poststore.Hidden

// Viewer decides what one user, or the public, may see. It is for one request, on one goroutine.
type Viewer struct {
	service *Service
	view    *view
	// seesFeedStubs is set while a feed that is published to Bluesky is read.
	seesFeedStubs bool
	// authors caches the restrictions that had to be looked up.
	authors map[string]poststore.Restriction
}

// Viewer returns the viewer that a user is now, or the public if user is empty.
func (s *Service) Viewer(ctx context.Context, user string) (*Viewer, error) {
	if user == "" {
		return &Viewer{service: s, view: &public}, nil
	}
	v, err := s.views.get(ctx, user, s.stamps.now.Load())
	return &Viewer{service: s, view: v}, err
}

// User returns who is looking, or nothing for the public.
func (v *Viewer) User() string { return v.view.user }

// MaySee is the one place that decides who may see a post or a repost. Restrictions are looked up here, and never cached
// beyond the request, so they count from their acknowledgement. A mute is no bar: it only shortens lists.
func (v *Viewer) MaySee(ctx context.Context, id string, h *poststore.Header) (bool, error) {
	return v.maySee(ctx, id, h, v.service.posts.Probe(id, h.Author))
}

func (v *Viewer) maySee(ctx context.Context, id string, h *poststore.Header, probe poststore.Probe) (bool, error) {
	if v.Blocks(h.Author) || h.Private && !v.isAudienceOf(h) || h.Unstored && !v.seesFeedStubs {
		return false, nil
	}
	ofPost, ofAuthor := v.service.posts.Suspects(probe)
	// Whether an account that the viewer follows is private makes no difference.
	if ofAuthor&gone != 0 || ofAuthor&poststore.Protected != 0 && !v.isAdmitted(h.Author, poststore.ProtectedByChoice) {
		restriction, err := v.restrictionOf(ctx, h.Author)
		if err != nil || restriction&gone != 0 {
			return false, err
		}
		if !v.isAdmitted(h.Author, restriction) && !slices.ContainsFunc(h.Feeds, v.IsMember) {
			return false, nil
		}
	}
	if ofPost&gone == 0 {
		return true, nil
	}
	restriction, err := v.service.posts.RestrictionOf(ctx, []byte(id))
	return err == nil && restriction&gone == 0, err
}

// MaySeeUser reports whether the viewer may see what a user does, such as whom they follow. It is MaySee for a public
// post of theirs that names no feed.
func (v *Viewer) MaySeeUser(ctx context.Context, user string) (bool, error) {
	return v.MaySee(ctx, "", &poststore.Header{Author: user})
}

// maySeeAnyOf is false only if the viewer may see no post of an author's.
func (v *Viewer) maySeeAnyOf(ctx context.Context, author string) (bool, error) {
	restriction, err := v.restrictionOf(ctx, author)
	if err != nil || restriction&gone != 0 || v.Blocks(author) {
		return false, err
	}
	isMember := func(feed poststore.Feed) bool { return feed.Kind() == poststore.Named && v.IsMember(feed.Name()) }
	return v.isAdmitted(author, restriction) || slices.ContainsFunc(v.view.feeds, isMember), nil
}

// isAudienceOf reports whether a followers-only post is meant for the viewer.
func (v *Viewer) isAudienceOf(h *poststore.Header) bool {
	if len(h.Feeds) == 0 {
		return v.Follows(h.Author)
	}
	return v.Owns(h.Author) || slices.ContainsFunc(h.Feeds, v.IsMember)
}

// isAdmitted reports whether an author's being private, if they are, does not keep the viewer out. Only a follow of the
// account that went private counts: anyone may follow an identity's public owner, or have followed the identity itself.
func (v *Viewer) isAdmitted(author string, restriction poststore.Restriction) bool {
	if restriction&poststore.Protected == 0 || v.Owns(author) {
		return true
	}
	alsoDirectly, throughOwner := v.view.throughOwner[author]
	if restriction&poststore.ProtectedWithOwner != 0 {
		return throughOwner
	}
	return alsoDirectly || !throughOwner && v.Follows(author)
}

func (v *Viewer) restrictionOf(ctx context.Context, author string) (poststore.Restriction, error) {
	if restriction, known := v.authors[author]; known {
		return restriction, nil
	}
	restriction, err := v.service.posts.RestrictionOfUser(ctx, author)
	if err != nil {
		return 0, err
	}
	if v.authors == nil {
		v.authors = map[string]poststore.Restriction{}
	}
	v.authors[author] = restriction
	return restriction, nil
}

// IsGone reports whether a user is hidden or erased.
func (v *Viewer) IsGone(ctx context.Context, user string) (bool, error) {
	if _, suspected := v.service.posts.Suspects(v.service.posts.Probe("", user)); suspected&gone == 0 {
		return false, nil
	}
	restriction, err := v.restrictionOf(ctx, user)
	return restriction&gone != 0, err
}

// Authors returns the viewer and their identities. The caller must not change it.
func (v *Viewer) Authors() []string { return v.view.own }

// Excluded returns the authors whom the viewer [Viewer.Blocks] or [Viewer.Mutes].
func (v *Viewer) Excluded() []string { return slices.Collect(maps.Keys(v.view.excluded)) }

// HomeFeeds returns those whose posts may be in the viewer's home timeline. The caller must not change it.
func (v *Viewer) HomeFeeds() []poststore.Feed { return v.view.feeds }

// Owns reports whether an author is the viewer, or one of their identities.
func (v *Viewer) Owns(author string) bool { return slices.Contains(v.view.own, author) }

// Follows reports whether the viewer follows an author or their owner, or is that author.
func (v *Viewer) Follows(author string) bool {
	_, follows := v.view.follows[sourceOf(poststore.UserFeed(author))]
	return follows
}

// IsMember reports whether a feed is private, and the viewer follows it. Anyone may follow an open feed, so that grants
// nothing.
func (v *Viewer) IsMember(feed string) bool {
	_, follows := v.view.follows[sourceOf(poststore.NamedFeed(feed))]
	return follows && v.service.named.Get(feed).Private
}

// Blocks reports whether the viewer blocks an author, or is blocked by them.
func (v *Viewer) Blocks(author string) bool { return v.view.excluded[author] == graph.Block }

// Mutes reports whether the viewer mutes an author, and neither blocks the other.
func (v *Viewer) Mutes(author string) bool { return v.view.excluded[author] == graph.Mute }

// Redact reduces to their ids the posts inside a body that are not public, or whose authors the viewer Blocks.
func (v *Viewer) Redact(ctx context.Context, h *poststore.Header, body []byte) ([]byte, error) {
	body, err := v.service.posts.Redact(ctx, h, body)
	if err != nil {
		return nil, err
	}
	return v.withoutBlocked(ctx, h, body)
}
