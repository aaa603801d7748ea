package blog

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/millrace/millrace/internal/codec/input"
)

// Login is an application password, and the site that alone may be sent it.
type Login struct{ Site, Username, Password string }

// Comment is what WordPress is told.
type Comment struct {
	ID, Text, Name, Email, AuthorURL string
	// Parent is the blog's id of the comment that this one answers.
	Parent int64
}

// Thread is the comments of one WordPress post.
type Thread struct {
	*Client
	login Login
	root  *url.URL
	post  int64
}

// Archives of categories and authors name their own resources too, and those ids are no post's.
var postResource = regexp.MustCompile(`/wp/v2/(?:posts|pages|media)/(\d+)$`)

// Thread finds the API and the post's id from the post's page.
func (c *Client) Thread(ctx context.Context, login Login, address string) (*Thread, error) {
	p, err := c.fetch(ctx, address)
	if err != nil {
		return nil, err
	}
	roots := p.related("https://api.w.org/")
	if len(roots) == 0 {
		return nil, &Outcome{Reason: "the post's page names no WordPress REST API"}
	}
	t := &Thread{Client: c, login: login, root: roots[0]}
	if !login.mayGoTo(t.root) {
		origin := input.Quote(t.root.Scheme + "://" + t.root.Host)
		reason := fmt.Sprintf("the blog's API is at %s, where the registered site's password is not sent", origin)
		return nil, &Outcome{Reason: reason}
	}
	t.post = linkedPostID(p)
	if t.post == 0 {
		if t.post, err = t.postIDBySlug(ctx, p.url); err != nil {
			return nil, err
		}
	}
	if t.post <= 0 {
		return nil, refused("the page is not a WordPress post")
	}
	return t, nil
}

// mayGoTo reports whether an API is on the registered host, and no less secure than the registered URL.
func (l Login) mayGoTo(api *url.URL) bool {
	site, err := url.Parse(l.Site)
	return err == nil && strings.EqualFold(site.Host, api.Host) && (site.Scheme == api.Scheme || api.Scheme == "https")
}

// linkedPostID returns the post's id if the page's links or its own URL give it, and otherwise zero.
func linkedPostID(p *page) int64 {
	var candidates []string
	for _, resource := range p.related("alternate") {
		if found := postResource.FindStringSubmatch(resource.Path + resource.Query().Get("rest_route")); found != nil {
			candidates = append(candidates, found[1])
		}
	}
	for _, short := range append(p.related("shortlink"), p.url) {
		candidates = append(candidates, short.Query().Get("p"))
	}
	for _, candidate := range candidates {
		if id, _ := strconv.ParseInt(candidate, 10, 64); id != 0 { // zero if it is no number
			return id
		}
	}
	return 0
}

// postIDBySlug asks the API for the post at an address. It returns zero if there is none.
func (t *Thread) postIDBySlug(ctx context.Context, address *url.URL) (id int64, err error) {
	slug := path.Base(address.Path)
	if len(slug) <= 1 {
		return 0, nil
	}
	var posts []struct {
		ID   int64
		Link string
	}
	if err := t.call(ctx, "posts", url.Values{"slug": {slug}, "_fields": {"id,link"}}, nil, &posts); err != nil {
		return 0, err
	}
	for _, post := range posts {
		if link, err := url.Parse(post.Link); err == nil && path.Clean(link.Path) == path.Clean(address.Path) {
			id = post.ID
		}
	}
	return id, nil
}

type remoteComment struct {
	ID      int64
	Status  string
	Agent   string `json:"author_user_agent"`
	Content struct{ Raw string }
}

func (r *remoteComment) outcome() *Outcome {
	switch r.Status {
	case "approved":
		return &Outcome{Status: Delivered, RemoteID: r.ID}
	case "hold":
		return &Outcome{Status: Awaiting, RemoteID: r.ID, Reason: "the blog holds it for moderation"}
	case "spam":
		return refused("the blog marked it as spam")
	}
	return refused("the blog put it in the trash")
}

// agent is sent as the comment's user agent, by which it can be found again. Only moderators see it.
func (c *Comment) agent() string { return "Millrace comment " + c.ID }

// Find returns what became of an earlier attempt, or nil if there is no trace of it that the account may see.
func (t *Thread) Find(ctx context.Context, c *Comment) (*Outcome, error) {
	return t.find(ctx, c, func(remote remoteComment) bool { return remote.Agent == c.agent() })
}

func (t *Thread) find(ctx context.Context, c *Comment, wanted func(remoteComment) bool) (*Outcome, error) {
	var found []remoteComment
	query := url.Values{
		"post":         {fmt.Sprint(t.post)},
		"author_email": {c.Email},
		"status":       {"any"},
		"context":      {"edit"},
		"per_page":     {"100"},
		"_fields":      {"id,status,author_user_agent,content"},
	}
	err := t.call(ctx, "comments", query, nil, &found)
	if failure, ok := errors.AsType[*apiError](err); ok && failure.Status == Refused {
		return nil, nil // the account may not look, so WordPress's own check for duplicates is all there is
	}
	for _, remote := range found {
		if wanted(remote) {
			return remote.outcome(), nil
		}
	}
	return nil, err
}

// An editor's password turns off WordPress's cleaning of HTML, so markup is escaped here. So are backslashes, and %
// in names, which WordPress would drop.
var (
	asText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, "&#092;")
	asName = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, "&#092;", "%", "&#037;")
)

// Post adds a comment.
func (t *Thread) Post(ctx context.Context, c *Comment) *Outcome {
	const nameBytes = 245
	name := []rune(c.Name)
	for len(asName.Replace(string(name))) > nameBytes {
		name = name[:len(name)-1]
	}
	body, err := json.Marshal(struct {
		Post    int64  `json:"post"`
		Parent  int64  `json:"parent,omitempty"`
		Content string `json:"content"`
		Name    string `json:"author_name"`
		Email   string `json:"author_email"`
		URL     string `json:"author_url,omitempty"`
		Agent   string `json:"author_user_agent"`
	}{t.post, c.Parent, asText.Replace(c.Text), asName.Replace(string(name)), c.Email, c.AuthorURL, c.agent()})
	if err != nil {
		return OutcomeOf(err)
	}
	var made remoteComment
	err = t.call(ctx, "comments", nil, body, &made)
	failure, answered := errors.AsType[*apiError](err)
	switch {
	case err == nil:
		return made.outcome()
	case answered && failure.code == "comment_duplicate":
		found, err := t.find(ctx, c, func(remote remoteComment) bool {
			return html.UnescapeString(remote.Content.Raw) == c.Text
		})
		if err != nil {
			return &Outcome{Reason: OutcomeOf(err).Reason}
		}
		return cmp.Or(found, &Outcome{
			Status: Delivered,
			Reason: "the blog has this comment already; whether it shows it, the site's account cannot see",
		})
	}
	outcome := OutcomeOf(err)
	outcome.MaybeReceived = !outcome.NotReceived
	return outcome
}

// Check returns what the blog's moderator has made of a comment that was held.
func (t *Thread) Check(ctx context.Context, remote int64) *Outcome {
	var found remoteComment
	err := t.call(ctx, fmt.Sprint("comments/", remote), url.Values{"_fields": {"id,status"}}, nil, &found)
	if failure, ok := errors.AsType[*apiError](err); ok && failure.code == "rest_comment_invalid_id" {
		return refused("the blog's moderator deleted it")
	}
	if err != nil {
		return &Outcome{Reason: OutcomeOf(err).Reason}
	}
	return found.outcome()
}

// apiError is an answer that is no success.
type apiError struct {
	*Outcome
	status int
	code   string
}

func (e *apiError) Unwrap() error { return e.Outcome }

// call makes a GET, or with a body a POST. It follows no redirect, as it carries the password.
func (t *Thread) call(ctx context.Context, route string, params url.Values, body []byte, reply any) error {
	address := *t.root
	query := t.root.Query()
	if query.Has("rest_route") {
		query.Set("rest_route", "/wp/v2/"+route)
	} else {
		address = *address.JoinPath("wp/v2", route)
	}
	for name, values := range params {
		query[name] = values
	}
	method := http.MethodGet
	address.RawQuery = query.Encode()
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.SetBasicAuth(t.login.Username, t.login.Password)
	request.Header.Set("Content-Type", "application/json")
	response, err := t.Outbound.Chain(limits).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	// A plugin's file with a byte order mark puts one before every reply.
	answer = bytes.TrimPrefix(answer, []byte("\ufeff"))
	if response.StatusCode/100 != 2 {
		return t.failure(response, answer)
	}
	if json.Unmarshal(answer, reply) != nil {
		return &Outcome{Reason: "WordPress answered with something other than JSON"}
	}
	return nil
}

func (t *Thread) failure(response *http.Response, answer []byte) *apiError {
	var said struct{ Code string }
	_ = json.Unmarshal(answer, &said) // a proxy's page has no code
	e := &apiError{t.rejection("WordPress", response), response.StatusCode, said.Code}
	switch {
	case e.status == http.StatusUnauthorized:
		e.Status = Later
		e.Reason = "WordPress does not accept the site's application password, which works only over HTTPS"
	case e.code == "comment_flood":
		e.Status = Later
		e.Wait = 16 * time.Second
		e.Reason = "the blog takes one comment from an author every 15 seconds"
	case e.code == "rest_comment_closed":
		e.Reason = "comments are closed on this post"
	case e.code == "rest_comment_draft_post", e.code == "rest_comment_trash_post", e.code == "rest_comment_invalid_post_id":
		e.Reason = "the post is not published"
	case e.code == "comment_content_column_length":
		e.Reason = "the comment is too long for the blog"
	case e.code != "":
		e.Reason += ", " + input.Quote(e.code)
	}
	return e
}
