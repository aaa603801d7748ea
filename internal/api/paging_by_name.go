package api

import (
	"encoding/base64"
	"slices"
	"strings"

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
	Limit  int    `query:"limit" minimum:"1" maximum:"10000" default:"1000" doc:"The most in a page."`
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
			total += size
		}
		if len(items) < wanted {
			break
		}
	}
	return page, "", err
}

// OptionalPage is Page for a list that is short enough to send whole, as it is if there is no limit.
type OptionalPage struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"10000" doc:"The default is the whole list."`
	Cursor string `query:"cursor" doc:"The next of the page before."`
}

// slicePage is readPage for a list that is in memory. It sorts the list by name.
func slicePage[T any](p OptionalPage, all []T, name func(T) string) (page []T, next string, err error) {
	after, err := Page(p).after()
	if err != nil {
		return nil, "", err
	}
	page = slices.DeleteFunc(all, func(item T) bool { return name(item) <= after })
	slices.SortFunc(page, func(a, b T) int { return strings.Compare(name(a), name(b)) })
	if p.Limit == 0 || len(page) <= p.Limit {
		return page, "", nil
	}
	page = page[:p.Limit]
	return page, base64.RawURLEncoding.EncodeToString([]byte(name(page[p.Limit-1]))), nil
}
