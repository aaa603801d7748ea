package network

import (
	"cmp"
	"slices"
	"strings"

	ext "github.com/mmcdole/gofeed/extensions"

	"github.com/millrace/millrace/post"
)

// mediaRSS is what an item says in Media RSS, as those of YouTube, Flickr and Mastodon do. Its URLs are as written.
type mediaRSS struct {
	title, description string
	thumbnail          string
	contents           []post.Media
	adult              bool
}

// readMediaRSS takes each element from the outermost level that has it: the item, then a group, then a content.
func readMediaRSS(item map[string][]ext.Extension) mediaRSS {
	var m mediaRSS
	m.describe(item)
	contents := slices.Clone(item["content"])
	for _, group := range item["group"] {
		m.describe(group.Children)
		// A group's contents are renditions of the same thing.
		if renditions := group.Children["content"]; len(renditions) > 0 {
			preferred := slices.IndexFunc(renditions, func(e ext.Extension) bool { return e.Attrs["isDefault"] == "true" })
			contents = append(contents, renditions[max(preferred, 0)])
		}
	}
	for _, content := range contents {
		m.describe(content.Children)
		family, _, _ := strings.Cut(content.Attrs["type"], "/")
		if kind := cmp.Or(content.Attrs["medium"], family); kind == "image" || kind == "video" || kind == "audio" {
			alt := oneLine(firstElement(content.Children["description"]).Value)
			m.contents = append(m.contents, post.Media{Type: kind, URL: content.Attrs["url"], Alt: alt})
		}
	}
	return m
}

func (m *mediaRSS) describe(level map[string][]ext.Extension) {
	m.adult = m.adult || strings.EqualFold(strings.TrimSpace(firstElement(level["rating"]).Value), "adult")
	m.title = cmp.Or(m.title, firstElement(level["title"]).Value)
	m.description = cmp.Or(m.description, firstElement(level["description"]).Value)
	m.thumbnail = cmp.Or(m.thumbnail, firstElement(level["thumbnail"]).Attrs["url"])
}

func firstElement(elements []ext.Extension) ext.Extension {
	if len(elements) == 0 {
		return ext.Extension{}
	}
	return elements[0]
}
