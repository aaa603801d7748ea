package network_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html/charset"

	"github.com/millrace/millrace/internal/codec/network"
)

// feedItem has the names of RSS and Atom alike.
type feedItem struct {
	Title string `xml:"title"`
	Links []struct {
		Href string `xml:"href,attr"`
		Rel  string `xml:"rel,attr"`
		Text string `xml:",chardata"`
	} `xml:"link"`
	Creator string `xml:"creator"`
	Name    string `xml:"author>name"`
	Encoded string `xml:"encoded"`
	Content struct {
		Type  string `xml:"type,attr"`
		Text  string `xml:",chardata"`
		Inner string `xml:",innerxml"`
	} `xml:"content"`
	Description string `xml:"description"`
	Summary     string `xml:"summary"`
}

type expectedItem struct{ title, link, author, body string }

func expectItems(t *testing.T, data []byte) (items []expectedItem) {
	t.Helper()
	if n := parse(data); n.value != nil {
		for _, item := range n.at("items").all() {
			items = append(items, expectedItem{item.text("title"), item.text("url"),
				cmp.Or(item.text("author.name"), n.text("author.name")), item.text("content_html")})
		}
		return items
	}
	d := xml.NewDecoder(bytes.NewReader(data))
	d.Strict = false
	d.Entity = xml.HTMLEntity
	d.CharsetReader = charset.NewReaderLabel
	for token, err := d.Token(); err == nil; token, err = d.Token() {
		if start, _ := token.(xml.StartElement); start.Name.Local == "item" || start.Name.Local == "entry" {
			var item feedItem
			require.NoError(t, d.DecodeElement(&item, &start))
			if strings.Contains(item.Content.Type, "xhtml") {
				item.Content.Text = item.Content.Inner
			}
			e := expectedItem{title: item.Title, author: cmp.Or(item.Creator, item.Name),
				body: cmp.Or(item.Encoded, strings.TrimSpace(item.Content.Text), item.Description, item.Summary)}
			for _, link := range item.Links {
				if link.Rel == "" || link.Rel == "alternate" {
					e.link = cmp.Or(e.link, link.Href, strings.TrimSpace(link.Text))
				}
			}
			items = append(items, e)
		}
	}
	return items
}

func TestRealFeedsAgreeWithTheirOwnFields(t *testing.T) {
	for name, data := range captures(t, "feeds/*") {
		t.Run(name, func(t *testing.T) {
			got := decodeAll(t, network.Auto, bytes.NewReader(data))
			if strings.HasSuffix(name, ".opml") {
				feeds, err := network.ReadOPML(data)
				require.NoError(t, err)
				assert.Len(t, feeds, bytes.Count(data, []byte("xmlUrl=")))
				assert.ErrorContains(t, got[0].Err, "OPML")
				return
			} else if strings.HasSuffix(name, ".json") && !json.Valid(data) {
				require.Len(t, got, 1)
				assert.ErrorContains(t, got[0].Err, "invalid JSON")
				return
			}
			want := expectItems(t, data)
			ids := map[string]bool{}
			require.Len(t, got, len(want))
			for i, item := range want {
				require.NoError(t, got[i].Err)
				p := got[i].Post
				body := fromHTML(item.body)
				assert.Equal(t, squeeze(fromHTML(item.title).text), squeeze(p.Title))
				assert.Equal(t, squeeze(body.text), squeeze(p.Text))
				assert.Equal(t, item.link, p.URL)
				assert.Subset(t, targets(p), append(body.links, item.link))
				assert.NotEmpty(t, p.Author.Name)
				if item.author != "" {
					assert.Equal(t, squeeze(item.author), squeeze(p.Author.Name))
				}
				ids[p.ID] = true
			}
			assert.Len(t, ids, len(want))
		})
	}
}
