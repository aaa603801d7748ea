package network

import (
	"bytes"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// formatOwningField returns the format that alone has a field of this name, in lower case, at the top of a record.
func formatOwningField(name string) Format {
	switch name {
	case "id_str", "retweet_count", "retweeted_status", "extended_tweet", "in_reply_to_status_id",
		"in_reply_to_status_id_str":
		return Twitter
	case "edit_history_tweet_ids", "edit_history_post_ids", "referenced_tweets", "referenced_posts", "public_metrics",
		"reply_settings", "__twarc":
		return X
	case "objecttype", "postedtime", "twitter_entities", "gnip":
		return Gnip
	case "time_us":
		return Jetstream
	case "spoiler_text", "in_reply_to_account_id", "media_attachments", "reblog":
		return Mastodon
	}
	return ""
}

// formatHinted returns the format that a field suggests. An app may use these names too, so they count only where
// there is no author.
func formatHinted(name string) Format {
	switch name {
	case "data", "includes", "action", "errors":
		return X
	case "verb":
		return Gnip
	case "$type", "did":
		return Jetstream
	case "event", "account":
		return Mastodon
	case "user":
		return Twitter
	case "statuses", "results", "ordereditems":
		return list
	}
	if isNotice(name) {
		return Twitter
	}
	return ""
}

// These shapes are detected, but are no formats that a user can name.
const (
	// list is a record that only holds others: an array, or a page of a search or of an outbox.
	list Format = "list"

	twitterArchive Format = "Twitter's archive"
	activityPub    Format = "ActivityPub"
	getStream      Format = "GetStream"
)

var errGetStream = errors.New(`its activities are not read; rename "actor" to "author", "time" to "created_at", ` +
	`and the field that has the words to "text"`)

// family returns the format that a shape belongs to.
func (f Format) family() Format {
	switch f {
	case twitterArchive:
		return Twitter
	case activityPub:
		return Mastodon
	default:
		return f
	}
}

// detect names a record's format from its top-level fields, and stops at the first that settles it.
// For a list it also returns the array.
func (d *Decoder) detect(data []byte) (f Format, elements []byte) {
	switch start := bytes.TrimSpace(data); {
	case bytes.HasPrefix(start, []byte("<")):
		return Feed, nil
	case bytes.HasPrefix(start, []byte("[")):
		return list, data
	}
	d.input = *bytes.NewBuffer(data)
	d.fields.Reset(&d.input, lenient)
	if token, err := d.fields.ReadToken(); err != nil || token.Kind() != '{' {
		return Native, nil
	}
	var hinted Format
	var hasAuthor, hasText, hasID, countsResults bool
	// Gnip's actor is an object, where those of ActivityPub and GetStream are strings.
	var namesActor, hasVerb, hasObject bool
	for d.fields.PeekKind() == '"' {
		token, err := d.fields.ReadToken()
		if err != nil {
			break
		}
		name := strings.ToLower(token.String())
		if f := formatOwningField(name); f != "" {
			return f, nil
		}
		value, err := d.fields.ReadValue()
		hint := formatHinted(name)
		switch {
		case name == "version" && bytes.Contains(value, []byte("jsonfeed.org")), name == "items" && err != nil:
			return Feed, nil
		case name == "tweet" && value.Kind() == '{' && bytes.Contains(value, []byte(`"id_str"`)):
			hint = twitterArchive
		case name == "items" && value.Kind() == '[':
			hint = Feed
		case name == "error" && value.Kind() == '"':
			hint = Mastodon
		case name == "meta":
			countsResults = bytes.Contains(value, []byte(`"result_count"`))
		case name == "user" && !bytes.Contains(value, []byte(`"screen_name"`)), hint == list && value.Kind() != '[':
			hint = ""
		case hint == list, name == "data" && value.Kind() == '[' && startsNative(value):
			hint = list
			elements = data[int(d.fields.InputOffset())-len(value):][:len(value)]
		}
		if hinted == "" || hint == Jetstream || name == "data" {
			hinted = hint
		}
		hasAuthor = hasAuthor || name == "author"
		namesActor = namesActor || name == "actor" && value.Kind() == '"'
		hasVerb = hasVerb || name == "verb"
		hasObject = hasObject || name == "object"
		hasID = hasID || name == "id"
		hasText = hasText || name == "text" || name == "full_text"
		if name == "user" && hint != "" && !hasAuthor {
			return Twitter, nil
		}
	}
	switch {
	case namesActor && hasVerb && !hasAuthor:
		return getStream, nil
	case namesActor && hasObject && !hasAuthor && !hasText:
		return activityPub, nil
	case hasAuthor || hasText || hinted == "" && (hasID || !countsResults):
		return Native, nil
	case hinted == "":
		return X, nil // a page with no results
	}
	return hinted, elements
}

// startsNative reports whether a list's first element is a native post, which has an author where X's have an author_id.
func startsNative(elements []byte) bool {
	var first struct {
		Author   jsontext.Value `json:"author,case:ignore"`
		AuthorID jsontext.Value `json:"author_id"`
	}
	values := jsontext.NewDecoder(bytes.NewBuffer(elements), lenient)
	_, _ = values.ReadToken() // the opening bracket
	value, err := values.ReadValue()
	return err == nil && unmarshal(value, &first) == nil && first.Author != nil && first.AuthorID == nil
}
