package network

import (
	"cmp"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/post"
)

// twitterStatus is a post of Twitter v1.1, which PowerTrack calls its original format.
type twitterStatus struct {
	ID, IDStr, CreatedAt verbatim
	twitterContent
	Extended     *twitterContent
	User         *twitterUser
	Lang, Source string
	Scopes       struct {
		Followers *bool `json:"followers"`
	}
	EditHistory                  tweetEdits
	Sensitive, WithheldCopyright bool
	Withheld                     countries

	Coordinates, Geo geoPoint
	Place            *struct {
		tweetPlace
		Bounds geoShape `json:"bounding_box"`
	}

	ReplyToID, ReplyToIDStr, ReplyToUserID, ReplyToUserIDStr, QuotedIDStr verbatim
	ReplyToHandle                                                         string
	Retweeted, Quoted                                                     *twitterStatus
}

func (s *twitterStatus) read(w *fieldReader) {
	w.object(func(name string) {
		switch name {
		case "id":
			s.ID = w.verbatim()
		case "id_str":
			s.IDStr = w.verbatim()
		case "created_at":
			s.CreatedAt = w.verbatim()
		case "extended_tweet":
			s.Extended = optional(w, (*twitterContent).read)
		case "user":
			s.User = optional(w, (*twitterUser).read)
		case "lang":
			s.Lang = w.string()
		case "source":
			s.Source = w.string()
		case "possibly_sensitive":
			s.Sensitive = w.Raw() == "true"
		case "withheld_in_countries":
			s.Withheld = countriesIn(w.Raw())
		case "withheld_copyright":
			s.WithheldCopyright = w.Raw() == "true"
		case "scopes":
			unmarshalField(w, &s.Scopes)
		case "edit_history":
			unmarshalField(w, &s.EditHistory)
		case "coordinates":
			unmarshalField(w, &s.Coordinates)
		case "geo":
			unmarshalField(w, &s.Geo)
		case "place":
			unmarshalField(w, &s.Place)
		case "in_reply_to_status_id":
			s.ReplyToID = w.verbatim()
		case "in_reply_to_status_id_str":
			s.ReplyToIDStr = w.verbatim()
		case "in_reply_to_user_id":
			s.ReplyToUserID = w.verbatim()
		case "in_reply_to_user_id_str":
			s.ReplyToUserIDStr = w.verbatim()
		case "in_reply_to_screen_name":
			s.ReplyToHandle = w.string()
		case "quoted_status_id_str":
			s.QuotedIDStr = w.verbatim()
		case "quoted_status":
			s.Quoted = optional(w, (*twitterStatus).read)
		case "retweeted_status":
			s.Retweeted = optional(w, (*twitterStatus).read)
		default:
			s.readField(name, w)
		}
	})
}

type twitterContent struct {
	Text, FullText             *string
	Entities, ExtendedEntities *tweetEntities
}

func (c *twitterContent) read(w *fieldReader) { w.object(func(name string) { c.readField(name, w) }) }

func (c *twitterContent) readField(name string, w *fieldReader) {
	switch name {
	case "text":
		c.Text = w.optionalString()
	case "full_text":
		c.FullText = w.optionalString()
	case "entities":
		c.Entities = optional(w, (*tweetEntities).read)
	case "extended_entities":
		c.ExtendedEntities = optional(w, (*tweetEntities).read)
	}
}

type twitterUser struct {
	post.Author
	protected bool
	withheld  countries
}

func (a *twitterUser) read(w *fieldReader) {
	var u struct {
		id, idStr                            verbatim
		followers, friends, statuses, listed count
	}
	w.object(func(name string) {
		switch name {
		case "id":
			u.id = w.verbatim()
		case "id_str":
			u.idStr = w.verbatim()
		case "screen_name":
			a.Handle = w.string()
		case "name":
			a.Name = w.string()
		case "description":
			a.Bio = w.string()
		case "location":
			a.Location = w.string()
		case "profile_image_url_https":
			a.AvatarURL = w.string()
		case "verified":
			a.Verified = w.Raw() == "true"
		case "protected":
			a.protected = w.Raw() == "true"
		case "withheld_in_countries":
			a.withheld = countriesIn(w.Raw())
		case "followers_count":
			u.followers = w.count()
		case "friends_count":
			u.friends = w.count()
		case "statuses_count":
			u.statuses = w.count()
		case "listed_count":
			u.listed = w.count()
		}
	})
	a.ID = twitterID(cmp.Or(u.idStr, u.id))
	a.FollowersCount = u.followers.n
	a.FollowingCount = u.friends.n
	a.PostsCount = u.statuses.n
	a.ListedCount = u.listed.n
}

type tweetPlace struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	FullName string `json:"full_name"`
	Country  string `json:"country_code"`
}

func (t tweetPlace) place(bounds *[4]float64) *post.Place {
	p := post.Place{ID: t.ID, Name: t.Name, FullName: t.FullName, Country: t.Country, BBox: bounds}
	if p == (post.Place{}) {
		return nil
	}
	return &p
}

type tweetEdits struct {
	IDs []verbatim `json:"edit_tweet_ids"`
}

// noteEdit records which post p replaces: on X an edit is a new post, with an id of its own.
func noteEdit(p *post.Post, history []verbatim) {
	for i := 1; i < len(history); i++ {
		if twitterID(history[i]) == p.ID && history[i-1].isNumber() {
			p.Meta = []byte(`{"edit_of":"` + twitterID(history[i-1]) + `"}`)
		}
	}
}

func (d *Decoder) twitter(data []byte) error {
	if err := input.CheckParts(data); err != nil {
		return err
	}
	var s twitterStatus
	w := &d.fieldReader
	w.Reset(string(data))
	s.read(w)
	var err error
	// The walk has validated nearly everything. The slower checks run only to explain a failure.
	if !w.ended() || w.Deepest() > input.MaxNesting || !utf8.Valid(data) {
		if err = input.CheckJSON(data); err != nil {
			return err
		}
		err = cmp.Or(unmarshal(data, new(jsontext.Value)), explainJSONError(data, w.Err()))
	}
	if s.Text == nil && s.FullText == nil && d.twitterNotice(data) {
		return nil
	}
	if err != nil {
		return err
	}
	var withheld withholdings
	p := s.post(&withheld)
	switch {
	case p.ID == "":
		return errors.New(`"id_str" is missing, or is not a whole number`)
	case p.Author.ID == "":
		return errors.New(`"user" is missing, or has no id`)
	case s.Text == nil && s.FullText == nil:
		return errors.New(`"text" is missing`)
	}
	d.emit(tweetEvent(p, data, withheld))
	return nil
}

func (s *twitterStatus) post(withheld *withholdings) *post.Post {
	id := cmp.Or(s.IDStr, s.ID)
	user := cmp.Or(s.User, &twitterUser{})
	p := &post.Post{
		ID:        twitterID(id),
		URL:       tweetURL(user.Handle, id),
		CreatedAt: s.createdAt(),
		Langs:     languages(s.Lang),
		App:       anchorText(s.Source),
		Author:    user.Author,
		Geo:       cmp.Or(s.Coordinates.lonLat(), s.Geo.latLon()),
		Nullcast:  s.Scopes.Followers != nil && !*s.Scopes.Followers,
	}
	if user.protected {
		p.Visibility = post.Followers
	}
	withheld.add(p, s.Withheld, user.withheld, s.WithheldCopyright)
	setLabels(p, nil, lenientBool(s.Sensitive))
	content := cmp.Or(s.Extended, &s.twitterContent)
	if text := cmp.Or(content.FullText, content.Text, s.Text); text != nil {
		p.Text = tweetText(*text)
	}
	content.Entities.fill(p)
	content.ExtendedEntities.fillMedia(p)
	s.Entities.fillPoll(p)
	if s.Place != nil {
		p.Place = s.Place.place(s.Place.Bounds.Coordinates.box)
	}
	noteEdit(p, s.EditHistory.IDs)

	if id := twitterID(cmp.Or(s.ReplyToIDStr, s.ReplyToID)); id != "" {
		to := post.Author{ID: twitterID(cmp.Or(s.ReplyToUserIDStr, s.ReplyToUserID)), Handle: s.ReplyToHandle}
		p.ReplyTo = parentRef(id, to)
	}
	switch {
	case s.Retweeted != nil:
		// A repost of a quote repeats the quoted post at its root, and REST has it only there or only inside.
		s.Retweeted.Quoted = cmp.Or(s.Retweeted.Quoted, s.Quoted)
		retweet(p, s.Retweeted.post(withheld))
	case s.Quoted != nil:
		p.QuoteOf = refTo(s.Quoted.post(withheld))
	case s.QuotedIDStr.isNumber():
		p.QuoteOf = &post.Ref{ID: twitterID(s.QuotedIDStr)}
	}
	return p
}

func (s *twitterStatus) createdAt() time.Time {
	if t, err := time.Parse(time.RubyDate, string(s.CreatedAt)); err == nil && t.Year() > 1 && t.Year() < 9999 {
		return t.UTC()
	}
	return parseTime(s.CreatedAt)
}

// anchorText reads the name of an app, which Twitter sends as a link to it.
func anchorText(source string) string {
	if _, rest, ok := strings.Cut(source, ">"); ok && strings.HasPrefix(source, "<a") {
		return tweetText(strings.TrimSuffix(rest, "</a>"))
	}
	return source
}
