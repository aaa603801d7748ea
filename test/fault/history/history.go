// Package history records what clients asked of a cluster and what they were told, and checks that against the
// documented guarantees. It imports nothing of Millrace, and knows only what HTTP showed.
//
// A write takes effect at some moment between its first attempt and its acknowledgement, and a read sees some moment
// between its request and its reply. Where the two overlap, either outcome passes. Where they do not, only one does.
package history

import "time"

// Time is measured from the start of the run, on the one clock that all clients share.
type Time = time.Duration

// Span is a write's first attempt and its acknowledgement.
type Span struct{ Sent, Acked Time }

// History is one run. Every write in it was sent until it was acknowledged.
type History struct {
	Posts   map[string]*Post
	Streams map[string]Stream
	// Switches has the changes to each rule, follow, block and reaction, one after another. All start off.
	Switches map[Switch][]Change
	// Markers has each user's, and Backfills the adding of each rule that asked for one. Such a rule is never deleted.
	Markers   map[string][]Marker
	Backfills map[string]Span

	// Readings starts with a reader who followed a firehose throughout. All others must agree with its order.
	Readings []*Reading
	Lookups  []Lookup
	Rosters  []*Roster
	Views    []View
	Keys     []*Key
	Quota    Quota

	// Purchases are the replies to paid entries, and Entries is what the spotlight listed in the end.
	Purchases, Entries []Entry
	// Comments are the replies to comments, Stored is what the relay listed in the end, and Relayed is what the blog
	// was sent.
	Comments, Stored, Relayed []Comment

	// Anomalies are replies that the documentation does not allow for.
	Anomalies []string
}

// Post is a post with its edits.
type Post struct {
	Author string
	// Feed is one that it names.
	Feed string
	// Bulk says that lists need to show it only to a reader who waits.
	Bulk bool
	// Versions starts with version 1.
	Versions []Version
	Deleted  *Span
}

// Version is a post as it was written or edited. Its text is words with spaces between them.
type Version struct {
	Span
	Text string
}

// Stream is a stream's settings. Each of its rules is one word, which is also the rule's id.
type Stream struct {
	// Firehose streams have every post, and every delete.
	Firehose bool
	// Enriched streams have LinkRule too.
	Enriched bool
	Feed     string
}

// LinkRule is the id of a rule that matches a post if its short link was expanded in time.
const LinkRule = "expanded"

// Switch is a stream's rule, one user's follow or block of another, or a reaction.
type Switch struct{ Kind, Of, To string }

// The kinds of Switch.
const (
	Rule     = "rule"
	Follow   = "follow"
	Block    = "block"
	Reaction = "reaction"
)

// MarshalText lets a Switch be a key in JSON.
func (s Switch) MarshalText() ([]byte, error) { return []byte(s.Kind + " " + s.Of + " " + s.To), nil }

// Change turns a Switch on or off.
type Change struct {
	Span
	On bool
}

// Source is a stream, a user's home or own posts, a feed, or a search for one word.
type Source struct{ Kind, Name string }

// The kinds of Source.
const (
	OfStream = "stream"
	OfHome   = "home"
	OfAuthor = "author"
	OfFeed   = "feed"
	OfSearch = "search"
	// OfBackfills is the stream that has the rules in Backfills.
	OfBackfills = "backfills"
)

// Event is a version of a post, or with version 0 its delete.
type Event struct {
	ID      string
	Version int
}

// Reading is one page, or all that one client got by polling, following or replaying, over however many connections.
type Reading struct {
	Who string
	Source
	// From is the event after which it starts. Without one, the reading reaches back to the start.
	From Event
	// It began at Asked and ended at Done. It must have all that was acknowledged before Through.
	Asked, Through, Done Time
	// Waited says that posts sent in bulk and those that streams file under feeds are required too.
	Waited bool
	// Items are oldest first.
	Items []Item
}

// Item is an event as a reader got it.
type Item struct {
	Event
	Text     string   `json:",omitempty"`
	Rules    []string `json:",omitempty"`
	Backfill bool     `json:",omitempty"`
	// Link is where the post's short link led, if it was expanded. That has the post's id as a step in its path.
	Link string `json:",omitempty"`
	Node string
	// Asked is when the request that brought it was sent.
	Asked, Got Time
}

// Lookup is a read of a post by its id. Version is 0 if the post was not served.
type Lookup struct{ Item }

// View is a read of the spotlight.
type View struct {
	User, Node string
	Asked, Got Time
	Shown      []string
}

// Key is an API key that was made, used and revoked.
type Key struct {
	ID      string
	Revoked Span
	Uses    []Use
	// Streamed is what was received on streams opened with it.
	Streamed []Item
}

// Use is a request with a key, after the key was made.
type Use struct {
	Node       string
	Asked, Got Time
	Accepted   bool
}

// Quota counts the calls with a key that has a daily limit. Unsure ones got no clear answer, and may have counted.
type Quota struct{ Limit, Granted, Refused, Unsure int }

// Entry is a paid entry in the spotlight.
type Entry struct {
	ID, User, Payment string
	// New says that the reply was a 201.
	New   bool
	State string
}

// Comment is a comment. No two that were written have the same text.
type Comment struct{ ID, Text, State string }
