package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/post"
)

// CreatePost adds a post, and returns it as stored once it is on disk. With an id, it is safe to repeat.
func (c Client) CreatePost(ctx context.Context, p post.Post) (post.Post, error) {
	return Call[post.Post](ctx, c, http.MethodPost, Path("posts"), p)
}

// Post reads a post.
func (c Client) Post(ctx context.Context, id string) (post.Post, error) {
	return Call[post.Post](ctx, c, http.MethodGet, Path("posts", id), nil)
}

// EditPost applies a JSON merge patch, in which nil removes a field, and returns the result.
// The field "hidden" hides the post, or shows it again.
func (c Client) EditPost(ctx context.Context, id string, patch map[string]any) (post.Post, error) {
	return Call[post.Post](ctx, c, http.MethodPatch, Path("posts", id), patch)
}

// DeletePost deletes a post for good, even one that has yet to arrive.
func (c Client) DeletePost(ctx context.Context, id string) error {
	return c.send(ctx, http.MethodDelete, Path("posts", id), nil)
}

// Ingested says what became of the posts sent in bulk.
type Ingested struct {
	// Accepted posts are on disk. Repeats are those of them that changed nothing.
	Accepted, Repeats int
	Rejected          []Rejection
}

// Rejection is a post that the server refused.
type Rejection struct {
	// Index is its place among the posts given, from 0.
	Index  int
	Reason string
}

// Ingest sends any number of posts, in order, and returns once they are on disk. A bad post is
// listed in the result and does not stop the others. While the server is busy, it waits.
//
// After an error, the first Accepted + len(Rejected) posts have been dealt with. Some later
// ones may have been too, so give posts ids: only those are safe to send again.
func (c Client) Ingest(ctx context.Context, posts []post.Post) (Ingested, error) {
	return ingest(ctx, c, Path("ingest")+"?format=native", posts)
}

// Import is [Client.Ingest] for history: each post is placed by its CreatedAt, and goes to no stream.
func (c Client) Import(ctx context.Context, posts []post.Post) (Ingested, error) {
	return ingest(ctx, c, Path("ingest")+"?format=native&import=true", posts)
}

const (
	// requestPosts keeps a request's rejected posts within the number that a reply lists.
	requestPosts = 1000
	requestBytes = 4 << 20
)

type ingestReply struct {
	Accepted, Repeats int
	Errors            []struct {
		Line   int
		Reason string
	}
	NextLine int `json:"next_line"`
}

// ingest sends posts, or other lines, to a bulk route.
func ingest[T any](ctx context.Context, c Client, path string, posts []T) (total Ingested, _ error) {
	for done := 0; done < len(posts); {
		var body bytes.Buffer
		count := 0
		lines := json.NewEncoder(&body)
		for ; count < min(len(posts)-done, requestPosts) && body.Len() < requestBytes; count++ {
			if err := lines.Encode(&posts[done+count]); err != nil {
				return total, fmt.Errorf("encoding item %d: %w", done+count, err)
			}
		}
		reply, err := Call[ingestReply](ctx, c, http.MethodPost, path, body.Bytes())
		problem, refused := errors.AsType[*Problem](err)
		if refused {
			_ = json.Unmarshal(problem.Body, &reply) // without counts, nothing got through
			count = max(reply.NextLine-1, 0)
		}
		total.Accepted += reply.Accepted
		total.Repeats += reply.Repeats
		for _, bad := range reply.Errors {
			total.Rejected = append(total.Rejected, Rejection{Index: done + bad.Line - 1, Reason: bad.Reason})
		}
		if refused && problem.RetryAfter > 0 {
			if err = retry.Pause(ctx, problem.RetryAfter); err != nil {
				err = errors.Join(err, problem)
			}
		}
		if err != nil {
			return total, err
		}
		done += count
	}
	return total, nil
}
