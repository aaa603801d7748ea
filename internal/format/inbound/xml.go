package inbound

import (
	"bytes"
	"encoding/xml"
	"slices"

	"golang.org/x/net/html/charset"

	"github.com/millrace/millrace/internal/format"
)

const (
	// maxXMLDepth is high, as each <br> that a sloppy feed leaves open counts as a level.
	maxXMLDepth    = 10_000
	maxXMLElements = 500_000
)

// checkXML refuses a document that gofeed cannot be given: it reads nested elements
// by recursion, and a stack that overflows ends the process. It reads XML as gofeed does.
func checkXML(data []byte) error {
	if bytes.Count(data, []byte("<")) <= maxXMLDepth {
		return nil
	}
	data = slices.DeleteFunc(slices.Clone(data), func(c byte) bool { return c < ' ' && c != '\t' && c != '\n' && c != '\r' })
	d := xml.NewDecoder(bytes.NewReader(data))
	d.Strict, d.CharsetReader = false, charset.NewReaderLabel
	for depth, elements := 0, 0; depth > 0 || elements == 0; {
		token, err := d.Token()
		switch token.(type) {
		case xml.StartElement:
			depth, elements = depth+1, elements+1
		case xml.EndElement:
			depth--
		}
		switch {
		case err != nil:
			return err
		case depth > maxXMLDepth:
			return &format.LimitError{What: "XML nesting", Limit: "10,000 levels"}
		case elements > maxXMLElements:
			return &format.LimitError{What: "the document", Limit: "500,000 elements"}
		}
	}
	return nil
}
