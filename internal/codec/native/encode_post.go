package native

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/post"
)

// postWriter writes what the JSON tags of package post describe, without the cost of reflection.
// Each name is given with the comma before it and the colon after. It keeps the first error.
type postWriter struct {
	out []byte
	err error
}

func (w *postWriter) post(p *post.Post) {
	w.always(`{"id":`, p.ID)
	w.author(&p.Author)
	w.always(`,"text":`, p.Text)
	w.time(`,"created_at":`, p.CreatedAt)
	w.int(`,"version":`, p.Version)
	w.time(`,"edited_at":`, p.EditedAt)
	w.string(`,"title":`, p.Title)
	w.string(`,"content_warning":`, p.ContentWarning)
	w.strings(`,"labels":`, p.Labels)
	w.string(`,"url":`, p.URL)
	w.string(`,"type":`, p.Type)
	w.string(`,"lang":`, p.Lang)
	w.strings(`,"langs":`, p.Langs)
	w.strings(`,"hashtags":`, p.Hashtags)
	w.strings(`,"mentions":`, p.Mentions)
	w.strings(`,"cashtags":`, p.Cashtags)
	w.links(p.Links)
	if p.Media != nil {
		w.reflected(`,"media":`, p.Media)
	}
	if p.Poll != nil {
		w.reflected(`,"poll":`, p.Poll)
	}
	if p.Geo != nil {
		w.reflected(`,"geo":`, p.Geo)
	}
	if p.Place != nil {
		w.reflected(`,"place":`, p.Place)
	}
	w.ref(`,"reply_to":`, p.ReplyTo)
	w.ref(`,"repost_of":`, p.RepostOf)
	w.ref(`,"quote_of":`, p.QuoteOf)
	w.string(`,"conversation_id":`, p.ConversationID)
	w.strings(`,"feeds":`, p.Feeds)
	w.string(`,"visibility":`, string(p.Visibility))
	w.string(`,"source":`, p.Source)
	w.string(`,"app":`, p.App)
	w.flag(`,"nullcast":`, p.Nullcast)
	w.meta(p.Meta)
	w.raw("}")
}

func (w *postWriter) author(a *post.Author) {
	start := len(w.out)
	w.always(`,"author":{"id":`, a.ID)
	afterID := len(w.out)
	w.string(`,"handle":`, a.Handle)
	w.string(`,"name":`, a.Name)
	w.string(`,"bio":`, a.Bio)
	w.string(`,"location":`, a.Location)
	w.string(`,"avatar_url":`, a.AvatarURL)
	w.flag(`,"verified":`, a.Verified)
	w.flag(`,"bot":`, a.Bot)
	w.count(`,"followers_count":`, a.FollowersCount)
	w.count(`,"following_count":`, a.FollowingCount)
	w.count(`,"posts_count":`, a.PostsCount)
	w.count(`,"listed_count":`, a.ListedCount)
	w.meta(a.Meta)
	if a.ID == "" && len(w.out) == afterID {
		w.out = w.out[:start]
	} else {
		w.raw("}")
	}
}

func (w *postWriter) links(links []post.Link) {
	if links == nil {
		return
	}
	w.raw(`,"links":[`)
	for i, l := range links {
		w.comma(i)
		w.always(`{"url":`, l.URL)
		w.string(`,"expanded_url":`, l.ExpandedURL)
		w.int(`,"status":`, l.Status)
		w.string(`,"title":`, l.Title)
		w.string(`,"description":`, l.Description)
		w.raw("}")
	}
	w.raw("]")
}

func (w *postWriter) ref(name string, r *post.Ref) {
	if r != nil && r.Post != nil {
		w.raw(name)
		w.post(r.Post)
	} else if r != nil {
		w.always(name, r.ID)
	}
}

func (w *postWriter) raw(text string) { w.out = append(w.out, text...) }

func (w *postWriter) comma(i int) {
	if i > 0 {
		w.raw(",")
	}
}

// always writes a string even if it is empty.
func (w *postWriter) always(name, s string) {
	w.raw(name)
	w.out = input.AppendString(w.out, s)
}

// The methods below leave out a zero value, with its name.

func (w *postWriter) string(name, s string) {
	if s != "" {
		w.always(name, s)
	}
}

func (w *postWriter) strings(name string, all []string) {
	if all == nil {
		return
	}
	w.raw(name)
	w.raw("[")
	for i, s := range all {
		w.comma(i)
		w.out = input.AppendString(w.out, s)
	}
	w.raw("]")
}

func (w *postWriter) flag(name string, set bool) {
	if set {
		w.raw(name)
		w.raw("true")
	}
}

func (w *postWriter) int(name string, n int) {
	if n != 0 {
		w.count(name, new(int64(n)))
	}
}

func (w *postWriter) count(name string, n *int64) {
	if n != nil {
		w.raw(name)
		w.out = strconv.AppendInt(w.out, *n, 10)
	}
}

func (w *postWriter) time(name string, t time.Time) {
	if t.IsZero() {
		return
	}
	w.raw(name)
	w.raw(`"`)
	out, err := t.AppendText(w.out)
	w.out = append(out, '"')
	w.err = cmp.Or(w.err, err)
}

func (w *postWriter) meta(object []byte) {
	if object != nil {
		w.reflected(`,"meta":`, jsontext.Value(object))
	}
}

// reflected writes one of the rarer fields through the JSON library.
func (w *postWriter) reflected(name string, value any) {
	encoded, err := json.Marshal(value, input.Lenient...)
	w.raw(name)
	w.out = append(w.out, encoded...)
	w.err = cmp.Or(w.err, err)
}

// Append appends p as one line of JSON, without a line ending.
func (*Encoder) Append(dst []byte, p *post.Post) ([]byte, error) {
	w := postWriter{out: dst}
	w.post(p)
	if w.err != nil {
		return dst, fmt.Errorf("encoding post: %w", w.err)
	}
	return w.out, nil
}
