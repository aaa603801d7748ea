package client

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"github.com/millrace/millrace/post"
)

// Follow says whom or what to follow: either a User or a Feed.
type Follow struct {
	User, Feed           string
	NoReposts, NoReplies bool
}

// Follow makes or changes a follow. It acts on the user's whole home at once, past posts included. A new follow of a
// private account is only a request: see [Client.FollowOrAsk].
func (c Client) Follow(ctx context.Context, user string, f Follow) error {
	_, err := c.FollowOrAsk(ctx, user, f)
	return err
}

// Unfollow ends a follow or a request, if there is one.
func (c Client) Unfollow(ctx context.Context, user string, f Follow) error {
	path, err := f.pathFrom(user)
	if err != nil {
		return err
	}
	return c.send(ctx, http.MethodDelete, path, nil)
}

func (f Follow) pathFrom(user string) (string, error) {
	switch {
	case (f.User == "") == (f.Feed == ""):
		return "", errors.New("a follow needs either a User or a Feed")
	case f.Feed != "":
		return Path("users", user, "following", "feeds", f.Feed), nil
	}
	return Path("users", user, "following", "users", f.User), nil
}

// PageOptions choose a page of a timeline. The zero value gives the newest 20 items.
type PageOptions struct {
	// Limit is at most 200.
	Limit int
	// Cursor is the Next of the page before, or an item's Cursor to get what is older.
	Cursor string
	// After is the Newest of an earlier page, or an item's Cursor, to get what came next after it.
	After string
	// Viewer is whose follows, mutes and blocks apply to a feed, a search or a user's posts. Without one, only
	// public posts show. Home and Mentions refuse one, as their user is the viewer.
	Viewer string
	// Rank is "top", or the name of a [Ranking], in place of the order of time. It cannot go with After.
	Rank string
	// Wait first waits for all that has been acknowledged, such as an ingest.
	Wait bool
}

// Page is part of a timeline.
type Page struct {
	// Items are newest first.
	Items []Item `json:"items"`
	// Next reads on in the same direction. It is empty only at the true end, however short the page.
	Next string `json:"next"`
	// Newest is the After with which to poll.
	Newest string `json:"newest"`
	// Private is set on a page of a private feed.
	Private bool `json:"private,omitempty"`
	// Pinned has, for a feed, the ids of its pinned posts that the viewer may see.
	Pinned []string `json:"pinned,omitempty"`
}

// Item is a post in a timeline.
type Item struct {
	Cursor string `json:"cursor"`
	// Post is, for a repost, the post that was reposted.
	Post    post.Post `json:"post"`
	Reasons []Reason  `json:"reasons"`
	// Highlights say where a search's rule matched, if [Query.Highlight] is set.
	Highlights []post.Highlight `json:"highlights,omitempty"`
	Counts     ItemCounts       `json:"counts"`
	// Viewer is nil if there is none.
	Viewer *ViewerState `json:"viewer,omitempty"`
	// Parent and Quoted are the posts that it replies to and quotes, as they are now.
	Parent *Reference `json:"parent,omitempty"`
	Quoted *Reference `json:"quoted,omitempty"`
	// Score is set in a ranked list.
	Score float64 `json:"score,omitempty"`
	// Unavailable means that the archive could not be read, so Post has only its id and author.
	Unavailable bool `json:"unavailable,omitempty"`
}

// Reason is one way in which a post reached a timeline.
type Reason struct {
	// Type is "author", "repost", "feed" or "mention".
	Type string `json:"type"`
	// User wrote or reposted it, Repost is the repost's own id, and Feed is the feed that brought it.
	User   string `json:"user,omitempty"`
	Repost string `json:"repost,omitempty"`
	Feed   string `json:"feed,omitempty"`
	// Profile is that of User.
	Profile *post.Author `json:"profile,omitempty"`
}

// Home reads a user's own posts, and those of the users and feeds that they follow.
func (c Client) Home(ctx context.Context, user string, o PageOptions) (Page, error) {
	return c.page(ctx, Path("users", user, "timeline"), o)
}

// Mentions reads the posts that mention a user.
func (c Client) Mentions(ctx context.Context, user string, o PageOptions) (Page, error) {
	return c.page(ctx, Path("users", user, "mentions"), o)
}

// UserPosts reads what a user wrote and reposted.
func (c Client) UserPosts(ctx context.Context, user string, o PageOptions) (Page, error) {
	return c.page(ctx, Path("users", user, "posts"), o)
}

// Feed reads the posts filed under a feed.
func (c Client) Feed(ctx context.Context, name string, o PageOptions) (Page, error) {
	return c.page(ctx, Path("feeds", name), o)
}

func (c Client) page(ctx context.Context, path string, o PageOptions) (Page, error) {
	return Call[Page](ctx, c, http.MethodGet, path+"?"+o.query().Encode(), nil)
}

func (o PageOptions) query() url.Values {
	query := url.Values{
		"cursor": {o.Cursor},
		"after":  {o.After},
		"viewer": {o.Viewer},
		"rank":   {o.Rank},
		"wait":   {strconv.FormatBool(o.Wait)},
	}
	if o.Limit != 0 {
		query.Set("limit", strconv.Itoa(o.Limit))
	}
	return query
}
