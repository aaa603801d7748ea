package network

import (
	"bytes"
	"encoding/xml"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/millrace/millrace/internal/codec/input"
)

const (
	// maxXMLDepth is high, as each <br> that a sloppy feed leaves open counts as a level.
	maxXMLDepth      = 10_000
	maxXMLElements   = 500_000
	maxXMLAttributes = 500_000
	// itemDepth is that of rss, channel, item.
	itemDepth = 3
)

// checkXML applies the limits before gofeed sees a document, with the same XML settings. gofeed reads nested elements by
// recursion, and a stack overflow would end the process.
func checkXML(data []byte) error {
	if err := checkAttributes(data); err != nil {
		return err
	}
	if bytes.Count(data, []byte("<")) <= maxXMLDepth {
		return nil
	}
	d := xml.NewDecoder(bytes.NewReader(data))
	d.Strict = false
	d.CharsetReader = charset.NewReaderLabel
	var depth, elements, items int
	for depth > 0 || elements == 0 {
		token, err := d.Token()
		switch token := token.(type) {
		case xml.StartElement:
			depth++
			elements++
			isItem := strings.EqualFold(token.Name.Local, "item") || strings.EqualFold(token.Name.Local, "entry")
			if isItem && depth <= itemDepth {
				items++
			}
		case xml.EndElement:
			depth--
		}
		switch {
		case err != nil:
			return err
		case depth > maxXMLDepth:
			return &input.LimitError{What: "XML nesting", Limit: "10,000 levels"}
		case items > maxPosts:
			return tooManyPosts()
		case elements > maxXMLElements:
			return &input.LimitError{What: "the document", Limit: "500,000 elements"}
		}
	}
	return nil
}

// checkAttributes scans the raw bytes, since the XML decoder allocates all of a tag's attributes before it
// returns. What only looks like a tag, in a comment or in CDATA, counts too. No real tag holds a second "<".
func checkAttributes(data []byte) error {
	if len(data) <= 2*maxXMLAttributes {
		return nil
	}
	count := 0
	for tag := range bytes.SplitSeq(data, []byte("<")) {
		if len(tag) == 0 || strings.IndexByte("!?/ ", tag[0]) >= 0 {
			continue
		}
		for i, between := 0, false; i < len(tag) && tag[i] != '>'; i++ {
			switch c := tag[i]; {
			case c == '"' || c == '\'':
				i = i + 1 + max(0, bytes.IndexByte(tag[i+1:], c))
				between = true
			case c <= ' ' || c == '/' || c == '?':
				between = true
			case between:
				count++
				between = false
			}
		}
	}
	if count > maxXMLAttributes {
		return &input.LimitError{What: "the document", Limit: "500,000 attributes"}
	}
	return nil
}
