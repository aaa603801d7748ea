package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"
)

// ListName names a list that rules look in, with list: or words:.
type ListName struct {
	// Stream is the list's owner, or empty for a shared list. A key that is tied to streams has only their lists.
	Stream string
	Name   string
}

// Path returns the list's route.
func (n ListName) Path() string {
	return ListsPath(n.Stream) + "/" + url.PathEscape(n.Name)
}

// ListsPath returns the route of a stream's own lists or, if stream is empty, of the shared ones.
func ListsPath(stream string) string {
	if stream == "" {
		return Path("lists")
	}
	return Path("streams", stream, "lists")
}

// List describes a list.
type List struct {
	Name string `json:"name"`
	// Count is how many items it has.
	Count int `json:"count"`
	// Warnings are about the items of a change.
	Warnings []string `json:"warnings,omitempty"`
}

// PutList makes or replaces a list of up to a million items. Like every change to a list, it applies to every post sent
// after it returns.
func (c Client) PutList(ctx context.Context, name ListName, items []string) (List, error) {
	return Call[List](ctx, c, http.MethodPut, name.Path(), map[string][]string{"items": append([]string{}, items...)})
}

// EditList removes up to 100,000 items from a list, and then adds as many. Adding makes the list if there is none.
func (c Client) EditList(ctx context.Context, name ListName, add, remove []string) (List, error) {
	return Call[List](ctx, c, http.MethodPatch, name.Path(), map[string][]string{"items": add, "remove": remove})
}

// DeleteList deletes a list. To the rules that name it, it is then empty.
func (c Client) DeleteList(ctx context.Context, name ListName) error {
	return c.send(ctx, http.MethodDelete, name.Path(), nil)
}

// Lists yields a stream's own lists by name or, if stream is empty, the shared ones. An error is the last that it yields.
func (c Client) Lists(ctx context.Context, stream string) iter.Seq2[List, error] {
	return list[List](ctx, c, ListsPath(stream), url.Values{})
}

// ListItems yields the items of a list, in the order of their bytes. An error is the last that it yields.
func (c Client) ListItems(ctx context.Context, name ListName) iter.Seq2[string, error] {
	return list[string](ctx, c, name.Path(), url.Values{"limit": {"10000"}})
}
