package network

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/post"
)

// unknownAuthor stands in when X was not asked for the author_id field.
const unknownAuthor = "twitter:unknown"

// xMessage is a line of a stream of X's API v2, or a page of results. X is renaming "tweet" to "post"; both are read.
type xMessage struct {
	Data     jsontext.Value `json:"data"`
	Includes struct {
		Users  []*xUser      `json:"users"`
		Tweets []*xTweet     `json:"tweets"`
		Posts  []*xTweet     `json:"posts"`
		Media  []*tweetMedia `json:"media"`
		Places []*xPlace     `json:"places"`
		Polls  []*tweetPoll  `json:"polls"`
	} `json:"includes"`
	Meta jsontext.Value `json:"meta"`

	// A post may also stand alone, and so does each result of a batch compliance job.
	ID        verbatim `json:"id"`
	Text      *string  `json:"text"`
	Action    string   `json:"action"`
	Reason    string   `json:"reason"`
	CreatedAt verbatim `json:"created_at"`
}

// xTweet is a post of API v2. It also has the fields that archiving tools such as twarc copy in from "includes".
type xTweet struct {
	ID verbatim `json:"id"`
	xContent
	NoteTweet      *xContent   `json:"note_tweet"`
	NotePost       *xContent   `json:"note_post"`
	AuthorID       verbatim    `json:"author_id"`
	Author         *xUser      `json:"author"`
	CreatedAt      string      `json:"created_at"`
	Lang           string      `json:"lang"`
	Source         string      `json:"source"`
	ConversationID verbatim    `json:"conversation_id"`
	ReplyToUserID  verbatim    `json:"in_reply_to_user_id"`
	ReplyToUser    *xUser      `json:"in_reply_to_user"`
	Sensitive      lenientBool `json:"possibly_sensitive"`
	Labels         *labelList  `json:"labels"`
	Withheld       *xWithheld  `json:"withheld"`
	// Type is set in a reference.
	Type            string     `json:"type"`
	ReferencedTweet []*xTweet  `json:"referenced_tweets"`
	ReferencedPosts []*xTweet  `json:"referenced_posts"`
	TweetHistory    []verbatim `json:"edit_history_tweet_ids"`
	PostHistory     []verbatim `json:"edit_history_post_ids"`
	Attachments     struct {
		MediaKeys []string     `json:"media_keys"`
		Media     []tweetMedia `json:"media"`
		PollIDs   []verbatim   `json:"poll_ids"`
		Poll      tweetPoll    `json:"poll"`
	} `json:"attachments"`
	Geo struct {
		PlaceID     string   `json:"place_id"`
		Coordinates geoPoint `json:"coordinates"`
		xPlace
	} `json:"geo"`
}

type xWithheld struct {
	Countries countries   `json:"country_codes"`
	Copyright lenientBool `json:"copyright"`
}

type xContent struct {
	Text     *string        `json:"text"`
	Entities *tweetEntities `json:"entities"`
}

type xUser struct {
	ID          verbatim    `json:"id"`
	Username    string      `json:"username"`
	Name        string      `json:"name"`
	Description string      `json:"description"`
	Location    string      `json:"location"`
	Avatar      string      `json:"profile_image_url"`
	Verified    bool        `json:"verified"`
	Protected   lenientBool `json:"protected"`
	Bot         lenientBool `json:"bot"`
	Withheld    xWithheld   `json:"withheld"`
	Metrics     struct {
		Followers count `json:"followers_count"`
		Following count `json:"following_count"`
		Tweets    count `json:"tweet_count"`
		Posts     count `json:"post_count"`
		Listed    count `json:"listed_count"`
	} `json:"public_metrics"`
}

type xPlace struct {
	tweetPlace
	Geo struct {
		BBox []float64 `json:"bbox"`
	} `json:"geo"`
}

// xIncludes finds the objects that a message's posts refer to.
type xIncludes struct {
	users  map[verbatim]*xUser
	tweets map[verbatim]*xTweet
	media  map[string]*tweetMedia
	places map[string]*xPlace
	polls  map[verbatim]*tweetPoll
	budget *memoryBudget
	// withheld collects the marks of the post that is being converted.
	withheld withholdings
}

func index[K comparable, T any](all []*T, key func(*T) K) map[K]*T {
	byKey := map[K]*T{}
	for _, element := range all {
		if element != nil {
			byKey[key(element)] = element
		}
	}
	return byKey
}

func (d *Decoder) x(data []byte) error {
	var m xMessage
	if err := unmarshal(data, &m); err != nil {
		return err
	}
	in := &xIncludes{
		users:  index(m.Includes.Users, func(u *xUser) verbatim { return u.ID }),
		tweets: index(append(m.Includes.Tweets, m.Includes.Posts...), func(t *xTweet) verbatim { return t.ID }),
		media:  index(m.Includes.Media, func(m *tweetMedia) string { return m.key }),
		places: index(m.Includes.Places, func(p *xPlace) string { return p.ID }),
		polls:  index(m.Includes.Polls, func(p *tweetPoll) verbatim { return p.ID }),
		budget: &d.budget,
	}
	switch {
	case m.Data.Kind() == '{':
		return d.xObject(m.Data, data, in)
	case m.Data.Kind() == '[':
		return d.each(m.Data, func(element []byte) error { return d.xObject(element, element, in) })
	case m.Text != nil:
		return d.xObject(data, data, in)
	case m.Action == "delete" && m.ID.isNumber():
		d.emit(d.batchResult(&m))
	case d.twitterNotice(data):
	case m.Action != "" && m.ID.isNumber(), m.Meta != nil && m.ID == "":
		d.emit(Event{})
	default:
		return errors.New(`"data" is missing`)
	}
	return nil
}

// xObject reads one value of "data".
func (d *Decoder) xObject(data, original []byte, in *xIncludes) error {
	var t struct {
		xTweet
		Username   string `json:"username"`
		TweetCount count  `json:"tweet_count"`
	}
	err := unmarshal(data, &t)
	switch {
	case t.Text == nil && t.ID == "" && d.twitterNotice(data):
	case err != nil:
		return err
	case t.Text == nil && (t.Username != "" || t.TweetCount.n != nil):
		d.emit(Event{}) // a page of users or of counts
	case !t.ID.isNumber():
		return errors.New(`a post's "id" is missing, or is not a whole number`)
	case t.Text == nil:
		return fmt.Errorf(`post %s has no "text"`, t.ID)
	default:
		in.withheld = nil
		p := in.post(&t.xTweet, 0)
		d.emit(tweetEvent(p, original, in.withheld))
	}
	return nil
}

func (in *xIncludes) author(id verbatim, joined *xUser) post.Author {
	u := cmp.Or(in.users[id], joined, &xUser{})
	return post.Author{
		ID:             twitterID(cmp.Or(id, u.ID)),
		Handle:         u.Username,
		Name:           u.Name,
		Bio:            u.Description,
		Location:       u.Location,
		AvatarURL:      u.Avatar,
		Verified:       u.Verified,
		Bot:            bool(u.Bot),
		FollowersCount: u.Metrics.Followers.n,
		FollowingCount: u.Metrics.Following.n,
		PostsCount:     cmp.Or(u.Metrics.Tweets.n, u.Metrics.Posts.n),
		ListedCount:    u.Metrics.Listed.n,
	}
}

// post converts t, which lies depth references away from a post in "data".
func (in *xIncludes) post(t *xTweet, depth int) *post.Post {
	content := &t.xContent
	if note := cmp.Or(t.NoteTweet, t.NotePost); note != nil && note.Text != nil {
		content = note
	}
	p := &post.Post{
		ID:             twitterID(t.ID),
		Author:         in.author(t.AuthorID, t.Author),
		Text:           tweetText(*content.Text),
		CreatedAt:      parseTime(t.CreatedAt),
		Langs:          languages(t.Lang),
		App:            t.Source,
		ConversationID: twitterID(t.ConversationID),
		Geo:            t.Geo.Coordinates.lonLat(),
	}
	p.Author.ID = cmp.Or(p.Author.ID, unknownAuthor)
	p.URL = tweetURL(p.Author.Handle, t.ID)
	user := cmp.Or(in.users[t.AuthorID], t.Author, &xUser{})
	if user.Protected {
		p.Visibility = post.Followers
	}
	withheld := cmp.Or(t.Withheld, &xWithheld{})
	in.withheld.add(p, withheld.Countries, user.Withheld.Countries, bool(withheld.Copyright))
	setLabels(p, *cmp.Or(t.Labels, &labelList{}), t.Sensitive)
	content.Entities.fill(p)
	in.attach(p, t)
	in.budget.add(t.items(content, p), textBytes(p))
	noteEdit(p, slices.Concat(t.TweetHistory, t.PostHistory))

	// A post has one reference of each type. Following more would let a small message unfold without bound.
	references := index(slices.Concat(t.ReferencedTweet, t.ReferencedPosts), func(r *xTweet) string { return r.Type })
	// Two steps reach the post that a reposted post quotes.
	resolve := func(r *xTweet) *post.Post {
		if whole := cmp.Or(in.tweets[r.ID], r); whole.Text != nil && depth < 2 && in.budget.err() == nil {
			return in.post(whole, depth+1)
		}
		return nil
	}
	if r := references["replied_to"]; r != nil && r.ID.isNumber() {
		if whole := resolve(r); whole != nil && whole.Author.ID != unknownAuthor {
			p.ReplyTo = refTo(whole)
		} else {
			p.ReplyTo = parentRef(twitterID(r.ID), t.Entities.mentioned(in.author(t.ReplyToUserID, t.ReplyToUser)))
		}
	}
	if r := references["quoted"]; r != nil && r.ID.isNumber() {
		p.QuoteOf = &post.Ref{ID: twitterID(r.ID), Post: resolve(r)}
	}
	if r := references["retweeted"]; r != nil && r.ID.isNumber() {
		if whole := resolve(r); whole != nil {
			retweet(p, whole)
		} else {
			p.RepostOf = &post.Ref{ID: twitterID(r.ID)}
		}
	}
	return p
}

// items counts the entries of the lists that were gone through to make p, repeats included.
func (t *xTweet) items(content *xContent, p *post.Post) int {
	count := len(t.Attachments.MediaKeys) + len(t.ReferencedTweet) + len(t.ReferencedPosts) + len(t.TweetHistory) +
		len(t.PostHistory)
	if p.Poll != nil {
		count += len(p.Poll.Options)
	}
	return count + content.Entities.items()
}

// textBytes is the size of those texts of a post that are copied each time that it is made.
func textBytes(p *post.Post) int {
	return len(p.Text) + len(p.URL) + len(p.Author.ID) + len(p.ConversationID)
}

// attach gives p its media, its poll and its place.
func (in *xIncludes) attach(p *post.Post, t *xTweet) {
	for i, key := range distinct(slices.Clone(t.Attachments.MediaKeys), func(key string) string { return key }) {
		m := in.media[key]
		if m == nil && i < len(t.Attachments.Media) {
			m = &t.Attachments.Media[i]
		}
		p.Media = append(p.Media, cmp.Or(m, &tweetMedia{}).media())
	}
	p.Poll = t.Attachments.Poll.poll()
	if ids := t.Attachments.PollIDs; len(ids) > 0 && in.polls[ids[0]] != nil {
		p.Poll = in.polls[ids[0]].poll()
	}
	if t.Geo.PlaceID != "" {
		place := *cmp.Or(in.places[t.Geo.PlaceID], &t.Geo.xPlace)
		var bounds *[4]float64
		if b := place.Geo.BBox; len(b) == 4 {
			bounds = box(b[0], b[1], b[2], b[3])
		}
		place.ID = t.Geo.PlaceID
		p.Place = place.place(bounds)
	}
}
