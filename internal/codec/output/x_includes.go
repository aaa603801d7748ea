package output

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/post"
)

// xIncludes holds what a line's expansions point at, as far as the post carries it.
type xIncludes struct {
	Users  []xUser   `json:"users,omitzero"`
	Tweets []*xTweet `json:"tweets,omitzero"`
	Media  []xMedia  `json:"media,omitzero"`
	Places []xPlace  `json:"places,omitzero"`
	Polls  []xPoll   `json:"polls,omitzero"`
}

type xUser struct {
	ID          string        `json:"id"`
	Name        string        `json:"name"`
	Username    string        `json:"username"`
	Description *string       `json:"description,omitzero"`
	Location    string        `json:"location,omitzero"`
	Image       string        `json:"profile_image_url,omitzero"`
	Protected   *bool         `json:"protected,omitzero"`
	Verified    *bool         `json:"verified,omitzero"`
	Bot         *bool         `json:"bot,omitzero"`
	Metrics     *xUserMetrics `json:"public_metrics,omitzero"`
}

type xUserMetrics struct {
	Followers int64 `json:"followers_count"`
	Following int64 `json:"following_count"`
	Tweets    int64 `json:"tweet_count"`
	Listed    int64 `json:"listed_count"`
}

type xMedia struct {
	Key  string `json:"media_key"`
	Type string `json:"type"`
	URL  string `json:"url,omitzero"`
	Alt  string `json:"alt_text,omitzero"`
}

type xPlace struct {
	ID       string   `json:"id"`
	FullName string   `json:"full_name"`
	Name     string   `json:"name,omitzero"`
	Country  string   `json:"country_code,omitzero"`
	Geo      xFeature `json:"geo,omitzero"`
}

type xFeature struct {
	Type       string     `json:"type"`
	BBox       [4]float64 `json:"bbox"`
	Properties struct{}   `json:"properties"`
}

type xPoll struct {
	ID      string    `json:"id"`
	Options []xOption `json:"options"`
}

type xOption struct {
	Position int    `json:"position"`
	Label    string `json:"label"`
	Votes    int    `json:"votes"`
}

// xIncludesOf puts the post's own author first, where many programs look for them.
func xIncludesOf(p *post.Post, f XFields) (in xIncludes) {
	content := displayedPost(p)
	if f.expands("author_id") || f.expands("referenced_tweets.id.author_id") {
		in.addUser(&p.Author, f)
	}
	if f.expands("attachments.media_keys") {
		in.addMedia(content, f)
	}
	for _, ref := range p.Refs() {
		if ref == nil || ref.Post == nil {
			continue
		}
		carried := ref.Post
		// A reply often carries no more of its parent than the author, which does not make a tweet.
		isWhole := carried.Text != "" || carried.Title != "" || carried.Media != nil
		included := slices.ContainsFunc(in.Tweets, func(t *xTweet) bool { return t.ID == xID(carried.ID) })
		if f.expandsReferences() && isWhole && !included {
			in.Tweets = append(in.Tweets, xTweetOf(carried, f))
		}
		mentioned := slices.ContainsFunc(content.Mentions, func(name string) bool {
			return strings.EqualFold(name, username(&carried.Author))
		})
		if f.expands("referenced_tweets.id.author_id") || ref == p.ReplyTo && f.expands("in_reply_to_user_id") ||
			mentioned && f.expands("entities.mentions.username") {
			in.addUser(&carried.Author, f)
		}
		if f.expands("referenced_tweets.id.attachments.media_keys") &&
			(carried != content || !f.expands("attachments.media_keys")) {
			in.addMedia(carried, f)
		}
	}
	if place := p.Place; place != nil && f.expands("geo.place_id") {
		in.Places = []xPlace{{
			ID:       xPlaceID(place),
			FullName: cmp.Or(place.FullName, place.Name),
			Name:     when(f.has("place.fields", "name"), place.Name),
			Country:  when(f.has("place.fields", "country_code"), place.Country),
		}}
		if place.BBox != nil && f.has("place.fields", "geo") {
			in.Places[0].Geo = xFeature{Type: "Feature", BBox: *place.BBox}
		}
	}
	if content.Poll != nil && f.expands("attachments.poll_ids") {
		in.Polls = []xPoll{{ID: xID(content.ID)}}
		for i, label := range content.Poll.Options {
			in.Polls[0].Options = append(in.Polls[0].Options, xOption{Position: i + 1, Label: label})
		}
	}
	return in
}

func (in *xIncludes) addUser(a *post.Author, f XFields) {
	id := xID(a.ID)
	if id == "" || slices.ContainsFunc(in.Users, func(u xUser) bool { return u.ID == id }) {
		return
	}
	asked := func(name string) bool { return f.has("user.fields", name) }
	count := func(n *int64) int64 { return *cmp.Or(n, new(int64)) }
	in.Users = append(in.Users, xUser{
		ID:          id,
		Name:        cmp.Or(a.Name, a.Handle, id),
		Username:    cmp.Or(a.Handle, id),
		Description: when(asked("description"), &a.Bio),
		Location:    when(asked("location"), a.Location),
		Image:       when(asked("profile_image_url"), a.AvatarURL),
		Protected:   when(asked("protected"), new(false)),
		Verified:    when(asked("verified"), &a.Verified),
		Bot:         when(asked("bot"), &a.Bot),
		Metrics: when(asked("public_metrics"), &xUserMetrics{
			Followers: count(a.FollowersCount),
			Following: count(a.FollowingCount),
			Tweets:    count(a.PostsCount),
			Listed:    count(a.ListedCount),
		}),
	})
}

func (in *xIncludes) addMedia(p *post.Post, f XFields) {
	for i, m := range p.Media {
		in.Media = append(in.Media, xMedia{
			Key:  xMediaKey(p, i),
			Type: cmp.Or(twitterMediaType(m.Type), "photo"),
			URL:  when(f.has("media.fields", "url"), m.URL),
			Alt:  when(f.has("media.fields", "alt_text"), m.Alt),
		})
	}
}

// xMediaKey is made up, in X's shape, as a post keeps no ids for its media.
func xMediaKey(p *post.Post, index int) string { return strconv.Itoa(index+1) + "_" + xID(p.ID) }

func xPlaceID(p *post.Place) string { return cmp.Or(xID(p.ID), p.FullName, p.Name) }

func twitterMediaType(kind string) string {
	switch kind {
	case "image":
		return "photo"
	case "gif":
		return "animated_gif"
	}
	return kind
}
