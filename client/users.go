package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/millrace/millrace/post"
)

// User is a user's profile.
type User struct {
	post.Author
	// Hidden hides all that they wrote. Private shows it only to their followers.
	Hidden  bool `json:"hidden"`
	Private bool `json:"private"`
	// Pinned are the ids of posts, as far as the viewer may see them.
	Pinned []string `json:"pinned,omitempty"`
	// Counts is not set in the reply to an edit, and Viewer only if there is one.
	Counts UserCounts `json:"counts"`
	Viewer *Standing  `json:"viewer,omitempty"`
}

// UserCounts are the lengths of a user's lists.
type UserCounts struct {
	Followers int `json:"followers"`
	Following int `json:"following"`
	Posts     int `json:"posts"`
}

// Standing is how a viewer stands to a user: the viewer is Following them, is FollowedBy them, and so on.
type Standing struct {
	Following   bool `json:"following"`
	FollowedBy  bool `json:"followed_by"`
	Requested   bool `json:"requested"`
	RequestedBy bool `json:"requested_by"`
	Blocking    bool `json:"blocking"`
	BlockedBy   bool `json:"blocked_by"`
	Muting      bool `json:"muting"`
}

// UserOptions say how users are read.
type UserOptions struct {
	// Viewer is who is looking. With a token, it is always the token's user.
	Viewer string
	// Wait first waits for all that has been acknowledged, so that counts are exact.
	Wait bool
}

func (o UserOptions) query() url.Values {
	return url.Values{"viewer": {o.Viewer}, "wait": {strconv.FormatBool(o.Wait)}}
}

// User reads a user. One who has no profile has only an id and counts.
func (c Client) User(ctx context.Context, id string, o UserOptions) (User, error) {
	return Call[User](ctx, c, http.MethodGet, Path("users", id)+"?"+o.query().Encode(), nil)
}

// Users reads up to 200 users, in order. It leaves out those who are erased, or whom the viewer may not see.
func (c Client) Users(ctx context.Context, ids []string, o UserOptions) ([]User, error) {
	return c.usersBy(ctx, "id", ids, o)
}

// UsersByHandle is [Client.Users] for handles. It leaves out those that nobody has.
func (c Client) UsersByHandle(ctx context.Context, handles []string, o UserOptions) ([]User, error) {
	return c.usersBy(ctx, "handle", handles, o)
}

func (c Client) usersBy(ctx context.Context, name string, values []string, o UserOptions) ([]User, error) {
	if len(values) == 0 {
		return nil, nil
	}
	query := o.query()
	query[name] = values
	list, err := Call[struct{ Items []User }](ctx, c, http.MethodGet, Path("users")+"?"+query.Encode(), nil)
	return list.Items, err
}

// EditUser applies a JSON merge patch to a profile, in which nil removes a field, and returns the result. The fields
// "private", "hidden" and "pinned" are set in the same way.
func (c Client) EditUser(ctx context.Context, id string, patch map[string]any) (User, error) {
	return Call[User](ctx, c, http.MethodPatch, Path("users", id), patch)
}

// EraseUser erases a user and all that they wrote, for good.
func (c Client) EraseUser(ctx context.Context, id string) error {
	return c.send(ctx, http.MethodDelete, Path("users", id), nil)
}

// Suggestion is someone whom a user might follow.
type Suggestion struct {
	User   User             `json:"user"`
	Reason SuggestionReason `json:"reason"`
}

// SuggestionReason says why someone is suggested.
type SuggestionReason struct {
	// Type is "friends_of_friends": Count of those whom the user follows follow them. Users has up to three.
	Type  string        `json:"type"`
	Count int           `json:"count"`
	Users []post.Author `json:"users"`
}

// SuggestionPage is some suggestions, best first.
type SuggestionPage struct {
	Items []Suggestion `json:"items"`
	// Next is empty on the last page.
	Next string `json:"next"`
}

// Suggestions reads whom a user might follow. It takes neither After nor Viewer.
func (c Client) Suggestions(ctx context.Context, user string, o PageOptions) (SuggestionPage, error) {
	return Call[SuggestionPage](ctx, c, http.MethodGet, Path("users", user, "suggestions")+"?"+o.query().Encode(), nil)
}
