package relay

import (
	"context"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/relay/spam"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Each signal holds a comment from its first figure on, and makes it spam from its second.
const (
	linksToHold, linksToStop   = 3, 6
	copiesToHold, copiesToStop = 3, 6
	scoreToHold, scoreToStop   = 0.5, 0.9
	// A text shorter than telling, such as "Thanks!", is one that honest people repeat, unless it has a link.
	telling = 30
)

// judge gives a new comment the gravest verdict that any check has for it.
func (r *Relay) judge(ctx context.Context, c *Comment) error {
	weigh := func(hold, stop bool, why string, args ...any) {
		if stop && c.Verdict != Spam {
			c.Verdict, c.Why = Spam, fmt.Sprintf(why, args...)
		} else if hold && c.Verdict == "" {
			c.Verdict, c.Why = Held, fmt.Sprintf(why, args...)
		}
	}
	links := spam.Links(c.Text)
	weigh(links >= linksToHold, links >= linksToStop, "it has %d links", links)

	hash := textHash(c.Text)
	counts := len(c.Text) >= telling || links > 0
	earlier, err := sqldb.Column[string](ctx, r.DB,
		`SELECT id FROM comments WHERE text_hash = $1 AND id >= $2 AND (account = $3 OR $4 = 1) LIMIT $5`,
		hash, idAt(r.Now().Add(-24*time.Hour)), c.Account, sqldb.Bit(counts), copiesToStop)
	if err != nil {
		return err
	}
	copies := len(earlier) + 1
	weigh(counts && copies >= copiesToHold || copies >= copiesToStop && !c.Standing, counts && copies >= copiesToStop,
		"the same text has been sent %d times or more in a day", copies)

	if known, err := sqldb.Column[bool](ctx, r.DB, `SELECT spam FROM spam_examples WHERE text_hash = $1`, hash); err != nil {
		return err
	} else if len(known) > 0 {
		weigh(known[0], known[0] && counts, "the same text was marked as spam before")
	} else {
		classifier, err := r.classifier(ctx)
		if err != nil {
			return err
		}
		c.Score = classifier.Score(c.Text)
		weigh(c.Score >= scoreToHold, c.Score >= scoreToStop, "it reads like spam")
	}

	restriction, err := r.Restrictions.OfUser(ctx, c.Author)
	if err != nil {
		return err
	}
	weigh(restriction&poststore.Hidden != 0, false, "its author is hidden")

	settings, err := r.Settings(ctx)
	if err != nil || settings.Akismet == nil || c.Verdict == Spam {
		return err
	}
	opinion, err := settings.Akismet.Check(ctx, r.Outbound, c.subject())
	if err != nil {
		r.Logger.Warn("Akismet cannot be asked, so the comment is held", "error", err)
	}
	weigh(false, opinion == spam.Spam, "Akismet says that it is spam")
	weigh(opinion == spam.Undecided, false, "Akismet has not cleared it")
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
