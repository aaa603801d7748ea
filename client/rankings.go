package client

import (
	"context"
	"net/http"
	"strconv"
)

// Ranking is an order for lists, which [PageOptions] name as Rank.
type Ranking struct {
	Name string `json:"name,omitempty"`
	// Score is an expression, such as "reactions * decay_exp(age, 6 * hour)".
	Score string `json:"score"`
	// DampAuthors lowers the scores of each author's posts after their best.
	DampAuthors bool `json:"damp_authors,omitempty"`
}

// PutRanking defines a ranking, or replaces it.
func (c Client) PutRanking(ctx context.Context, r Ranking) error {
	path := Path("rankings", r.Name)
	r.Name = ""
	return c.send(ctx, http.MethodPut, path, r)
}

// Ranking reads one.
func (c Client) Ranking(ctx context.Context, name string) (Ranking, error) {
	return Call[Ranking](ctx, c, http.MethodGet, Path("rankings", name), nil)
}

// Rankings lists them all, with the built-in "top".
func (c Client) Rankings(ctx context.Context) ([]Ranking, error) {
	reply, err := Call[struct{ Rankings []Ranking }](ctx, c, http.MethodGet, Path("rankings"), nil)
	return reply.Rankings, err
}

// DeleteRanking deletes one, if it exists.
func (c Client) DeleteRanking(ctx context.Context, name string) error {
	return c.send(ctx, http.MethodDelete, Path("rankings", name), nil)
}

// TrendOptions choose trends. The zero value gives 20 hashtags in any language.
type TrendOptions struct {
	ViewOptions
	// Kind is "hashtags", "links" or "posts".
	Kind, Lang string
	Limit      int
}

// Trend is something that is rising.
type Trend struct {
	// Name is the hashtag, the link or the post's id.
	Name string `json:"name"`
	// Authors is how many people have used it in the last hour, and Usual how many did in the busiest of the week before.
	Authors int `json:"authors"`
	Usual   int `json:"usual"`
	// Item has only its Score, unless the trend is a post.
	Item
}

// Trends reads what is rising among public posts, the fastest first.
func (c Client) Trends(ctx context.Context, o TrendOptions) ([]Trend, error) {
	query := o.query()
	query.Set("kind", o.Kind)
	query.Set("lang", o.Lang)
	if o.Limit != 0 {
		query.Set("limit", strconv.Itoa(o.Limit))
	}
	reply, err := Call[struct{ Items []Trend }](ctx, c, http.MethodGet, Path("trends")+"?"+query.Encode(), nil)
	return reply.Items, err
}
