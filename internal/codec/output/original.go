package output

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/post"
)

// Contents names the posts and users whose words may be inside a record as it was received.
// Bytes as received cannot be redacted, so they may be served only while none of these is restricted.
type Contents struct {
	Posts, Users []string
}

// Rebuilt returns the body that stands in for an original which cannot be served: the post in the native format,
// whose bytes it shares.
func Rebuilt(native []byte) *Body {
	return &Body{members: membersOf(native), ownMembers: []byte(`,"format":"native","rebuilt":true`)}
}

// AsReceived returns the body for an event's original bytes, given its metadata. It is nil
// if they are not a whole JSON object, are only a patch, or hold a post that is not public.
func AsReceived(original, meta []byte) (*Body, Contents) {
	var about struct {
		Format string `json:"format"`
	}
	if json.Unmarshal(meta, &about) != nil || about.Format == "merge-patch" {
		return nil, Contents{}
	}
	original = bytes.TrimSpace(original)
	members, ok := foreignMembers(original)
	if !ok {
		return nil, Contents{}
	}
	var c Contents
	if about.Format == string(Native) {
		var p post.Post
		ok = new(native.Decoder).DecodeStored(original, &p) == nil && c.addCarried(&p)
	} else {
		ok = c.addForeign(original)
	}
	if !ok {
		return nil, Contents{}
	}
	return &Body{members: members, ownMembers: input.AppendString([]byte(`,"format":`), about.Format)}, c
}

func newDecoder(data []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// foreignMembers returns an object's members on one line. It drops any named "millrace", which could forge a cursor.
func foreignMembers(object []byte) (members []byte, ok bool) {
	d := newDecoder(object)
	if start, err := d.ReadToken(); err != nil || start.Kind() != '{' {
		return nil, false
	}
	members = make([]byte, 0, len(object))
	for d.PeekKind() != '}' {
		from := d.InputOffset()
		name, err := d.ReadToken()
		// Some readers, ours among them, take names in any case.
		ours := err == nil && strings.EqualFold(name.String(), native.OwnField)
		if err != nil || d.SkipValue() != nil {
			return nil, false
		}
		member := object[from:d.InputOffset()]
		if len(members) == 0 {
			member = bytes.TrimLeft(member, ", \t\r\n")
		}
		if !ours {
			members = append(members, member...)
		}
	}
	if _, err := d.ReadToken(); err != nil || int(d.InputOffset()) != len(object) {
		return nil, false
	}
	// JSON has line breaks only between tokens.
	return slices.DeleteFunc(members, func(c byte) bool { return c == '\n' || c == '\r' }), true
}

// addCarried adds the posts inside a native one, and reports whether all are public.
func (c *Contents) addCarried(p *post.Post) bool {
	if native.IsRetweet(p) {
		c.Posts = append(c.Posts, p.RepostOf.ID)
	}
	for _, ref := range p.Refs() {
		if ref == nil || ref.Post == nil {
			continue
		}
		c.Posts = append(c.Posts, ref.ID)
		c.Users = append(c.Users, ref.Post.Author.ID)
		if ref.Post.Visibility == post.Followers || !c.addCarried(ref.Post) {
			return false
		}
	}
	return true
}

// addForeign is addCarried for another network's JSON. That may hold more posts and profiles than
// its decoder kept, so it takes every id at any depth, each for both a post's and a user's.
func (c *Contents) addForeign(object []byte) bool {
	d := newDecoder(object)
	for {
		token, err := d.ReadToken()
		if err != nil {
			break // the end, as the syntax has been checked
		}
		container, tokensRead := d.StackIndex(d.StackDepth())
		isName := container == '{' && tokensRead%2 == 1
		if !isName {
			continue
		}
		name := token.String()
		if kind := d.PeekKind(); kind == '{' || kind == '[' {
			continue
		}
		if token, err = d.ReadToken(); err != nil {
			break
		}
		switch name {
		case "id", "id_str", "author_id", "uri", "url":
			c.addForeignID(token.String())
		case "visibility":
			if v := token.String(); v == "private" || v == "direct" {
				return false
			}
		case "protected":
			if token.Kind() == 't' {
				return false
			}
		}
	}
	slices.Sort(c.Posts)
	c.Posts = slices.Compact(c.Posts)
	c.Users = c.Posts
	return true
}

func (c *Contents) addForeignID(id string) {
	if strings.Contains(id, "://") {
		c.Posts = append(c.Posts, id)
	} else if number := id[strings.LastIndexByte(id, ':')+1:]; isNumber(number) {
		c.Posts = append(c.Posts, twitterPrefix+number)
	}
}
