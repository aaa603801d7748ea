package network

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/net/html/charset"
)

// Subscription is a feed that an OPML file lists.
type Subscription struct {
	Title, URL string
	Line       int
}

// ReadOPML returns the feeds of an OPML file, from folders at any depth. data is UTF-8.
func ReadOPML(data []byte) (feeds []Subscription, err error) {
	if err := checkAttributes(data); err != nil {
		return nil, err
	}
	d := xml.NewDecoder(bytes.NewReader(repairXML(data)))
	// Feed readers export titles with bare ampersands and HTML's entities.
	d.Strict = false
	d.Entity = xml.HTMLEntity
	d.CharsetReader = charset.NewReaderLabel
	for isOPML := false; ; {
		token, err := d.Token()
		switch {
		case errors.Is(err, io.EOF) && isOPML:
			return feeds, nil
		case errors.Is(err, io.EOF):
			return nil, errors.New("this is not OPML; export the subscriptions from a feed reader")
		case err != nil:
			return nil, fmt.Errorf("the OPML is damaged: %w", err)
		}
		element, _ := token.(xml.StartElement)
		isOPML = isOPML || strings.EqualFold(element.Name.Local, "opml")
		attributes := map[string]string{}
		for _, a := range element.Attr {
			attributes[strings.ToLower(a.Name.Local)] = strings.TrimSpace(a.Value)
		}
		if link := attributes["xmlurl"]; link != "" && strings.EqualFold(element.Name.Local, "outline") {
			line, _ := d.InputPos()
			feeds = append(feeds, Subscription{cmp.Or(attributes["title"], attributes["text"]), link, line})
		}
	}
}
