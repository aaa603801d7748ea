package blog

import (
	"context"
	"net/http"
	"net/url"
	"strings"
)

// MentionEndpoint returns where a page takes Webmentions.
func (c *Client) MentionEndpoint(ctx context.Context, target string) (string, error) {
	p, err := c.fetch(ctx, target)
	if err != nil {
		return "", err
	}
	endpoints := p.related("webmention")
	if len(endpoints) == 0 {
		return "", refused("the blog is not registered here, and its page takes no Webmentions")
	}
	return endpoints[0].String(), nil
}

// Mention tells an endpoint that source replies to target, or no longer does. A repeat is harmless.
func (c *Client) Mention(ctx context.Context, endpoint, source, target string) *Outcome {
	form := url.Values{"source": {source}, "target": {target}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, strings.NewReader(form.Encode()))
	if err != nil {
		return OutcomeOf(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	client := c.Outbound.HTTP(limits)
	follow := client.CheckRedirect
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if next.Method != http.MethodPost { // a GET's success would say nothing of the mention
			return http.ErrUseLastResponse
		}
		return follow(next, via)
	}
	response, err := client.Do(request)
	if err != nil {
		return OutcomeOf(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 && response.StatusCode != http.StatusSeeOther {
		return c.rejection("the blog's Webmention endpoint", response)
	}
	return &Outcome{
		Status: Delivered,
		Reason: "the blog accepted the Webmention; whether it shows the comment, it does not say",
	}
}
