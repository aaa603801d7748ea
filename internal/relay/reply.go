package relay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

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

// replyPost answers what the sender named, or else the feed item with the page's URL, or else that URL.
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

// settle makes or shows the reply post of a comment that has passed, and hides that of any other. Every step may be
// repeated.
func (r *Relay) settle(ctx context.Context, c *Comment) error {
	isNew := false
	if c.Verdict == "" {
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
		if _, _, err := r.Intake.Edit(ctx, c.PostID(), fmt.Appendf(nil, `{"hidden":%t}`, c.Verdict != ""), func(int) bool {
			return true
		}); !isFinal(err) {
			return err
		}
	}
	// If the verdict changed meanwhile, this may have undone what was done for the new one.
	_, err := r.change(ctx, c.ID, func(_ context.Context, _ sqldb.Tx, now *Comment) error {
		now.Unsettled = now.Verdict != c.Verdict && now.Verdict != Deleted
		return nil
	})
	r.wakeUp()
	return err
}

// isFinal is true of success, and of a post that exists already, was never made, or is gone for good.
func isFinal(err error) bool {
	refusal, ok := errors.AsType[*fault.Error](err)
	return err == nil || ok && refusal.Kind != fault.Busy && refusal.Kind != fault.Unavailable
}

func (r *Relay) settleAll(ctx context.Context) error {
	unsettled, err := sqldb.Records[Comment](ctx, r.DB,
		`SELECT record FROM comments WHERE unsettled = 1 ORDER BY id LIMIT 100`)
	for i := 0; i < len(unsettled) && err == nil; i++ {
		err = r.settle(ctx, unsettled[i])
	}
	return err
}
