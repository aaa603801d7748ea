package network

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/millrace/millrace/post"
)

// gnipActivity is a post in JSON Activity Streams 1.0, as Gnip sent it.
type gnipActivity struct {
	ID         gnipID `json:"id"`
	Verb       string `json:"verb"`
	PostedTime string `json:"postedTime"`
	Link       string `json:"link"`
	gnipContent
	Long  *gnipContent `json:"long_object"`
	Actor struct {
		ID       gnipID `json:"id"`
		Username string `json:"preferredUsername"`
		Name     string `json:"displayName"`
		Summary  string `json:"summary"`
		Image    string `json:"image"`
		Location struct {
			Name string `json:"displayName"`
		} `json:"location"`
		Verified  bool        `json:"verified"`
		Protected lenientBool `json:"protected"`
		Bot       lenientBool `json:"bot"`
		Followers count       `json:"followersCount"`
		Friends   count       `json:"friendsCount"`
		Statuses  count       `json:"statusesCount"`
		Listed    count       `json:"listedCount"`
	} `json:"actor"`
	Generator struct {
		Name string `json:"displayName"`
	} `json:"generator"`
	Lang     string   `json:"twitter_lang"`
	Geo      geoPoint `json:"geo"`
	Location *struct {
		Name     string   `json:"name"`
		FullName string   `json:"displayName"`
		Country  string   `json:"twitter_country_code"`
		Link     string   `json:"link"`
		Geo      geoShape `json:"geo"`
	} `json:"location"`
	InReplyTo struct {
		Link string `json:"link"`
	} `json:"inReplyTo"`
	Object      *gnipActivity `json:"object"`
	Quoted      *gnipActivity `json:"twitter_quoted_status"`
	EditHistory tweetEdits    `json:"edit_history"`
	Sensitive   lenientBool   `json:"possibly_sensitive"`
	Labels      labelList     `json:"labels"`
	// These two are in compliance activities.
	WithheldIn *countries `json:"withheldInCountries"`
	UpTo       gnipTarget `json:"target"`
	Gnip       struct {
		URLs     []gnipURL `json:"urls"`
		Language struct {
			Value string `json:"value"`
		} `json:"language"`
	} `json:"gnip"`
}

type gnipTarget struct {
	ID gnipID `json:"up_to_id"`
}

type gnipContent struct {
	Body             string         `json:"body"`
	Entities         *tweetEntities `json:"twitter_entities"`
	ExtendedEntities *tweetEntities `json:"twitter_extended_entities"`
}

type gnipURL struct {
	URL         string `json:"url"`
	ExpandedURL string `json:"expanded_url"`
	Status      count  `json:"expanded_status"`
	Title       string `json:"expanded_url_title"`
	Description string `json:"expanded_url_description"`
}

// gnipID is a URI that ends in Twitter's number. The host in it has changed over time.
type gnipID string

func (id gnipID) number() verbatim { return verbatim(id[strings.LastIndexByte(string(id), ':')+1:]) }

func (id gnipID) twitter() string { return twitterID(id.number()) }

func (d *Decoder) gnip(data []byte) error {
	var a gnipActivity
	if err := unmarshal(data, &a); err != nil {
		return err
	}
	if a.Verb == "" && a.ID == "" && d.twitterNotice(data) {
		return nil
	}
	if a.Verb != "" && a.Verb != "post" && a.Verb != "share" {
		kind, reason, _ := noticeEffect(a.Verb)
		id := a.ID.twitter()
		if a.Object != nil {
			id = cmp.Or(a.Object.ID.twitter(), id)
		}
		if kind == UserGeoScrubbed {
			id = cmp.Or(a.Actor.ID.twitter(), id)
		}
		if kind != Skipped && id == "" {
			return errors.New(`"object" has no id`)
		}
		d.emit(withScope(Event{Kind: kind, Reason: reason, ID: id}, a.WithheldIn, a.UpTo.ID.number()))
		return nil
	}
	expansions := map[string]gnipURL{}
	for _, u := range a.Gnip.URLs {
		expansions[u.URL] = u
	}
	p := a.post(expansions)
	switch {
	case p.ID == "":
		return errors.New(`"id" is missing, or does not end in a post's number`)
	case p.Author.ID == "":
		return errors.New(`"actor" is missing, or has no id`)
	}
	d.emit(tweetEvent(p, data, nil))
	return nil
}

// post converts a. It takes the expanded links of the outermost activity, which cover the posts inside it.
func (a *gnipActivity) post(expansions map[string]gnipURL) *post.Post {
	actor := &a.Actor
	content := cmp.Or(a.Long, &a.gnipContent)
	p := &post.Post{
		ID:        a.ID.twitter(),
		URL:       a.Link,
		Text:      tweetText(cmp.Or(content.Body, a.Body)),
		CreatedAt: parseTime(a.PostedTime),
		Langs:     languages(cmp.Or(a.Lang, a.Gnip.Language.Value)),
		App:       a.Generator.Name,
		Geo:       a.Geo.latLon(),
		Author: post.Author{
			ID:             actor.ID.twitter(),
			Handle:         actor.Username,
			Name:           actor.Name,
			Bio:            actor.Summary,
			Location:       actor.Location.Name,
			AvatarURL:      actor.Image,
			Verified:       actor.Verified,
			Bot:            bool(actor.Bot),
			FollowersCount: actor.Followers.n,
			FollowingCount: actor.Friends.n,
			PostsCount:     actor.Statuses.n,
			ListedCount:    actor.Listed.n,
		},
	}
	if actor.Protected {
		p.Visibility = post.Followers
	}
	setLabels(p, a.Labels, a.Sensitive)
	content.Entities.fill(p)
	content.ExtendedEntities.fillMedia(p)
	if content.Entities == nil {
		p.Links = slices.Grow(p.Links, len(a.Gnip.URLs))
		for _, u := range a.Gnip.URLs {
			p.Links = append(p.Links, post.Link{URL: u.URL})
		}
		dedupeEntities(p)
	}
	for i := range p.Links {
		u := expansions[p.Links[i].URL]
		unwind(&p.Links[i], post.Link{
			URL:         u.ExpandedURL,
			Status:      u.Status.httpStatus(),
			Title:       u.Title,
			Description: u.Description,
		})
	}
	if l := a.Location; l != nil {
		_, file := path.Split(l.Link)
		place := tweetPlace{ID: strings.TrimSuffix(file, ".json"), Name: l.Name, FullName: l.FullName, Country: l.Country}
		p.Place = place.place(l.Geo.Coordinates.box)
	}
	noteEdit(p, a.EditHistory.IDs)

	// The link is …/HANDLE/statuses/NUMBER.
	rest, number := path.Split(a.InReplyTo.Link)
	rest, _ = path.Split(strings.TrimSuffix(rest, "/"))
	if rest != "" && verbatim(number).isNumber() {
		_, handle := path.Split(strings.TrimSuffix(rest, "/"))
		p.ReplyTo = parentRef(twitterID(verbatim(number)), content.Entities.mentioned(post.Author{Handle: handle}))
	}
	if a.Verb == "share" && a.Object != nil {
		a.Object.Quoted = cmp.Or(a.Object.Quoted, a.Quoted)
		retweet(p, a.Object.post(expansions))
	} else if a.Quoted != nil {
		p.QuoteOf = refTo(a.Quoted.post(expansions))
	}
	if r := p.ReplyTo; r != nil && r.Post != nil && strings.EqualFold(r.Post.Author.Handle, p.Author.Handle) {
		r.Post.Author.ID = p.Author.ID
	}
	return p
}
