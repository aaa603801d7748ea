package relay

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"html"
	"net/http"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/millrace/millrace/internal/relay/blog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/webhook"
)

// deliver makes one attempt by the comment's route. An error is a failure on this side. The blog's is in the outcome.
func (r *Relay) deliver(ctx context.Context, c *Comment) (*blog.Outcome, error) {
	site, err := r.siteFor(ctx, c.URL)
	if err != nil {
		return nil, err
	}
	hidden, err := r.Restrictions.Withholds(ctx, []string{c.PostID()}, []string{c.Author})
	if err != nil {
		return nil, err
	}
	ofAuthor, err := r.Restrictions.RestrictionOfUser(ctx, c.Author)
	taken := c.Delivery.Route
	switch {
	case err != nil:
		return nil, err
	case ofAuthor&poststore.Protected != 0 && c.Verdict == Passed:
		return &blog.Outcome{Reason: "its author's account is private"}, nil
	case hidden && c.Verdict == Passed:
		return &blog.Outcome{Reason: "its post or its author is hidden"}, nil
	case taken == Webmention, taken == "" && site == nil:
		return r.mention(ctx, c)
	case site == nil || taken != "" && taken != site.Kind:
		reason := fmt.Sprintf("the blog may have it already, and is no longer registered as a %s site", taken)
		return &blog.Outcome{Reason: reason}, nil
	case site.Kind == WordPress:
		return r.toWordPress(ctx, site, c)
	}
	return r.toWebhook(ctx, site, c)
}

// recordRoute records, before anything is sent, that the blog may get the comment. It refuses if the verdict has changed.
func (r *Relay) recordRoute(ctx context.Context, claimed *Comment, route Route) error {
	_, err := r.change(ctx, claimed.ID, func(_ context.Context, _ sqldb.Tx, c *Comment) error {
		if c.Verdict != claimed.Verdict || !c.Delivery.Lease.Equal(claimed.Delivery.Lease) {
			return errNotDue
		}
		c.Delivery.Route = route
		return nil
	})
	return err
}

func (r *Relay) mention(ctx context.Context, c *Comment) (*blog.Outcome, error) {
	endpoint, err := r.blogs.MentionEndpoint(ctx, c.URL)
	if err != nil {
		return blog.OutcomeOf(err), nil
	}
	if err := r.recordRoute(ctx, c, Webmention); err != nil {
		return nil, err
	}
	return r.blogs.Mention(ctx, endpoint, r.PageOf(c), c.URL), nil
}

func (r *Relay) toWordPress(ctx context.Context, site *Site, c *Comment) (*blog.Outcome, error) {
	login := blog.Login{Site: site.URL, Username: site.Username, Password: site.Password}
	thread, err := r.blogs.Thread(ctx, login, c.URL)
	switch {
	case err != nil && c.Delivery.State == Awaiting:
		return &blog.Outcome{}, nil // a failed poll leaves the comment as it is
	case err != nil:
		return blog.OutcomeOf(err), nil
	case c.Delivery.State == Awaiting:
		return thread.Check(ctx, c.Delivery.RemoteID), nil
	}
	sent := &blog.Comment{ID: c.ID, Text: c.Text, Name: c.Name, Email: r.emailOf(c.Author), AuthorURL: c.AuthorURL}
	if c.Delivery.Route != "" {
		earlier, err := thread.Find(ctx, sent)
		if err != nil {
			return blog.OutcomeOf(err), nil
		}
		if earlier != nil {
			return earlier, nil
		}
	}
	if id, answers := strings.CutPrefix(c.ReplyTo, postPrefix); answers {
		parent, err := r.Find(ctx, id)
		if err == nil && parent.URL == c.URL && parent.Delivery.State == Delivered {
			sent.Parent = parent.Delivery.RemoteID
		}
	}
	if err := r.recordRoute(ctx, c, WordPress); err != nil {
		return nil, err
	}
	return thread.Post(ctx, sent), nil
}

// emailOf makes up an address, as WordPress demands one and goes by it to trust and to throttle a commenter.
// It must not be guessable, or anyone could comment on the blog as a trusted author.
func (r *Relay) emailOf(author string) string {
	mac := hmac.New(sha256.New, []byte(r.secret))
	mac.Write([]byte(author))
	return fmt.Sprintf("%x@millrace.invalid", mac.Sum(nil)[:12])
}

type sentAuthor struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	URL  string `json:"url,omitempty"`
}

type sentComment struct {
	Type      string     `json:"type"`
	ID        string     `json:"id"`
	URL       string     `json:"url"`
	Text      string     `json:"text"`
	HTML      string     `json:"html"`
	Author    sentAuthor `json:"author"`
	ReplyTo   string     `json:"reply_to,omitempty"`
	CreatedAt time.Time  `json:"created_at"`
}

func (r *Relay) toWebhook(ctx context.Context, site *Site, c *Comment) (*blog.Outcome, error) {
	body, err := json.Marshal(map[string][]sentComment{"events": {{
		Type:      "comment",
		ID:        c.ID,
		URL:       c.URL,
		Text:      c.Text,
		HTML:      strings.ReplaceAll(html.EscapeString(c.Text), "\n", "<br>\n"),
		Author:    sentAuthor{c.Author, c.Name, c.AuthorURL},
		ReplyTo:   c.ReplyTo,
		CreatedAt: c.CreatedAt,
	}}})
	if err != nil {
		return nil, err
	}
	if err := r.recordRoute(ctx, c, Webhook); err != nil {
		return nil, err
	}
	status, wait, err := webhook.Post(ctx, r.Outbound, site.Endpoint, site.Secret, c.ID, body, r.Now())
	switch {
	case err != nil:
		return blog.OutcomeOf(err), nil
	case status == http.StatusAccepted:
		return &blog.Outcome{Status: blog.Awaiting, Reason: "the blog holds it for moderation"}, nil
	case status/100 == 2, status == http.StatusConflict:
		return &blog.Outcome{Status: blog.Delivered}, nil
	case status == http.StatusForbidden:
		return &blog.Outcome{Status: blog.Refused, Reason: "comments are closed on this post"}, nil
	case status == http.StatusUnauthorized:
		return &blog.Outcome{Reason: "the blog does not accept the webhook's signature", NotReceived: true}, nil
	default:
		return blog.Rejection("the blog", status, wait), nil
	}
}
