// Package client calls a Millrace server.
//
// A [Client] has methods for posts, streams, rules, follows, timelines and keys, and [Call] reaches every
// other route. [Client.Events] reads a stream with no gap or repeat, however often the connection
// breaks. A refusal by the server is a [*Problem].
//
// Only Events, Ingest and Import try again by themselves. No call has a time limit but its context's.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// Client is a server and a key for it. It may be copied, and used by many goroutines at once.
type Client struct {
	// URL is the server's, without /v1. With no scheme, it is http.
	URL string
	// Key is an API key or a user's token.
	Key string
	// HTTP makes the requests; nil means [http.DefaultClient]. Its Timeout would also cut streams short.
	HTTP *http.Client
}

// Path joins and escapes the segments of a path under /v1.
func Path(segments ...string) string {
	path := "/v1"
	for _, segment := range segments {
		if segment == "." || segment == ".." { // ids like any other, and not steps in the path
			path += strings.ReplaceAll("/"+segment, ".", "%2E")
		} else {
			path += "/" + url.PathEscape(segment)
		}
	}
	return path
}

// Do sends a request to a path, which may have a query. The caller closes the reply's body.
// Any reply but a success becomes a [*Problem].
func (c Client) Do(ctx context.Context, method, path string, body io.Reader) (*http.Response, error) {
	return c.do(ctx, method, path, http.Header{"Content-Type": {jsonType}}, body)
}

const (
	jsonType = "application/json"
	formType = "application/x-www-form-urlencoded"
)

func (c Client) do(ctx context.Context, method, path string, header http.Header, body io.Reader) (*http.Response, error) {
	base := strings.TrimSuffix(c.URL, "/")
	if !strings.Contains(base, "://") {
		base = "http://" + base
	}
	request, err := http.NewRequestWithContext(ctx, method, base+path, body)
	if err != nil {
		return nil, err
	}
	request.Header = header
	request.Header.Set("Authorization", "Bearer "+c.Key)
	// A redirect can turn a write into a GET, whose success would pass for the write's.
	direct := *cmp.Or(c.HTTP, http.DefaultClient)
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := direct.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok && ctx.Err() == nil {
		return nil, fmt.Errorf("cannot reach %s: %w; check that the server is running, and its URL", request.URL.Host,
			failure.Err)
	}
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer response.Body.Close()
	return nil, readProblem(response)
}

// Call sends a request to any route, and decodes its JSON reply. A reply without a body gives the zero value.
// A nil body sends none, a []byte is sent as it is, [url.Values] as a form, and any other value as JSON.
func Call[Reply any](ctx context.Context, c Client, method, path string, body any) (reply Reply, err error) {
	return call[Reply](ctx, c, method, path, http.Header{}, body)
}

// call is Call with further headers.
func call[Reply any](
	ctx context.Context, c Client, method, path string, header http.Header, body any,
) (reply Reply, err error) {
	header.Set("Content-Type", jsonType)
	var encoded []byte
	switch body := body.(type) {
	case nil:
	case []byte:
		encoded = body
	case url.Values:
		header.Set("Content-Type", formType)
		encoded = []byte(body.Encode())
	default:
		if encoded, err = json.Marshal(body); err != nil {
			return reply, fmt.Errorf("encoding the request: %w", err)
		}
	}
	response, err := c.do(ctx, method, path, header, bytes.NewReader(encoded))
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	// Reading to the end leaves the connection fit for the next call.
	data, err := io.ReadAll(response.Body)
	if err == nil && len(data) > 0 {
		err = json.Unmarshal(data, &reply)
	}
	if err != nil {
		return reply, fmt.Errorf("reading the server's reply: %w", err)
	}
	return reply, nil
}

// send is Call for a reply whose body is not needed.
func (c Client) send(ctx context.Context, method, path string, body any) error {
	_, err := Call[struct{}](ctx, c, method, path, body)
	return err
}
