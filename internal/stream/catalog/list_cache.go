package catalog

import (
	"context"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/millrace/millrace/internal/base/caching"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/rule"
)

// Searches, backfills and highlights read lists as they are now. A process keeps cachedItems for them, each list for as
// long as it is used every cachedListLife. Matchers have their own, as of their own positions.
const (
	cachedItems    = 3 * rulefile.MaxListItems
	cachedListLife = 10 * time.Minute
	// emptyListWeight is the memory of a list without items, in items.
	emptyListWeight = 20
)

// newListCache keys a list by its description, which changes with it, so that nothing needs invalidating.
func newListCache() caching.Cache[List, *rule.List] {
	return caching.New(&otter.Options[List, *rule.List]{
		MaximumWeight:    cachedItems,
		Weigher:          func(l List, _ *rule.List) uint32 { return uint32(l.Items + emptyListWeight) },
		ExpiryCalculator: otter.ExpiryAccessing[List, *rule.List](cachedListLife),
	})
}

func (c *Catalog) loadList(ctx context.Context, l List) (*rule.List, error) {
	for cached := range c.lists.Keys() {
		if cached.Owner == l.Owner && cached.Name == l.Name && cached.Changed < l.Changed {
			c.lists.Invalidate(cached)
		}
	}
	loaded := rule.NewLists().New()
	// Other requests may be waiting for this one's load.
	return loaded, c.EachItemStep(context.WithoutCancel(ctx), &l, l.Changed, func(items []string) error {
		loaded.Add(items...)
		return nil
	})
}

// cachedList returns the list that find does, or nil. An owner's lists are read one at a time, each as it is when its turn
// comes. Otherwise an edit before each of many searches would have as many copies of a long list being read at once.
func (c *Catalog) cachedList(ctx context.Context, find func() (*List, error)) (*rule.List, error) {
	l, err := find()
	if l == nil {
		return nil, err
	}
	if cached, ok := c.lists.GetIfPresent(*l); ok {
		return cached, nil
	}
	unlock, err := c.loadingLists.lock(ctx, l.Owner)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if l, err = find(); l == nil {
		return nil, err
	}
	return c.lists.Get(ctx, *l, otter.LoaderFunc[List, *rule.List](c.loadList))
}

// withLists gives a rule the lists that find returns for its names. A list that is nil is empty.
func (c *Catalog) withLists(ctx context.Context, r *rule.Rule, find func(name string) (*List, error)) (*rule.Rule, error) {
	loaded := map[string]*rule.List{}
	for _, name := range r.ListNames() {
		l, err := c.cachedList(ctx, func() (*List, error) { return find(name) })
		if err != nil {
			return nil, err
		}
		loaded[name] = l
	}
	return r.WithLists(func(name string) *rule.List { return loaded[name] }), nil
}

// LoadRule parses one of a stream's stored rules, with its lists as they are now. It returns nil for a rule that is not
// valid, which the matcher has reported.
func (c *Catalog) LoadRule(ctx context.Context, id stream.ID, stored rulefile.Rule) (*rule.Rule, error) {
	parsed, bindings, err := stream.ParseStored(stored)
	if err != nil {
		return nil, nil //nolint:nilerr,nilnil // it matches nothing
	}
	return c.WithBoundLists(ctx, id, parsed, bindings)
}

// WithBoundLists is the second half of LoadRule, for a caller that keeps rules parsed.
func (c *Catalog) WithBoundLists(ctx context.Context, id stream.ID, r *rule.Rule, b stream.Bindings) (*rule.Rule, error) {
	if len(b.OwnLists)+len(b.SharedLists) == 0 {
		return r, nil
	}
	return c.withLists(ctx, r, func(name string) (*List, error) {
		return findList(ctx, c.db.Reader, b.OwnerOf(name, id), name, latest)
	})
}
