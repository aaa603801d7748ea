package reactions

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/base/fault"
)

const (
	// maxOwnKinds keeps one user from taking all of a post's kinds.
	maxOwnKinds = 20
	// mostAdmitted bounds the memory of a KindLimiter, which then waits for the store and starts afresh.
	mostAdmitted = 100_000
)

// KindLimiter holds the reactions of one request to the limits on kinds.
type KindLimiter struct {
	store *Store
	// catchUp returns once all that has been admitted is stored.
	catchUp func() error
	// kinds are those of the store and of the request. While they are few, no post can be at a limit, and unnoted is set
	// instead of keeping track.
	kinds   kindSet
	unnoted bool
	// onPost has the stored and the admitted kinds of each post that has been looked at, and ofUser the admitted alone.
	onPost map[string][]string
	ofUser map[[2]string][]string
}

// NewKindLimiter returns the limiter for a request. catchUp must return once the store has all that was admitted. It is
// never called for the first reaction.
func (s *Store) NewKindLimiter(catchUp func() error) *KindLimiter {
	return &KindLimiter{store: s, catchUp: catchUp}
}

// Admit refuses a reaction that would give a post, or its user there, too many kinds.
func (l *KindLimiter) Admit(ctx context.Context, c *Change) error {
	if c.Kind == Bookmark || c.Kind == Like {
		return nil
	}
	inUse, err := l.store.KindsInUse(ctx, c.Post)
	if err != nil {
		return err
	}
	if len(l.kinds) <= maxOwnKinds {
		l.kinds = l.kinds.with(inUse...).with(c.Kind)
	}
	if len(l.kinds) <= maxOwnKinds {
		l.unnoted = true
		return nil
	}
	if l.unnoted || len(l.onPost)+len(l.ofUser) >= mostAdmitted {
		if err := l.catchUp(); err != nil {
			return err
		}
		l.unnoted = false
		l.onPost = nil
	}
	if l.onPost == nil {
		l.onPost = map[string][]string{}
		l.ofUser = map[[2]string][]string{}
	}
	return l.admitToPost(ctx, c)
}

func (l *KindLimiter) admitToPost(ctx context.Context, c *Change) error {
	kinds, known := l.onPost[c.Post]
	if !known {
		stored, err := l.store.Counts(ctx, []string{c.Post})
		if err != nil {
			return err
		}
		for _, count := range stored[c.Post] {
			kinds = append(kinds, count.Kind)
		}
		l.onPost[c.Post] = kinds
	}
	isNew := !slices.Contains(kinds, c.Kind)
	if isNew && len(kinds) >= MaxKinds {
		return fault.New(fault.Invalid, "too_many_kinds",
			"A post can have %d kinds of reaction, and this one has. Use one of those.", MaxKinds)
	}
	pair := [2]string{c.Post, c.User}
	if len(kinds) >= maxOwnKinds && !c.Exclusive {
		var stored [1][]string
		if err := l.store.OfViewer(ctx, c.User, []string{c.Post}, stored[:]); err != nil {
			return err
		}
		if own := kindSet(stored[0]).with(l.ofUser[pair]...); len(own) >= maxOwnKinds && !slices.Contains(own, c.Kind) {
			return fault.New(fault.Invalid, "too_many_kinds",
				"A user can give a post %d kinds of reaction, and this one has. Undo one first.", maxOwnKinds)
		}
	}
	if isNew {
		l.onPost[c.Post] = append(kinds, c.Kind)
	}
	l.ofUser[pair] = kindSet(l.ofUser[pair]).with(c.Kind)
	return nil
}
