package relay

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/relay/spam"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Each check holds a comment from its first threshold on, and makes it spam from its second.
const (
	linksToHold, linksToStop   = 3, 6
	copiesToHold, copiesToStop = 3, 6
	scoreToHold, scoreToStop   = 0.5, 0.9
	// Honest people repeat a text that is shorter than distinctiveBytes, such as "Thanks!", unless it has a link.
	distinctiveBytes = 30
)

// flag raises a new comment's verdict, and never lowers it.
func (c *Comment) flag(verdict State, why string, args ...any) {
	if c.Verdict == Passed || c.Verdict == Held && verdict == Spam {
		c.Verdict = verdict
		c.Why = fmt.Sprintf(why, args...)
	}
}

// flagBy flags a comment if a measure has reached one of its thresholds.
func flagBy[T cmp.Ordered](c *Comment, measure, toHold, toStop T, why string, args ...any) {
	if measure >= toStop {
		c.flag(Spam, why, args...)
	} else if measure >= toHold {
		c.flag(Held, why, args...)
	}
}

// checkSpam gives a new comment the most severe verdict that any check has for it.
func (r *Relay) checkSpam(ctx context.Context, c *Comment) error {
	links := spam.Links(c.Text)
	flagBy(c, links, linksToHold, linksToStop, "it has %d links", links)
	distinctive := len(c.Text) >= distinctiveBytes || links > 0
	if err := r.checkCopies(ctx, c, distinctive); err != nil {
		return err
	}
	if err := r.checkText(ctx, c, distinctive); err != nil {
		return err
	}
	restriction, err := r.Restrictions.RestrictionOfUser(ctx, c.Author)
	if err != nil {
		return err
	}
	if restriction&poststore.Hidden != 0 {
		c.flag(Held, "its author is hidden")
	}
	return r.checkAkismet(ctx, c)
}

// checkCopies counts the last day's copies of a distinctive text by anyone, and of any other by the same account.
func (r *Relay) checkCopies(ctx context.Context, c *Comment, distinctive bool) error {
	earlier, err := sqldb.Column[string](ctx, r.DB,
		`SELECT id FROM comments WHERE text_hash = $1 AND id >= $2 AND (account = $3 OR $4 = 1) LIMIT $5`,
		textHash(c.Text), idAt(r.Now().Add(-24*time.Hour)), c.Account, sqldb.Bit(distinctive), copiesToStop)
	if err != nil {
		return err
	}
	const why = "the same text has been sent %d times or more in a day"
	copies := len(earlier) + 1
	if distinctive {
		flagBy(c, copies, copiesToHold, copiesToStop, why, copies)
	} else if copies >= copiesToStop && !c.AlreadyOnBlog {
		c.flag(Held, why, copies)
	}
	return nil
}

// checkText goes by the label of a text that is an example, and asks the classifier about any other.
func (r *Relay) checkText(ctx context.Context, c *Comment, distinctive bool) error {
	labels, err := sqldb.Column[bool](ctx, r.DB, `SELECT spam FROM spam_examples WHERE text_hash = $1`, textHash(c.Text))
	if err != nil {
		return err
	}
	if len(labels) > 0 {
		const why = "the same text was marked as spam before"
		if labels[0] && distinctive {
			c.flag(Spam, why)
		} else if labels[0] {
			c.flag(Held, why)
		}
		return nil
	}
	classifier, err := r.classifier(ctx)
	if err != nil {
		return err
	}
	c.Score = classifier.Score(c.Text)
	flagBy(c, c.Score, scoreToHold, scoreToStop, "it reads like spam")
	return nil
}

func (r *Relay) checkAkismet(ctx context.Context, c *Comment) error {
	settings, err := r.Settings(ctx)
	if err != nil || settings.Akismet == nil || c.Verdict == Spam {
		return err
	}
	opinion, err := settings.Akismet.Check(ctx, r.Outbound, c.subject())
	if err != nil {
		r.Logger.Warn("Akismet cannot be asked, so the comment is held", "error", err)
	}
	switch opinion {
	case spam.Spam:
		c.flag(Spam, "Akismet says that it is spam")
	case spam.Undecided:
		c.flag(Held, "Akismet has not cleared it")
	default:
	}
	return ctx.Err()
}

func (c *Comment) subject() spam.Subject {
	return spam.Subject{
		Permalink: c.URL,
		Text:      c.Text,
		Name:      c.Name,
		AuthorURL: c.AuthorURL,
		IP:        c.IP,
		UserAgent: c.UserAgent,
		At:        c.CreatedAt,
	}
}
