package client

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/millrace/millrace/post"
)

// Notification is a group of acts that a user is told of.
type Notification struct {
	// ID never changes. Cursor is the place of the newest act, which came at CreatedAt.
	ID        string    `json:"id"`
	Cursor    string    `json:"cursor"`
	CreatedAt time.Time `json:"created_at"`
	// Type is "reaction", "repost", "follow", "reply", "quote", "mention", "follow_request" or "follow_accepted".
	Type string `json:"type"`
	// Kind is a reaction's.
	Kind string `json:"kind,omitempty"`
	// Post is the user's own for a reaction or a repost, and the actor's for a reply, a quote or a mention.
	Post *post.Post `json:"post,omitempty"`
	// Counts, Viewer, Parent and Quoted are as in an [Item] of Post.
	Counts ItemCounts   `json:"counts,omitzero"`
	Viewer *ViewerState `json:"viewer,omitempty"`
	Parent *Reference   `json:"parent,omitempty"`
	Quoted *Reference   `json:"quoted,omitempty"`
	// Actors are the newest three.
	Actors     []post.Author `json:"actors"`
	ActorCount int           `json:"actor_count"`
	Read       bool          `json:"read"`
}

// NotificationPage is part of a user's notifications.
type NotificationPage struct {
	// Items are newest first.
	Items []Notification `json:"items"`
	// Unread counts the unread groups of the whole list, up to 1,000.
	Unread int `json:"unread"`
	// Next and Newest are as in a [Page]. Newest also marks all that the page has seen as read.
	Next   string `json:"next"`
	Newest string `json:"newest"`
}

// Notifications reads a user's notifications: those of some types or, without any, all.
func (c Client) Notifications(ctx context.Context, user string, o PageOptions, types ...string) (NotificationPage, error) {
	query := o.query()
	query.Set("type", strings.Join(types, ","))
	return Call[NotificationPage](ctx, c, http.MethodGet, Path("users", user, "notifications")+"?"+query.Encode(), nil)
}

// ActorPage is part of a notification's actors.
type ActorPage struct {
	// Items are newest first.
	Items []post.Author `json:"items"`
	// Next is empty on the last page.
	Next string `json:"next"`
}

// NotificationActors reads the actors of the notification with an id.
func (c Client) NotificationActors(ctx context.Context, user, id string, o PageOptions) (ActorPage, error) {
	path := Path("users", user, "notifications", id, "actors")
	return Call[ActorPage](ctx, c, http.MethodGet, path+"?"+o.query().Encode(), nil)
}

// MarkRead marks a user's notifications as read up to a page's Newest or a notification's Cursor, and returns how many
// are still unread.
func (c Client) MarkRead(ctx context.Context, user, cursor string) (unread int, err error) {
	path := Path("users", user, "notifications", "read")
	reply, err := Call[struct{ Unread int }](ctx, c, http.MethodPost, path, map[string]string{"cursor": cursor})
	return reply.Unread, err
}
