package client

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/millrace/millrace/post"
)

// Bookmark is the kind of reaction that is private: never counted, listed for others or notified.
const Bookmark = "bookmark"

// Reaction is a user's reaction to a post. Its Kind is the app's own, such as "like".
type Reaction struct {
	Post string `json:"post"`
	User string `json:"user"`
	Kind string `json:"kind"`
	// CreatedAt is only for [Client.ImportReactions].
	CreatedAt time.Time `json:"created_at,omitzero"`
}

// ReactOptions say how to make or undo a reaction.
type ReactOptions struct {
	// Exclusive removes the user's other reactions to the post, but not a bookmark. It is only for [Client.React].
	Exclusive bool
	// Wait returns only once every read shows the change. Otherwise they may be a second late.
	Wait bool
}

// React makes a reaction, and returns once it is on disk. It is safe to repeat.
func (c Client) React(ctx context.Context, r Reaction, o ReactOptions) error {
	return c.send(ctx, http.MethodPut, r.path(o), map[string]bool{"exclusive": o.Exclusive})
}

// Unreact undoes a reaction, if there is one.
func (c Client) Unreact(ctx context.Context, r Reaction, o ReactOptions) error {
	return c.send(ctx, http.MethodDelete, r.path(o), nil)
}

func (r *Reaction) path(o ReactOptions) string {
	return Path("posts", r.Post, "reactions", r.Kind, r.User) + "?wait=" + strconv.FormatBool(o.Wait)
}

// AddReactions is [Client.Ingest] for reactions. One may come before its post, and all are safe to send again.
func (c Client) AddReactions(ctx context.Context, reactions []Reaction) (Ingested, error) {
	return ingest(ctx, c, Path("reactions"), reactions)
}

// ImportReactions is [Client.AddReactions] for history: each is placed by its CreatedAt, and notifies nobody.
func (c Client) ImportReactions(ctx context.Context, reactions []Reaction) (Ingested, error) {
	return ingest(ctx, c, Path("reactions")+"?import=true", reactions)
}

// ReactionPage is part of a list of reactions. Next and Newest are as in a [Page].
type ReactionPage struct {
	// Items are newest first.
	Items  []ReactionItem `json:"items"`
	Next   string         `json:"next"`
	Newest string         `json:"newest"`
}

// ReactionItem is a reaction in a list.
type ReactionItem struct {
	// User is who reacted or, for a linked identity, its owner.
	User      post.Author `json:"user"`
	Kind      string      `json:"kind"`
	CreatedAt time.Time   `json:"created_at"`
	PostID    string      `json:"post_id"`
	// Item has the reaction's Cursor. In a list of a user's reactions, it also has the post and its counts.
	Item
}

// PostReactions lists the reactions to a post: those of one kind or, if that is empty, all.
func (c Client) PostReactions(ctx context.Context, id, kind string, o PageOptions) (ReactionPage, error) {
	return c.reactions(ctx, Path("posts", id, "reactions"), kind, o)
}

// UserReactions is [Client.PostReactions] for those that a user has made. It has their bookmarks if they are the viewer.
func (c Client) UserReactions(ctx context.Context, user, kind string, o PageOptions) (ReactionPage, error) {
	return c.reactions(ctx, Path("users", user, "reactions"), kind, o)
}

func (c Client) reactions(ctx context.Context, path, kind string, o PageOptions) (ReactionPage, error) {
	query := o.query()
	query.Set("kind", kind)
	return Call[ReactionPage](ctx, c, http.MethodGet, path+"?"+query.Encode(), nil)
}

// ExportUser returns all that is stored about a user, as JSON lines. Reading fails if the export breaks off.
func (c Client) ExportUser(ctx context.Context, user string) (io.ReadCloser, error) {
	response, err := c.Do(ctx, http.MethodGet, Path("users", user, "export"), nil)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}
