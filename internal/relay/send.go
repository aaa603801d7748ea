package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/ingest"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/webhook"
)

// CheckPageURL refuses what cannot be the address of a blog's page.
func CheckPageURL(address string) error {
	u, err := url.Parse(address)
	switch {
	case len(address) > ingest.MaxPageURLBytes:
		return errors.New("is over the limit of 2,048 bytes")
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" ||
		strings.ContainsFunc(address, unicode.IsSpace):
		return errors.New("must be a URL that starts with http:// or https://")
	case u.User != nil:
		return errors.New("must hold no user name or password")
	}
	return nil
}

// Send stores a comment with its verdict. One that the key has sent before is returned as it stands, so a retry is safe.
func (r *Relay) Send(ctx context.Context, key *auth.Key, d Draft) (*Comment, error) {
	now := r.Now().UTC().Truncate(time.Millisecond)
	c := &Comment{
		ID:        newID(now),
		Draft:     d,
		Key:       key.ID,
		Sender:    key.Sender(),
		TokenUser: key.User,
		Delivery:  Delivery{State: Queued},
	}
	if c.Author != key.Account() {
		c.Partner = key.Account()
	}
	c.URL, _, _ = strings.Cut(c.URL, "#")
	if c.CreatedAt.IsZero() || c.CreatedAt.After(now) {
		c.CreatedAt = now
	}
	c.Delivery.restart(now)
	if d.AlreadyOnBlog {
		ownBlog := slices.ContainsFunc(key.Blogs, func(blog string) bool { return isUnder(c.URL, blog) })
		if !ownBlog && !slices.Contains(key.Scopes, auth.Admin) {
			return nil, fault.New(fault.Forbidden, "blog_forbidden",
				"deliver=false is for the partner's own blogs, and this URL is under none of the key's 'blogs'")
		}
		c.Delivery = Delivery{State: Delivered, Reason: "it was on the blog already"}
	}
	if err := r.Room(); err != nil {
		return nil, err
	}
	if err := r.identify(ctx, c); err != nil {
		return nil, err
	}
	if earlier, err := r.sentBefore(ctx, c); earlier != nil || err != nil {
		return earlier, err
	}
	isNew, err := r.checkAndInsert(ctx, c)
	ctx = context.WithoutCancel(ctx)
	if err != nil {
		return nil, err
	}
	if !isNew {
		if earlier, err := r.sentBefore(ctx, c); earlier != nil || err != nil {
			return earlier, err
		}
		return nil, notFound()
	}
	// An erasure that was applied just before the insert did not find this comment.
	if err := r.Users.CheckNotErased(ctx, c.Author); err != nil {
		eraseErr := r.DB.Transact(ctx, func(tx sqldb.Tx) error { return eraseAuthor(ctx, tx, c.Author, now) })
		return nil, errors.Join(err, eraseErr)
	}
	r.followUp(ctx, c)
	return c, nil
}

// checkAndInsert gives a comment its verdict and stores it. Copies of one text go one at a time, so that each counts
// those before it.
func (r *Relay) checkAndInsert(ctx context.Context, c *Comment) (isNew bool, err error) {
	lock := &r.textLocks[crc32.ChecksumIEEE([]byte(textHash(c.Text)))%uint32(len(r.textLocks))]
	lock.Lock()
	defer lock.Unlock()
	if err := r.checkSpam(ctx, c); err != nil {
		return false, err
	}
	c.PostOutdated = c.Verdict == Passed
	ctx = context.WithoutCancel(ctx)
	err = r.DB.Transact(ctx, func(tx sqldb.Tx) (err error) {
		if isNew, err = c.insert(ctx, tx); err != nil || !isNew {
			return err
		}
		return r.afterVerdict(ctx, tx, c)
	})
	return isNew, err
}

// identify sets a comment's account, and its name if the sender gave none. It refuses an erased or disabled author.
func (r *Relay) identify(ctx context.Context, c *Comment) (err error) {
	if err := r.Users.CheckNotErased(ctx, c.Author); err != nil {
		return err
	}
	if c.Account, err = r.Users.Owner(ctx, c.Author); err != nil {
		return err
	}
	if err := r.CheckEnabled(ctx, c.Author, c.Account); err != nil || c.Name != "" {
		return err
	}
	user, err := r.Users.User(ctx, c.Account)
	if err != nil {
		return err
	}
	name := []rune(strings.Join(strings.Fields(cmp.Or(user.Name, user.Handle, c.Author)), " "))
	c.Name = string(name[:min(len(name), 100)])
	return nil
}

func (r *Relay) sentBefore(ctx context.Context, c *Comment) (*Comment, error) {
	found, err := sqldb.Records[Comment](ctx, r.DB, `SELECT record FROM comments WHERE digest = $1`, c.digest())
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// afterVerdict does what must commit together with a new verdict.
func (r *Relay) afterVerdict(ctx context.Context, tx sqldb.Tx, c *Comment) error {
	switch c.Verdict {
	case Held:
		// The event holds no personal data, so an erasure need not look for it.
		event := fmt.Appendf(nil, `{"comment":"%s","reason":%s}`, c.ID, input.AppendString(nil, c.Why))
		return webhook.Publish(ctx, tx, r.Now(), webhook.CommentHeld, event)
	case Spam:
		return r.strike(ctx, tx, c)
	}
	return nil
}

// followUp starts the work that follows from a committed verdict. If it fails, Run does that work later.
func (r *Relay) followUp(ctx context.Context, c *Comment) {
	r.wakeUp()
	if c.Verdict == Held {
		r.Published()
	}
	if c.PostOutdated {
		r.logRetry(ctx, "cannot publish a comment as a post", r.syncPost(ctx, c))
	}
}

// FindOwn is Find among the comments that a key or a token has sent.
func (r *Relay) FindOwn(ctx context.Context, key *auth.Key, id string) (*Comment, error) {
	c, err := r.Find(ctx, id)
	if err == nil && (c.Sender != key.Sender() || key.User != "" && c.TokenUser != key.User) {
		return nil, notFound()
	}
	return c, err
}

// Shown returns a comment for its public page, which it has once it has been sent as a Webmention.
func (r *Relay) Shown(ctx context.Context, id string) (*Comment, error) {
	c, err := r.Find(ctx, id)
	if err != nil {
		return nil, err
	}
	withheld, err := r.Restrictions.RestrictionOf(ctx, []byte(c.PostID()))
	if err != nil {
		return nil, err
	}
	ofAuthor, err := r.Restrictions.RestrictionOfUser(ctx, c.Author)
	withheld |= ofAuthor
	switch {
	case err != nil:
		return nil, err
	case c.Verdict == Spam || c.Verdict == Deleted || withheld&poststore.Deleted != 0:
		return nil, fault.New(fault.Gone, "comment_gone", "This comment has been withdrawn.")
	case c.Verdict != Passed || c.Delivery.Route != Webmention || withheld&(poststore.Hidden|poststore.Protected) != 0:
		return nil, notFound()
	}
	return c, nil
}

// PageOf returns the address of a comment's public page.
func (r *Relay) PageOf(c *Comment) string { return r.PublicURL + "/comments/" + c.ID }
