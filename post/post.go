// Package post defines a post, and what can happen to one.
//
// The JSON tags give the native format as the server writes it. The server
// accepts looser spellings than these on the way in.
package post

import (
	"encoding/json"
	"time"
)

// Post is one item of a social feed.
type Post struct {
	ID        string    `json:"id"`
	Author    Author    `json:"author,omitzero"`
	Text      string    `json:"text"`
	CreatedAt time.Time `json:"created_at,omitzero"`
	// Version is 1 for a new post and rises with each edit.
	Version int `json:"version,omitzero"`
	// EditedAt is the time of the last edit, if there has been one.
	EditedAt time.Time `json:"edited_at,omitzero"`

	Title          string `json:"title,omitzero"`
	ContentWarning string `json:"content_warning,omitzero"`
	// Labels are what its author or its network says of it, such as [LabelSensitive].
	Labels []string `json:"labels,omitzero"`
	URL    string   `json:"url,omitzero"`
	// Type is the sender's own verb, such as "like" or "checkin".
	Type string `json:"type,omitzero"`
	// Lang is set when the post has exactly one language; Langs lists them all.
	Lang  string   `json:"lang,omitzero"`
	Langs []string `json:"langs,omitzero"`

	// Hashtags, Mentions and Cashtags hold no leading sign. For these three
	// and Links, nil means "find them in Text" and empty means "none".
	Hashtags []string `json:"hashtags,omitzero"`
	Mentions []string `json:"mentions,omitzero"`
	Cashtags []string `json:"cashtags,omitzero"`
	Links    []Link   `json:"links,omitzero"`

	Media []Media `json:"media,omitzero"`
	Poll  *Poll   `json:"poll,omitzero"`
	Geo   *Point  `json:"geo,omitzero"`
	Place *Place  `json:"place,omitzero"`

	ReplyTo  *Ref `json:"reply_to,omitzero"`
	RepostOf *Ref `json:"repost_of,omitzero"`
	QuoteOf  *Ref `json:"quote_of,omitzero"`
	// ConversationID is the id of the first post of the thread.
	ConversationID string `json:"conversation_id,omitzero"`

	// Feeds names further feeds to file the post under.
	Feeds      []string   `json:"feeds,omitzero"`
	Visibility Visibility `json:"visibility,omitzero"`
	// Source names what brought the post in, and App what it was written with.
	Source string `json:"source,omitzero"`
	App    string `json:"app,omitzero"`
	// Nullcast marks a post that was made only to be shown as an advertisement.
	Nullcast bool `json:"nullcast,omitzero"`
	// Meta is a JSON object of the sender's own fields.
	Meta json.RawMessage `json:"meta,omitzero"`
}

// Visibility says who may see a post. The zero value means Public.
type Visibility string

// The visibilities of a post.
const (
	Public    Visibility = "public"
	Followers Visibility = "followers"
)

// Author is whoever wrote a post. A nil count is unknown, which is not zero.
type Author struct {
	ID        string `json:"id"`
	Handle    string `json:"handle,omitzero"`
	Name      string `json:"name,omitzero"`
	Bio       string `json:"bio,omitzero"`
	Location  string `json:"location,omitzero"`
	AvatarURL string `json:"avatar_url,omitzero"`
	Verified  bool   `json:"verified,omitzero"`
	// Bot marks an account that says that it is automated.
	Bot            bool   `json:"bot,omitzero"`
	FollowersCount *int64 `json:"followers_count,omitzero"`
	FollowingCount *int64 `json:"following_count,omitzero"`
	PostsCount     *int64 `json:"posts_count,omitzero"`
	ListedCount    *int64 `json:"listed_count,omitzero"`
	// Meta is a JSON object of the sender's own fields.
	Meta json.RawMessage `json:"meta,omitzero"`
}

// Link is a URL in a post, with what is known of the page behind it.
type Link struct {
	URL         string `json:"url"`
	ExpandedURL string `json:"expanded_url,omitzero"`
	Status      int    `json:"status,omitzero"`
	Title       string `json:"title,omitzero"`
	Description string `json:"description,omitzero"`
}

// Media is an attachment. Rules know the types "image", "gif" and "video".
type Media struct {
	Type string `json:"type,omitzero"`
	URL  string `json:"url,omitzero"`
	Alt  string `json:"alt,omitzero"`
	// Width and Height are in pixels.
	Width  int `json:"width,omitzero"`
	Height int `json:"height,omitzero"`
	// Blurhash and ThumbnailURL are for showing something until it has loaded.
	Blurhash     string `json:"blurhash,omitzero"`
	ThumbnailURL string `json:"thumbnail_url,omitzero"`
	// Meta is a JSON object of the sender's own fields.
	Meta json.RawMessage `json:"meta,omitzero"`
}

// Poll holds the choices that a post offers.
type Poll struct {
	Options []string `json:"options"`
}

// Point is a position in degrees.
type Point struct {
	Lat float64 `json:"lat"`
	Lon float64 `json:"lon"`
}

// Place is a named area that a post was tagged with.
type Place struct {
	ID       string `json:"id,omitzero"`
	Name     string `json:"name,omitzero"`
	FullName string `json:"full_name,omitzero"`
	// Country is an ISO 3166 alpha-2 code.
	Country string `json:"country,omitzero"`
	// BBox is west, south, east, north, in degrees.
	BBox *[4]float64 `json:"bbox,omitzero"`
}

// Refs returns the post's references: the one it replies to, reposts and
// quotes. Those that it lacks are nil.
func (p *Post) Refs() []*Ref {
	return []*Ref{p.ReplyTo, p.RepostOf, p.QuoteOf}
}
