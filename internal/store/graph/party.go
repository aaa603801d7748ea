package graph

import (
	"context"
	"database/sql"
	"fmt"
	"hash/maphash"
	"sync"

	"github.com/maypok86/otter/v2"

	"github.com/millrace/millrace/internal/base/caching"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Party is the person behind an author's id. It is shared, and must not be changed.
type Party struct {
	// Authors are the user, and then their linked identities.
	Authors []string
	// Blocks says since when they have blocked each author, linked identities included.
	Blocks map[string]eventlog.SortKey
}

// User returns the owner of a linked identity, or else the author.
func (p *Party) User() string { return p.Authors[0] }

// Refused reports whether an act on one of the party's posts does not count: because intake refused it, or would have
// if it had known whose the post was. actor and key are the act's.
func (p *Party) Refused(actor string, key eventlog.SortKey, target poststore.Target) bool {
	since, blocked := p.Blocks[actor]
	return target.Refused || target.Author == "" && blocked && key > since
}

// Parties is a cache of them. It is asked about each reply, repost and quote of a bulk ingest, so it must seldom ask
// the database.
type Parties struct {
	store *Store
	seed  maphash.Seed
	cache caching.Cache[partyKey, *Party]

	mu sync.RWMutex
	// notable has the hash of each author who may block someone or be linked. It is nil until it has been loaded.
	notable map[uint64]struct{}
	// generation changes with any block or link, which leaves the cache's older entries to be evicted.
	generation uint64
}

type partyKey struct {
	author     string
	generation uint64
}

// NewParties returns an empty cache, which must be given all invalidations.
func NewParties(store *Store) *Parties {
	const cacheBytes = 16 << 20
	return &Parties{store: store, seed: maphash.MakeSeed(), cache: caching.New(&otter.Options[partyKey, *Party]{
		MaximumWeight: cacheBytes,
		Weigher:       func(_ partyKey, p *Party) uint32 { return uint32(256 + 64*len(p.Blocks)) },
	})}
}

// Invalidate drops what has changed.
func (p *Parties) Invalidate(stale projection.Invalidations) {
	if !stale.Has(BlocksTopic) && !stale.Has(projection.Everything) {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.generation++
	if stale.Has(projection.Everything) || p.notable == nil {
		p.notable = nil
		return
	}
	for _, name := range stale[BlocksTopic] {
		p.notable[maphash.String(p.seed, name)] = struct{}{}
	}
}

// Of returns the person behind an author. It reads only memory for one who blocks nobody and is not linked.
func (p *Parties) Of(ctx context.Context, author string) (*Party, error) {
	notable, generation, err := p.isNotable(ctx, author)
	if err != nil || !notable {
		return &Party{Authors: []string{author}}, err
	}
	load := func(ctx context.Context, key partyKey) (*Party, error) { return p.store.loadParty(ctx, key.author) }
	return p.cache.Get(context.WithoutCancel(ctx), partyKey{author, generation},
		otter.LoaderFunc[partyKey, *Party](load))
}

// UserOf is [Party.User] for an author's party. It allocates nothing for one who blocks nobody and is not linked.
func (p *Parties) UserOf(ctx context.Context, author string) (string, error) {
	notable, _, err := p.isNotable(ctx, author)
	if err != nil || !notable {
		return author, err
	}
	party, err := p.Of(ctx, author)
	if err != nil {
		return "", err
	}
	return party.User(), nil
}

// Refuses reports whether the person behind an author blocks the one behind actor.
func (p *Parties) Refuses(ctx context.Context, author, actor string) (bool, error) {
	party, err := p.Of(ctx, author)
	if err != nil {
		return false, err
	}
	_, blocks := party.Blocks[actor]
	return blocks, nil
}

func (p *Parties) isNotable(ctx context.Context, author string) (notable bool, generation uint64, err error) {
	hash := maphash.String(p.seed, author)
	p.mu.RLock()
	_, notable = p.notable[hash]
	loaded := p.notable != nil
	generation = p.generation
	p.mu.RUnlock()
	if loaded {
		return notable, generation, nil
	}
	// No lock is held meanwhile, so that a slow database holds up no invalidation.
	all, err := p.loadNotable(ctx)
	if err != nil {
		return false, 0, fmt.Errorf("reading blocks: %w", err)
	}
	_, notable = all[hash]
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.generation == generation {
		p.notable = all
	}
	return notable, generation, nil
}

func (p *Parties) loadNotable(ctx context.Context) (map[uint64]struct{}, error) {
	all := map[uint64]struct{}{}
	add := func(rows *sql.Rows) error {
		var author sql.RawBytes
		err := rows.Scan(&author)
		all[maphash.Bytes(p.seed, author)] = struct{}{}
		return err
	}
	if err := sqldb.EachRowOfAll(ctx, p.store.db, add, `SELECT DISTINCT owner FROM relations WHERE kind = 3`); err != nil {
		return nil, err
	}
	return all, sqldb.EachRow(ctx, p.store.db, add, `SELECT author_id FROM identities UNION ALL SELECT user_id FROM identities`)
}

func (s *Store) loadParty(ctx context.Context, author string) (*Party, error) {
	user, err := s.Owner(ctx, author)
	if err != nil {
		return nil, err
	}
	party := &Party{Blocks: map[string]eventlog.SortKey{}}
	if party.Authors, err = s.Authors(ctx, user); err != nil {
		return nil, err
	}
	var blocked []string
	err = sqldb.EachRow(ctx, s.db.For(placeOf(user)), func(rows *sql.Rows) error {
		var other string
		var since int64
		err := rows.Scan(&other, &since)
		party.Blocks[other] = eventlog.SortKey(since)
		blocked = append(blocked, other)
		return err
	}, `SELECT SUBSTR(target, 2), since FROM relations WHERE owner = $1 AND kind = 3`, user)
	if err != nil {
		return nil, fmt.Errorf("reading blocks: %w", err)
	}
	owned, err := identitiesWhere(ctx, s.db, "user_id", blocked)
	for _, i := range owned {
		party.Blocks[i.Author] = party.Blocks[i.User]
	}
	return party, err
}
