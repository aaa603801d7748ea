package spam

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/codec/input"
)

// Akismet is an account with that service, or with one that speaks its protocol.
type Akismet struct {
	Key string `json:"key,omitempty"`
	URL string `json:"url,omitempty"`
}

// Subject is what Akismet is told of a comment.
type Subject struct {
	Permalink, Text, Name, AuthorURL, IP, UserAgent string
	At                                              time.Time
}

// Opinion is Akismet's answer.
type Opinion int

// The opinions.
const (
	Good Opinion = iota
	Undecided
	Spam
)

// Check asks for an opinion.
func (a *Akismet) Check(ctx context.Context, client *outbound.Client, s Subject) (Opinion, error) {
	body, header, err := a.call(ctx, client, "comment-check", s)
	switch {
	case err != nil:
		return Undecided, err
	case body == "true":
		return Spam, nil
	case body != "false":
		answer := cmp.Or(header.Get("X-Akismet-Debug-Help"), body)
		return Undecided, fmt.Errorf("it answered %s", input.Quote(strings.ReplaceAll(answer, a.Key, "KEY")))
	case header.Get("X-Akismet-Recheck-After") != "":
		return Undecided, nil
	}
	return Good, nil
}

// Correct tells Akismet of a moderator's decision.
func (a *Akismet) Correct(ctx context.Context, client *outbound.Client, s Subject, spam bool) error {
	method := "submit-ham"
	if spam {
		method = "submit-spam"
	}
	_, _, err := a.call(ctx, client, method, s)
	return err
}

func (a *Akismet) call(
	ctx context.Context, client *outbound.Client, method string, s Subject,
) (string, http.Header, error) {
	page, err := url.Parse(s.Permalink)
	if err != nil {
		return "", nil, err
	}
	form := url.Values{
		"api_key":            {a.Key},
		"blog":               {page.Scheme + "://" + page.Host + "/"},
		"blog_charset":       {"UTF-8"},
		"permalink":          {s.Permalink},
		"user_ip":            {s.IP},
		"user_agent":         {s.UserAgent},
		"comment_type":       {"comment"},
		"comment_content":    {s.Text},
		"comment_author":     {s.Name},
		"comment_author_url": {s.AuthorURL},
		"comment_date_gmt":   {s.At.UTC().Format(time.RFC3339)},
	}
	address := strings.TrimRight(cmp.Or(a.URL, "https://rest.akismet.com"), "/") + "/1.1/" + method
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(form.Encode()))
	if err != nil {
		return "", nil, outbound.Cause(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	// No redirect is followed, as the key is in the body.
	response, err := client.Chain(outbound.Limits{Time: 5 * time.Second, Bytes: 16 << 10}).Do(request)
	if err != nil {
		return "", nil, outbound.Cause(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", nil, fmt.Errorf("it answered %d", response.StatusCode)
	}
	body, err := io.ReadAll(response.Body)
	return strings.TrimSpace(string(body)), response.Header, err
}
