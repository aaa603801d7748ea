package native

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/input"
)

// LineType says what a [UserLine] holds.
type LineType string

// The types of line, in the order of an export.
const (
	RankingLine      LineType = "ranking"
	PrivateFeedLine  LineType = "private_feed"
	WritableFeedLine LineType = "writable_feed"
	FeedDisplayLine  LineType = "feed_display"
	FeedRemovalLine  LineType = "feed_removal"
	HandleLine       LineType = "handle"
	ProfileLine      LineType = "profile"
	IdentityLine     LineType = "identity"
	MuteLine         LineType = "mute"
	BlockLine        LineType = "block"
	PrivateUserLine  LineType = "private_user"
	HiddenUserLine   LineType = "hidden_user"
	ErasedUserLine   LineType = "erased_user"
	HiddenPostLine   LineType = "hidden_post"
	DeletedPostLine  LineType = "deleted_post"
	// These three hold what another network has said of a user or a post.
	AccountLabelsLine LineType = "account_labels"
	GeoScrubLine      LineType = "geo_scrub"
	ReturnedUserLine  LineType = "returned_user"
	// AliasLine holds a name by which another network will delete or undo something.
	AliasLine LineType = "alias"
	// WithheldLine holds a post that is hidden, or whose author is hidden or private, and so is in no export of posts.
	WithheldLine LineType = "withheld"
)

// maxAliasBytes is more than any alias has, and less than PostgreSQL can index.
const maxAliasBytes = 2500

// UserLine is a line of an export of users: one fact about a user, or about who may see what.
type UserLine struct {
	Type LineType `json:"type"`
	User string   `json:"user,omitempty"`
	// Target is whom User mutes or blocks.
	Target string `json:"target,omitempty"`
	Feed   string `json:"feed,omitempty"`
	Post   string `json:"post,omitempty"`
	// Repost narrows a removal from a feed to one repost of Post.
	Repost string `json:"repost,omitempty"`

	// Pinned and Bluesky are settings of Feed.
	Pinned  []string     `json:"pinned,omitempty"`
	Bluesky *BlueskyFeed `json:"bluesky,omitzero"`

	// Score and DampAuthors define Ranking.
	Ranking     string `json:"ranking,omitempty"`
	Score       string `json:"score,omitempty"`
	DampAuthors bool   `json:"damp_authors,omitzero"`

	Profile jsontext.Value `json:"profile,omitzero"`
	// Suspends are the follows between the two users of a block.
	Suspends []SuspendedFollow `json:"suspends,omitempty"`

	// User held Handle from Since until Until. Either is left out if there is no such bound.
	Handle string    `json:"handle,omitempty"`
	Since  time.Time `json:"since,omitzero"`
	Until  time.Time `json:"until,omitzero"`

	// These describe an identity that belongs to User.
	Author          string `json:"author,omitempty"`
	Provider        string `json:"provider,omitempty"`
	Identity        string `json:"identity,omitempty"`
	Name            string `json:"name,omitempty"`
	HiddenWithOwner bool   `json:"hidden_with_owner,omitzero"`

	// Reasons are those for which another network hides User or Post. Without any, a moderator does.
	Reasons []string `json:"reasons,omitempty"`
	// Labels are those of User's account.
	Labels []string `json:"labels,omitempty"`
	// UpTo is the number of User's last post whose location is scrubbed.
	UpTo int64 `json:"up_to,omitzero,string"`
	// Alias stands for Value.
	Alias string `json:"alias,omitempty"`
	Value string `json:"value,omitempty"`

	// Content is a withheld post, as an export of posts would have it.
	Content jsontext.Value `json:"content,omitzero"`
}

// BlueskyFeed is how a feed is published to Bluesky.
type BlueskyFeed struct {
	Name      string `json:"name"`
	Publisher string `json:"publisher"`
	Rank      string `json:"rank,omitzero"`
}

// SuspendedFollow is a follow that takes effect again when a block ends. It is of the block's other user.
type SuspendedFollow struct {
	Follower string `json:"follower"`
	Reposts  bool   `json:"reposts"`
	Replies  bool   `json:"replies"`
}

// Encode returns the line, without its ending.
func (l *UserLine) Encode() ([]byte, error) {
	line, err := json.Marshal(l, input.Lenient...)
	if err != nil {
		return nil, fmt.Errorf("encoding a line of an export: %w", err)
	}
	return line, nil
}

// DecodeUserLine reads a line, and checks that it has what its type needs. It refuses a field that it does not know,
// since that may be one that keeps something from being shown.
func DecodeUserLine(data []byte) (l UserLine, err error) {
	err = json.Unmarshal(data, &l, json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true),
		json.JoinOptions(input.Lenient...))
	if bad, ok := errors.AsType[*json.SemanticError](err); ok && bad.JSONPointer != "" {
		return l, fmt.Errorf("%s is no field of a line that `export users` writes, or has the wrong type of value",
			input.Quote(bad.JSONPointer.LastToken()))
	}
	if err != nil {
		return l, errors.New("the line is not a JSON object")
	}
	if needs := l.lacks(); needs != "" {
		return l, fmt.Errorf("a line of the type %s needs %s", input.Quote(string(l.Type)), needs)
	}
	for _, id := range [...]string{l.User, l.Target, l.Feed, l.Post, l.Repost, l.Handle, l.Author, l.Provider, l.Identity} {
		if err := input.CheckID("an id", id); err != nil {
			return l, err
		}
	}
	for _, reason := range l.Reasons {
		if !validReason.MatchString(reason) || len(l.Reasons) > maxReasons {
			return l, errors.New(`"reasons" must be up to 16 words such as "suspended"`)
		}
	}
	return l, nil
}

const maxReasons = 16

var validReason = regexp.MustCompile(`^[a-z]{1,32}$`)

// lacks says what a line needs and does not have, or nothing.
func (l *UserLine) lacks() string {
	var complete bool
	var needs string
	switch l.Type {
	case RankingLine:
		complete, needs = l.Ranking != "" && l.Score != "", `"ranking" and "score"`
	case PrivateFeedLine, WritableFeedLine, FeedDisplayLine:
		complete, needs = l.Feed != "", `"feed"`
	case FeedRemovalLine:
		complete, needs = l.Feed != "" && l.Post != "", `"feed" and "post"`
	case HandleLine:
		complete = l.Handle != "" && (l.Until.IsZero() && l.User != "" || l.Until.After(l.Since))
		needs = `"handle", and either "user" or an "until" that is after its "since"`
	case ProfileLine:
		complete, needs = l.User != "" && l.Profile != nil, `"user" and "profile"`
	case IdentityLine:
		complete = l.User != "" && l.Author != "" && l.Author != l.User && l.Provider != "" && l.Identity != ""
		needs = `"user", another id as "author", "provider" and "identity"`
	case MuteLine, BlockLine:
		complete, needs = l.User != "" && l.Target != "" && l.Target != l.User, `"user", and another as "target"`
		for _, follow := range l.Suspends {
			if l.Type != BlockLine || len(l.Suspends) > 2 || follow.Follower != l.User && follow.Follower != l.Target {
				return `to be a block between the followers in its "suspends"`
			}
		}
	case PrivateUserLine, HiddenUserLine, ErasedUserLine:
		complete, needs = l.User != "", `"user"`
	case HiddenPostLine, DeletedPostLine:
		complete, needs = l.Post != "", `"post"`
	case AccountLabelsLine, ReturnedUserLine:
		complete, needs = l.User != "", `"user"`
	case GeoScrubLine:
		complete, needs = (l.Post != "") != (l.User != "" && l.UpTo > 0), `either "post", or "user" and "up_to"`
	case AliasLine:
		complete = l.Alias != "" && l.Value != "" && max(len(l.Alias), len(l.Value)) <= maxAliasBytes &&
			!strings.Contains(l.Value, "\x00")
		needs = `"alias" and "value", of up to 2,500 bytes each`
	case WithheldLine:
		complete, needs = l.Content != nil, `"content"`
	default:
		needs = `another "type": profile, mute, block, private_user, private_feed, or any that ` + "`export users` writes"
	}
	if complete {
		return ""
	}
	return needs
}
