package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/millrace/millrace/client"
)

// Request makes one call to a server and prints its reply. A nil body sends none.
func Request[Body any](ctx context.Context, t Terminal, c client.Client, method, path string, body *Body) (err error) {
	var encoded []byte
	if body != nil {
		if encoded, err = json.Marshal(body); err != nil {
			return err
		}
	}
	reply, err := client.Call[json.RawMessage](ctx, c, method, path, encoded)
	if err != nil || reply == nil {
		return err
	}
	return printJSON(t, reply)
}

// NoBody is the body of a request that has none.
var NoBody *struct{}

// List prints every item of a paged list, one a line. field is the name that they go by in a page.
func List(ctx context.Context, t Terminal, c client.Client, path, field string) error {
	if !strings.Contains(path, "?") {
		path += "?"
	}
	for cursor := ""; ; {
		page, err := client.Call[map[string]json.RawMessage](ctx, c, http.MethodGet,
			path+"&"+url.Values{"limit": {"10000"}, "cursor": {cursor}}.Encode(), nil)
		if err != nil {
			return err
		}
		var items []json.RawMessage
		if err = json.Unmarshal(page[field], &items); err == nil && page["next"] != nil {
			err = json.Unmarshal(page["next"], &cursor)
		}
		if err != nil {
			return fmt.Errorf("reading the server's reply: %w", err)
		}
		var lines []byte
		for _, item := range items {
			lines = append(append(lines, item...), '\n')
		}
		if _, err := t.Out.Write(lines); err != nil || page["next"] == nil {
			return err
		}
	}
}

func printJSON[T any](t Terminal, value T) error {
	encoder := json.NewEncoder(t.Out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
