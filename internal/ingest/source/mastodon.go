package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/network"
)

const streamingPath = "/api/v1/streaming"

var (
	errNotMastodon = errors.New("the answer is not Mastodon's")
	lenient        = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
)

// mastodonStreamURL returns the URL of the stream that the settings name.
func (c *connector) mastodonStreamURL(ctx context.Context) *url.URL {
	u := c.settings.address()
	if strings.Trim(u.Path, "/") == "" {
		u.Path = streamingPath
		c.findStreamingHost(ctx, u)
	}
	u.Path = strings.TrimSuffix(u.Path, "/")
	if u.Path != streamingPath {
		return u
	}
	// A WebSocket asks for media in the stream's name, and server-sent events by a parameter.
	query := u.Query()
	name, onlyMedia := strings.CutSuffix(cmp.Or(query.Get("stream"), "public"), ":media")
	onlyMedia = onlyMedia || query.Get("only_media") == "true"
	if isSocket(u) {
		if onlyMedia && strings.HasPrefix(name, "public") {
			name += ":media"
		}
		query.Set("stream", name)
	} else {
		u.Path += "/" + strings.ReplaceAll(name, ":", "/")
		query.Del("stream")
		if onlyMedia {
			query.Set("only_media", "true")
		}
	}
	u.RawQuery = query.Encode()
	return u
}

func (c *connector) streamMastodon(ctx context.Context) error {
	u := c.mastodonStreamURL(ctx)

	// A server may redirect to its streaming host, which needs the token too.
	client := c.streamClient()
	guard := client.CheckRedirect
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		err := guard(next, via)
		token := via[0].Header.Get("Authorization")
		if token != "" && strings.HasPrefix(next.URL.Path, streamingPath) && keepsTLS(via[0].URL, next.URL) {
			next.Header.Set("Authorization", token)
		}
		return err
	}
	refill := func() error { return c.beginRefill(ctx, u) }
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
	u.Path = path
	u.RawPath = ""
	u.RawQuery = query.Encode()
	response, err := c.get(ctx, c.fetchClient(), u, "Accept", "application/json")
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	if strings.Contains(response.Header.Get("Content-Type"), "event-stream") {
		return reply, fmt.Errorf("%s: %w", path, errNotMastodon)
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return reply, err
	}
	if input.CheckParts(body) != nil || json.Unmarshal(body, &reply, lenient) != nil {
		return reply, fmt.Errorf("%s: %w", path, errNotMastodon)
	}
	return reply, nil
}

// findStreamingHost points u at the host that the server names for streaming, if it names one.
func (c *connector) findStreamingHost(ctx context.Context, u *url.URL) {
	type instanceInfo struct {
		Configuration struct {
			URLs struct {
				Streaming string `json:"streaming"`
			} `json:"urls"`
		} `json:"configuration"`
	}
	instance, _ := fetchJSON[instanceInfo](ctx, c, "/api/v2/instance", url.Values{}) // on failure, u is tried as it is
	named, err := url.Parse(instance.Configuration.URLs.Streaming)
	if err == nil && isSocket(named) && keepsTLS(u, named) {
		if !isSocket(u) {
			named = overHTTP(named)
		}
		u.Scheme = named.Scheme
		u.Host = named.Host
	}
}

// advanceMastodon moves the cursor to the newest of some statuses from the stream that are durable.
func (c *connector) advanceMastodon(events []network.Event) {
	for i := range events {
		if events[i].Kind != network.Posted {
			continue
		}
		if id := events[i].LocalID(); isLater(id, c.progress.LastID) {
			c.refill.until = cmp.Or(c.refill.until, id)
			c.progress.LastID = id
			c.unsaved = true
		}
	}
}

// refusedSubscription returns the error among a WebSocket's messages, if there is one. The server accepts the
// connection whatever it is asked for, and after refusing that it keeps it open and sends nothing.
func refusedSubscription(messages []message) error {
	for _, m := range messages {
		var answer struct {
			Error  string `json:"error"`
			Status int    `json:"status"`
		}
		if json.Unmarshal(m.Data, &answer, lenient) == nil && answer.Error != "" {
			return &statusError{status: cmp.Or(answer.Status, http.StatusBadRequest), body: answer.Error}
		}
	}
	return nil
}
