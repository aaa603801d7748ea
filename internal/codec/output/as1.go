package output

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/post"
)

// gnipActivity is JSON Activity Streams 1.0 as Gnip's PowerTrack sent it. A note, as an activity's object, has the
// same shape.
type gnipActivity struct {
	ID         string        `json:"id"`
	ObjectType string        `json:"objectType"`
	Verb       string        `json:"verb,omitzero"`
	PostedTime string        `json:"postedTime,omitzero"`
	Timestamp  string        `json:"timestamp,omitzero"`
	Link       string        `json:"link,omitzero"`
	Title      string        `json:"title,omitzero"`
	Body       *string       `json:"body,omitzero"`
	Summary    *string       `json:"summary,omitzero"`
	Actor      *gnipActor    `json:"actor,omitzero"`
	Object     *gnipActivity `json:"object,omitzero"`
	Generator  gnipThing     `json:"generator,omitzero"`
	Provider   gnipThing     `json:"provider,omitzero"`
	InReplyTo  gnipThing     `json:"inReplyTo,omitzero"`
	Quoted     *gnipActivity `json:"twitter_quoted_status,omitzero"`
	Lang       string        `json:"twitter_lang,omitzero"`
	Sensitive  bool          `json:"possibly_sensitive,omitzero"`
	Labels     []string      `json:"labels,omitempty"`
	Entities   *gnipEntities `json:"twitter_entities,omitzero"`
	Extended   gnipExtended  `json:"twitter_extended_entities,omitzero"`
	Geo        *gnipPoint    `json:"geo,omitzero"`
	Location   *gnipPlace    `json:"location,omitzero"`
	// Gnip stays last, for appendGnipRules.
	Gnip *gnipExtras `json:"gnip,omitzero"`
}

type gnipThing struct {
	ID          string `json:"id,omitzero"`
	ObjectType  string `json:"objectType,omitzero"`
	DisplayName string `json:"displayName,omitzero"`
	Link        string `json:"link,omitzero"`
}

type gnipActor struct {
	ObjectType     string    `json:"objectType"`
	ID             string    `json:"id"`
	Username       string    `json:"preferredUsername"`
	DisplayName    string    `json:"displayName"`
	Summary        string    `json:"summary,omitzero"`
	Link           string    `json:"link,omitzero"`
	Image          string    `json:"image,omitzero"`
	Location       gnipThing `json:"location,omitzero"`
	Verified       bool      `json:"verified"`
	Bot            bool      `json:"bot,omitzero"`
	FollowersCount *int64    `json:"followersCount,omitzero"`
	FriendsCount   *int64    `json:"friendsCount,omitzero"`
	StatusesCount  *int64    `json:"statusesCount,omitzero"`
	ListedCount    *int64    `json:"listedCount,omitzero"`
}

type gnipPoint struct {
	Type string `json:"type"`
	// Coordinates has the latitude first, unlike GeoJSON and a place's polygon.
	Coordinates [2]float64 `json:"coordinates"`
}

type gnipPlace struct {
	ObjectType  string       `json:"objectType"`
	DisplayName string       `json:"displayName,omitzero"`
	Name        string       `json:"name,omitzero"`
	Link        string       `json:"link,omitzero"`
	Country     string       `json:"twitter_country_code,omitzero"`
	Geo         *gnipPolygon `json:"geo,omitzero"`
}

type gnipPolygon struct {
	Type        string           `json:"type"`
	Coordinates [1][4][2]float64 `json:"coordinates"`
}

type gnipExtras struct {
	URLs []gnipURL `json:"urls"`
}

type gnipURL struct {
	URL         string `json:"url"`
	ExpandedURL string `json:"expanded_url"`
	Status      int    `json:"expanded_status,omitzero"`
	Title       string `json:"expanded_url_title,omitzero"`
	Description string `json:"expanded_url_description,omitzero"`
}

// AS1Post returns the body of a post or an edit.
func AS1Post(kind post.EventType, p *post.Post) (*Body, error) {
	a := gnipActivityOf(p)
	a.Gnip = new(gnipExtras)
	if kind == post.Edited {
		a.Verb = "update"
	}
	for _, link := range displayedPost(p).Links {
		if link.ExpandedURL != "" || link.Title != "" {
			a.Gnip.URLs = append(a.Gnip.URLs, gnipURL{
				URL:         link.URL,
				ExpandedURL: cmp.Or(link.ExpandedURL, link.URL),
				Status:      link.Status,
				Title:       link.Title,
				Description: link.Description,
			})
		}
	}
	body, err := bodyOf(a)
	if err == nil {
		body.endsInGnip = true
	}
	return body, err
}

// AS1Delete returns the body that says that a post was deleted.
func AS1Delete(id string, at time.Time) (*Body, error) {
	return bodyOf(&gnipActivity{
		ID:         gnipID("tag", id),
		ObjectType: "activity",
		Verb:       "delete",
		Timestamp:  timestamp(at),
		Object:     &gnipActivity{ID: gnipID("tag", id), ObjectType: "activity"},
	})
}

// displayedPost returns the post whose content p shows: the one that it reposts, if that came along and p adds nothing to it.
func displayedPost(p *post.Post) *post.Post {
	if r := p.RepostOf; r != nil && r.Post != nil && (p.Text == "" || native.RepeatsRepost(p)) {
		return r.Post
	}
	return p
}

func gnipActivityOf(p *post.Post) *gnipActivity {
	content := displayedPost(p)
	text := escapeText(content.Text)
	if content != p {
		text = "RT @" + escapeText(username(&content.Author)) + ": " + text
	}
	a := &gnipActivity{
		ID:         gnipID("tag", p.ID),
		ObjectType: "activity",
		Verb:       "post",
		PostedTime: timestamp(p.CreatedAt),
		Link:       permalink(p.ID, p),
		Title:      p.Title,
		Body:       &text,
		Actor:      gnipActorOf(&p.Author),
		Lang:       language(p),
		Sensitive:  isSensitive(p),
		Labels:     p.Labels,
		Generator:  gnipThing{DisplayName: p.App},
		Provider:   gnipThing{ObjectType: "service", DisplayName: cmp.Or(p.Source, "Millrace")},
		Entities:   gnipEntitiesOf(content, text),
		Quoted:     gnipRef(p.QuoteOf),
		Object:     gnipRef(p.RepostOf),
		Location:   gnipPlaceOf(p.Place),
	}
	a.Extended.Media = a.Entities.Media
	if a.Object != nil {
		a.Verb = "share"
	} else {
		a.Object = &gnipActivity{
			ID:         gnipID("object", p.ID),
			ObjectType: "note",
			Summary:    &text,
			Link:       a.Link,
			PostedTime: a.PostedTime,
		}
	}
	if r := p.ReplyTo; r != nil {
		a.InReplyTo = gnipThing{ID: gnipID("tag", r.ID), Link: permalink(r.ID, r.Post)}
	}
	if p.Geo != nil {
		a.Geo = &gnipPoint{"Point", [2]float64{p.Geo.Lat, p.Geo.Lon}}
	}
	return a
}

func gnipRef(r *post.Ref) *gnipActivity {
	switch {
	case r == nil:
		return nil
	case r.Post == nil:
		return &gnipActivity{ID: gnipID("tag", r.ID), ObjectType: "activity"}
	}
	return gnipActivityOf(r.Post)
}

const twitterPrefix = "twitter:"

// gnipID gives a tweet the id that Gnip did.
func gnipID(scheme, id string) string {
	if number, ok := strings.CutPrefix(id, twitterPrefix); ok {
		return scheme + ":search.twitter.com,2005:" + number
	}
	return iri("post", id)
}

// permalink returns a post's page, if it has one. p may be nil.
func permalink(id string, p *post.Post) string {
	handle := "i"
	if p != nil {
		if p.URL != "" {
			return p.URL
		}
		handle = cmp.Or(p.Author.Handle, handle)
	}
	if number, ok := strings.CutPrefix(id, twitterPrefix); ok {
		return "http://twitter.com/" + handle + "/statuses/" + number
	}
	if isWebURL(id) {
		return id
	}
	return ""
}

func username(a *post.Author) string { return cmp.Or(a.Handle, a.ID) }

func gnipActorOf(a *post.Author) *gnipActor {
	actor := &gnipActor{
		ObjectType:     "person",
		ID:             iri("user", a.ID),
		Username:       username(a),
		DisplayName:    cmp.Or(a.Name, username(a)),
		Summary:        a.Bio,
		Image:          a.AvatarURL,
		Verified:       a.Verified,
		Bot:            a.Bot,
		FollowersCount: a.FollowersCount,
		FriendsCount:   a.FollowingCount,
		StatusesCount:  a.PostsCount,
		ListedCount:    a.ListedCount,
	}
	if number, ok := strings.CutPrefix(a.ID, twitterPrefix); ok {
		actor.ID = "id:twitter.com:" + number
		if a.Handle != "" {
			actor.Link = "http://www.twitter.com/" + a.Handle
		}
	}
	if a.Location != "" {
		actor.Location = gnipThing{ObjectType: "place", DisplayName: a.Location}
	}
	return actor
}

func gnipPlaceOf(p *post.Place) *gnipPlace {
	if p == nil {
		return nil
	}
	place := &gnipPlace{ObjectType: "place", DisplayName: cmp.Or(p.FullName, p.Name), Name: p.Name, Country: p.Country}
	if p.ID != "" {
		place.Link = "https://api.twitter.com/1.1/geo/id/" + p.ID + ".json" // Gnip gave a place's id nowhere else
	}
	if b := p.BBox; b != nil {
		west, south, east, north := b[0], b[1], b[2], b[3]
		ring := [4][2]float64{{west, south}, {west, north}, {east, north}, {east, south}}
		place.Geo = &gnipPolygon{Type: "Polygon", Coordinates: [1][4][2]float64{ring}}
	}
	return place
}

// appendGnipRules adds the matching rules to an open object, and closes it.
func appendGnipRules(dst, encoded []byte) []byte {
	var rules []native.MatchingRule
	list := slices.Concat([]byte("["), encoded, []byte("]"))
	_ = json.Unmarshal(list, &rules) // the matcher wrote them
	dst = append(dst, `,"matching_rules":[`...)
	for i, r := range rules {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, `{"tag":`...)
		if r.Tag == "" {
			dst = append(dst, "null"...)
		} else {
			dst = input.AppendString(dst, r.Tag)
		}
		// Gnip's id is a 64-bit number, so a rule with any other id has only id_str.
		if isNumber(r.ID) {
			dst = append(dst, `,"id":`...)
			dst = append(dst, r.ID...)
		}
		dst = append(dst, `,"id_str":`...)
		dst = input.AppendString(dst, r.ID)
		dst = append(dst, '}')
	}
	return append(dst, "]}"...)
}
