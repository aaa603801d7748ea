package delivery

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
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

// eachRecent visits the newest posts that a stream may show, newest first, for as long as visit returns true.
// They are read from the log on demand, so nothing is kept or counted for this while nobody asks.
func (d *Delivery) eachRecent(ctx context.Context, visit func(*post.Post) bool) (sampled Sampled, _ error) {
	// One look at a time, so that looking takes at most one core from matching.
	if err := d.sampling.Acquire(ctx, 1); err != nil {
		return sampled, err
	}
	defer d.sampling.Release(1)
	var e eventlog.Event
	var decoder native.Decoder
	seen := map[string]bool{}
	frames := 0
	size := 0
	for frame, err := range d.log.Backward(ctx) {
		frames++
		if err != nil || frames > sampleFrames || size > sampleBytes {
			return sampled, err
		}
		size += frame.Size()
		for at := frame.End(); at >= frame.First(); at-- {
			frame.Read(at, &e)
			if !e.Kind.IsLive() || e.IsForFollowers() || seen[string(e.ID)] {
				continue
			}
			seen[string(e.ID)] = true // an edit stands for all versions before it
			p := new(post.Post)
			if decoder.DecodeStored(e.Body, p) != nil {
				continue // as the matcher did
			}
			body, err := d.screen.ForStream(ctx, &e)
			if err != nil {
				return sampled, err
			}
			if body == nil {
				continue
			}
			if !bytes.Equal(body, e.Body) {
				*p = post.Post{}
				if err := decoder.DecodeStored(body, p); err != nil {
					return sampled, fmt.Errorf("reading the post at position %d of the log: %w", at, err)
				}
			}
			sampled.Posts++
			sampled.Oldest = time.UnixMilli(e.Key.UnixMilli()).UTC()
			if !visit(p) || sampled.Posts == samplePosts {
				return sampled, nil
			}
		}
	}
	return sampled, nil
}

// Trial is how a rule did on recent posts.
type Trial struct {
	Sampled
	Matches int
	Newest  []*post.Post
}

// Try runs a rule on recent posts, and returns up to limit of those that it matches.
func (d *Delivery) Try(ctx context.Context, r *rule.Rule, limit int) (trial Trial, err error) {
	index := match.New()
	index.Add(0, r)
	running := index.NewMatcher()
	trial.Sampled, err = d.eachRecent(ctx, func(p *post.Post) bool {
		if len(running.Match(nil, p)) > 0 {
			trial.Matches++
			if len(trial.Newest) < limit {
				trial.Newest = append(trial.Newest, p)
			}
		}
		return true
	})
	return trial, err
}

// Authors returns up to limit of those who wrote recent posts, the most active first. Posts that a source brought
// count for nothing, so that the app's own users come before those of other networks.
func (d *Delivery) Authors(ctx context.Context, limit int) ([]post.Author, error) {
	var authors []post.Author
	posts := map[string]int{}
	_, err := d.eachRecent(ctx, func(p *post.Post) bool {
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
