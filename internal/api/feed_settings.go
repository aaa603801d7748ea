package api

import (
	"cmp"
	"context"
	"net/url"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/codec/atproto"
	"github.com/millrace/millrace/internal/store/feeds"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline"
)

// feedRequest changes the settings that it names. It takes a reply's id, and ignores it, so that a reply can be sent
// back.
type feedRequest struct {
	Private  *bool         `json:"private,omitempty" doc:"Makes the posts that name it from now on visible only to its followers."`
	Writable *bool         `json:"writable,omitempty" doc:"Lets any user post to it with their token, while it is not private."`
	Pinned   []string      `json:"pinned,omitempty" maxItems:"20" doc:"The ids of posts to show above the others, in order. An empty list unpins all."`
	Bluesky  blueskyChange `json:"bluesky,omitempty" doc:"Serves the feed to Bluesky, as one of its custom feeds. null ends that."`
	ID       string        `json:"id,omitempty" readOnly:"true" doc:"Ignored, so that a reply can be sent back."`
}

type feedSettings struct {
	ID       string       `json:"id" doc:"The feed's name."`
	Private  bool         `json:"private" doc:"The posts that name it are only for its followers."`
	Writable bool         `json:"writable,omitempty" doc:"Any token with the scope write may post to it."`
	Pinned   []string     `json:"pinned,omitempty" doc:"The ids of the posts that are shown above the others."`
	Bluesky  *blueskyFeed `json:"bluesky,omitempty" doc:"Set if the feed is served to Bluesky."`
}

type blueskyFeed struct {
	Name      string `json:"name" example:"otters" doc:"The key of the feed's record, which ends its address."`
	Publisher string `json:"publisher" example:"did:plc:abc123" doc:"The DID of the account that has the record."`
	Rank      string `json:"rank,omitempty" example:"top" doc:"The ranking that orders the posts. Without one, the newest come first."`

	URI      string `json:"uri,omitempty" readOnly:"true" doc:"The record's address."`
	Service  string `json:"service,omitempty" readOnly:"true" doc:"This server's DID, which the record must name."`
	Endpoint string `json:"endpoint,omitempty" readOnly:"true" doc:"This server's public URL."`
}

// blueskyChange tells null from a member that is left out.
type blueskyChange struct {
	sent bool
	feed *blueskyFeed
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *blueskyChange) UnmarshalJSON(data []byte) error {
	c.sent = true
	return json.Unmarshal(data, &c.feed, json.MatchCaseInsensitiveNames(true))
}

// Schema implements huma.SchemaProvider.
func (blueskyChange) Schema(registry huma.Registry) *huma.Schema {
	schema := huma.SchemaFromType(registry, reflect.TypeFor[blueskyFeed]())
	schema.Nullable = true
	return schema
}

type putFeedInput struct {
	FeedName
	Body *feedRequest
}

func (s *Server) putFeed(ctx context.Context, in *putFeedInput) (*reply[feedSettings], error) {
	if err := route.CheckID(in.ID); err != nil {
		return nil, err
	}
	sent := cmp.Or(in.Body, new(feedRequest))
	before := s.Feeds.Get(in.ID)
	after := sent.appliedTo(before)
	if err := s.Feeds.Check(after); err != nil {
		return nil, err
	}
	if b := sent.Bluesky.feed; b != nil && b.Rank != "" {
		if _, err := s.Rankings.Get(ctx, b.Rank); err != nil {
			return nil, err
		}
	}
	// A private feed has only the members that the app has added. The others go first, so that they are never members, and
	// then any who came meanwhile.
	endSelfMadeFollows := func() error {
		if sent.Private == nil || !*sent.Private {
			return nil
		}
		return s.Users.EndSelfMadeFollows(ctx, in.ID)
	}
	if err := endSelfMadeFollows(); err != nil {
		return nil, err
	}
	if err := s.Feeds.Declare(ctx, before, after); err != nil {
		return nil, err
	}
	return &reply[feedSettings]{s.describeFeed(s.Feeds.Get(in.ID))}, endSelfMadeFollows()
}

func (r *feedRequest) appliedTo(f feeds.Feed) feeds.Feed {
	if r.Private != nil {
		f.Private = *r.Private
	}
	setIfGiven(&f.Writable, r.Writable)
	if r.Pinned != nil {
		f.Pinned = r.Pinned
	}
	if b := r.Bluesky.feed; b != nil {
		f.Bluesky = &feeds.Generator{Name: b.Name, Publisher: b.Publisher, Rank: b.Rank}
	} else if r.Bluesky.sent {
		f.Bluesky = nil
	}
	return f
}

func (s *Server) describeFeed(f feeds.Feed) feedSettings {
	settings := feedSettings{ID: f.Name, Private: f.Private, Writable: f.Writable, Pinned: f.Pinned}
	if g := f.Bluesky; g != nil {
		settings.Bluesky = &blueskyFeed{
			Name:      g.Name,
			Publisher: g.Publisher,
			Rank:      g.Rank,
			URI:       g.URI(),
			Service:   atproto.WebDID(s.publicURL()),
			Endpoint:  s.PublicURL,
		}
	}
	return settings
}

// shownPins returns the ids of a feed's pinned posts that a list's reader may see. A secret URL shows none, as its reader
// may have to be kept from posts that anyone with a key sees.
func (s *Server) shownPins(ctx context.Context, list timeline.List) (ids []string, err error) {
	if list.Feed == "" || list.Feed.Kind() != poststore.Named {
		return nil, nil
	}
	pinned := s.Feeds.Get(list.Feed.Name()).Pinned
	if len(pinned) == 0 || middleware.KeyOf(ctx) == middleware.FeedReader {
		return nil, nil
	}
	items, err := s.Timelines.Items(ctx, list.Viewer, pinned)
	for i := range items {
		ids = append(ids, items[i].ID)
	}
	return ids, err
}

func (s *Server) publicURL() *url.URL {
	u, _ := url.Parse(s.PublicURL) // checked at the start
	return u
}
