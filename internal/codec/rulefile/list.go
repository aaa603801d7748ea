package rulefile

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/millrace/millrace/internal/codec/input"
)

// A list has up to MaxListItems. One request may add MaxListEdits to it, and remove as many.
const (
	MaxListItems = 1_000_000
	MaxListEdits = 100_000
)

// ListRequest is the body of a request about a list.
type ListRequest struct {
	// Items are the whole list, or those to add to it. It is nil if the body has none.
	Items  []string
	Remove []string
}

// ParseListRequest reads a body. "add" is another name for "items". The other fields of a reply are passed over, so
// that one can be changed and sent back, but not if it is only a page of the list.
func ParseListRequest(data []byte) (request ListRequest, err error) {
	if err := input.CheckJSON(data); err != nil {
		return request, err
	}
	var s input.Scanner
	s.Start(data)
	for name := range s.Fields {
		switch name {
		case "items", "add":
			request.Items, err = scanItems(&s, request.Items)
		case "remove":
			request.Remove, err = scanItems(&s, request.Remove)
		case "name", "count", "warnings":
		case "next":
			err = errors.New(`it has "next", so it is only one page of a list; send all the items`)
		default:
			err = fmt.Errorf(`unknown field %s; send {"items":[…]} or, to take some out, {"remove":[…]}`, input.Quote(name))
		}
		if err != nil {
			return request, err
		}
	}
	return request, s.Finish()
}

// scanItems appends a list of items, without the empty ones. After a list, the result is not nil.
func scanItems(s *input.Scanner, items []string) ([]string, error) {
	if !s.Enter('[', "a list") {
		return items, nil
	}
	if items == nil {
		items = []string{}
	}
	for s.More() {
		var err error
		if items, err = AppendItem(items, s.Name()); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// AppendItem appends an item without the spaces around it, unless that leaves nothing.
func AppendItem(items []string, item string) ([]string, error) {
	item = strings.TrimFunc(item, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' })
	if item == "" {
		return items, nil
	}
	if len(items) == MaxListItems {
		return items, &input.LimitError{What: "the list", Limit: "1,000,000 items"}
	}
	if input.CheckID("", item) != nil {
		return items, input.CheckID("the item "+input.Quote(item), item)
	}
	return append(items, item), nil
}

// AppendListLine appends a line of an export, with some items of a list. stream is empty for a shared list.
func AppendListLine(dst []byte, stream, list string, items []string) []byte {
	if stream == "" {
		dst = appendMember(dst, `{"list":`, list)
	} else {
		dst = appendMember(dst, `{"stream":`, stream)
		dst = appendMember(dst, `,"list":`, list)
	}
	dst = append(dst, `,"items":[`...)
	for i, item := range items {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = input.AppendString(dst, item)
	}
	return append(dst, "]}"...)
}
