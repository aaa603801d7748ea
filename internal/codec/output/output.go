// Package output writes a stream's events as Activity Streams 1 and 2, as lines of X's API, or as they were received.
//
// An event is written in two steps. Its [Body] follows from the post alone, so
// all readers share it. [Body.Append] then adds what differs between streams,
// in a member named "millrace" that comes first, where a reader finds the cursor quickly.
package output

import (
	"bytes"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/post"
)

// Format is a way to write a stream's events. The values are stored.
type Format string

// The formats.
const (
	Native   Format = "native"
	Original Format = "original"
	AS1      Format = "as1"
	AS2      Format = "as2"
)

// Valid reports whether f is one of the formats.
func (f Format) Valid() bool { return f == Native || f == Original || f == AS1 || f == AS2 }

// Head is what Millrace says about an event, whatever its format.
type Head struct {
	Cursor []byte
	Type   post.EventType
	// ID is that of the post or user.
	ID []byte
	// Rules holds JSON objects, separated by commas. Enrichments is a JSON object, or empty.
	Rules, Enrichments []byte
	// Backfill marks a post from before its rules were added.
	Backfill bool
	// Highlights is empty, or is from native.EncodeHighlights.
	Highlights []byte
}

// Body is the part of an event that all readers share.
type Body struct {
	// members is a JSON object on one line, without its braces.
	members []byte
	// ownMembers holds further members for "millrace", each after a comma.
	ownMembers []byte
	// endsInGnip means that members ends in an object, which also takes the rules.
	endsInGnip bool
}

// Size returns the bytes that b holds.
func (b *Body) Size() int { return cap(b.members) + cap(b.ownMembers) }

// Append appends the whole event.
func (b *Body) Append(dst []byte, h *Head) []byte {
	dst = append(dst, `{"`+native.OwnField+`":{"cursor":"`...)
	dst = append(dst, h.Cursor...)
	dst = append(dst, `","type":"`...)
	dst = append(dst, h.Type...)
	dst = append(dst, `","id":`...)
	dst = input.AppendString(dst, h.ID)
	dst = append(dst, b.ownMembers...)
	if h.Type == post.Created || h.Type == post.Edited {
		dst = append(dst, `,"matching_rules":[`...)
		dst = append(dst, h.Rules...)
		dst = append(dst, ']')
	}
	dst = native.AppendEnrichments(dst, h.Enrichments)
	dst = native.AppendBackfill(dst, h.Backfill)
	dst = append(dst, h.Highlights...)
	dst = append(dst, '}')
	if len(b.members) > 0 {
		dst = append(dst, ',')
		dst = append(dst, b.members...)
	}
	if b.endsInGnip {
		dst = appendGnipRules(dst[:len(dst)-1], h.Rules)
	}
	return append(dst, '}')
}

func bodyOf[T gnipActivity | activity](value *T) (*Body, error) {
	data, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, fmt.Errorf("encoding an activity: %w", err)
	}
	return &Body{members: membersOf(data)}, nil
}

// membersOf returns a JSON object without its braces.
func membersOf(object []byte) []byte { return bytes.TrimSpace(object[1 : len(object)-1]) }

// iri makes an id fit for Activity Streams, where every id is an absolute IRI.
func iri(kind, id string) string {
	if isWebURL(id) {
		return id
	}
	return urn(kind, id)
}

func urn(kind, id string) string {
	return "urn:millrace:" + kind + ":" + strings.ReplaceAll(url.QueryEscape(id), "+", "%20")
}

func isWebURL(s string) bool {
	u, err := url.Parse(s)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && !strings.Contains(s, " ")
}

// timestamp has the milliseconds that Gnip's readers expect. It is empty for an unknown time.
func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

// escapeText escapes just what Twitter and Gnip do, which is also enough for the text of an HTML element.
var escapeText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

// isSensitive covers a content warning too, which Mastodon always marks so.
func isSensitive(p *post.Post) bool { return p.Sensitive() || displayedPost(p).ContentWarning != "" }

func language(p *post.Post) string {
	if p.Lang == "" && len(p.Langs) > 0 {
		return p.Langs[0]
	}
	return p.Lang
}
