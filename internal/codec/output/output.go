// Package output writes a stream's events in the formats other than native.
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
}

// Body is the part of an event that all readers share.
type Body struct {
	// members is a JSON object on one line, without its braces.
	members []byte
	// note holds further members for "millrace", each after a comma.
	note []byte
	// gnip means that members ends in an object, which also takes the rules.
	gnip bool
}

// Size returns the bytes that b holds.
func (b *Body) Size() int { return cap(b.members) + cap(b.note) }

// Append appends the whole event.
func (b *Body) Append(dst []byte, h *Head) []byte {
	dst = append(append(dst, `{"`+native.OwnField+`":{"cursor":"`...), h.Cursor...)
	dst = append(append(dst, `","type":"`...), h.Type...)
	dst = append(input.AppendString(append(dst, `","id":`...), h.ID), b.note...)
	if h.Type == post.Created || h.Type == post.Edited {
		dst = append(append(append(dst, `,"matching_rules":[`...), h.Rules...), ']')
	}
	dst = append(native.AppendEnrichments(dst, h.Enrichments), '}')
	if len(b.members) > 0 {
		dst = append(append(dst, ','), b.members...)
	}
	if b.gnip {
		dst = appendGnipRules(dst[:len(dst)-1], h.Rules)
	}
	return append(dst, '}')
}

func bodyOf[T gnipActivity | activity](value *T) (*Body, error) {
	data, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, fmt.Errorf("encoding an activity: %w", err)
	}
	return &Body{members: inner(data)}, nil
}

// inner strips an object's braces.
func inner(object []byte) []byte { return bytes.TrimSpace(object[1 : len(object)-1]) }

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
func isSensitive(p *post.Post) bool { return p.Sensitive() || shown(p).ContentWarning != "" }

func language(p *post.Post) string {
	if p.Lang == "" && len(p.Langs) > 0 {
		return p.Langs[0]
	}
	return p.Lang
}
