package relay

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// State is what a sender is told of a comment. The values are stored.
type State string

// The states.
const (
	Queued    State = "queued"
	Held      State = "held"
	Spam      State = "spam"
	Delivered State = "delivered"
	Awaiting  State = "awaiting_moderation"
	Failed    State = "failed"
	// Deleted is never listed. Nothing is left of such a comment but what is needed to withdraw its Webmention.
	Deleted State = "deleted"
	// Passed is only a verdict. Such a comment has the state of its delivery.
	Passed State = ""
)

// States returns the states in which a comment is listed.
func States() []State { return []State{Queued, Held, Spam, Delivered, Awaiting, Failed} }

// Draft is what a sender says of a comment.
type Draft struct {
	URL       string    `json:"url"`
	Text      string    `json:"text"`
	Author    string    `json:"author"`
	Name      string    `json:"name"`
	AuthorURL string    `json:"author_url,omitempty"`
	ReplyTo   string    `json:"reply_to,omitempty"`
	IP        string    `json:"ip,omitempty"`
	UserAgent string    `json:"user_agent,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	// AlreadyOnBlog marks a comment that is only to be recorded, and not delivered.
	AlreadyOnBlog bool `json:"standing,omitempty"`
}

// Comment is the stored record. Millrace's verdict and the outcome of delivery are separate fields, as either can
// change after the other.
type Comment struct {
	ID string `json:"id"`
	Draft
	// Key is the id of the key that sent it.
	Key string `json:"key"`
	// Sender identifies that key, and stays the same when a developer's key is replaced.
	Sender string `json:"sender"`
	// TokenUser is set if it was sent with a user token.
	TokenUser string `json:"token_user,omitempty"`
	// Account is the user whom its spam counts against: the author, or the owner of that identity.
	Account string `json:"account"`
	// Partner is the account of a key that vouched for the author.
	Partner string `json:"partner,omitempty"`

	// Verdict is Held, Spam, Deleted, or Passed.
	Verdict   State   `json:"verdict,omitempty"`
	Why       string  `json:"why,omitempty"`
	Score     float64 `json:"score,omitempty"`
	Moderated bool    `json:"moderated,omitempty"`
	Reports   int     `json:"reports,omitempty"`
	// Revisions counts the verdicts since the first.
	Revisions int           `json:"revisions,omitempty"`
	Undo      *decisionUndo `json:"undo,omitempty"`
	// PostOutdated is set until the reply post has been shown or hidden to match the verdict.
	PostOutdated bool `json:"unsettled,omitempty"`

	Delivery Delivery `json:"delivery"`
}

// Delivery is the progress of sending a comment to its blog.
type Delivery struct {
	State  State  `json:"state"`
	Reason string `json:"reason,omitempty"`
	// Route is set before anything is sent. While it is, the blog may have the comment, and no other route is tried.
	Route Route `json:"route,omitempty"`
	// RemoteID is the blog's id for the comment.
	RemoteID int64     `json:"remote,omitempty"`
	Attempts int       `json:"attempts,omitempty"`
	Began    time.Time `json:"began,omitzero"`
	Next     time.Time `json:"next,omitzero"`
	// Lease is when the attempt under way is certainly over, here and at the blog.
	Lease time.Time `json:"lease,omitzero"`
	// Node is the node of a cluster that is making that attempt.
	Node string `json:"courier,omitempty"`
}

// Route is a protocol for reaching a blog. The values are stored.
type Route string

// The routes.
const (
	WordPress  Route = "wordpress"
	Webhook    Route = "webhook"
	Webmention Route = "webmention"
)

// State returns the state, and the reason for it if there is one.
func (c *Comment) State() (State, string) {
	if c.Verdict == Passed {
		return c.Delivery.State, c.Delivery.Reason
	}
	if c.Delivery.State == Delivered || c.Delivery.State == Awaiting {
		return c.Verdict, c.Why + "; the blog has it already"
	}
	return c.Verdict, c.Why
}

// Due returns when the next attempt is to be made, or zero if there is nothing to do.
func (c *Comment) Due() time.Time {
	d := &c.Delivery
	deliverable := c.Verdict == Passed && !c.PostOutdated
	canPoll := d.State == Awaiting && d.RemoteID != 0
	if c.needsWithdrawal() || deliverable && (d.State == Queued || canPoll) {
		return d.Next
	}
	return time.Time{}
}

// needsWithdrawal is true while a blog has yet to be told that a mention's page is gone.
func (c *Comment) needsWithdrawal() bool {
	return (c.Verdict == Spam || c.Verdict == Deleted) && c.Delivery.Route == Webmention
}

// Version starts at 1, and rises with each verdict and each undo. Delivery does not change it.
func (c *Comment) Version() int { return c.Revisions + 1 }

// setVerdict changes the verdict, and starts any work that follows from it.
func (c *Comment) setVerdict(verdict State, why string, now time.Time) {
	c.Revisions++
	c.Why = why
	if c.Verdict != verdict {
		c.Verdict = verdict
		c.PostOutdated = verdict != Deleted
		c.Delivery.restart(now)
	}
}

func (d *Delivery) restart(now time.Time) {
	d.Attempts = 0
	d.Began = now
	d.Next = now
}

const postPrefix = "comment:"

// PostID returns the id of the comment's reply post.
func (c *Comment) PostID() string { return postPrefix + c.ID }

// idAt returns the prefix of the ids made at a time. Ids sort by time, so it also serves as a bound in queries.
func idAt(t time.Time) string { return fmt.Sprintf("%011x", t.UnixMilli()) }

func newID(now time.Time) string { return idAt(now) + strings.ToLower(rand.Text()[:16]) }

func hashOf(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:16])
}

// textHash is the same for texts that differ only in case and spacing.
func textHash(text string) string { return hashOf(strings.Fields(strings.ToLower(text))...) }

// digest is the idempotency key: it is the same for a comment that is sent again.
func (c *Comment) digest() string {
	if c.Verdict == Deleted {
		return c.ID
	}
	return hashOf(c.Sender, c.Author, c.URL, c.ReplyTo, c.Text)
}

func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

// write runs a statement that takes every column, in the table's order, and reports whether it changed a row.
func (c *Comment) write(ctx context.Context, tx sqldb.Tx, statement string) (bool, error) {
	state, _ := c.State()
	host, _ := normalURL(c.URL)
	result, err := tx.ExecContext(ctx, statement, c.ID, c.digest(), textHash(c.Text), c.Key, c.Author, c.Account, host,
		string(state), millis(c.Due()), millis(c.Delivery.Lease), sqldb.Bit(c.PostOutdated), sqldb.JSON(c))
	if err != nil {
		return false, fmt.Errorf("storing a comment: %w", err)
	}
	changed, err := result.RowsAffected()
	return changed > 0, err
}

func (c *Comment) insert(ctx context.Context, tx sqldb.Tx) (bool, error) {
	return c.write(ctx, tx, `INSERT INTO comments
		(id, digest, text_hash, key_id, author, account, host, state, due_ms, lease_ms, unsettled, record)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) ON CONFLICT (digest) DO NOTHING`)
}

func (c *Comment) save(ctx context.Context, tx sqldb.Tx) error {
	_, err := c.write(ctx, tx, `UPDATE comments SET digest = $2, text_hash = $3, key_id = $4, author = $5,
		account = $6, host = $7, state = $8, due_ms = $9, lease_ms = $10, unsettled = $11, record = $12 WHERE id = $1`)
	return err
}

// lockComments returns the comments that have a value in a column, and locks their rows until tx ends.
func lockComments(ctx context.Context, tx sqldb.Tx, column, value string) ([]*Comment, error) {
	return sqldb.Records[Comment](ctx, tx,
		`UPDATE comments SET state = state WHERE `+column+` = $1 RETURNING record`, value)
}

func notFound() error {
	return fault.New(fault.NotFound, "comment_not_found", "no such comment")
}

// change edits a stored comment under its row's lock. It ignores cancellation.
func (r *Relay) change(
	ctx context.Context, id string, edit func(context.Context, sqldb.Tx, *Comment) error,
) (c *Comment, err error) {
	ctx = context.WithoutCancel(ctx)
	err = r.DB.Transact(ctx, func(tx sqldb.Tx) error {
		found, err := lockComments(ctx, tx, "id", id)
		if err != nil {
			return err
		}
		if len(found) == 0 {
			return notFound()
		}
		c = found[0]
		if err := edit(ctx, tx, c); err != nil {
			return err
		}
		return c.save(ctx, tx)
	})
	return c, err
}

// Find returns a comment, even a deleted one.
func (r *Relay) Find(ctx context.Context, id string) (*Comment, error) {
	found, err := sqldb.Records[Comment](ctx, r.DB, `SELECT record FROM comments WHERE id = $1`, id)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, notFound()
	}
	return found[0], nil
}

// FindLive is Find without the deleted.
func (r *Relay) FindLive(ctx context.Context, id string) (*Comment, error) {
	c, err := r.Find(ctx, id)
	if err == nil && c.Verdict == Deleted {
		return nil, notFound()
	}
	return c, err
}
