package api

import (
	"encoding/base64"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
)

// A page ends early once it holds listBytes. It is read listStep items at a time, as each may be large.
const (
	listBytes = 16 << 20
	listStep  = 100
)

// Page is the part of an input that asks for one page of a list.
type Page struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"10000" default:"1000"`
	Cursor string `query:"cursor" doc:"The next of the page before."`
}

// after returns the name or id that the page starts after.
func (p Page) after() (string, error) {
	after, err := base64.RawURLEncoding.DecodeString(p.Cursor)
	if err != nil || input.CheckID("", string(after)) != nil {
		return "", fault.New(fault.Malformed, "invalid_cursor",
			`That is not a cursor for this list. Send the "next" of the page before, unchanged.`)
	}
	return string(after), nil
}

// readPage returns a page of a list that is in order of name, and the cursor of the next if there is one.
// describe gives an item's name, and roughly its size.
func readPage[T any](
	p Page, read func(after string, limit int) ([]T, error), describe func(*T) (name string, size int),
) (page []T, next string, err error) {
	after, err := p.after()
	for total := 0; err == nil; {
		var items []T
		wanted := min(listStep, p.Limit+1-len(page))
		items, err = read(after, wanted)
		for i := range items {
			if len(page) == p.Limit || total >= listBytes {
				return page, base64.RawURLEncoding.EncodeToString([]byte(after)), err
			}
			name, size := describe(&items[i])
			page = append(page, items[i])
			after = name
			total = total + size
		}
		if len(items) < wanted {
			break
		}
	}
	return page, "", err
}
