package reactions

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
)

// Restrictions hold from their acknowledgement, so settling may see one whose event is yet to be applied. That event
// touches the same reactions again, so the result does not depend on how the log is cut into transactions.

// target is what a reaction needs of its post.
type target struct {
	// author is empty if the post is not stored.
	author    string
	expiresAt int64
	deleted   bool
	// recounted is set once the post is among those whose counts are stale.
	recounted bool
}

// facts are all that decide the standing of a transaction's reactions.
type facts struct {
	linked       graph.Linked
	restrictions map[string]poststore.Restriction
	blocks       graph.BlockHistory
}

// settle gives each touched reaction its standing, or removes it.
func (w *writer) settle(ctx context.Context) error {
	if len(w.touched) == 0 {
		return nil
	}
	f, err := w.readFacts(ctx)
	if err != nil {
		return err
	}
	for _, t := range w.touched {
		if !t.removed {
			t.removed = !f.place(&t.record, t.target) || t.expiresAt != 0 && t.expiresAt <= w.expiredBy
		}
	}
	for _, t := range w.touched {
		if linked := f.linked[t.User]; linked != nil && !t.removed && t.standing.isListed() {
			w.withholdIfDuplicate(t, linked)
		}
	}
	return nil
}

// place reports whether a reaction stays.
func (f *facts) place(r *record, post *target) bool {
	user := f.restrictions[r.User]
	wasWaiting := r.standing == waiting
	switch {
	case post.deleted || (user|f.restrictions[post.author])&poststore.Deleted != 0:
		return false
	case post.author == "":
		return wasWaiting // or else its post has expired
	case wasWaiting && f.refuses(post.author, r):
		return false
	}
	r.Author = post.author
	r.expiresAt = post.expiresAt
	r.original = ""
	switch {
	case user&poststore.Hidden != 0:
		r.standing = userHidden
	case r.Kind == Bookmark || r.Key.IsImported() || f.linked.Owner(r.User) == f.linked.Owner(r.Author):
		r.standing = silent
	default:
		r.standing = notifying
	}
	return true
}

// refuses reports whether a post's author blocked a reaction's user when it was made.
func (f *facts) refuses(author string, r *record) bool {
	if len(f.blocks) == 0 {
		return false
	}
	for _, blocker := range [...]string{author, f.linked.Owner(author)} {
		if f.blocks.At(blocker, r.User, r.Key) || f.blocks.At(blocker, f.linked.Owner(r.User), r.Key) {
			return true
		}
	}
	return false
}

// withholdIfDuplicate leaves only the oldest listed of the same reactions by one user's authors.
func (w *writer) withholdIfDuplicate(t *touched, authors []string) {
	oldest := t
	for _, author := range authors {
		other := w.latest(pairOf(author, t.Post), t.Kind)
		if other == nil || other.removed || !other.standing.isListed() {
			continue
		}
		if other.Key < oldest.Key || other.Key == oldest.Key && other.User < oldest.User {
			oldest = other
		}
	}
	if oldest != t {
		t.standing = duplicate
		t.original = oldest.User
	}
}

func (w *writer) readFacts(ctx context.Context) (f *facts, err error) {
	f = &facts{restrictions: map[string]poststore.Restriction{}}
	targets, err := w.readTargets(ctx)
	if err != nil {
		return nil, err
	}
	authors := make(map[string]bool, len(targets))
	for _, post := range targets {
		if post.author != "" {
			authors[post.author] = true
		}
	}
	everyone := slices.AppendSeq(make([]string, 0, len(authors)+len(w.touched)), maps.Keys(authors))
	for _, t := range w.touched {
		everyone = append(everyone, t.User)
	}
	if f.linked, err = graph.ReadLinked(ctx, w.index.Tx(), everyone); err != nil {
		return nil, err
	}
	if err := w.touchLinked(ctx, f.linked); err != nil {
		return nil, err
	}
	for _, user := range slices.AppendSeq(everyone, maps.Keys(f.linked)) {
		if err := f.readRestriction(ctx, w.store.posts, user); err != nil {
			return nil, err
		}
	}
	for _, author := range everyone[:len(authors)] {
		authors[f.linked.Owner(author)] = true
	}
	f.blocks, err = w.store.users.BlockHistory(ctx, w.index.Tx().Partition(), slices.Collect(maps.Keys(authors)), w.frames)
	return f, err
}

// readRestriction keeps only the users who have one, since the others are cleared in memory anyway.
func (f *facts) readRestriction(ctx context.Context, posts *poststore.Store, user string) error {
	if f.restrictions[user] != 0 {
		return nil
	}
	restriction, err := posts.RestrictionOfUser(ctx, user)
	if restriction != 0 {
		f.restrictions[user] = restriction
	}
	return err
}

// touchLinked touches the reactions that those already touched may duplicate, or be duplicated by.
func (w *writer) touchLinked(ctx context.Context, linked graph.Linked) error {
	for _, t := range w.touched {
		for _, author := range linked[t.User] {
			other, err := w.find(ctx, pairOf(author, t.Post), t.Kind)
			if err != nil {
				return err
			}
			if other != nil {
				other.target = t.target
			}
		}
	}
	return nil
}

// readTargets gives each touched reaction its post, and returns those by their ids.
func (w *writer) readTargets(ctx context.Context) (map[string]*target, error) {
	targets := make(map[string]*target, len(w.touched))
	var unknown []string
	for _, t := range w.touched {
		if t.target = targets[t.Post]; t.target != nil {
			continue
		}
		restriction, err := w.store.posts.RestrictionOf(ctx, []byte(t.Post))
		if err != nil {
			return nil, err
		}
		post, cached := w.store.lasting.GetIfPresent(t.Post)
		t.target = &target{author: post.author, deleted: restriction&poststore.Deleted != 0}
		targets[t.Post] = t.target
		if !cached {
			unknown = append(unknown, t.Post)
		}
	}
	if len(unknown) == 0 {
		return targets, nil
	}
	w.store.posts.In(w.index.Tx().Partition()).Refresh()
	headers, err := w.store.posts.Headers(ctx, unknown)
	for id, header := range headers {
		targets[id].take(&header)
		w.store.remember(id, &header)
	}
	return targets, errors.Join(err, w.addArrivals(targets))
}

// addArrivals fills in the posts that this same transaction stores, which no read finds yet.
func (w *writer) addArrivals(targets map[string]*target) error {
	for e := range eventlog.EventsOf(w.frames, poststore.ArrivalKinds()...) {
		post := targets[string(e.ID)]
		if post == nil || post.author != "" {
			continue
		}
		header, err := poststore.DecodeHeader(e.Header)
		if err != nil {
			return err
		}
		if !header.Unstored || e.Kind == poststore.FeedStubKept {
			post.take(&header)
		}
	}
	return nil
}

func (t *target) take(h *poststore.Header) {
	t.author = h.Author
	t.expiresAt = secondAfter(h.ExpiresAt)
}
