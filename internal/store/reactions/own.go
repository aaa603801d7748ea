package reactions

import (
	"bytes"
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/millrace/millrace/internal/store/segment"
)

// Every page says which of its posts the viewer has reacted to. So all of a viewer's reactions are cached together,
// and a page costs one lookup and a binary search for each post.

// maxCachedOwn is the most reactions that are cached for one viewer. For someone with more, each post is looked up.
const maxCachedOwn = 20_000

// stripeCount stamps take 2 MiB. Users who share one invalidate each other.
const stripeCount = 1 << 18

// stamps holds when each user's reactions last changed, counted in invalidations.
type stamps struct {
	seed    maphash.Seed
	now     atomic.Uint64
	changed [stripeCount]atomic.Uint64
}

func (s *stamps) of(user string) *atomic.Uint64 {
	return &s.changed[maphash.String(s.seed, user)%stripeCount]
}

func (s *stamps) touch(users []string) {
	now := s.now.Add(1)
	for _, user := range users {
		s.of(user).Store(now)
	}
}

func (s *stamps) touchAll() {
	now := s.now.Add(1)
	for i := range stripeCount {
		s.changed[i].Store(now)
	}
}

// ownReactions are those of one viewer and their identities. They never change.
type ownReactions struct {
	// loaded is when their load began.
	loaded uint64
	// authors are the viewer and their identities.
	authors []string
	// posts are in the order of their digests. They are left out if there are tooMany.
	posts   []ownPost
	tooMany bool
	// kindSets are the distinct lists of kinds that posts have.
	kindSets [][]string
}

type ownPost struct {
	post    digest
	kindSet uint32
}

func (o *ownReactions) weight() int {
	return 96 + 48*len(o.authors) + 16*cap(o.posts) + 64*len(o.kindSets)
}

func (o *ownReactions) isFresh(s *stamps) bool {
	for _, author := range o.authors {
		if s.of(author).Load() > o.loaded {
			return false
		}
	}
	return true
}

func (o *ownReactions) kindsOf(post string) []string {
	quick := quickPartOf(post)
	lo, hi := 0, len(o.posts)
	for lo < hi {
		if middle := (lo + hi) / 2; o.posts[middle].post.quickPart() < quick {
			lo = middle + 1
		} else {
			hi = middle
		}
	}
	for ; lo < len(o.posts) && o.posts[lo].post.quickPart() == quick; lo++ {
		if o.posts[lo].post == digestOfID(post) {
			return o.kindSets[o.posts[lo].kindSet]
		}
	}
	return nil
}

// OfViewer sets each of kinds to those of a viewer's reactions to a post, in order, or to nil. They include a bookmark,
// and the reactions of the viewer's identities. The lists are shared, and must not be changed.
func (s *Store) OfViewer(ctx context.Context, viewer string, posts []string, kinds [][]string) (err error) {
	own, cached := s.own.GetIfPresent(viewer)
	if !cached || !own.isFresh(&s.stamps) {
		if own, err = s.loadOwn(ctx, viewer); err != nil {
			return fmt.Errorf("reading a user's reactions: %w", err)
		}
		s.own.Set(viewer, own)
	}
	if own.tooMany {
		return s.lookUpOwn(ctx, own.authors, posts, kinds)
	}
	for i, post := range posts {
		kinds[i] = own.kindsOf(post)
	}
	return nil
}

// postAndKind is the end of a term of the kind identifies.
type postAndKind struct {
	post digest
	kind string
}

func (s *Store) loadOwn(ctx context.Context, viewer string) (own *ownReactions, err error) {
	own = &ownReactions{loaded: s.stamps.now.Load()}
	if own.authors, err = s.users.Authors(ctx, viewer); err != nil {
		return nil, err
	}
	var found []postAndKind
	err = s.index.Read(ctx, func(snapshot *segment.Snapshot) error {
		found = found[:0]
		var kind string
		for _, author := range own.authors {
			user := digestOfID(author)
			prefix := identifies.append(nil, user)
			err := snapshot.EachTerm(ctx, prefix, [][]byte{byUser.append(nil, user)}, func(term []byte, _ int) bool {
				rest := term[len(prefix):]
				if next := rest[len(digest{}):]; string(next) != kind {
					kind = string(next)
				}
				found = append(found, postAndKind{digest(rest), kind})
				return len(found) <= maxCachedOwn
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	own.tooMany = len(found) > maxCachedOwn
	if !own.tooMany {
		own.add(found)
	}
	return own, err
}

func (o *ownReactions) add(found []postAndKind) {
	slices.SortFunc(found, func(a, b postAndKind) int {
		if order := bytes.Compare(a.post[:], b.post[:]); order != 0 {
			return order
		}
		return strings.Compare(a.kind, b.kind)
	})
	found = slices.Compact(found)
	o.posts = make([]ownPost, 0, len(found))
	numbers := map[string]uint32{}
	var kinds []string
	for i, f := range found {
		kinds = append(kinds, f.kind)
		if i+1 < len(found) && found[i+1].post == f.post {
			continue
		}
		name := strings.Join(kinds, " ")
		number, known := numbers[name]
		if !known {
			number = uint32(len(o.kindSets))
			numbers[name] = number
			o.kindSets = append(o.kindSets, slices.Clip(slices.Clone(kinds)))
		}
		o.posts = append(o.posts, ownPost{f.post, number})
		kinds = kinds[:0]
	}
}

// lookUpOwn is OfViewer without the cache.
func (s *Store) lookUpOwn(ctx context.Context, authors, posts []string, kinds [][]string) error {
	return s.index.Read(ctx, func(snapshot *segment.Snapshot) error {
		for i, post := range posts {
			var all []string
			for _, author := range authors {
				found, err := storedKinds(ctx, snapshot, pairOf(author, post))
				if err != nil {
					return err
				}
				all = append(all, found...)
			}
			slices.Sort(all)
			kinds[i] = slices.Compact(all)
		}
		return nil
	})
}

// pair is a user and a post.
type pair struct{ user, post digest }

func pairOf(user, post string) pair { return pair{digestOfID(user), digestOfID(post)} }

// storedKinds returns those of one author's reactions to a post, in no order.
func storedKinds(ctx context.Context, s *segment.Snapshot, p pair) (kinds []string, err error) {
	prefix := identifies.append(nil, p.user, p.post)
	shared := [][]byte{byUser.append(nil, p.user), onPost.append(nil, p.post)}
	err = s.EachTerm(ctx, prefix, shared, func(term []byte, _ int) bool {
		kinds = append(kinds, string(term[len(prefix):]))
		return true
	})
	return kinds, err
}
