package network

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/post"
)

// ErrNoAuthor refuses a tweet from Twitter's archive, which names its author only in another file.
var ErrNoAuthor = errors.New("a tweet from Twitter's archive does not name its author; " +
	"give one with --author (?author= over HTTP), or give the millrace command the archive's whole zip file")

// ErrNoVisibility refuses an archive that may be a protected account's. It lists only recent changes to that setting.
var ErrNoVisibility = errors.New("this archive does not say whether the account is protected; " +
	"give --visibility public, or for a protected account --visibility followers")

// AssumedPublicWarning is for whoever stores posts that are [Event.AssumedPublic].
const AssumedPublicWarning = "tweets.js does not say whether its account is protected, so its posts were taken as public. " +
	`If it is protected, hide them now: PATCH /v1/users/{author} with {"private":true}; sending them again changes nothing. ` +
	"To say so beforehand, give --visibility followers or public (?visibility= over HTTP)"

// archivedTweet is a record of tweets.js, with what [TwitterArchive] adds from the archive's other files.
type archivedTweet struct {
	Tweet      map[string]jsontext.Value `json:"tweet"`
	User       *archiveUser              `json:"archive_user,omitzero"`
	Note       *archiveNote              `json:"archive_note,omitzero"`
	Visibility post.Visibility           `json:"archive_visibility,omitzero"`
}

type archiveUser struct {
	ID     string `json:"id_str"`
	Handle string `json:"screen_name,omitzero"`
	Name   string `json:"name,omitzero"`
}

// archiveNote is the whole of a long post, of which tweets.js has only the start.
type archiveNote struct {
	Text  string `json:"text"`
	Links []struct {
		Short    string `json:"shortUrl"`
		Expanded string `json:"expandedUrl"`
	} `json:"urls"`
}

// archivedTweet reads a record as v1.1, from which it differs in having no user, and strings for its numbers.
func (d *Decoder) archivedTweet(data []byte) error {
	var a archivedTweet
	if err := unmarshal(data, &a); err != nil {
		return err
	}
	switch {
	case a.Tweet == nil:
		return errors.New(`"tweet" is missing`)
	case a.Tweet["deleted_at"] != nil:
		d.emit(Event{})
		return nil
	case a.User == nil && d.Author == "":
		return ErrNoAuthor
	}
	status, err := a.status()
	if err != nil {
		return err
	}
	before := len(d.events)
	if err := d.twitter(status); err != nil || len(d.events) == before {
		return err
	}
	e := &d.events[before]
	if !e.HasPost() {
		return nil
	}
	if d.Author != "" {
		e.Post.Author.ID = d.Author
		e.Original = nil // it names another user
	}
	switch cmp.Or(d.Visibility, a.Visibility) {
	case post.Followers:
		e.Post.Visibility = post.Followers
	case "":
		e.AssumedPublic = true
	}
	if a.Note != nil {
		a.Note.fill(e.Post)
	}
	// Again, for the limits of what has been added.
	completed := *e
	d.events = d.events[:before]
	d.emit(completed)
	return nil
}

func (a *archivedTweet) status() ([]byte, error) {
	user, err := json.Marshal(cmp.Or(a.User, &archiveUser{ID: "0"}), lenient)
	if err != nil {
		return nil, err
	}
	a.Tweet["user"] = user
	for _, name := range []string{"coordinates", "geo"} {
		var point struct {
			Coordinates []float64 `json:"coordinates"`
		}
		if json.Unmarshal(a.Tweet[name], &point, lenient, json.StringifyNumbers(true)) == nil && len(point.Coordinates) == 2 {
			a.Tweet[name] = fmt.Appendf(nil, `{"type":"Point","coordinates":[%g,%g]}`, point.Coordinates[0], point.Coordinates[1])
		}
	}
	return json.Marshal(a.Tweet, lenient, json.Deterministic(true))
}

func (n *archiveNote) fill(p *post.Post) {
	p.Text = n.Text
	// The tweet's entities are those of its start. Without them, they are found in the text.
	p.Hashtags = nil
	p.Mentions = nil
	p.Cashtags = nil
	p.Links = []post.Link{}
	for _, link := range n.Links {
		p.Links = append(p.Links, post.Link{URL: link.Short, ExpandedURL: link.Expanded})
	}
	dedupeEntities(p)
}

// TwitterArchive joins the files of Twitter's archive. Its zero value is ready. It must be given account.js,
// note-tweet.js and protected-history.js before the tweets, which is the order of their names.
type TwitterArchive struct {
	user *archiveUser
	// notes are keyed by the second at which they were posted, as they do not name their tweet.
	notes map[int64][]*archiveNote
	// visibility is what the latest change to the account's protection left, and changedAt is when that was.
	visibility post.Visibility
	changedAt  time.Time
}

// HasVisibility reports whether the archive has said if the account is protected.
func (t *TwitterArchive) HasVisibility() bool { return t.visibility != "" }

// noteProtection takes a change, in any order. In doubt, the account is protected.
func (t *TwitterArchive) noteProtection(action string, at time.Time) {
	switch {
	case at.Before(t.changedAt):
	case action != "Unprotect":
		t.visibility = post.Followers
		t.changedAt = at
	case at.After(t.changedAt):
		t.visibility = post.Public
		t.changedAt = at
	}
}

// HasAuthor reports whether the account's file has been read.
func (t *TwitterArchive) HasAuthor() bool { return t.user != nil }

// Join takes a record of one part of the archive. For a tweet it returns a record that stands on its own, and otherwise
// nil. A record that it cannot read is returned as it is, for a [Decoder] to report.
func (t *TwitterArchive) Join(part string, record []byte) []byte {
	var other struct {
		Account struct {
			ID     string `json:"accountId"`
			Handle string `json:"username"`
			Name   string `json:"accountDisplayName"`
		} `json:"account"`
		Note struct {
			CreatedAt string      `json:"createdAt"`
			Core      archiveNote `json:"core"`
		} `json:"noteTweet"`
		Protection struct {
			At     string `json:"protectedAt"`
			Action string `json:"action"`
		} `json:"protectedHistory"`
	}
	switch {
	case part != "account" && part != "note_tweet" && part != "protected_history":
		return t.joinTweet(record)
	case unmarshal(record, &other) != nil:
		return record
	case part == "account":
		*t = TwitterArchive{user: (*archiveUser)(&other.Account)}
	case part == "protected_history":
		t.noteProtection(other.Protection.Action, parseTime(other.Protection.At))
	default:
		if t.notes == nil {
			t.notes = map[int64][]*archiveNote{}
		}
		second := parseTime(other.Note.CreatedAt).Unix()
		t.notes[second] = append(t.notes[second], &other.Note.Core)
	}
	return nil
}

func (t *TwitterArchive) joinTweet(record []byte) []byte {
	var a archivedTweet
	if unmarshal(record, &a) != nil {
		return record
	}
	// Archives from before 2020 have bare tweets.
	if a.Tweet == nil && unmarshal(record, &a.Tweet) != nil {
		return record
	}
	a.User = t.user
	a.Visibility = t.visibility
	var text, created string
	if unmarshal(a.Tweet["full_text"], &text) == nil && unmarshal(a.Tweet["created_at"], &created) == nil {
		a.Note = t.noteOf(tweetText(text), parseTime(created).Unix())
	}
	joined, err := json.Marshal(a, lenient, json.Deterministic(true))
	if err != nil {
		return record
	}
	return joined
}

// noteOf finds the note that was posted within a second of a tweet, and starts with words that the tweet has. The
// tweets of a thread are posted as close together.
func (t *TwitterArchive) noteOf(text string, second int64) *archiveNote {
	const comparedBytes = 40
	for _, note := range slices.Concat(t.notes[second], t.notes[second-1], t.notes[second+1]) {
		if note.Text != "" && strings.Contains(text, note.Text[:min(len(note.Text), comparedBytes)]) {
			return note
		}
	}
	return nil
}
