package timeline

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/post"
)

// Profiles returns the profile of each user as JSON. A linked identity gets its owner's, and a user who has none gets
// one with only their id.
func (s *Service) Profiles(ctx context.Context, users []string) ([]string, error) {
	bylines := make([]*byline, len(users))
	if err := s.bylines.getAll(ctx, users, bylines, s.stamps.now.Load()); err != nil {
		return nil, err
	}
	profiles := make([]string, len(users))
	for i, user := range users {
		profiles[i] = encodeAuthor(post.Author{ID: user}, bylines[i].profile)
	}
	return profiles, nil
}

func encodeAuthor(author post.Author, profile *graph.Profile) string {
	profile.LayOver(&author)
	encoded, _ := json.Marshal(&author, input.Lenient...) // all of it was read from JSON
	return string(encoded)
}

// reposter is the author of one repost as JSON. Another network's users have no profile but what their reposts say.
type reposter struct {
	stamp
	// profile is empty if the repost has gone.
	profile string
}

func (r *reposter) weight() int { return 96 + len(r.profile) }

func (s *Service) loadReposters(ctx context.Context, ids []string) (map[string]*reposter, error) {
	stored, err := s.posts.Heads(ctx, ids)
	if err != nil {
		return nil, err
	}
	authors := make([]string, len(stored))
	for i := range stored {
		authors[i] = stored[i].Author
	}
	profiles, err := s.users.Bylines(ctx, slices.Compact(slices.Sorted(slices.Values(authors))))
	if err != nil {
		return nil, err
	}
	reposters := make(map[string]*reposter, len(ids))
	for _, id := range ids {
		reposters[id] = &reposter{stamp: stamp{from: [3]stripe{stripeOf(s.stamps, postTopic, id)}}}
	}
	for i := range stored {
		p := &stored[i]
		author := post.Author{ID: p.Author}
		// A repost in the archive is not fetched for this.
		if described := native.Member(string(p.Body), "author"); described != "" {
			if err := native.DecodeProfile([]byte(described), &author); err != nil {
				return nil, err
			}
		}
		r := reposters[p.ID]
		r.from[1] = stripeOf(s.stamps, profileTopic, p.Author)
		r.profile = encodeAuthor(author, profiles[p.Author])
	}
	return reposters, nil
}
