package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	json "github.com/go-json-experiment/json/v1"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/ingest"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/post"
)

// nameFor returns a page's URL, or a hash of one that would make too long an id.
func nameFor(page string) string {
	if len(page) > input.MaxIDBytes-len("comments:") {
		return hashOf(page)
	}
	return page
}

// replyPost encodes a comment as a post. It replies to the post that the sender named, or else to the feed item with
// the page's URL, or else to that URL.
func (r *Relay) replyPost(ctx context.Context, c *Comment) ([]byte, error) {
	item, err := r.Intake.ItemAt(ctx, c.URL)
	if err != nil {
		return nil, err
	}
	page := cmp.Or(item, nameFor(c.URL))
	return json.Marshal(&post.Post{
		ID:             c.PostID(),
		Author:         post.Author{ID: c.Author, Name: c.Name},
		Text:           c.Text,
		CreatedAt:      c.CreatedAt,
		URL:            c.URL,
		ReplyTo:        &post.Ref{ID: cmp.Or(c.ReplyTo, page)},
		ConversationID: page,
		Feeds:          []string{"comments:" + nameFor(c.URL)},
		Source:         "relay",
	})
}

// syncPost makes or shows the reply post of a comment that has passed, and hides that of any other. Every step may be
// repeated.
func (r *Relay) syncPost(ctx context.Context, c *Comment) error {
	isNew := false
	if c.Verdict == Passed {
		body, err := r.replyPost(ctx, c)
		if err == nil {
			var created ingest.Created
			created, err = r.Intake.Create(ctx, body)
			isNew = created.IsNew
		}
		if !isFinal(err) {
			return err
		}
	}
	if !isNew {
		patch := fmt.Appendf(nil, `{"hidden":%t}`, c.Verdict != Passed)
		anyVersion := func(int) bool { return true }
		if _, _, err := r.Intake.Edit(ctx, c.PostID(), patch, anyVersion); !isFinal(err) {
			return err
		}
	}
	// If the verdict changed meanwhile, this may have undone what was done for the new one.
	_, err := r.change(ctx, c.ID, func(_ context.Context, _ sqldb.Tx, now *Comment) error {
		now.PostOutdated = now.Verdict != c.Verdict && now.Verdict != Deleted
		return nil
	})
	r.wakeUp()
	return err
}

// isFinal reports whether a retry would be pointless: after success, or because the post exists already, was never
// made, or is deleted.
func isFinal(err error) bool {
	refusal, ok := errors.AsType[*fault.Error](err)
	return err == nil || ok && refusal.Kind != fault.Busy && refusal.Kind != fault.Unavailable
}

func (r *Relay) syncPosts(ctx context.Context) error {
	outdated, err := sqldb.Records[Comment](ctx, r.DB,
		`SELECT record FROM comments WHERE unsettled = 1 ORDER BY id LIMIT 100`)
	if err != nil {
		return err
	}
	for _, c := range outdated {
		if err := r.syncPost(ctx, c); err != nil {
			return err
		}
	}
	return nil
}
