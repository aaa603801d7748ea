package delivery

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream/enrich"
	"github.com/millrace/millrace/match"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

// A look at recent posts goes back until it reaches one of these.
const (
	samplePosts  = 5000
	sampleFrames = 10_000
	sampleBytes  = 16 << 20
)

// Sampled says which posts were looked at.
type Sampled struct {
	Posts  int
	Oldest time.Time
}

// recentPost is a post as a stream may show it now.
type recentPost struct {
	position eventlog.Position
	arrived  time.Time
	body     []byte
	// expanded is set if the post's enrichments were asked for and are known. It may still have no results.
	expanded bool
	results  []enrich.Result
}

// eachRecent visits the newest posts that a stream may show, newest first, for as long as visit returns true.
// They are read from the log on demand, so nothing is kept or counted for this while nobody asks.
//
// With expand, visit also gets each post as enriched streams see it, or nil if it still waits for its links.
func (d *Delivery) eachRecent(
	ctx context.Context, expand bool, visit func(plain, expanded *post.Post) bool,
) (sampled Sampled, _ error) {
	// One look at a time, so that looking takes at most one core from matching.
	if err := d.sampling.Acquire(ctx, 1); err != nil {
		return sampled, err
	}
	defer d.sampling.Release(1)
	posts, err := d.readRecent(ctx)
	if err == nil && expand {
		err = d.findResults(ctx, posts)
	}
	if err != nil {
		return sampled, err
	}
	var decoder native.Decoder
	for _, recent := range posts {
		plain := new(post.Post)
		if decoder.DecodeStored(recent.body, plain) != nil {
			continue // as the matcher did
		}
		var expanded *post.Post
		if recent.results != nil {
			expanded = new(post.Post)
			err := cmp.Or(decoder.DecodeStored(recent.body, expanded), d.results.DecorateForRules(expanded, recent.results))
			if err != nil {
				return sampled, fmt.Errorf("enriching the post at position %d of the log: %w", recent.position, err)
			}
		} else if recent.expanded {
			expanded = plain
		}
		sampled.Posts++
		sampled.Oldest = recent.arrived
		if !visit(plain, expanded) {
			break
		}
	}
	return sampled, nil
}

// readRecent returns the posts of a sample, newest first.
func (d *Delivery) readRecent(ctx context.Context) (posts []recentPost, _ error) {
	var e eventlog.Event
	seen := map[string]bool{}
	frames := 0
	size := 0
	for frame, err := range d.log.Backward(ctx) {
		frames++
		if err != nil || frames > sampleFrames || size > sampleBytes {
			return posts, err
		}
		size += frame.Size()
		for at := frame.End(); at >= frame.First(); at-- {
			frame.Read(at, &e)
			if !e.Kind.IsLive() || e.IsForFollowers() || seen[string(e.ID)] {
				continue
			}
			seen[string(e.ID)] = true // an edit stands for all versions before it
			body, err := d.screen.ForStream(ctx, &e)
			if err != nil {
				return nil, err
			}
			if body == nil {
				continue
			}
			posts = append(posts, recentPost{position: at, arrived: e.Key.Time(), body: body})
			if len(posts) == samplePosts {
				return posts, nil
			}
		}
	}
	return posts, nil
}

// findResults gives posts, which are newest first, what their lookups found. Results can only be read forwards.
func (d *Delivery) findResults(ctx context.Context, posts []recentPost) error {
	if len(posts) == 0 {
		return nil
	}
	follower, err := d.results.Follow(ctx, posts[len(posts)-1].position-1)
	if err != nil {
		return err
	}
	for i := range slices.Backward(posts) {
		p := &posts[i]
		through, batch, err := follower.After(ctx, p.position-1)
		if err != nil || through < p.position {
			return err
		}
		p.expanded = true
		p.results = batch.At(p.position)
	}
	return nil
}

// Trial is how a rule did on recent posts.
type Trial struct {
	Sampled
	Matches int
	Newest  []*post.Post
}

// Try runs a rule on recent posts, and returns up to limit of those that it matches. With expand it sees them as an
// enriched stream does, and so leaves out those that still wait for their links.
func (d *Delivery) Try(ctx context.Context, r *rule.Rule, expand bool, limit int) (trial Trial, err error) {
	index := match.New()
	index.Add(0, r)
	running := index.NewMatcher()
	waiting := 0
	trial.Sampled, err = d.eachRecent(ctx, expand, func(p, expanded *post.Post) bool {
		if expand {
			p = expanded
		}
		if p == nil {
			waiting++
			return true
		}
		if len(running.Match(nil, p)) > 0 {
			trial.Matches++
			if len(trial.Newest) < limit {
				trial.Newest = append(trial.Newest, p)
			}
		}
		return true
	})
	trial.Posts -= waiting
	return trial, err
}

// Authors returns up to limit of those who wrote recent posts, the most active first. Posts that a source brought
// count for nothing, so that the app's own users come before those of other networks.
func (d *Delivery) Authors(ctx context.Context, limit int) ([]post.Author, error) {
	var authors []post.Author
	posts := map[string]int{}
	_, err := d.eachRecent(ctx, false, func(p, _ *post.Post) bool {
		count, known := posts[p.Author.ID]
		if !known {
			authors = append(authors, p.Author)
		}
		if p.Source == "" {
			count++
		}
		posts[p.Author.ID] = count
		return true
	})
	slices.SortStableFunc(authors, func(a, b post.Author) int { return posts[b.ID] - posts[a.ID] })
	return authors[:min(len(authors), limit)], err
}
