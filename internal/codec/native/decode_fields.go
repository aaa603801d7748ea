package native

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/post"
)

// maxCount is the largest whole number that every JSON reader holds exactly.
const maxCount = 1 << 53

func (d *Decoder) author(a *post.Author) {
	if d.in.Kind() != '{' {
		a.ID = d.in.Name()
		return
	}
	for name := range d.in.Fields {
		switch name {
		case "id":
			a.ID = d.in.Name()
		case "handle":
			a.Handle = d.in.Text()
		case "name":
			a.Name = d.in.Text()
		case "bio":
			a.Bio = d.in.Text()
		case "location":
			a.Location = d.in.Text()
		case "avatar_url", "avatar":
			a.AvatarURL = d.in.Text()
		case "meta":
			a.Meta = d.meta()
		case "verified":
			a.Verified = d.in.Bool()
		case "bot":
			a.Bot = d.in.Bool()
		case "followers_count", "followers":
			a.FollowersCount = d.in.Count(maxCount)
		case "following_count", "following":
			a.FollowingCount = d.in.Count(maxCount)
		case "posts_count", "posts", "tweets_count":
			a.PostsCount = d.in.Count(maxCount)
		case "listed_count":
			a.ListedCount = d.in.Count(maxCount)
		default:
			if d.in.Cursor.Depth() > 1 {
				d.passOver("author.", name)
			} else { // a profile
				d.passOver("", name)
				d.guard(name, d.profileGuards)
			}
		}
	}
	if a.ID == "" {
		a.ID = a.Handle
	}
}

func (d *Decoder) tags(signs string) []string {
	leading := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(signs, r) }
	tags := d.names.read(&d.in, func() string { return strings.TrimSpace(strings.TrimLeftFunc(d.in.Name(), leading)) })
	return slices.DeleteFunc(tags, isEmpty)
}

// labels reads a list of labels, each a string or, as Bluesky's API gives them, an object with a "val". Apps have
// long sent fields of their own under this name, so any other shape is passed over.
func (d *Decoder) labels() []string {
	var labels []string
	switch d.in.Kind() {
	case '"':
		labels = []string{d.label()}
	case '[':
		labels = input.List(&d.in, d.label)
	}
	return distinct(slices.DeleteFunc(labels, isEmpty))
}

func (d *Decoder) label() (label string) {
	switch d.in.Kind() {
	case '"':
		label = d.keyword()
	case '{':
		for name := range d.in.Fields {
			if name == "val" && d.in.Kind() == '"' {
				label = d.keyword()
			}
		}
	default:
		d.in.Raw()
	}
	return label
}

func isEmpty(s string) bool { return s == "" }

// keyword reads one of a fixed set of words.
func (d *Decoder) keyword() string { return strings.ToLower(strings.TrimSpace(d.in.Text())) }

func (d *Decoder) language() string { return strings.TrimSpace(d.in.Text()) }

func (d *Decoder) link() (l post.Link) {
	if d.in.Kind() == '"' {
		return post.Link{URL: d.in.Text()}
	}
	for name := range d.in.Fields {
		switch name {
		case "url":
			l.URL = d.in.Text()
		case "expanded_url":
			l.ExpandedURL = d.in.Text()
		case "status":
			if status := d.in.Count(999); status != nil {
				l.Status = int(*status)
			}
		case "title":
			l.Title = d.in.Text()
		case "description":
			l.Description = d.in.Text()
		default:
			d.passOver("links.", name)
		}
	}
	if l.URL == "" && l.ExpandedURL == "" {
		d.in.Failf(`needs a "url"`)
	}
	return l
}

func (d *Decoder) media() (m post.Media) {
	if d.in.Kind() == '"' {
		return post.Media{URL: d.in.Text()}
	}
	for name := range d.in.Fields {
		switch name {
		case "type":
			m.Type = MediaType(d.keyword())
		case "url":
			m.URL = d.in.Text()
		case "alt", "alt_text":
			m.Alt = d.in.Text()
		default:
			if !d.mediaDetail(&m, name) {
				d.passOver("media.", name)
			}
		}
	}
	return m
}

// mediaDetail reads a field that only helps to lay an attachment out. Apps have long sent values of their own under
// these names, such as a width of "100%", so it reports false for any other shape and does not fail.
func (d *Decoder) mediaDetail(m *post.Media, name string) bool {
	switch kind := d.in.Kind(); {
	case name == "width":
		return d.pixels(&m.Width)
	case name == "height":
		return d.pixels(&m.Height)
	case name == "blurhash" && kind == '"':
		m.Blurhash = d.in.Text()
	case name == "thumbnail_url" && kind == '"':
		m.ThumbnailURL = d.in.Text()
	case name == "meta" && kind == '{':
		m.Meta = d.meta()
	default:
		return false
	}
	return true
}

func (d *Decoder) pixels(size *int) bool {
	value, err := strconv.ParseFloat(strings.Trim(d.in.Raw(), `"`), 64)
	if err != nil || !(value >= 0 && value <= math.MaxInt32) {
		return false
	}
	*size = int(math.Round(value))
	return true
}

// MediaType returns the name that rules use for a type of attachment. It translates Twitter's names.
func MediaType(name string) string {
	switch name {
	case "photo":
		return "image"
	case "animated_gif":
		return "gif"
	}
	return name
}

func (d *Decoder) poll() *post.Poll {
	var options []string
	if d.in.Kind() == '[' {
		options = input.List(&d.in, d.in.Text)
	} else {
		for name := range d.in.Fields {
			if name == "options" {
				options = input.List(&d.in, d.in.Text)
			} else {
				d.passOver("poll.", name)
			}
		}
	}
	if options == nil {
		return nil
	}
	return &post.Poll{Options: options}
}

func (d *Decoder) visibility() post.Visibility {
	v := post.Visibility(d.keyword())
	if v != "" && v != post.Public && v != post.Followers {
		d.in.Failf(`must be "public" or "followers"`)
	}
	return v
}

func (d *Decoder) meta() []byte {
	raw := d.in.Raw()
	if raw == "null" {
		return nil
	}
	if raw[0] != '{' {
		d.in.Failf("must be an object")
	}
	return []byte(raw)
}
