// Package network decodes records into events, from every input format: native,
// Twitter v1.1, X v2, Gnip, Jetstream, Mastodon and feeds.
//
// Decoding looks nothing up, so a record means the same offline and on a server.
// Where a network refers to something by a name that only its sender can
// resolve, the event carries that name as an alias, for ingest to look up.
package network

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/post"
)

// Format names an input format. The values are stored, in each envelope's metadata.
type Format string

// The input formats. Auto tells them apart, record by record.
const (
	Auto      Format = "auto"
	Native    Format = "native"
	Twitter   Format = "twitter"
	X         Format = "x"
	Gnip      Format = "gnip"
	Jetstream Format = "jetstream"
	Mastodon  Format = "mastodon"
	Feed      Format = "feed"
	// XPosts and XUsers are X, and say what the results of a batch compliance job are about.
	XPosts Format = "x_posts"
	XUsers Format = "x_users"
)

// Names lists the formats, for messages and help.
const Names = "auto, native, twitter, x, x_posts, x_users, gnip, jetstream, mastodon or feed"

// ParseFormat reads a format's name, or another that it commonly goes by.
func ParseFormat(name string) (Format, error) {
	f := Format(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "-", "_"))
	switch f {
	case "":
		return Auto, nil
	case "twitter_v1", "twitter_v1.1", "v1.1":
		return Twitter, nil
	case "x_v2", "twitter_v2":
		return X, nil
	case "as1":
		return Gnip, nil
	case "bluesky":
		return Jetstream, nil
	case "rss", "atom", "jsonfeed":
		return Feed, nil
	}
	if !slices.Contains([]Format{Auto, Native, Twitter, X, XPosts, XUsers, Gnip, Jetstream, Mastodon, Feed}, f) {
		return "", fmt.Errorf("there is no input format %s; use %s", input.Quote(name), Names)
	}
	return f, nil
}

// UnmarshalText is ParseFormat, for flags.
func (f *Format) UnmarshalText(name []byte) (err error) {
	*f, err = ParseFormat(string(name))
	return err
}

// Kind says what an event reports.
type Kind uint8

// The kinds of event.
const (
	// Skipped is a notice, or a kind of record that Millrace has no use for.
	Skipped Kind = iota
	// Broken is a record, or one post in it, that cannot be read.
	Broken
	Posted
	Edited
	Deleted
	Hidden
	Unhidden
	UserHidden
	UserUnhidden
	UserErased
	Followed
	Unfollowed
	// PostGeoScrubbed takes the location off one post, and UserGeoScrubbed off a user's, up to a number.
	PostGeoScrubbed
	UserGeoScrubbed
	// UserLabeled gives all the labels that an account now has.
	UserLabeled
	// Liked has the user's own name for the like as its Alias, and Unliked has nothing else.
	Liked
	Unliked
)

// Event is one thing that a record reports.
type Event struct {
	Kind   Kind
	Format Format
	// Post is set for Posted and Edited. Original is one JSON value for that post alone, or empty.
	Post     *post.Post
	Original []byte
	// ID is the post, the user or the follower that the other kinds concern, and Target whom they followed or
	// which post they liked.
	ID, Target string
	// Alias is the sender's own name for the post or the follow. A Deleted or Unfollowed may have nothing else.
	// ParentAlias is that of the post replied to.
	Alias, ParentAlias string
	// Carried names the posts inside this one, whose deletes may come by alias too.
	Carried []Aliased
	// QuoteWithdrawn marks a status whose quote is no longer allowed.
	QuoteWithdrawn bool
	// AssumedPublic marks a post from an archive that does not say who may see it.
	AssumedPublic bool
	// Notice is a warning from the sender that an operator should see.
	Notice string
	// Err says why the event is Broken.
	Err error

	// Reason is set for the kinds that hide and unhide. Countries are all those in which the subject is now Withheld.
	Reason    Reason
	Countries []string
	// Withheld lists the withholdings that a post, its author and the posts inside it came marked with.
	Withheld []Withholding
	// UpTo is the number of the last post that a UserGeoScrubbed covers.
	UpTo int64
	// Batch is set for a Deleted that comes from a batch compliance job, and so may be about a user.
	Batch *BatchResult
	// Labels are those of a UserLabeled.
	Labels []string

	// Micros is the Unix microsecond at which a Jetstream server saw the event. It is that server's cursor.
	Micros int64
	// Revision orders the changes to one Bluesky record or account, and is the same from every server.
	Revision int64
	// Historic marks a post that its network is sending again, long after it was written.
	Historic bool

	// notPublic marks a tweet that is skipped for its audience, and must not be read again as a native post.
	notPublic bool
}

// Aliased is a post's id, and the sender's own name for it.
type Aliased struct{ ID, Alias string }

// HasPost reports whether the event carries a whole post.
func (e *Event) HasPost() bool { return e.Kind == Posted || e.Kind == Edited }

// EditVersion returns the version of an edit made at t: its seconds since 2020.
// Networks do not count edits, and a version that follows from the record alone
// makes the same edit a repeat, however late it comes again.
func EditVersion(t time.Time) int {
	const epoch = 1577836800
	return int(min(max(t.Unix()-epoch, 2), native.MaxVersion))
}
