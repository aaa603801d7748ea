package relay

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Decision is a moderator's verdict on a comment.
type Decision struct {
	Spam bool
	// Delay puts off the delivery of a comment that passes, so that an undo can still keep it from the blog.
	Delay time.Duration
}

// Precondition reports whether a comment's version is one that the caller has seen.
type Precondition func(version int) bool

func (seen Precondition) check(c *Comment) error {
	if seen(c.Version()) {
		return nil
	}
	state, _ := c.State()
	return fault.New(fault.Stale, "comment_changed",
		"The comment has had another verdict since, and is now %s. Nothing was changed.", state)
}

// decisionUndo is what the latest decision on a comment replaced. It is stored with the comment.
type decisionUndo struct {
	Verdict   State  `json:"verdict,omitempty"`
	Why       string `json:"why,omitempty"`
	Moderated bool   `json:"moderated,omitempty"`
	// Taught is the serial number of the example that the decision added.
	Taught int64 `json:"taught"`
	// Replaced is the label that the text had before, if any.
	Replaced *label `json:"replaced,omitempty"`
}

// Moderate records a moderator's decision, which the classifier and Akismet learn from. Repeating it changes nothing.
func (r *Relay) Moderate(ctx context.Context, id string, d Decision, seen Precondition) (*Comment, error) {
	verdict, why := Passed, ""
	if d.Spam {
		verdict, why = Spam, "a moderator marked it as spam"
	}
	changed := false
	c, err := r.changeLive(ctx, id, func(ctx context.Context, tx sqldb.Tx, c *Comment) (err error) {
		if err := seen.check(c); err != nil {
			return err
		}
		changed = c.Verdict != verdict
		if c.Moderated && !changed {
			return nil
		}
		c.Undo = &decisionUndo{Verdict: c.Verdict, Why: c.Why, Moderated: c.Moderated}
		c.Moderated = true
		c.setVerdict(verdict, why, r.Now())
		if changed && verdict == Passed {
			c.Delivery.Next = r.Now().Add(d.Delay)
		}
		return learnFromDecision(ctx, tx, c)
	})
	if err == nil && changed {
		r.correctAkismet(ctx, c)
	}
	return c, err
}

// Undo takes back the latest decision on a comment, with what the classifier learnt from it and any disabling of an
// account that it led to.
func (r *Relay) Undo(ctx context.Context, id string, seen Precondition) (*Comment, error) {
	changed := false
	c, err := r.changeLive(ctx, id, func(ctx context.Context, tx sqldb.Tx, c *Comment) error {
		if err := seen.check(c); err != nil {
			return err
		}
		undo := c.Undo
		if undo == nil {
			return fault.New(fault.Conflict, "nothing_to_undo", "The comment has no moderator's verdict to undo.")
		}
		if err := unlearnDecision(ctx, tx, c); err != nil {
			return err
		}
		changed = c.Verdict != undo.Verdict
		c.Undo = nil
		c.Moderated = undo.Moderated
		c.setVerdict(undo.Verdict, undo.Why, r.Now())
		return nil
	})
	// Akismet has no way to say "undecided". It hears of a held comment at the next decision.
	if err == nil && changed && c.Verdict != Held {
		r.correctAkismet(ctx, c)
	}
	return c, err
}

func (r *Relay) correctAkismet(ctx context.Context, c *Comment) {
	settings, err := r.Settings(ctx)
	if err == nil && settings.Akismet != nil {
		err = settings.Akismet.Correct(ctx, r.Outbound, c.subject(), c.Verdict == Spam)
	}
	if err != nil {
		r.Logger.Warn("Akismet was not told of a decision", "error", err)
	}
}
