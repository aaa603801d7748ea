// Package client calls a Millrace server, for the command line.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Client is a server's URL and a key for it.
type Client struct {
	URL, Key string
}

// Problem is a server's refusal.
type Problem struct {
	Status       int
	Code, Detail string
	// RetryAfter is set if the same request may succeed later.
	RetryAfter time.Duration
	// Body is the whole problem, for the fields that some have.
	Body []byte `json:"-"`
}

func (p *Problem) Error() string { return fmt.Sprintf("%s (%d %s)", p.Detail, p.Status, p.Code) }

// Path joins and escapes the segments of a path under /v1.
func Path(segments ...string) string {
	path := "/v1"
	for _, segment := range segments {
		path += "/" + url.PathEscape(segment)
	}
	return path
}

// Do sends a request. A reply that is not a success becomes a *Problem.
func (c Client) Do(ctx context.Context, method, path string, body []byte) (*http.Response, error) {
	base := strings.TrimSuffix(c.URL, "/")
	if !strings.Contains(base, "://") {
		base = "http://" + base
	}
	request, err := http.NewRequestWithContext(ctx, method, base+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.Key)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot reach %s: %w; check that the server is running, and --url", request.URL.Host, failure.Err)
	} else if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer response.Body.Close()
	problem := &Problem{Detail: "The reply is not Millrace's."}
	problem.Body, _ = io.ReadAll(io.LimitReader(response.Body, 128<<20)) // the status says enough
	_ = json.Unmarshal(problem.Body, problem)
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	problem.Status, problem.RetryAfter = response.StatusCode, time.Duration(seconds)*time.Second
	return nil, problem
}

// Call sends a request and decodes its JSON reply. A reply without a body gives the zero value.
func Call[Reply any](ctx context.Context, c Client, method, path string, body []byte) (reply Reply, err error) {
	response, err := c.Do(ctx, method, path, body)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil && response.StatusCode != http.StatusNoContent {
		return reply, fmt.Errorf("reading the server's reply: %w", err)
	}
	return reply, nil
}
