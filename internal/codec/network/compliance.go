package network

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/post"
)

// Reason says why a network hides a post or an account. Each is undone by itself. The values are stored.
type Reason string

// The reasons for hiding.
const (
	Protected   Reason = "protected"
	Suspended   Reason = "suspended"
	Deactivated Reason = "deactivated"
	Dropped     Reason = "dropped"
	Withheld    Reason = "withheld"
	// Inactive is any of Bluesky's states. An account is in one at a time.
	Inactive Reason = "inactive"
)

// Withholding is a post or an account that X may not show in some countries.
type Withholding struct {
	ID     string
	IsUser bool
	// Countries are ISO 3166 codes. X adds XX for all of them, and XY for a copyright claim.
	Countries []string
}

// countries reads a list of codes, or the one string in which Twitter once listed an account's.
type countries []string

func (c *countries) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	value, err := d.ReadValue()
	*c = countriesIn(string(value))
	return err
}

func countriesIn(raw string) countries {
	if raw == "null" {
		return nil
	}
	codes := strings.FieldsFunc(strings.ToUpper(raw), func(r rune) bool { return r < 'A' || r > 'Z' })
	return slices.DeleteFunc(codes, func(code string) bool { return len(code) != 2 })
}

// withholdings collects those that the posts of one record are marked with.
type withholdings []Withholding

func (w *withholdings) add(p *post.Post, ofPost, ofAuthor countries, copyright bool) {
	const most = 16 // far more than the posts that a real tweet has inside it
	if len(*w) >= most {
		return
	}
	if copyright {
		ofPost = append(slices.Clip(ofPost), "XY")
	}
	if len(ofPost) > 0 && p.ID != "" {
		*w = append(*w, Withholding{ID: p.ID, Countries: ofPost})
	}
	if len(ofAuthor) > 0 && p.Author.ID != "" && p.Author.ID != unknownAuthor {
		*w = append(*w, Withholding{ID: p.Author.ID, IsUser: true, Countries: ofAuthor})
	}
}

// tweetEvent returns the event for a tweet, in which those of protected accounts are marked followers-only. Such a
// tweet is skipped, since its audience on X is not known here, and one inside another is reduced to its id.
func tweetEvent(p *post.Post, original []byte, withheld withholdings) Event {
	if isProtected(p) {
		return Event{notPublic: true}
	}
	if dropProtected(p) {
		original = nil
	}
	return Event{Kind: Posted, Post: p, Original: original, Withheld: withheld}
}

// isProtected covers a retweet too, whose text is a copy of the original's.
func isProtected(p *post.Post) bool {
	return p.Visibility == post.Followers || p.RepostOf != nil && p.RepostOf.Post != nil && isProtected(p.RepostOf.Post)
}

func dropProtected(p *post.Post) (dropped bool) {
	for _, ref := range [...]*post.Ref{p.ReplyTo, p.RepostOf, p.QuoteOf} {
		switch {
		case ref == nil || ref.Post == nil:
		case isProtected(ref.Post):
			ref.Post = nil
			dropped = true
		case dropProtected(ref.Post):
			dropped = true
		}
	}
	return dropped
}

// Subject says what the number in a result of a batch compliance job stands for. X writes the results for posts and
// for users alike, so unless the format says which, only the number and its date can tell.
type Subject uint8

// The subjects.
const (
	// UnknownSubject may be a post, a user or one of each: both were once counted from 1.
	UnknownSubject Subject = iota
	// SnowflakeSubject is a number made from the time. It is a post or a user, and never both.
	SnowflakeSubject
	// LikelyPost and LikelyUser have a number that only their kind had at that date.
	LikelyPost
	LikelyUser
	// PostSubject and UserSubject are what the format names.
	PostSubject
	UserSubject
)

// BatchResult is a line of the results of a batch compliance job.
type BatchResult struct {
	Subject Subject
	// CreatedAt is when the post or the account was made, or zero.
	CreatedAt time.Time
	// UserKind and the event's Reason say what becomes of the subject if it is a user. A post is deleted.
	UserKind Kind
}

const (
	// snowflakeEpoch is the Unix millisecond from which X's ids count, in November 2010. Posts have had such ids since.
	snowflakeEpoch = 1288834974657
	// Users' numbers were still below earlyNumbers then, and those of posts had passed it before 2008.
	earlyNumbers = 250_000_000
)

func guessSubject(id verbatim, createdAt time.Time) Subject {
	number, err := strconv.ParseInt(string(id), 10, 64)
	// Counted numbers stayed far below this, which a snowflake passed within five minutes.
	const leastSnowflake = 1 << 40
	switch {
	case err != nil || number >= leastSnowflake:
		return SnowflakeSubject
	case createdAt.IsZero():
		return UnknownSubject
	case createdAt.After(time.UnixMilli(snowflakeEpoch).AddDate(0, 0, 1)):
		return LikelyUser
	case number > earlyNumbers:
		return LikelyPost
	case createdAt.Year() >= 2008:
		return LikelyUser
	}
	return UnknownSubject
}

// batchResult reads a result whose action is "delete".
func (d *Decoder) batchResult(m *xMessage) Event {
	id := twitterID(m.ID)
	if m.Reason == "scrub_geo" {
		return Event{Kind: PostGeoScrubbed, ID: id}
	}
	result := &BatchResult{CreatedAt: parseTime(m.CreatedAt), UserKind: UserHidden}
	switch d.Format {
	case XPosts:
		result.Subject = PostSubject
	case XUsers:
		result.Subject = UserSubject
	default:
		result.Subject = guessSubject(m.ID, result.CreatedAt)
	}
	if m.Reason == "deleted" {
		result.UserKind = UserErased
	}
	reasons := map[string]Reason{"protected": Protected, "suspended": Suspended}
	return Event{Kind: Deleted, ID: id, Reason: cmp.Or(reasons[m.Reason], Deactivated), Batch: result}
}
