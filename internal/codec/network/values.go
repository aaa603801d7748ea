package network

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/post"
)

// Lone surrogates are common in posts that were cut short; they become U+FFFD.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// unmarshal reads JSON into one of the wire shapes, and words a failure for users.
func unmarshal[T any](data []byte, into *T) error {
	return explainJSONError(data, json.Unmarshal(data, into, lenient))
}

// explainJSONError turns an error of the JSON library into a message for users.
func explainJSONError(data []byte, err error) error {
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		before := data[:min(int(syntax.ByteOffset), len(data))]
		if bytes.HasSuffix(before, []byte("}\r")) && bytes.Contains(data, []byte("}\r{")) {
			return input.ErrBareReturns
		}
		return input.Reword(err)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok && semantic.JSONPointer != "" {
		field := strings.ReplaceAll(string(semantic.JSONPointer[1:]), "/", ".")
		return fmt.Errorf("%s has the wrong type of value", input.Quote(field))
	}
	return errors.New("the JSON value must be an object")
}

// verbatim is a JSON string, or a number with all its digits. It is empty for any other value, such as the object that a
// database's export makes of a long number. Such a record has the id as a string too.
type verbatim string

func (e *verbatim) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	value, err := d.ReadValue()
	var w fieldReader
	if err == nil {
		w.Reset(string(value))
		*e = w.verbatim()
	}
	return err
}

func (e verbatim) isNumber() bool {
	return e != "" && !strings.ContainsFunc(string(e), func(r rune) bool { return r < '0' || r > '9' })
}

// count is unknown unless it is a number from zero up: networks send -1 for one that its owner hides.
type count struct{ n *int64 }

func (c *count) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	raw, err := d.ReadValue()
	*c = countOf(string(raw))
	return err
}

func countOf(raw string) count {
	if n, bad := strconv.ParseFloat(strings.Trim(raw, `"`), 64); bad == nil && n >= 0 && n <= 1<<53 {
		return count{new(int64(n))}
	}
	return count{}
}

func (c count) orZero() int64 { return *cmp.Or(c.n, new(int64)) }

// parseTime returns zero for a time that cannot be read, which is no reason to lose a post.
func parseTime[Text ~string](text Text) time.Time {
	t, ok := input.ParseTime(string(text))
	t = t.UTC()
	if !ok || t.Year() < 1 || t.Year() > 9999 {
		return time.Time{}
	}
	return t
}

// languages keeps those of the codes that a lang: rule could match.
func languages(codes ...string) (kept []string) {
	for _, code := range codes {
		code = strings.TrimSpace(code)
		if code != "" && native.CheckLanguage(code) == nil && len(kept) < native.MaxLangs {
			kept = append(kept, code)
		}
	}
	return kept
}

func point(lat, lon float64) *post.Point {
	if lat < -90 || lat > 90 || lon < -180 || lon > 180 {
		return nil
	}
	return &post.Point{Lat: lat, Lon: lon}
}

// box returns nil for edges that enclose nothing on Earth.
func box(west, south, east, north float64) *[4]float64 {
	if point(south, west) == nil || point(north, east) == nil || south > north {
		return nil
	}
	return &[4]float64{west, south, east, north}
}

// distinct drops empty keys and repeats in place. It keeps nil and empty apart, as a post does.
func distinct[T any](all []T, key func(T) string) []T {
	if len(all) == 1 && key(all[0]) != "" {
		return all
	}
	seen := make(map[string]bool)
	return slices.DeleteFunc(all, func(element T) bool {
		k := key(element)
		drop := k == "" || seen[k]
		seen[k] = true
		return drop
	})
}

// dedupeEntities drops the repeats among a post's entities.
func dedupeEntities(p *post.Post) *post.Post {
	for _, tags := range [...]*[]string{&p.Hashtags, &p.Mentions, &p.Cashtags} {
		*tags = distinct(*tags, func(tag string) string { return tag })
	}
	p.Links = distinct(p.Links, func(l post.Link) string { return l.URL })
	return p
}

// addCard gives a link its page's title and description, and adds it if the text lacks it.
func addCard(p *post.Post, card post.Link) {
	if i := slices.IndexFunc(p.Links, func(l post.Link) bool { return l.URL == card.URL }); i >= 0 {
		p.Links[i] = card
	} else if card.URL != "" {
		p.Links = append(p.Links, card)
	}
}

// refTo returns a reference that holds the post.
func refTo(p *post.Post) *post.Ref { return &post.Ref{ID: p.ID, Post: p} }

// parentRef refers to a post of which only the author is known, which is what to: needs.
func parentRef(id string, author post.Author) *post.Ref {
	if author.ID == "" && author.Handle == "" {
		return &post.Ref{ID: id}
	}
	return refTo(&post.Post{ID: id, Author: author})
}
