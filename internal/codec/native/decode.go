package native

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/millrace/millrace/internal/text/words"
	"github.com/millrace/millrace/post"
)

// Decoder reads native posts. It serves one goroutine, and its zero value is ready.
type Decoder struct {
	scanner
	hasText bool
	unknown []string
	// carried is how many more posts the one being read may carry.
	carried int
}

// Unknown returns the names, in lower case, of the fields at the top of the last post that were passed over.
func (d *Decoder) Unknown() []string { return d.unknown }

// Decode reads a post that a user sent into p, and checks it. Unknown fields are ignored.
func (d *Decoder) Decode(data []byte, p *post.Post) error {
	if err := d.DecodeDraft(data, p); err != nil {
		return err
	}
	return checkComplete(p, d.hasText)
}

// DecodeDraft is Decode for a post that is only tried out, and may lack an author or a text.
func (d *Decoder) DecodeDraft(data []byte, p *post.Post) error {
	if err := CheckJSON(data); err != nil {
		return err
	}
	if err := CheckValues("the post", data); err != nil {
		return err
	}
	if err := d.decode(data, p, maxCarried); err != nil {
		return err
	}
	return CheckLimits(p)
}

// DecodeStored reads a post that an [Encoder] wrote. It applies no limit, so that tighter limits never lock out stored posts.
func (d *Decoder) DecodeStored(data []byte, p *post.Post) error {
	return d.decode(data, p, math.MaxInt)
}

func (d *Decoder) decode(data []byte, p *post.Post, carried int) error {
	d.start(data)
	*p, d.unknown, d.carried = post.Post{}, d.unknown[:0], carried
	d.hasText = d.post(p)
	return d.finish()
}

func (d *Decoder) post(p *post.Post) (hasText bool) {
	for name := range d.fields {
		switch name {
		case "id":
			p.ID = d.name()
		case "author":
			d.author(&p.Author)
		case "text":
			hasText = d.kind() == '"'
			p.Text = d.string()
		case "created_at":
			p.CreatedAt = d.time()
		case "version":
			if version := d.count(math.MaxInt32); version != nil {
				p.Version = int(*version)
			}
		case "title":
			p.Title = d.string()
		case "content_warning":
			p.ContentWarning = d.string()
		case "url":
			p.URL = d.string()
		case "type":
			p.Type = strings.TrimSpace(d.string())
		case "lang":
			p.Lang = d.language()
		case "langs":
			p.Langs = slices.DeleteFunc(list(&d.scanner, d.language), isEmpty)
		case "hashtags":
			p.Hashtags = d.tags("#" + words.WideHash)
		case "mentions":
			p.Mentions = d.tags("@")
		case "cashtags":
			p.Cashtags = d.tags("$")
		case "links":
			p.Links = slices.DeleteFunc(list(&d.scanner, d.link), func(l post.Link) bool { return l == post.Link{} })
		case "media":
			p.Media = list(&d.scanner, d.media)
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
			p.ConversationID = d.name()
		case "feeds":
			p.Feeds = list(&d.scanner, d.name)
		case "visibility":
			p.Visibility = d.visibility()
		case "source":
			p.Source = d.string()
		case "app":
			p.App = d.string()
		case "hidden":
			if d.bool() {
				d.failf("cannot be true in a post that is sent, which would be shown first; hide one with PATCH")
			}
		case "nullcast":
			p.Nullcast = d.bool()
		case "meta":
			p.Meta = d.meta()
		default:
			if d.cursor.Depth() == 1 {
				d.unknown = append(d.unknown, name)
			}
		}
	}
	return hasText
}

// maxCount is the largest whole number that every JSON reader holds exactly.
const maxCount = 1 << 53

func (d *Decoder) author(a *post.Author) {
	if d.kind() != '{' {
		a.ID = d.name()
		return
	}
	for name := range d.fields {
		switch name {
		case "id":
			a.ID = d.name()
		case "handle":
			a.Handle = d.string()
		case "name":
			a.Name = d.string()
		case "bio":
			a.Bio = d.string()
		case "location":
			a.Location = d.string()
		case "avatar_url", "avatar":
			a.AvatarURL = d.string()
		case "meta":
			a.Meta = d.meta()
		case "verified":
			a.Verified = d.bool()
		case "followers_count", "followers":
			a.FollowersCount = d.count(maxCount)
		case "following_count", "following":
			a.FollowingCount = d.count(maxCount)
		case "posts_count", "posts", "tweets_count":
			a.PostsCount = d.count(maxCount)
		case "listed_count":
			a.ListedCount = d.count(maxCount)
		}
	}
	if a.ID == "" {
		a.ID = a.Handle
	}
}

func (d *Decoder) tags(signs string) []string {
	leading := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(signs, r) }
	tags := list(&d.scanner, func() string { return strings.TrimSpace(strings.TrimLeftFunc(d.name(), leading)) })
	return slices.DeleteFunc(tags, isEmpty)
}

func isEmpty(s string) bool { return s == "" }

// keyword reads one of a fixed set of words.
func (d *Decoder) keyword() string { return strings.ToLower(strings.TrimSpace(d.string())) }

func (d *Decoder) language() string { return strings.TrimSpace(d.string()) }

func (d *Decoder) link() (l post.Link) {
	if d.kind() == '"' {
		return post.Link{URL: d.string()}
	}
	for name := range d.fields {
		switch name {
		case "url":
			l.URL = d.string()
		case "expanded_url":
			l.ExpandedURL = d.string()
		case "status":
			if status := d.count(999); status != nil {
				l.Status = int(*status)
			}
		case "title":
			l.Title = d.string()
		case "description":
			l.Description = d.string()
		}
	}
	if l.URL == "" && l.ExpandedURL == "" {
		d.failf(`needs a "url"`)
	}
	return l
}

func (d *Decoder) media() (m post.Media) {
	if d.kind() == '"' {
		return post.Media{URL: d.string()}
	}
	for name := range d.fields {
		switch name {
		case "type":
			m.Type = MediaType(d.keyword())
		case "url":
			m.URL = d.string()
		case "alt", "alt_text":
			m.Alt = d.string()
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
	if d.kind() == '[' {
		options = list(&d.scanner, d.string)
	} else {
		for name := range d.fields {
			if name == "options" {
				options = list(&d.scanner, d.string)
			}
		}
	}
	if options == nil {
		return nil
	}
	return &post.Poll{Options: options}
}

func (d *Decoder) point() *post.Point {
	given := d.kind() != 'n'
	var lat, lon *float64
	for name := range d.fields {
		switch name {
		case "lat", "latitude":
			lat = d.number(-90, 90)
		case "lon", "lng", "longitude":
			lon = d.number(-180, 180)
		}
	}
	if lat != nil && lon != nil {
		return &post.Point{Lat: *lat, Lon: *lon}
	}
	if given {
		d.failf(`needs both "lat" and "lon"`)
	}
	return nil
}

func (d *Decoder) place() *post.Place {
	var p post.Place
	if d.kind() == '"' {
		p.Name = d.string()
	} else {
		d.placeFields(&p)
	}
	if p == (post.Place{}) {
		return nil
	}
	return &p
}

func (d *Decoder) placeFields(p *post.Place) {
	for name := range d.fields {
		switch name {
		case "id":
			p.ID = d.name()
		case "name":
			p.Name = d.string()
		case "full_name":
			p.FullName = d.string()
		case "country", "country_code":
			if country := d.string(); len(country) == 2 || p.Country == "" {
				p.Country = country
			}
		case "bbox":
			p.BBox = d.box()
		}
	}
}

func (d *Decoder) box() *[4]float64 {
	edges := list(&d.scanner, func() *float64 { return d.number(-180, 180) })
	if edges == nil {
		return nil
	}
	if len(edges) != 4 || slices.Contains(edges, nil) || *edges[1] < -90 || *edges[1] > *edges[3] || *edges[3] > 90 {
		d.failf("must be [west, south, east, north]")
		return nil
	}
	return &[4]float64{*edges[0], *edges[1], *edges[2], *edges[3]}
}

func (d *Decoder) ref() *post.Ref {
	if d.kind() == '{' {
		if d.carried--; d.carried < 0 {
			d.cursor.Fail(&LimitError{"the post", "1,000 posts inside it"})
			return nil
		}
		p := new(post.Post)
		d.post(p)
		return &post.Ref{ID: p.ID, Post: p}
	}
	if id := d.name(); id != "" {
		return &post.Ref{ID: id}
	}
	return nil
}

func (d *Decoder) visibility() post.Visibility {
	v := post.Visibility(d.keyword())
	if v != "" && v != post.Public && v != post.Followers {
		d.failf(`must be "public" or "followers"`)
	}
	return v
}

func (d *Decoder) meta() []byte {
	raw := d.raw()
	if raw == "null" {
		return nil
	}
	if raw[0] != '{' {
		d.failf("must be an object")
	}
	return []byte(raw)
}
