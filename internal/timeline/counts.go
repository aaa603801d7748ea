package timeline

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/reactions"
)

// Counts are the lengths of a post's lists, as its audience sees them. They are shared, and must not be changed.
type Counts struct {
	stamp
	// JSON is how items carry them.
	JSON string
	actCounts
	Reactions []reactions.Count
}

type actCounts struct {
	Replies, Reposts, Quotes int
	// possible is false for each kind of act that the post has none of, counted or not.
	possible [poststore.ActKinds]bool
	// private is set if they include acts that only the post's audience may see.
	private bool
}

func (c *Counts) weight() int { return 192 + len(c.JSON) + 48*len(c.Reactions) }

// AllReactions adds up those of every kind.
func (c *Counts) AllReactions() (total int) {
	for _, r := range c.Reactions {
		total += r.Count
	}
	return total
}

const noCounts = `{"replies":0,"reposts":0,"quotes":0,"reactions":{}}`

func newCounts(acts actCounts, kinds []reactions.Count) *Counts {
	c := &Counts{JSON: noCounts, actCounts: acts, Reactions: kinds}
	if acts.Replies+acts.Reposts+acts.Quotes+len(kinds) == 0 {
		return c
	}
	out := make([]byte, 0, 256)
	out = strconv.AppendInt(append(out, `{"replies":`...), int64(acts.Replies), 10)
	out = strconv.AppendInt(append(out, `,"reposts":`...), int64(acts.Reposts), 10)
	out = strconv.AppendInt(append(out, `,"quotes":`...), int64(acts.Quotes), 10)
	out = append(out, `,"reactions":{`...)
	for i, r := range kinds {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(input.AppendString(out, r.Kind), ':')
		out = strconv.AppendInt(out, int64(r.Count), 10)
	}
	c.JSON = string(append(out, "}}"...))
	return c
}

// Counts returns those of some posts, whoever may see them.
func (s *Service) Counts(ctx context.Context, ids []string) ([]*Counts, error) {
	counts := make([]*Counts, len(ids))
	return counts, s.counts.getAll(ctx, ids, counts, s.stamps.now.Load())
}

// CountsChanged returns the posts whose counts may have changed, or reports that any post's may have.
func CountsChanged(stale projection.Invalidations) (ids []string, all bool) {
	all = stale.Has(poststore.RecountTopic) || stale.Has(projection.Everything)
	return slices.Concat(stale[poststore.ActsTopic], stale[reactions.CountsTopic]), all
}

func (s *Service) loadCounts(ctx context.Context, ids []string) (map[string]*Counts, error) {
	kinds, err := s.reactions.Counts(ctx, ids)
	if err != nil {
		return nil, err
	}
	var withActs []string
	counts := make(map[string]*Counts, len(ids))
	for _, id := range ids {
		possible, err := s.posts.MayHaveActs(ctx, id)
		if err != nil {
			return nil, err
		}
		if slices.Contains(possible[:], true) {
			withActs = append(withActs, id)
			continue
		}
		counts[id] = newCounts(actCounts{}, kinds[id])
		counts[id].from = [3]stripe{stripeOf(s.stamps, countsTopic, id), stripeOf(s.stamps, recountTopic, "")}
	}
	acts := make([]*cachedActs, len(withActs))
	if err := s.acts.getAll(ctx, withActs, acts, s.stamps.now.Load()); err != nil {
		return nil, err
	}
	for i, id := range withActs {
		counts[id] = newCounts(acts[i].actCounts, kinds[id])
		counts[id].from = acts[i].from
		counts[id].from[0] = stripeOf(s.stamps, countsTopic, id)
	}
	return counts, nil
}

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
		var unsure []poststore.Stored
		if *count, unsure, err = s.posts.CountActs(ctx, query); err != nil {
			return nil, err
		}
		for i := range unsure {
			act := &unsure[i]
			seen, err := allMaySee(ctx, audience, act)
			if err != nil {
				return nil, err
			}
			if seen && !party.Refused(act.Author, act.Key, act.Targets[kind]) {
				*count++
			}
		}
	}
	return t, nil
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
