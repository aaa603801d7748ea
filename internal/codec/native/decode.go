// Package native reads and writes Millrace's own JSON: posts, patches, profiles and the events of a stream.
package native

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/text/words"
	"github.com/millrace/millrace/post"
)

// Decoder reads native posts. It serves one goroutine, and its zero value is ready.
type Decoder struct {
	in      input.Scanner
	hasText bool
	// deleted is set if the post that is being read says that it has been deleted.
	deleted bool
	unknown []string
	// carried is how many more posts the one being read may carry.
	carried int
	// inside is how many posts the one being read is inside.
	inside int
	// profileGuards is unset for a profile from the log, which has been accepted and must apply as it is.
	profileGuards []input.Guard
}

// DeletedError is what Decode returns for a row from an app's own table whose "deleted_at" is set.
type DeletedError struct {
	// ID may be empty.
	ID string
}

func (*DeletedError) Error() string {
	return `"deleted_at" says that the post was deleted; to delete it here, send a DELETE, or send this in bulk`
}

// Unknown returns the names, in lower case, of the fields of the last post that were passed over. One in an object is
// named like "author.email". Those of the posts that it carries are left out.
func (d *Decoder) Unknown() []string { return d.unknown }

// Decode reads a post that a user sent into p, and checks it. Unknown fields are ignored, but for a near miss of
// one that restricts the post.
func (d *Decoder) Decode(data []byte, p *post.Post) error {
	if err := d.DecodeDraft(data, p); err != nil {
		return err
	}
	if d.deleted {
		return &DeletedError{ID: p.ID}
	}
	return checkComplete(p, d.hasText)
}

// DecodeDraft is Decode for a post that is only tried out, and may lack an author or a text.
func (d *Decoder) DecodeDraft(data []byte, p *post.Post) error {
	if err := input.CheckJSON(data); err != nil {
		return err
	}
	if err := input.CheckValues("the post", data); err != nil {
		return err
	}
	if err := d.decode(data, p, maxCarried); err != nil {
		return err
	}
	return CheckLimits(p)
}

// DecodeStored reads a post that an [Encoder] wrote. It applies no limit, so that tighter limits never lock out
// stored posts.
func (d *Decoder) DecodeStored(data []byte, p *post.Post) error {
	return d.decode(data, p, math.MaxInt)
}

func (d *Decoder) decode(data []byte, p *post.Post, carried int) error {
	d.start(data, carried)
	*p = post.Post{}
	d.hasText = d.post(p)
	return d.in.Finish()
}

func (d *Decoder) start(data []byte, carried int) {
	d.in.Start(data)
	d.unknown = d.unknown[:0]
	d.carried = carried
	d.deleted = false
}

func (d *Decoder) post(p *post.Post) (hasText bool) {
	for name := range d.in.Fields {
		switch name {
		case "id":
			p.ID = d.in.Name()
		case "author":
			d.author(&p.Author)
		case "text":
			hasText = d.in.Kind() == '"'
			p.Text = d.in.Text()
		case "created_at":
			p.CreatedAt = d.in.Time()
		case "edited_at":
			p.EditedAt = d.in.Time()
		case "version":
			if version := d.in.Count(math.MaxInt32); version != nil {
				p.Version = int(*version)
			}
		case "title":
			p.Title = d.in.Text()
		case "content_warning":
			p.ContentWarning = d.in.Text()
		case "labels":
			p.Labels = d.labels()
		case "url":
			p.URL = d.in.Text()
		case "type":
			p.Type = strings.TrimSpace(d.in.Text())
		case "lang":
			p.Lang = d.language()
		case "langs":
			p.Langs = slices.DeleteFunc(input.List(&d.in, d.language), isEmpty)
		case "hashtags":
			p.Hashtags = d.tags("#" + words.WideHash)
		case "mentions":
			p.Mentions = d.tags("@")
		case "cashtags":
			p.Cashtags = d.tags("$")
		case "links":
			p.Links = slices.DeleteFunc(input.List(&d.in, d.link), func(l post.Link) bool { return l == post.Link{} })
		case "media":
			p.Media = input.List(&d.in, d.media)
		case "poll":
			p.Poll = d.poll()
		case "geo":
			p.Geo = d.point()
		case "place":
			p.Place = d.place()
		case "reply_to":
			p.ReplyTo = d.ref()
		case "repost_of":
			p.RepostOf = d.ref()
		case "quote_of":
			p.QuoteOf = d.ref()
		case "conversation_id":
			p.ConversationID = d.in.Name()
		case "feeds":
			p.Feeds = input.List(&d.in, d.in.Name)
		case "visibility":
			p.Visibility = d.visibility()
		case "source":
			p.Source = d.in.Text()
		case "app":
			p.App = d.in.Text()
		case "hidden":
			if d.in.Bool() {
				d.in.Failf("cannot be true in a post that is sent, which would be shown first; hide one with PATCH")
			}
		case "deleted_at":
			d.deleted = input.IsSet(d.in.Scalar())
		case "nullcast":
			p.Nullcast = d.in.Bool()
		case "meta":
			p.Meta = d.meta()
		default:
			d.passOver("", name)
			d.guard(name, postGuards)
		}
	}
	return hasText
}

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
	tags := input.List(&d.in, func() string { return strings.TrimSpace(strings.TrimLeftFunc(d.in.Name(), leading)) })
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
			d.passOver("media.", name)
		}
	}
	return m
}

// MediaType returns the name by which rules know a type of attachment that may have Twitter's.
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

func (d *Decoder) point() *post.Point {
	given := d.in.Kind() != 'n'
	var lat, lon *float64
	for name := range d.in.Fields {
		switch name {
		case "lat", "latitude":
			lat = d.in.Number(-90, 90)
		case "lon", "lng", "longitude":
			lon = d.in.Number(-180, 180)
		default:
			d.passOver("geo.", name)
		}
	}
	if lat != nil && lon != nil {
		return &post.Point{Lat: *lat, Lon: *lon}
	}
	if given {
		d.in.Failf(`needs both "lat" and "lon"`)
	}
	return nil
}

func (d *Decoder) place() *post.Place {
	var p post.Place
	if d.in.Kind() == '"' {
		p.Name = d.in.Text()
	} else {
		d.placeFields(&p)
	}
	if p == (post.Place{}) {
		return nil
	}
	return &p
}

func (d *Decoder) placeFields(p *post.Place) {
	for name := range d.in.Fields {
		switch name {
		case "id":
			p.ID = d.in.Name()
		case "name":
			p.Name = d.in.Text()
		case "full_name":
			p.FullName = d.in.Text()
		case "country", "country_code":
			if country := d.in.Text(); len(country) == 2 || p.Country == "" {
				p.Country = country
			}
		case "bbox":
			p.BBox = d.box()
		default:
			d.passOver("place.", name)
		}
	}
}

func (d *Decoder) box() *[4]float64 {
	edges := input.List(&d.in, func() *float64 { return d.in.Number(-180, 180) })
	if edges == nil {
		return nil
	}
	if len(edges) != 4 || slices.Contains(edges, nil) || *edges[1] < -90 || *edges[1] > *edges[3] || *edges[3] > 90 {
		d.in.Failf("must be [west, south, east, north]")
		return nil
	}
	return &[4]float64{*edges[0], *edges[1], *edges[2], *edges[3]}
}

func (d *Decoder) ref() *post.Ref {
	if d.in.Kind() == '{' {
		d.carried--
		if d.carried < 0 {
			d.in.Cursor.Fail(&input.LimitError{"the post", "1,000 posts inside it"})
			return nil
		}
		p := new(post.Post)
		outerDeleted := d.deleted
		d.deleted = false
		d.inside++
		d.post(p)
		d.inside--
		deleted := d.deleted
		d.deleted = outerDeleted
		if deleted {
			return &post.Ref{ID: p.ID}
		}
		return &post.Ref{ID: p.ID, Post: p}
	}
	if id := d.in.Name(); id != "" {
		return &post.Ref{ID: id}
	}
	return nil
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
