package relay

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// reportsToHold is how many people must report a comment.
const reportsToHold = 3

// changeLive is change for a comment that has not been deleted, followed by the work that results.
func (r *Relay) changeLive(
	ctx context.Context, id string, edit func(context.Context, sqldb.Tx, *Comment) error,
) (*Comment, error) {
	c, err := r.change(ctx, id, func(ctx context.Context, tx sqldb.Tx, c *Comment) error {
		before := c.Verdict
		if before == Deleted {
			return notFound()
		}
		if err := edit(ctx, tx, c); err != nil || c.Verdict == before {
			return err
		}
		if before == Spam {
			if err := liftStrikes(ctx, tx, c); err != nil {
				return err
			}
		}
		return r.afterVerdict(ctx, tx, c)
	})
	if err == nil {
		r.followUp(context.WithoutCancel(ctx), c)
	}
	return c, err
}

// Report notes that someone thinks a comment is spam. It takes the id of the comment or of its post.
// Enough reports hold it, unless a moderator has decided already.
func (r *Relay) Report(ctx context.Context, id, reporter string) error {
	reporter, err := r.Users.Owner(ctx, reporter)
	if err == nil {
		err = r.CheckEnabled(ctx, reporter)
	}
	if err != nil {
		return err
	}
	id = strings.TrimPrefix(id, postPrefix)
	_, err = r.changeLive(ctx, id, func(ctx context.Context, tx sqldb.Tx, c *Comment) error {
		added, err := sqldb.Column[int](ctx, tx,
			`INSERT INTO comment_reports (comment_id, reporter) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING 1`,
			c.ID, reporter)
		c.Reports += len(added)
		if c.Reports >= reportsToHold && c.Verdict == Passed && !c.Moderated {
			c.setVerdict(Held, "readers reported it", r.Now())
		}
		return err
	})
	return err
}

// Retry starts a delivery over, by the route that the blog has now. If that is another route than before, the blog
// may get the comment twice.
func (r *Relay) Retry(ctx context.Context, id string) (*Comment, error) {
	c, err := r.FindLive(ctx, id)
	if err != nil {
		return nil, err
	}
	site, err := r.siteFor(ctx, c.URL)
	if err != nil {
		return nil, err
	}
	return r.changeLive(ctx, id, func(_ context.Context, _ sqldb.Tx, c *Comment) error {
		state, _ := c.State()
		switch {
		case state == Failed || state == Queued:
			c.Delivery.State = Queued
			c.Delivery.Reason = ""
			if site == nil && c.Delivery.Route != Webmention || site != nil && c.Delivery.Route != site.Kind {
				c.Delivery.Route = ""
			}
		case state == Awaiting && c.Delivery.RemoteID != 0:
		default:
			return fault.New(fault.Conflict, "comment_not_retryable",
				"The comment is %s, so there is nothing to try again.", state)
		}
		c.Delivery.restart(r.Now())
		return nil
	})
}

// Delete deletes a comment's post, and with it the comment.
func (r *Relay) Delete(ctx context.Context, id string, seen Precondition) error {
	c, err := r.Find(ctx, id)
	if err != nil {
		return err
	}
	if err := seen.check(c); err != nil && c.Verdict != Deleted {
		return err
	}
	if err := r.Intake.Delete(ctx, c.PostID()); err != nil {
		return err
	}
	return r.Stage.SyncAll(ctx)
}

// List returns comments in some states, newest first, from below an id. With a user, only theirs and their identities'.
func (r *Relay) List(ctx context.Context, states []State, user, below string, limit int) (list []*Comment, err error) {
	if below == "" {
		below = "z" // above every id
	}
	var values []string
	for _, state := range states {
		values = append(values, string(state))
	}
	// The states are our own constants, never a user's text.
	wanted := "'" + strings.Join(values, "','") + "'"
	column := "state"
	if user != "" {
		if values, err = r.Users.Authors(ctx, user); err != nil {
			return nil, err
		}
		column = "author"
	}
	// One query for each state or author reads at most a page from the index, which a query for all would not.
	query := `SELECT record FROM comments WHERE ` + column + ` = $1 AND id < $2 AND state IN (` + wanted + `)
		ORDER BY id DESC LIMIT $3`
	for _, value := range values {
		more, err := sqldb.Records[Comment](ctx, r.DB.Reader, query, value, below, limit)
		if err != nil {
			return nil, err
		}
		list = append(list, more...)
		slices.SortFunc(list, func(a, b *Comment) int { return strings.Compare(b.ID, a.ID) })
		list = list[:min(len(list), limit)]
	}
	return list, nil
}

// Counts returns how many comments are in each state.
func (r *Relay) Counts(ctx context.Context) (map[State]int, error) {
	counts := map[State]int{}
	for _, state := range States() {
		counts[state] = 0
	}
	return counts, sqldb.EachRow(ctx, r.DB, func(rows *sql.Rows) error {
		var state State
		var count int
		err := rows.Scan(&state, &count)
		counts[state] = count
		return err
	}, `SELECT state, COUNT(*) FROM comments WHERE state <> 'deleted' GROUP BY state`)
}
