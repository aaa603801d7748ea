package cli

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/input"
)

// Request makes one call to a server and prints its reply. A nil body sends none.
func Request[Body any](ctx context.Context, t Terminal, c client.Client, method, path string, body *Body) error {
	var encoded []byte
	if body != nil {
		// The bodies' "omitempty" is meant to leave out zeros too, as it does in v1.
		var err error
		encoded, err = jsonv1.Marshal(body)
		if err != nil {
			return err
		}
	}
	reply, err := client.Call[jsontext.Value](ctx, c, method, path, encoded)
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
		query := url.Values{"limit": {"10000"}, "cursor": {cursor}}
		page, err := client.Call[map[string]jsontext.Value](ctx, c, http.MethodGet, path+"&"+query.Encode(), nil)
		if err != nil {
			return err
		}
		var items []jsontext.Value
		err = json.Unmarshal(page[field], &items, input.Lenient...)
		if err == nil && page["next"] != nil {
			err = json.Unmarshal(page["next"], &cursor)
		}
		if err != nil {
			return fmt.Errorf("reading the server's reply: %w", err)
		}
		var lines []byte
		for _, item := range items {
			lines = append(lines, item...)
			lines = append(lines, '\n')
		}
		if _, err := t.Out.Write(lines); err != nil || page["next"] == nil {
			return err
		}
	}
}

func printJSON[T any](t Terminal, value T) error {
	encoder := jsonv1.NewEncoder(t.Out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
