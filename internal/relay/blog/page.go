package blog

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

const (
	// The first pageBytes of a page are searched for links that have a rel, and up to maxLinks are kept.
	pageBytes = 4 << 20
	maxLinks  = 10_000
)

// page is a blog post's address after redirects, and its links: those of the header, and then the document's in order.
type page struct {
	url   *url.URL
	links []link
}

type link struct {
	href string
	rels []string
}

func (c *Client) fetch(ctx context.Context, address string) (*page, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "text/html, */*;q=0.1")
	response, err := c.Outbound.HTTP(limits).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return nil, c.rejection("the post's page", response)
	}
	p := &page{url: response.Request.URL}
	for _, header := range response.Header.Values("Link") {
		p.links = append(p.links, headerLinks(header)...)
	}
	if !strings.Contains(strings.ToLower(response.Header.Get("Content-Type")), "html") {
		return p, nil
	}
	return p, p.addElements(io.LimitReader(response.Body, pageBytes))
}

// These match the parts of a Link header (RFC 8288). A comma or a semicolon may stand inside the brackets, or inside
// quotes.
var (
	linkValue = regexp.MustCompile(`<([^>]*)>((?:"(?:\\.|[^"\\])*"|[^",])*)`)
	linkParam = regexp.MustCompile(`;\s*([^\s;="]+)\s*=\s*(?:"((?:\\.|[^"\\])*)"|([^;"]*))`)
)

func headerLinks(header string) (links []link) {
	for _, value := range linkValue.FindAllStringSubmatch(header, maxLinks) {
		for _, param := range linkParam.FindAllStringSubmatch(value[2], -1) {
			if strings.EqualFold(param[1], "rel") {
				links = append(links, link{value[1], strings.Fields(strings.ToLower(param[2] + param[3]))})
				break
			}
		}
	}
	return links
}

func (p *page) addElements(document io.Reader) error {
	tokens := html.NewTokenizer(document)
	for len(p.links) < maxLinks {
		if tokens.Next() == html.ErrorToken {
			if errors.Is(tokens.Err(), io.EOF) {
				return nil
			}
			return tokens.Err()
		}
		token := tokens.Token()
		if token.Data != "a" && token.Data != "link" {
			continue
		}
		// An empty href is the page itself, but an element with none is no link.
		href := slices.IndexFunc(token.Attr, func(a html.Attribute) bool { return a.Key == "href" })
		rel := slices.IndexFunc(token.Attr, func(a html.Attribute) bool { return a.Key == "rel" })
		if href >= 0 && rel >= 0 {
			p.links = append(p.links, link{token.Attr[href].Val, strings.Fields(strings.ToLower(token.Attr[rel].Val))})
		}
	}
	return nil
}

// related returns the HTTP targets of the links that have a rel, in order.
func (p *page) related(rel string) (targets []*url.URL) {
	for _, l := range p.links {
		if !slices.Contains(l.rels, rel) {
			continue
		}
		target, err := p.url.Parse(strings.TrimSpace(l.href))
		if err == nil && (target.Scheme == "http" || target.Scheme == "https") {
			targets = append(targets, target)
		}
	}
	return targets
}
