package output

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/post"
)

// XFields is what a reader of X's filtered stream has asked for, as a set of xFieldNames.
type XFields uint64

// xFieldNames are the fields and expansions that Millrace can fill in. There may be up to 64.
var xFieldNames = map[string]string{
	"tweet.fields": "attachments author_id conversation_id created_at display_text_range entities geo " +
		"in_reply_to_user_id labels lang note_tweet possibly_sensitive public_metrics referenced_tweets " +
		"reply_settings source",
	"expansions": "attachments.media_keys attachments.poll_ids author_id entities.mentions.username geo.place_id " +
		"in_reply_to_user_id referenced_tweets.id referenced_tweets.id.attachments.media_keys " +
		"referenced_tweets.id.author_id",
	"user.fields":  "bot description location profile_image_url protected public_metrics verified",
	"media.fields": "alt_text url",
	"place.fields": "country_code geo name",
}

type xField struct{ parameter, name string }

var xFieldBits = func() map[xField]XFields {
	bits := map[xField]XFields{}
	for parameter, names := range xFieldNames {
		for name := range strings.FieldsSeq(names) {
			next := len(bits)
			bits[xField{parameter, name}] = 1 << next
		}
	}
	return bits
}()

// ParseXFields reads a request's query. It passes over names that it does not know, as X leaves out a field that a
// post lacks.
func ParseXFields(query url.Values) (fields XFields) {
	for parameter, lists := range query {
		if parameter == "post.fields" { // X is renaming tweets to posts
			parameter = "tweet.fields"
		}
		for name := range strings.SplitSeq(strings.Join(lists, ","), ",") {
			name = strings.Replace(strings.TrimSpace(name), "_post", "_tweet", 1)
			fields |= xFieldBits[xField{parameter, name}]
		}
	}
	return fields
}

// String names the set, within this process.
func (f XFields) String() string { return "x" + strconv.FormatUint(uint64(f), 36) }

func (f XFields) has(parameter, name string) bool { return f&xFieldBits[xField{parameter, name}] != 0 }
func (f XFields) tweet(name string) bool          { return f.has("tweet.fields", name) }
func (f XFields) expands(name string) bool        { return f.has("expansions", name) }

type xLine struct {
	Data     *xTweet   `json:"data"`
	Includes xIncludes `json:"includes,omitzero"`
}

type xTweet struct {
	ID                string         `json:"id"`
	Text              string         `json:"text"`
	EditHistory       []string       `json:"edit_history_tweet_ids"`
	AuthorID          string         `json:"author_id,omitzero"`
	CreatedAt         string         `json:"created_at,omitzero"`
	ConversationID    string         `json:"conversation_id,omitzero"`
	InReplyToUserID   string         `json:"in_reply_to_user_id,omitzero"`
	Lang              string         `json:"lang,omitzero"`
	Source            string         `json:"source,omitzero"`
	ReplySettings     string         `json:"reply_settings,omitzero"`
	PossiblySensitive *bool          `json:"possibly_sensitive,omitzero"`
	Labels            []string       `json:"labels,omitempty"`
	DisplayTextRange  []int          `json:"display_text_range,omitzero"`
	Referenced        []xReference   `json:"referenced_tweets,omitzero"`
	Entities          xEntities      `json:"entities,omitzero"`
	Note              xNote          `json:"note_tweet,omitzero"`
	Attachments       xAttachments   `json:"attachments,omitzero"`
	Geo               xGeo           `json:"geo,omitzero"`
	PublicMetrics     jsontext.Value `json:"public_metrics,omitzero"`
}

type xReference struct {
	Type string `json:"type"`
	ID   string `json:"id"`
}

type xNote struct {
	Text     string    `json:"text"`
	Entities xEntities `json:"entities,omitzero"`
}

type xEntities struct {
	Hashtags []xEntity `json:"hashtags,omitzero"`
	Cashtags []xEntity `json:"cashtags,omitzero"`
	Mentions []xEntity `json:"mentions,omitzero"`
	URLs     []xEntity `json:"urls,omitzero"`
}

type xEntity struct {
	Start       int    `json:"start"`
	End         int    `json:"end"`
	Tag         string `json:"tag,omitzero"`
	Username    string `json:"username,omitzero"`
	URL         string `json:"url,omitzero"`
	ExpandedURL string `json:"expanded_url,omitzero"`
	DisplayURL  string `json:"display_url,omitzero"`
	UnwoundURL  string `json:"unwound_url,omitzero"`
	Status      int    `json:"status,omitzero"`
	Title       string `json:"title,omitzero"`
	Description string `json:"description,omitzero"`
}

type xAttachments struct {
	MediaKeys []string `json:"media_keys,omitzero"`
	PollIDs   []string `json:"poll_ids,omitzero"`
}

type xGeo struct {
	PlaceID string `json:"place_id,omitzero"`
	Point   xPoint `json:"coordinates,omitzero"`
}

type xPoint struct {
	Type string `json:"type"`
	// Coordinates has the longitude first.
	Coordinates [2]float64 `json:"coordinates"`
}

// XPost returns the start of a line of X's filtered stream, for AppendXLine to finish.
func XPost(p *post.Post, fields XFields) ([]byte, error) {
	line := xLine{Data: xTweetOf(p, fields), Includes: xIncludesOf(p, fields)}
	data, err := json.Marshal(&line, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, fmt.Errorf("encoding a post for X's stream: %w", err)
	}
	return AppendASCII(make([]byte, 0, len(data)), data[:len(data)-1]), nil
}

// AppendXLine appends what XPost returned, with the rules of a Head.
func AppendXLine(dst, start, rules []byte) []byte {
	dst = append(dst, start...)
	dst = append(dst, `,"matching_rules":[`...)
	dst = AppendASCII(dst, rules)
	return append(dst, "]}"...)
}

// AppendASCII appends JSON with every character outside ASCII escaped. Clients of X decode each chunk by itself,
// which garbles a character that spans two.
func AppendASCII(dst, encoded []byte) []byte {
	const digits = "0123456789abcdef"
	var units [2]uint16
	for _, r := range string(encoded) {
		if r < utf8.RuneSelf {
			dst = append(dst, byte(r))
			continue
		}
		for _, u := range utf16.AppendRune(units[:0], r) {
			dst = append(dst, '\\', 'u', digits[u>>12], digits[u>>8&15], digits[u>>4&15], digits[u&15])
		}
	}
	return dst
}

func xID(id string) string { return strings.TrimPrefix(id, twitterPrefix) }

// when returns value if the field was asked for, and otherwise the zero value, which is not written.
func when[T any](asked bool, value T) (otherwise T) {
	if asked {
		return value
	}
	return otherwise
}

// xNoMetrics is what X says of a post that is new. Programs read these without checking that they are there.
const xNoMetrics = `{"retweet_count":0,"reply_count":0,"like_count":0,` +
	`"quote_count":0,"bookmark_count":0,"impression_count":0}`

// xTweetOf converts a post. As on X, asking for an expansion also brings the field that it expands.
func xTweetOf(p *post.Post, f XFields) *xTweet {
	content := displayedPost(p)
	text := escapeText(cmp.Or(content.Text, content.Title))
	if content != p {
		text = "RT @" + escapeText(username(&content.Author)) + ": " + text
	}
	id := xID(p.ID)
	length := utf8.RuneCountInString(text)
	wantsAuthor := f.tweet("author_id") || f.expands("author_id") || f.expands("referenced_tweets.id.author_id")
	t := &xTweet{
		ID:                id,
		Text:              text,
		EditHistory:       xEditHistory(p),
		AuthorID:          when(wantsAuthor, xID(p.Author.ID)),
		CreatedAt:         when(f.tweet("created_at"), timestamp(p.CreatedAt)),
		ConversationID:    when(f.tweet("conversation_id"), cmp.Or(xID(p.ConversationID), when(p.ReplyTo == nil, id))),
		Lang:              when(f.tweet("lang"), cmp.Or(language(content), "und")),
		Source:            when(f.tweet("source"), p.App),
		ReplySettings:     when(f.tweet("reply_settings"), "everyone"),
		PossiblySensitive: when(f.tweet("possibly_sensitive"), new(isSensitive(p))),
		Labels:            when(f.tweet("labels"), p.Labels),
		DisplayTextRange:  when(f.tweet("display_text_range"), []int{0, length}),
		PublicMetrics:     when(f.tweet("public_metrics"), jsontext.Value(xNoMetrics)),
	}
	if r := p.ReplyTo; r != nil && r.Post != nil && (f.tweet("in_reply_to_user_id") || f.expands("in_reply_to_user_id")) {
		t.InReplyToUserID = xID(r.Post.Author.ID)
	}
	referenceTypes := [...]string{"replied_to", "retweeted", "quoted"} // in the order of Refs
	for i, ref := range p.Refs() {
		if ref != nil && (f.tweet("referenced_tweets") || f.expandsReferences()) {
			t.Referenced = append(t.Referenced, xReference{Type: referenceTypes[i], ID: xID(ref.ID)})
		}
	}
	if f.tweet("entities") || f.expands("entities.mentions.username") {
		t.Entities = xEntitiesOf(content, text)
	}
	if f.tweet("note_tweet") && length > 280 {
		t.Note = xNote{text, xEntitiesOf(content, text)}
	}
	if f.tweet("attachments") || f.expands("attachments.media_keys") ||
		f.expands("referenced_tweets.id.attachments.media_keys") {
		for i := range content.Media {
			t.Attachments.MediaKeys = append(t.Attachments.MediaKeys, xMediaKey(content, i))
		}
	}
	if content.Poll != nil && (f.tweet("attachments") || f.expands("attachments.poll_ids")) {
		t.Attachments.PollIDs = []string{xID(content.ID)}
	}
	if f.tweet("geo") || f.expands("geo.place_id") {
		if p.Place != nil {
			t.Geo.PlaceID = xPlaceID(p.Place)
		}
		if p.Geo != nil {
			t.Geo.Point = xPoint{"Point", [2]float64{p.Geo.Lon, p.Geo.Lat}}
		}
	}
	return t
}

// xEditHistory starts with the first version of a tweet, for which X gives each edit an id of its own.
func xEditHistory(p *post.Post) []string {
	var meta struct {
		EditOf string `json:"edit_of"`
	}
	if p.Meta != nil && strings.HasPrefix(p.ID, twitterPrefix) && json.Unmarshal(p.Meta, &meta) == nil && meta.EditOf != "" {
		return []string{xID(meta.EditOf), xID(p.ID)}
	}
	return []string{xID(p.ID)}
}

func (f XFields) expandsReferences() bool {
	return f.expands("referenced_tweets.id") || f.expands("referenced_tweets.id.author_id") ||
		f.expands("referenced_tweets.id.attachments.media_keys")
}

// xEntitiesOf gives the entities of v1.1, which Gnip's format has too, under the names of v2.
func xEntitiesOf(p *post.Post, text string) xEntities {
	rename := func(old []gnipEntity) (renamed []xEntity) {
		for _, e := range old {
			renamed = append(renamed, xEntity{
				Start:       e.Indices[0],
				End:         e.Indices[1],
				Tag:         e.Text,
				Username:    e.ScreenName,
				URL:         e.URL,
				ExpandedURL: e.ExpandedURL,
				DisplayURL:  e.DisplayURL,
			})
		}
		return renamed
	}
	old := gnipEntitiesOf(p, text)
	e := xEntities{rename(old.Hashtags), rename(old.Symbols), rename(old.Mentions), rename(old.URLs)}
	for i, link := range p.Links {
		u := &e.URLs[i]
		u.UnwoundURL = when(link.Status != 0, u.ExpandedURL)
		u.Status = link.Status
		u.Title = link.Title
		u.Description = link.Description
	}
	return e
}
