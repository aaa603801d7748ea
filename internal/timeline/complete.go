package timeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/store/poststore"
)

// Items returns those of some posts that a viewer may see, once each and in the order of ids. A mute keeps nobody from
// a post that they ask for by id. The items have no reasons.
func (s *Service) Items(ctx context.Context, viewer string, ids []string) ([]Item, error) {
	b, err := s.newBuilder(ctx, List{Viewer: viewer})
	if err != nil {
		return nil, err
	}
	defer b.release()
	cached, err := b.lookUp(ctx, ids)
	if err != nil {
		return nil, err
	}
	items := make([]Item, 0, len(ids))
	for i, c := range cached {
		if slices.Contains(ids[:i], ids[i]) {
			continue
		}
		item, visible, err := b.itemByID(ctx, c)
		if err != nil {
			return nil, err
		}
		if visible {
			items = append(items, item)
		}
	}
	return items, b.complete(ctx, items)
}

// Complete adds all that a card shows to items that were made by [ItemOf].
func (s *Service) Complete(ctx context.Context, viewer string, items []Item) error {
	b, err := s.newBuilder(ctx, List{Viewer: viewer})
	if err != nil {
		return err
	}
	defer b.release()
	return b.complete(ctx, items)
}

// notStored stands for any post that the store certainly lacks.
var notStored cachedPost

// lookUp returns the cached post of each id. The cache cannot keep the absence of a post past the next arrival, so it
// is not asked about those that the store's filters rule out.
func (b *pageBuilder) lookUp(ctx context.Context, ids []string) ([]*cachedPost, error) {
	cached := make([]*cachedPost, len(ids))
	var missing []string
	for i, id := range ids {
		if cached[i] = b.byID.getIfFresh(id, b.at); cached[i] != nil {
			continue
		}
		held, err := b.posts.MayHold(ctx, id)
		if err != nil {
			return nil, err
		}
		if held {
			missing = append(missing, id)
		} else {
			cached[i] = &notStored
		}
	}
	loaded := make([]*cachedPost, len(missing))
	if err := b.byID.getAll(ctx, missing, loaded, b.at); err != nil {
		return nil, err
	}
	for i := range cached {
		if cached[i] == nil {
			cached[i], loaded = loaded[0], loaded[1:]
		}
		if c := cached[i]; c.unavailable {
			b.byID.forget(c.id, c) // the next reader tries the archive again
		}
	}
	return cached, nil
}

// itemByID returns the item of a post itself, even if that is a repost.
func (b *pageBuilder) itemByID(ctx context.Context, c *cachedPost) (item Item, visible bool, err error) {
	if c.key == 0 {
		return item, false, nil
	}
	if visible, err = b.viewer.maySee(ctx, c.id, &c.Header, c.probe); err != nil || !visible {
		return item, false, err
	}
	if c.RepostOf == "" {
		item, err = b.itemOfCached(ctx, c, c)
		return item, true, err
	}
	// What is cached of a repost is its copy of the original.
	stored, err := b.posts.Load(ctx, []string{c.id})
	if err != nil || len(stored) == 0 {
		return item, false, err
	}
	items := make([]Item, 1)
	if items[0], err = b.itemOfStored(ctx, &stored[0]); err != nil {
		return item, false, err
	}
	err = b.LayProfilesOver(ctx, items)
	return items[0], true, err
}

// itemOfCached returns the item of a post. shown is the post, or a repost that carries it.
func (b *pageBuilder) itemOfCached(ctx context.Context, c, shown *cachedPost) (Item, error) {
	body, err := b.bodyOf(ctx, shown)
	return Item{
		Key:         c.key,
		ID:          c.id,
		Post:        body,
		Unavailable: shown.unavailable,
		archived:    shown.archived,
		cached:      c,
		about:       shown.about,
	}, err
}

// complete gives items their counts, the viewer's own part in those, the posts that they refer to, and profiles.
func (b *pageBuilder) complete(ctx context.Context, items []Item) error {
	if err := b.addCounts(ctx, items); err != nil {
		return err
	}
	if err := b.addOriginalsReactions(ctx, items); err != nil {
		return err
	}
	if err := b.addViewer(ctx, items); err != nil {
		return err
	}
	if err := b.addReferences(ctx, items); err != nil {
		return err
	}
	return b.addProfiles(ctx, items)
}

// addCounts gives each item its counts. A cached post remembers where its own are, which spares a warm page the lookup.
func (b *pageBuilder) addCounts(ctx context.Context, items []Item) (err error) {
	for i := range items {
		if c := items[i].cached; c != nil {
			items[i].Counts = c.counts.Load()
		}
	}
	b.ids = b.ids[:0]
	for i := range items {
		item := &items[i]
		if item.Counts != nil && b.stamps.isFresh(&item.Counts.stamp, b.at) {
			continue
		}
		item.Counts = nil
		if item.cached == nil {
			if item.Counts, err = b.countsAtHand(ctx, item.ID, b.at); err != nil {
				return err
			}
		}
		if item.Counts == nil {
			b.ids = append(b.ids, item.ID)
		}
	}
	if len(b.ids) == 0 {
		return nil
	}
	counts := make([]*Counts, len(b.ids))
	if err := b.counts.getAll(ctx, b.ids, counts, b.at); err != nil {
		return err
	}
	for i := range items {
		item := &items[i]
		if item.Counts != nil {
			continue
		}
		item.Counts, counts = counts[0], counts[1:]
		if item.cached != nil {
			item.cached.counts.Store(item.Counts)
		}
	}
	return nil
}

// addOriginalsReactions gives a repost that is an item of its own the reactions to its original, which are those that its
// id lists and takes. It forgets an original that the viewer may not see.
func (b *pageBuilder) addOriginalsReactions(ctx context.Context, items []Item) error {
	for i := range items {
		item := &items[i]
		if item.original == "" {
			continue
		}
		cached, err := b.lookUp(ctx, []string{item.original})
		if err != nil {
			return err
		}
		c := cached[0]
		visible, err := b.viewer.maySee(ctx, c.id, &c.Header, c.probe)
		if err != nil {
			return err
		}
		if c.key == 0 || !visible {
			item.original = ""
			continue
		}
		counts, err := b.counts.get(ctx, item.original, b.at)
		if err != nil {
			return err
		}
		item.Counts = newCounts(item.Counts.actCounts, counts.Reactions)
	}
	return nil
}

// addViewer says how the viewer has reacted to each item, and whether they have reposted it.
func (b *pageBuilder) addViewer(ctx context.Context, items []Item) (err error) {
	if b.view.user == "" || len(items) == 0 {
		return nil
	}
	b.ids = b.ids[:0]
	for i := range items {
		b.ids = append(b.ids, cmp.Or(items[i].original, items[i].ID))
	}
	b.kinds = resized(b.kinds, len(items))
	if err := b.reactions.OfViewer(ctx, b.view.user, b.ids, b.kinds); err != nil {
		return err
	}
	for i := range items {
		item := &items[i]
		item.HasViewer = true
		item.Reacted = b.kinds[i]
		if item.Counts.possible[poststore.Repost] {
			if item.Repost, err = b.ownRepost(ctx, item); err != nil {
				return err
			}
		}
	}
	return nil
}

// ownRepost returns the id of the viewer's repost of an item, or nothing.
func (b *pageBuilder) ownRepost(ctx context.Context, item *Item) (string, error) {
	var ids []string
	if c := item.cached; c != nil && !c.overflow {
		if b.ownSources == nil {
			for _, author := range b.view.own {
				b.ownSources = append(b.ownSources, sourceOf(poststore.UserFeed(author)))
			}
		}
		for i := range c.shares {
			share := &c.shares[i]
			if slices.Contains(b.ownSources, share.source) && !share.Repost.Targets[poststore.Repost].Refused {
				ids = append(ids, share.RepostID)
			}
		}
	} else {
		reposts, err := b.posts.RepostsBy(ctx, item.ID, b.view.own)
		if err != nil {
			return "", err
		}
		for i := range reposts {
			ids = append(ids, reposts[i].ID)
		}
	}
	for _, id := range ids {
		restriction, err := b.posts.RestrictionOf(ctx, []byte(id))
		if err != nil || restriction&poststore.Deleted == 0 {
			return id, err
		}
	}
	return "", nil
}

// addReferences gives each item its parent and the post that it quotes.
func (b *pageBuilder) addReferences(ctx context.Context, items []Item) error {
	b.ids = b.ids[:0]
	var places []*string
	for i := range items {
		item := &items[i]
		if item.parent != "" {
			b.ids = append(b.ids, item.parent)
			places = append(places, &item.Parent)
		}
		if item.quoted != "" {
			b.ids = append(b.ids, item.quoted)
			places = append(places, &item.Quoted)
		}
	}
	if len(places) == 0 {
		return nil
	}
	cached, err := b.lookUp(ctx, b.ids)
	if err != nil {
		return err
	}
	for i, c := range cached {
		if i > 0 && b.ids[i] == b.ids[i-1] {
			*places[i] = *places[i-1]
			continue
		}
		item, visible, err := b.itemByID(ctx, c)
		if err != nil {
			return err
		}
		*places[i] = item.Post
		if !visible || item.Unavailable {
			*places[i] = UnavailablePost(b.ids[i])
		}
	}
	return nil
}

// UnavailablePost returns what stands for a post that cannot be shown. It does not tell why.
func UnavailablePost(id string) string {
	return string(append(input.AppendString([]byte(`{"id":`), id), `,"unavailable":true}`...))
}

// addProfiles gives each reason that names a user their profile.
func (b *pageBuilder) addProfiles(ctx context.Context, items []Item) error {
	b.ids = b.ids[:0]
	for i := range items {
		item := &items[i]
		for j := range item.Reasons {
			reason := &item.Reasons[j]
			switch {
			case reason.RepostID != "" && reason.RepostID != item.ID:
				b.ids = append(b.ids, reason.RepostID)
			case reason.Feed.Kind() != poststore.OfUser:
			case item.cached != nil:
				reason.Profile = item.cached.byline
			default:
				reason.Profile = native.Member(item.Post, "author")
			}
		}
	}
	if len(b.ids) == 0 {
		return nil
	}
	b.reposters = resized(b.reposters, len(b.ids))
	if err := b.byRepost.getAll(ctx, b.ids, b.reposters, b.at); err != nil {
		return err
	}
	next := 0
	for i := range items {
		for j := range items[i].Reasons {
			if reason := &items[i].Reasons[j]; reason.RepostID != "" && reason.RepostID != items[i].ID {
				reason.Profile = b.reposters[next].profile
				next++
			}
		}
	}
	return nil
}
