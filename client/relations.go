package client

import (
	"context"
	"net/http"
	"time"

	"github.com/millrace/millrace/post"
)

// FollowOrAsk is [Client.Follow], and reports whether the follow waits for a private account's approval.
// [Client.Unfollow] withdraws such a request.
func (c Client) FollowOrAsk(ctx context.Context, user string, f Follow) (pending bool, err error) {
	path, err := f.pathFrom(user)
	if err != nil {
		return false, err
	}
	options := map[string]bool{"reposts": !f.NoReposts, "replies": !f.NoReplies}
	reply, err := Call[struct{ State string }](ctx, c, http.MethodPut, path, options)
	return reply.State == "pending", err
}

// Approve makes a follower of someone who has asked to follow a user.
func (c Client) Approve(ctx context.Context, user, asker string) error {
	return c.send(ctx, http.MethodPut, Path("users", user, "requests", asker), nil)
}

// Reject ends someone's request to follow a user, if there is one.
func (c Client) Reject(ctx context.Context, user, asker string) error {
	return c.send(ctx, http.MethodDelete, Path("users", user, "requests", asker), nil)
}

// RemoveFollower ends someone's follow of a user, if there is one.
func (c Client) RemoveFollower(ctx context.Context, user, follower string) error {
	return c.send(ctx, http.MethodDelete, Path("users", user, "followers", follower), nil)
}

// Mute keeps what another wrote and reposted out of a user's lists.
func (c Client) Mute(ctx context.Context, user, other string) error {
	return c.send(ctx, http.MethodPut, Path("users", user, "mutes", other), nil)
}

// Unmute ends a mute, if there is one.
func (c Client) Unmute(ctx context.Context, user, other string) error {
	return c.send(ctx, http.MethodDelete, Path("users", user, "mutes", other), nil)
}

// Block hides a user and another from each other.
func (c Client) Block(ctx context.Context, user, other string) error {
	return c.send(ctx, http.MethodPut, Path("users", user, "blocks", other), nil)
}

// Unblock ends a block, if there is one.
func (c Client) Unblock(ctx context.Context, user, other string) error {
	return c.send(ctx, http.MethodDelete, Path("users", user, "blocks", other), nil)
}

// Relation is the far end of a follow, a request, a mute or a block.
type Relation struct {
	Cursor string `json:"cursor"`
	// Type is "user" or "feed".
	Type  string    `json:"type"`
	ID    string    `json:"id"`
	Since time.Time `json:"since"`
	// Profile is nil for a feed, and for a user who is hidden.
	Profile *post.Author `json:"profile,omitempty"`
}

// RelationPage is part of a list of relations.
type RelationPage struct {
	// Items are newest first.
	Items []Relation `json:"items"`
	// Next is empty only at the true end, however short the page.
	Next string `json:"next"`
}

// Followers lists a user's followers: all, or those that o.Viewer may see.
func (c Client) Followers(ctx context.Context, user string, o PageOptions) (RelationPage, error) {
	return c.relations(ctx, o, "users", user, "followers")
}

// Following is [Client.Followers] for the users and feeds that a user follows.
func (c Client) Following(ctx context.Context, user string, o PageOptions) (RelationPage, error) {
	return c.relations(ctx, o, "users", user, "following")
}

// FeedFollowers is [Client.Followers] for a feed. Those of a private one are its members.
func (c Client) FeedFollowers(ctx context.Context, feed string, o PageOptions) (RelationPage, error) {
	return c.relations(ctx, o, "feeds", feed, "followers")
}

// Requests lists who has asked to follow a user.
func (c Client) Requests(ctx context.Context, user string, o PageOptions) (RelationPage, error) {
	return c.relations(ctx, o, "users", user, "requests")
}

// SentRequests lists whom a user has asked to follow.
func (c Client) SentRequests(ctx context.Context, user string, o PageOptions) (RelationPage, error) {
	return c.relations(ctx, o, "users", user, "following", "requests")
}

// Mutes lists whom a user mutes.
func (c Client) Mutes(ctx context.Context, user string, o PageOptions) (RelationPage, error) {
	return c.relations(ctx, o, "users", user, "mutes")
}

// Blocks lists whom a user blocks.
func (c Client) Blocks(ctx context.Context, user string, o PageOptions) (RelationPage, error) {
	return c.relations(ctx, o, "users", user, "blocks")
}

func (c Client) relations(ctx context.Context, o PageOptions, path ...string) (RelationPage, error) {
	return Call[RelationPage](ctx, c, http.MethodGet, Path(path...)+"?"+o.query().Encode(), nil)
}
