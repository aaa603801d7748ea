package ingest

import (
	"slices"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/post"
)

// A followers-only post is for its author's followers or, if it names feeds, for theirs. So those feeds must be
// private, and like its visibility they are fixed when it is made.

// setVisibility decides who may see the envelope's post. An edit must have passed checkFixed.
func (k *packer) setVisibility(in *envelope) error {
	p := in.post
	if p.Visibility == "" {
		p.Visibility = post.Public
	}
	if in.asStored != nil || len(p.Feeds) == 0 {
		return nil
	}
	if in.earlier != nil {
		return k.checkAddedFeeds(p, in.earlier)
	}
	open := ""
	for _, name := range p.Feeds {
		if k.feeds.Get(name).Private {
			p.Visibility = post.Followers
		} else if open == "" {
			open = name
		}
	}
	if p.Visibility == post.Followers && open != "" {
		return fault.New(fault.Invalid, "feed_not_private",
			`a followers-only post, or one that names a private feed, may name only private feeds, and %s is open to all; `+
				`leave it out, or first declare it with PUT /v1/feeds/{id} and {"private":true}`, input.Quote(open))
	}
	return nil
}

func (k *packer) checkAddedFeeds(p *post.Post, earlier *version) error {
	for _, name := range p.Feeds {
		if !slices.Contains(earlier.Feeds, name) && k.feeds.Get(name).Private {
			return fault.New(fault.Invalid, "fixed_field",
				`a post's "visibility" is fixed for good, so a public one cannot be added to the private feed %s; `+
					`make another post there`, input.Quote(name))
		}
	}
	return nil
}

// mayBePrivate reports whether a post would be followers-only if it were new.
func (k *packer) mayBePrivate(p *post.Post) bool {
	return p.Visibility == post.Followers ||
		slices.ContainsFunc(p.Feeds, func(name string) bool { return k.feeds.Get(name).Private })
}

// checkFixed refuses an edit to what makes a post the post that it is. Like a new post in a private feed, an edit of
// one need not say that it is followers-only.
func checkFixed(old, edited *post.Post) error {
	private := old.Visibility == post.Followers
	if private && len(old.Feeds) > 0 && edited.Visibility == "" {
		edited.Visibility = post.Followers
	}
	field := ""
	switch {
	case edited.ID != old.ID:
		field = "id"
	case edited.Author.ID != old.Author.ID:
		field = "author"
	case (edited.Visibility == post.Followers) != private:
		field = "visibility"
	case idOf(edited.RepostOf) != idOf(old.RepostOf):
		field = "repost_of"
	case private && !slices.Equal(asSet(edited.Feeds), asSet(old.Feeds)):
		return fault.New(fault.Invalid, "fixed_field",
			`a followers-only post's "feeds" say who may see it, and are fixed for good; `+
				`to take it out of one, use DELETE /v1/feeds/{id}/items/{post}`)
	default:
		return nil
	}
	return fault.New(fault.Invalid, "fixed_field", "a post's %q is fixed for good; delete the post and make another", field)
}

func asSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// backdated returns the indexes that keep a post in emptied feeds, though its key may be below their floors.
func (k *packer) backdated(names []string, earlier *version) (indexes []poststore.Feed) {
	if earlier == nil && !k.importing {
		return nil
	}
	for _, name := range names {
		feed := k.feeds.Get(name)
		switch {
		case feed.Floor == 0:
		case earlier == nil:
			indexes = append(indexes, feed.Backdated())
		case earlier.Key > feed.Floor:
		case !slices.Contains(earlier.Feeds, name) || !feed.Emptied(earlier.Key, &earlier.Header):
			indexes = append(indexes, feed.Backdated())
		}
	}
	return indexes
}
