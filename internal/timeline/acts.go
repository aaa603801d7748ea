package timeline

import (
	"context"
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
)

// cachedActs counts a post's acts alone. They are cached apart, so that a reaction does not have them counted again.
type cachedActs struct {
	stamp
	actCounts
}

func (*cachedActs) weight() int { return 128 }

func (s *Service) loadActs(ctx context.Context, ids []string) (map[string]*cachedActs, error) {
	headers, err := s.posts.Headers(ctx, ids)
	if err != nil {
		return nil, err
	}
	acts := make(map[string]*cachedActs, len(ids))
	for _, id := range ids {
		header := headers[id]
		if acts[id], err = s.countActs(ctx, id, &header); err != nil {
			return nil, err
		}
	}
	return acts, nil
}

// countActs counts the acts on a post. Its header is empty if it is not stored.
func (s *Service) countActs(ctx context.Context, id string, h *poststore.Header) (*cachedActs, error) {
	party, err := s.parties.Of(ctx, h.Author)
	if err != nil {
		return nil, err
	}
	audience, err := s.viewersOf(ctx, h, party)
	if err != nil {
		return nil, err
	}
	t := new(cachedActs)
	t.from = [3]stripe{
		stripeOf(s.stamps, actsTopic, id),
		stripeOf(s.stamps, recountTopic, ""),
		stripeOf(s.stamps, blocksTopic, party.User()),
	}
	if h.Author == "" {
		t.from[2] = stripeOf(s.stamps, arrivalTopic, "")
	}
	t.private = audience[0].view != &public
	if t.possible, err = s.posts.MayHaveActs(ctx, id); err != nil {
		return nil, err
	}
	query := poststore.ActQuery{Doubted: slices.Collect(maps.Keys(party.Blocks))}
	if h.Private && len(h.Feeds) > 0 {
		query.Audience = h.Feeds
	} else if t.private {
		query.Doubted = append(query.Doubted, party.Authors...)
	}
	for i, count := range []*int{&t.Replies, &t.Reposts, &t.Quotes} {
		kind := poststore.ActKind(i)
		if !t.possible[kind] {
			continue
		}
		query.Feed = poststore.ActFeed(kind, id)
		if *count, err = s.countKind(ctx, query, t.from, party, audience); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// verdicts says which of the acts in one feed count, of those that had to be read. A post with very many replies has
// many by private accounts, and would otherwise have them all read again after each new one. It is stale once a
// user's restrictions or the author's blocks have changed.
type verdicts struct {
	stamp
	byKey map[eventlog.SortKey]verdict
}

type verdict struct {
	probe  poststore.Probe
	counts bool
}

// manyUnsure acts are worth keeping the verdicts of.
const manyUnsure = 50

func (v *verdicts) weight() int { return 96 + 64*len(v.byKey) }

// countKind counts the acts in one feed. from are the stripes of the post's cachedActs.
func (s *Service) countKind(
	ctx context.Context, query poststore.ActQuery, from [3]stripe, party *graph.Party, audience []*Viewer,
) (int, error) {
	now := s.stamps.now.Load()
	known := s.verdicts.getIfFresh(query.Feed, now)
	if known == nil {
		from[0] = from[1]
		known = &verdicts{stamp: stamp{loaded: now, from: from}}
	}
	mayBeHidden := func(probe poststore.Probe) bool {
		ofPost, _ := s.posts.Suspects(probe)
		return ofPost&gone != 0
	}
	query.Decided = func(key eventlog.SortKey) (counts, decided bool) {
		v, found := known.byKey[key]
		return v.counts, found && !mayBeHidden(v.probe)
	}
	count, unsure, err := s.posts.CountActs(ctx, query)
	if err != nil {
		return 0, err
	}
	kind, _ := query.Feed.ActKind()
	learned := map[eventlog.SortKey]verdict{}
	for i := range unsure {
		act := &unsure[i]
		seen, err := allMaySee(ctx, audience, act)
		if err != nil {
			return 0, err
		}
		v := verdict{s.posts.Probe(act.ID, act.Author), seen && !party.Refused(act.Author, act.Key, act.Targets[kind])}
		if v.counts {
			count++
		}
		// An import may take the key of a deleted repost or quote, though not of a reply, which leaves a stub there.
		if !mayBeHidden(v.probe) && (kind == poststore.Reply || !act.Key.IsImported()) {
			learned[act.Key] = v
		}
	}
	if len(learned) >= manyUnsure {
		maps.Copy(learned, known.byKey)
		s.verdicts.values.Set(query.Feed, &verdicts{known.stamp, learned})
	}
	return count, nil
}

// viewersOf returns a viewer for each way in which someone may see a post, who has that and no other relation.
func (s *Service) viewersOf(ctx context.Context, h *poststore.Header, party *graph.Party) (audience []*Viewer, err error) {
	if h.Private && len(h.Feeds) > 0 {
		for _, name := range h.Feeds {
			member := &view{follows: map[source]graph.Options{sourceOf(poststore.NamedFeed(name)): 0}}
			audience = append(audience, &Viewer{service: s, view: member})
		}
		return audience, nil
	}
	restriction, err := s.posts.RestrictionOfUser(ctx, h.Author)
	if err != nil || !h.Private && restriction&poststore.Protected == 0 {
		return []*Viewer{{service: s, view: &public}}, err
	}
	follower := &view{follows: map[source]graph.Options{}, throughOwner: map[string]bool{}}
	for i, author := range party.Authors {
		follower.follows[sourceOf(poststore.UserFeed(author))] = 0
		if i > 0 {
			follower.throughOwner[author] = false
		}
	}
	return []*Viewer{{service: s, view: follower}}, nil
}

func allMaySee(ctx context.Context, viewers []*Viewer, p *poststore.Stored) (bool, error) {
	for _, v := range viewers {
		if visible, err := v.MaySee(ctx, p.ID, &p.Header); err != nil || !visible {
			return false, err
		}
	}
	return true, nil
}
