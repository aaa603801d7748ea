package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/recordio"
)

const (
	streamingPath = "/api/v1/streaming"
	// A server allows 300 requests in five minutes, of up to 40 statuses each.
	maxRefillPages = 200
)

func (c *connector) streamMastodon(ctx context.Context) error {
	u := c.settings.address()
	if strings.Trim(u.Path, "/") == "" {
		u.Path = streamingPath
		c.findStreamingHost(ctx, u)
	}
	query := u.Query()
	u.Path = strings.TrimSuffix(u.Path, "/")
	if u.Path == streamingPath {
		name := cmp.Or(query.Get("stream"), "public")
		query.Set("stream", name)
		if !isSocket(u) {
			u.Path += "/" + strings.ReplaceAll(name, ":", "/")
			query.Del("stream")
		}
		u.RawQuery = query.Encode()
	}

	// A server may redirect to its streaming host, which needs the token too.
	client := c.streaming()
	guard := client.CheckRedirect
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		err := guard(next, via)
		if token := via[0].Header.Get("Authorization"); token != "" && strings.HasPrefix(next.URL.Path, streamingPath) &&
			keepsTLS(via[0].URL, next.URL) {
			next.Header.Set("Authorization", token)
		}
		return err
	}
	refill := func() error {
		if err := c.refill(ctx, u); err != nil && ctx.Err() == nil {
			c.warn("statuses may have been missed while the stream was down: " + outbound.Cause(err).Error())
		}
		return ctx.Err()
	}
	if isSocket(u) {
		return c.readSocket(ctx, client, u, refill)
	}
	return c.readBody(ctx, client, u, refill, "Accept", "text/event-stream")
}

func keepsTLS(from, to *url.URL) bool {
	return overHTTP(to).Scheme == "https" || overHTTP(from).Scheme == "http"
}

// fetchJSON reads a route of the REST API.
func fetchJSON[T any](ctx context.Context, c *connector, path string, query url.Values) (reply T, err error) {
	u := overHTTP(c.settings.address())
	if token := u.Query().Get("access_token"); token != "" {
		query.Set("access_token", token)
	}
	u.Path, u.RawPath, u.RawQuery = path, "", query.Encode()
	response, err := c.get(ctx, c.fetching(), u, "Accept", "application/json")
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	if !strings.Contains(response.Header.Get("Content-Type"), "event-stream") {
		body, err := io.ReadAll(response.Body)
		if err == nil {
			err = input.CheckParts(body)
		}
		if err != nil || json.Unmarshal(body, &reply, jsontext.AllowInvalidUTF8(true),
			jsontext.AllowDuplicateNames(true)) == nil {
			return reply, err
		}
	}
	return reply, errors.New(path + " is not Mastodon's")
}

// findStreamingHost points u at the host that the server names for streaming, if it names one.
func (c *connector) findStreamingHost(ctx context.Context, u *url.URL) {
	instance, _ := fetchJSON[struct { // without an answer, its own host is tried
		Configuration struct {
			URLs struct {
				Streaming string `json:"streaming"`
			} `json:"urls"`
		} `json:"configuration"`
	}](ctx, c, "/api/v2/instance", url.Values{})
	if named, err := url.Parse(instance.Configuration.URLs.Streaming); err == nil && isSocket(named) && keepsTLS(u, named) {
		if !isSocket(u) {
			named = overHTTP(named)
		}
		u.Scheme, u.Host = named.Scheme, named.Host
	}
}

// refill reads what was posted since the last status seen, as the stream itself has no cursor.
func (c *connector) refill(ctx context.Context, stream *url.URL) error {
	path, query := timelineOf(stream)
	if path == "" || c.progress.LastID == "" {
		return nil
	}
	for range maxRefillPages {
		after := c.progress.LastID
		query.Set("min_id", after)
		statuses, err := fetchJSON[[]jsontext.Value](ctx, c, path, query)
		if err != nil || len(statuses) == 0 {
			return err
		}
		var page []message
		for _, status := range slices.Backward(statuses) {
			page = append(page, message{Record: recordio.Record{Data: status}})
		}
		if err := c.take(ctx, page); err != nil || c.progress.LastID == after {
			return err
		}
	}
	return errors.New("there are too many to fetch")
}

// timelineOf returns the route that pages through the same statuses as a stream, if there is one.
func timelineOf(stream *url.URL) (path string, query url.Values) {
	given := stream.Query()
	name := cmp.Or(given.Get("stream"), strings.TrimPrefix(stream.Path, streamingPath))
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == '/' || r == ':' })
	query = url.Values{"limit": {"40"}}
	for part, parameter := range map[string]string{"local": "local", "remote": "remote", "media": "only_media"} {
		if slices.Contains(parts, part) || given.Get(parameter) == "true" {
			query.Set(parameter, "true")
		}
	}
	switch {
	case slices.Contains(parts, "public"):
		path = "/api/v1/timelines/public"
	case slices.Contains(parts, "hashtag"):
		path = "/api/v1/timelines/tag/" + given.Get("tag")
	case slices.Contains(parts, "list"):
		path = "/api/v1/timelines/list/" + given.Get("list")
	case slices.Equal(parts, []string{"user"}):
		path = "/api/v1/timelines/home"
	}
	return path, query
}

// isLater orders ids as Mastodon says to: by length, and then by their characters.
func isLater(id, than string) bool { return cmp.Or(len(id)-len(than), strings.Compare(id, than)) > 0 }
