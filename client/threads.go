package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"

	"github.com/millrace/millrace/post"
)

// ItemCounts are the lengths of a post's lists, as its audience sees them.
type ItemCounts struct {
	// Replies counts direct replies.
	Replies int `json:"replies"`
	Reposts int `json:"reposts"`
	Quotes  int `json:"quotes"`
	// Reactions are by kind.
	Reactions map[string]int `json:"reactions"`
}

// ViewerState is what the viewer has done to a post.
type ViewerState struct {
	Reactions []string `json:"reactions"`
	// Repost is the id of their repost, if they have one.
	Repost string `json:"repost,omitempty"`
}

// Reference is a post that another replies to or quotes.
type Reference struct {
	post.Post
	// Unavailable means that it has only its id: it is gone, not stored or not for the viewer.
	Unavailable bool `json:"unavailable,omitempty"`
}

// ViewOptions say how posts are read.
type ViewOptions struct {
	// Viewer is who is looking. Without one, only public posts show.
	Viewer string
	// Wait first waits for all that has been acknowledged, which makes counts exact.
	Wait bool
}

func (o ViewOptions) query() url.Values {
	return url.Values{"viewer": {o.Viewer}, "wait": {strconv.FormatBool(o.Wait)}}
}

// Items reads up to 200 posts with their counts. It leaves out those that the viewer may not see.
func (c Client) Items(ctx context.Context, ids []string, o ViewOptions) ([]Item, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	query := o.query()
	query["id"] = ids
	page, err := Call[Page](ctx, c, http.MethodGet, Path("posts")+"?"+query.Encode(), nil)
	return page.Items, err
}

// Reposts reads the reposts of a post, each as an item of its own.
func (c Client) Reposts(ctx context.Context, id string, o PageOptions) (Page, error) {
	return c.page(ctx, Path("posts", id, "reposts"), o)
}

// Quotes reads the posts that quote a post.
func (c Client) Quotes(ctx context.Context, id string, o PageOptions) (Page, error) {
	return c.page(ctx, Path("posts", id, "quotes"), o)
}

// ThreadOptions choose a page of a thread. The zero value gives six levels of 20 replies, oldest first.
type ThreadOptions struct {
	ViewOptions
	// Order is "oldest", "newest" or "top".
	Order string
	// Depth is at most 20 levels, and Limit 200 replies to each post.
	Depth, Limit int
	// Cursor is the Next of the page before, or of the same post in another thread.
	Cursor string
}

// Thread is the conversation around a post.
type Thread struct {
	// Ancestors are oldest first.
	Ancestors []ThreadItem `json:"ancestors"`
	Item      ThreadItem   `json:"item"`
	Replies   []ThreadItem `json:"replies"`
	// Next is empty unless there are more replies.
	Next string `json:"next"`
}

// ThreadItem is a post in a thread.
type ThreadItem struct {
	Item
	// Gone means that Post has only its id, and is there to keep the place of its replies.
	Gone bool `json:"-"`
	// Replies and Next are set only among a thread's replies. Next is a cursor for this post's own thread.
	Replies []ThreadItem `json:"replies"`
	Next    string       `json:"next"`
}

// UnmarshalJSON sets Gone from the post.
func (t *ThreadItem) UnmarshalJSON(data []byte) error {
	type plain ThreadItem
	fields := struct {
		*plain
		Post Reference `json:"post"`
	}{plain: (*plain)(t)}
	err := json.Unmarshal(data, &fields)
	t.Post = fields.Post.Post
	t.Gone = fields.Post.Unavailable
	return err
}

// Thread reads a post with what it replies to, and its replies.
func (c Client) Thread(ctx context.Context, id string, o ThreadOptions) (Thread, error) {
	query := o.query()
	query.Set("order", o.Order)
	query.Set("cursor", o.Cursor)
	for name, value := range map[string]int{"depth": o.Depth, "limit": o.Limit} {
		if value != 0 {
			query.Set(name, strconv.Itoa(value))
		}
	}
	return Call[Thread](ctx, c, http.MethodGet, Path("posts", id, "thread")+"?"+query.Encode(), nil)
}

// HiddenPosts reads the posts that are hidden, or whose authors are. It takes no Viewer.
func (c Client) HiddenPosts(ctx context.Context, o PageOptions) (Page, error) {
	return c.page(ctx, Path("hidden"), o)
}

// HiddenPost reads one of those.
func (c Client) HiddenPost(ctx context.Context, id string) (Item, error) {
	return Call[Item](ctx, c, http.MethodGet, Path("hidden", id), nil)
}
