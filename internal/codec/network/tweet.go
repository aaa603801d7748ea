package network

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/post"
)

// What Twitter v1.1, X v2 and Gnip have in common.

// twitterID returns the id for one of Twitter's numbers. It is empty unless that is all digits, so that a number which a
// spreadsheet has rounded names no post.
func twitterID(number verbatim) string {
	if !number.isNumber() {
		return ""
	}
	return "twitter:" + string(number)
}

func tweetURL(handle string, id verbatim) string {
	return "https://x.com/" + cmp.Or(handle, "i") + "/status/" + string(id)
}

// These are the only three that Twitter escapes, so "&copy;" in a text is what its author typed.
var tweetEscapes = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")

func tweetText(text string) string {
	if !strings.Contains(text, "&") {
		return text
	}
	return tweetEscapes.Replace(text)
}

// retweet makes p a repost of original. Twitter cuts a repost's copy of the text short, and its entities with it.
func retweet(p, original *post.Post) {
	p.RepostOf = refTo(original)
	prefix := "RT: "
	if handle := original.Author.Handle; handle != "" {
		prefix = "RT @" + handle + ": "
	} else if name, _, ok := strings.Cut(p.Text, ": "); ok && strings.HasPrefix(name, "RT @") {
		prefix = name + ": "
	}
	p.Text = prefix + original.Text
	p.Hashtags = original.Hashtags
	p.Cashtags = original.Cashtags
	p.Links = original.Links
	p.Mentions = original.Mentions
	handle, named := strings.CutPrefix(strings.TrimSuffix(prefix, ": "), "RT @")
	if named && p.Mentions != nil && !slices.Contains(p.Mentions, handle) {
		p.Mentions = slices.Concat([]string{handle}, p.Mentions)
	}
	p.Media = original.Media
	p.Poll = original.Poll
	setLabels(p, original.Labels, false)
}

type geoPoint struct {
	Coordinates []float64 `json:"coordinates"`
}

// lonLat reads GeoJSON's order, and latLon that of Twitter's older "geo" field.
func (g geoPoint) lonLat() *post.Point {
	if len(g.Coordinates) < 2 {
		return nil
	}
	return point(g.Coordinates[1], g.Coordinates[0])
}

func (g geoPoint) latLon() *post.Point {
	if len(g.Coordinates) < 2 {
		return nil
	}
	return point(g.Coordinates[0], g.Coordinates[1])
}

// geoShape is any GeoJSON geometry, of which only the bounds are kept.
type geoShape struct {
	Coordinates geoBounds `json:"coordinates"`
}

type geoBounds struct{ box *[4]float64 }

func (b *geoBounds) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	var axes [2][]float64
	depth := d.StackDepth()
	axis := 0
	for {
		token, err := d.ReadToken()
		if err != nil {
			return err
		}
		if token.Kind() != '0' {
			axis = 0
		} else if n, err := strconv.ParseFloat(token.String(), 64); err == nil && axis < len(axes) {
			axes[axis] = append(axes[axis], n)
			axis++
		}
		if d.StackDepth() == depth {
			break
		}
	}
	lons, lats := axes[0], axes[1]
	if len(lats) > 0 {
		b.box = box(slices.Min(lons), slices.Min(lats), slices.Max(lons), slices.Max(lats))
	}
	return nil
}
