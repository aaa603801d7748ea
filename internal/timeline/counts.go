package timeline

import (
	"context"
	"slices"
	"strconv"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/store/poststore"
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

// zeroCounts have no stamp, so nothing may keep them.
var zeroCounts = newCounts(actCounts{}, nil)

// countsAtHand returns a post's counts if they are cached, or if the store's filters show that it has none. Otherwise
// it returns nil. Most results of searches have none and are seen once, so they would only fill the cache.
func (s *Service) countsAtHand(ctx context.Context, id string, at uint64) (*Counts, error) {
	if cached := s.counts.getIfFresh(id, at); cached != nil {
		return cached, nil
	}
	mayHaveReactions, err := s.reactions.MayHaveAny(ctx, id)
	if err != nil || mayHaveReactions {
		return nil, err
	}
	mayHaveActs, err := s.posts.MayHaveActs(ctx, id)
	if err != nil || slices.Contains(mayHaveActs[:], true) {
		return nil, err
	}
	return zeroCounts, nil
}

// Counts returns those of some posts, whoever may see them.
func (s *Service) Counts(ctx context.Context, ids []string) ([]*Counts, error) {
	counts := make([]*Counts, len(ids))
	return counts, s.counts.getAll(ctx, ids, counts, s.stamps.now.Load())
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
