// Package native reads and writes Millrace's own JSON: posts, patches, profiles and the events of a stream.
package native

import (
	"math"
	"slices"
	"strings"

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
	// carriedLeft is how many more posts the one being read may carry.
	carriedLeft int
	// depth is how many posts the one being read is nested in.
	depth int
	// profileGuards is unset for a profile from the log, which has been accepted and must apply as it is.
	profileGuards []input.Guard
	names         listSpace[string]
	links         listSpace[post.Link]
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

// Decode reads a post that a user sent into p, and checks it. Unknown fields are ignored, except for a likely
// misspelling of one that restricts who sees the post.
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

// View is DecodeStored for a post that is only looked at, and nearly never allocates. The post shares data and the
// decoder's memory, so no part of it may be kept after the decoder's next call or a change to data.
func (d *Decoder) View(data []byte, p *post.Post) error {
	d.in.StartShared(data)
	d.reset(math.MaxInt)
	d.names.reuse()
	d.links.reuse()
	return d.wholePost(p)
}

func (d *Decoder) decode(data []byte, p *post.Post, mostCarried int) error {
	d.start(data, mostCarried)
	return d.wholePost(p)
}

func (d *Decoder) wholePost(p *post.Post) error {
	*p = post.Post{}
	d.hasText = d.post(p)
	return d.in.Finish()
}

func (d *Decoder) start(data []byte, mostCarried int) {
	d.in.Start(data)
	d.reset(mostCarried)
}

func (d *Decoder) reset(mostCarried int) {
	d.names.free = nil
	d.links.free = nil
	d.unknown = d.unknown[:0]
	d.carriedLeft = mostCarried
	d.deleted = false
}

// post reads the fields of a post's object.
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
			if version, isSet := d.in.Whole(math.MaxInt32); isSet {
				p.Version = int(version)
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
			p.Langs = slices.DeleteFunc(d.names.read(&d.in, d.language), isEmpty)
		case "hashtags":
			p.Hashtags = d.tags("#" + words.WideHash)
		case "mentions":
			p.Mentions = d.tags("@")
		case "cashtags":
			p.Cashtags = d.tags("$")
		case "links":
			p.Links = slices.DeleteFunc(d.links.read(&d.in, d.link), func(l post.Link) bool { return l == post.Link{} })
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
			p.Feeds = d.names.read(&d.in, d.in.Name)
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

// ref reads a reference to another post: its id, or the whole post.
func (d *Decoder) ref() *post.Ref {
	if d.in.Kind() == '{' {
		return d.carriedPost()
	}
	if id := d.in.Name(); id != "" {
		return &post.Ref{ID: id}
	}
	return nil
}

// carriedPost reads a post inside another. Of one that says it is deleted, only the id is kept.
func (d *Decoder) carriedPost() *post.Ref {
	d.carriedLeft--
	if d.carriedLeft < 0 {
		d.in.Cursor.Fail(&input.LimitError{What: "the post", Limit: "1,000 posts inside it"})
		return nil
	}
	p := new(post.Post)
	outerDeleted := d.deleted
	d.deleted = false
	d.depth++
	d.post(p)
	d.depth--
	deleted := d.deleted
	d.deleted = outerDeleted
	if deleted {
		return &post.Ref{ID: p.ID}
	}
	return &post.Ref{ID: p.ID, Post: p}
}
