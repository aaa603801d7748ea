package source

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/recordio"
)

// statusEnhanceYourCalm is Twitter's 429.
const statusEnhanceYourCalm = 420

// statusError is an HTTP status that is not a success.
type statusError struct {
	status     int
	retryAfter time.Duration
	body       string
}

func (r *statusError) Error() string {
	text := fmt.Sprintf("the server answered %d %s", r.status, http.StatusText(r.status))
	if r.body == "" {
		return text
	}
	return text + ": " + r.body
}

func (c *connector) statusErrorOf(response *http.Response) *statusError {
	r := &statusError{status: response.StatusCode}
	if response.Body != nil && !strings.Contains(response.Header.Get("Content-Type"), "html") {
		body, _ := io.ReadAll(io.LimitReader(response.Body, 2*maxHeaderBytes)) // the status says enough
		r.body = string(body)
	}
	r.body = cmp.Or(r.body, response.Header.Get("X-Error-Message")) // where Mastodon says why it refused a WebSocket
	if wait, named := c.waitNamedIn(response); named {
		r.retryAfter = min(max(wait, time.Nanosecond), 24*time.Hour)
	}
	return r
}

// waitNamedIn reads Retry-After or, from a 429, the time at which the rate limit is reset. Mastodon gives that as a
// date, and X in Unix seconds.
func (c *connector) waitNamedIn(response *http.Response) (wait time.Duration, named bool) {
	header := response.Header
	if seconds, err := strconv.ParseInt(header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	until, err := http.ParseTime(header.Get("Retry-After"))
	named = err == nil
	if !named && response.StatusCode == http.StatusTooManyRequests {
		until, named = input.ParseTime(cmp.Or(header.Get("X-RateLimit-Reset"), header.Get("X-Rate-Limit-Reset")))
	}
	// The server's clock may differ from ours.
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = c.Now()
	}
	return until.Sub(now), named && until.After(now)
}

// streamClient returns a client for a connection that may last for ever, but not be silent.
func (c *connector) streamClient() *http.Client {
	return c.Outbound.HTTP(outbound.Limits{Silence: c.settings.silence()})
}

// fetchClient returns a client for one document.
func (c *connector) fetchClient() *http.Client {
	return c.Outbound.HTTP(outbound.Limits{
		Time:    2 * time.Minute,
		Silence: c.settings.silence(),
		Bytes:   recordio.MaxDocumentBytes,
	})
}

// get sends the source's headers and those given, as names and values in turn. Any answer but 2xx and 304 is a
// *statusError.
func (c *connector) get(ctx context.Context, client *http.Client, u *url.URL, headers ...string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header = c.settings.header()
	for ; len(headers) > 0; headers = headers[2:] {
		if headers[1] != "" && request.Header.Get(headers[0]) == "" {
			request.Header.Set(headers[0], headers[1])
		}
	}
	response, err := client.Do(request)
	if err != nil || response.StatusCode/100 == 2 || response.StatusCode == http.StatusNotModified {
		return response, err
	}
	defer response.Body.Close()
	return nil, c.statusErrorOf(response)
}

func (c *connector) streamHTTP(ctx context.Context) error {
	nothing := func() error { return nil }
	return c.readBody(ctx, c.streamClient(), c.settings.address(), nothing, "Last-Event-ID", c.progress.LastID)
}

// readBody ingests a stream of lines or of server-sent events. It calls catchUp once the server has answered, before
// it reads.
func (c *connector) readBody(
	ctx context.Context, client *http.Client, u *url.URL, catchUp func() error, headers ...string,
) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	response, err := c.get(ctx, client, u, headers...)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	c.connected()
	if err := catchUp(); err != nil {
		return err
	}
	records, err := recordio.NewPostReader(response.Body, false, nil)
	if err != nil {
		return err
	}
	return c.readLoop(ctx, func() (message, error) {
		record, err := records.Next()
		return message{record, records.LastEventID()}, err
	}, hangUp)
}
