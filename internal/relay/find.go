package relay

import (
	"context"
	"slices"
	"strings"
)

// One call of Search reads at most mostSearched comments, searchStep at a time.
const (
	mostSearched = 5000
	searchStep   = 250
)

// Filter selects comments. User and Text may be empty.
type Filter struct {
	States []State
	User   string
	// Text is looked for, in any letter case, in a comment's text, name, author, page and reason.
	Text string
}

// Search returns up to limit comments with ids below the one given, newest first, and the id to go on below if there
// may be more. A search for rare text ends its page early.
func (r *Relay) Search(ctx context.Context, f Filter, below string, limit int) (found []*Comment, next string, _ error) {
	step := searchStep
	if f.Text == "" {
		step = limit + 1
	}
	text := strings.ToLower(f.Text)
	for read := 0; read < mostSearched; read += step {
		comments, err := r.List(ctx, f.States, f.User, below, step)
		if err != nil {
			return nil, "", err
		}
		for _, c := range comments {
			if c.mentions(text) {
				if len(found) == limit {
					return found, below, nil
				}
				found = append(found, c)
			}
			below = c.ID
		}
		if len(comments) < step {
			return found, "", nil
		}
	}
	return found, below, nil
}

func (c *Comment) mentions(lowerCase string) bool {
	_, reason := c.State()
	return slices.ContainsFunc([]string{c.Text, c.Name, c.Author, c.URL, reason}, func(text string) bool {
		return strings.Contains(strings.ToLower(text), lowerCase)
	})
}
