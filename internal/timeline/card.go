package timeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/format"
	"github.com/millrace/millrace/internal/poststore"
	"github.com/millrace/millrace/post"
)

// subject names the post that a key stands for. Its id is empty if there is none any longer.
type subject struct {
	stamp
	id string
}

func (s *subject) weight() int { return 48 + len(s.id) }

func (j *Joiner) loadSubjects(ctx context.Context, keys []eventlog.Key) (map[eventlog.Key]*subject, error) {
	ids, err := j.posts.Subjects(ctx, keys)
	subjects := make(map[eventlog.Key]*subject, len(keys))
	for _, key := range keys {
		reuse := stripeOf(j.stamps, keyTopic, key)
		subjects[key] = &subject{stamp{from: [2]stripe{reuse, reuse}}, ids[key]}
	}
	return subjects, err
}

// card is all that timelines need of one post, for any reader. It never changes.
type card struct {
	stamp
	// key is zero for a post that is not stored, which may still have shares.
	key   eventlog.Key
	probe poststore.Probe
	// body is ready to send, with its author's profile. That of a repost is its copy of the original.
	body []byte
	// places are the post's own, and shares its others, unless it is too crowded to keep them.
	places  []poststore.Feed
	shares  []poststore.Share
	crowded bool
	// unavailable marks a body that has only the id and the author, as the archive could not be read.
	unavailable, archived bool
	// carried are the posts inside body.
	carried []poststore.Probe
	id      string
	poststore.Header
}

func (c *card) weight() int {
	return 384 + cap(c.body) + 2*len(c.id) + 96*len(c.places) + 320*len(c.shares) + 48*len(c.carried)
}

func (j *Joiner) loadCards(ctx context.Context, ids []string) (map[string]*card, error) {
	stored, err := j.posts.Load(ctx, ids)
	if err != nil {
		return nil, err
	}
	shares, err := j.posts.Shares(ctx, ids, j.config.CachedShares)
	if err != nil {
		return nil, err
	}
	authors := make([]string, len(stored))
	for i := range stored {
		authors[i] = shownAuthor(&stored[i].Header)
	}
	profiles, err := j.users.Profiles(ctx, slices.Compact(slices.Sorted(slices.Values(authors))))
	if err != nil {
		return nil, err
	}

	cards := make(map[string]*card, len(ids))
	for _, id := range ids {
		c := &card{id: id, shares: shares[id], stamp: stamp{from: [2]stripe{stripeOf(j.stamps, postTopic, id), stripeOf(j.stamps, arrivalTopic, "")}}}
		if cards[id] = c; len(c.shares) > j.config.CachedShares {
			c.shares, c.crowded = nil, true
		}
	}
	var failure error
	for i, p := range stored {
		c := cards[p.ID]
		c.key, c.Header, c.places, c.archived = p.Key, p.Header, p.Places(), p.Archived()
		c.probe, c.from[1] = j.posts.Probe(p.ID, p.Author), stripeOf(j.stamps, profileTopic, authors[i])
		if p.Unavailable == nil {
			p.Unavailable = j.fillBody(c, p.Body, profiles[authors[i]])
		}
		if p.Unavailable != nil {
			failure, c.unavailable, c.body = p.Unavailable, true, stub(cmp.Or(p.RepostOf, p.ID), authors[i])
		}
	}
	if failure != nil {
		j.complain.Do(func() { j.logger.Error("some posts cannot be read, and are served as unavailable", "error", failure) })
	}
	return cards, nil
}

func shownAuthor(h *poststore.Header) string {
	if h.RepostOf != "" {
		return h.CopyBy
	}
	return h.Author
}

func (j *Joiner) fillBody(c *card, body []byte, profile *post.Author) (err error) {
	if c.body = body; profile == nil && !poststore.MayCarry(body) {
		return nil
	}
	c.body, err = format.Rewrite(body, func(p *post.Post) *post.Post {
		if original := poststore.Original(p); original != nil && original.Post != nil {
			p = original.Post
		} else if original != nil {
			c.CopyBy = "" // its copy has been stripped since
		}
		if profile != nil {
			format.JoinProfile(&p.Author, profile)
		}
		for _, inner := range poststore.Carried(p) {
			c.carried = append(c.carried, j.posts.Probe(inner.ID, inner.Author.ID))
		}
		return p
	})
	return err
}

func stub(id, author string) []byte {
	body := format.AppendString([]byte(`{"id":`), id)
	return append(format.AppendString(append(body, `,"author":{"id":`...), author), `},"text":""}`...)
}
