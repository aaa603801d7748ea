package demo

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	json "github.com/go-json-experiment/json/v1"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	// The first article takes no more comments, and the second's wait for its editor.
	closedArticle, moderatedArticle = 1, 2
	keptComments, maxDeliveryBytes  = 2000, 1 << 20
)

// comment is a comment as the relay delivers it.
type comment struct {
	ID, URL, Text string
	Author        struct{ Name string }
}

// commentStore holds the blog's newest comments.
type commentStore struct {
	mu       sync.Mutex
	verifier *standardwebhooks.Webhook
	comments []comment
}

// trust sets the secret that deliveries must be signed with. Until then, all are refused.
func (g *commentStore) trust(secret string) (err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.verifier, err = standardwebhooks.NewWebhook(secret)
	return err
}

func (g *commentStore) on(url string) []comment {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(g.comments), func(c comment) bool { return c.URL != url })
}

// receiveComment is all that a blog needs to take comments from the relay.
func (b *blog) receiveComment(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxDeliveryBytes))
	var delivery struct{ Events []comment }
	if err != nil || json.Unmarshal(body, &delivery) != nil || len(delivery.Events) != 1 {
		http.Error(w, "that is not one comment", http.StatusBadRequest)
		return
	}
	c := delivery.Events[0]
	g := &b.comments
	number, published := b.published(strings.TrimPrefix(c.URL, b.url+"/articles/"))
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.verifier == nil || g.verifier.Verify(body, r.Header) != nil:
		http.Error(w, "the signature is wrong", http.StatusUnauthorized)
	case !published:
		http.Error(w, "there is no such article", http.StatusNotFound)
	case number == closedArticle:
		http.Error(w, "comments are closed", http.StatusForbidden)
	case number == moderatedArticle:
		w.WriteHeader(http.StatusAccepted)
	case slices.ContainsFunc(g.comments, func(known comment) bool { return known.ID == c.ID }):
		w.WriteHeader(http.StatusConflict)
	default:
		g.comments = append(g.comments[max(len(g.comments)-keptComments+1, 0):], c)
	}
}
