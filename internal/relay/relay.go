// Package relay checks comments for spam, and delivers them to the blogs that they are about.
//
// All state is in SQL, and each change to a comment is one transaction on its row, so any node may do any step. A
// comment is acknowledged once it is stored with its verdict (send.go, spamcheck.go). Its row says what is left to do,
// so a crash loses neither of the two jobs that follow: showing or hiding its reply post to match the verdict
// (reply.go), and delivery (dispatch.go, deliver.go). Moderators can change the verdict later (decision.go).
package relay

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/ingest"
	"github.com/millrace/millrace/internal/relay/blog"
	"github.com/millrace/millrace/internal/relay/spam"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Parts are the relay's dependencies.
type Parts struct {
	DB           *sqldb.DB
	Stage        *projection.Stage
	Intake       *ingest.Intake
	Restrictions *poststore.Restrictions
	Users        *graph.Manager
	Outbound     *outbound.Client
	// PublicURL is where blogs fetch the pages of comments.
	PublicURL string
	// Room returns an error if the disk is too full for more data.
	Room func() error
	// Published is called after a webhook event has gone into the outbox.
	Published func()
	Now       func() time.Time
	Logger    *slog.Logger
	Peers     cluster.Peers
}

// Relay is the whole service. It is safe for concurrent use.
type Relay struct {
	Parts
	blogs blog.Client
	// secret is the key from which authors' email addresses are made up.
	secret  string
	trained classifierCache
	// textLocks are striped by the hash of a comment's text.
	textLocks [1024]sync.Mutex
	// attempts holds the ids of the comments that this process is delivering.
	attempts sync.Map
	// wake has the notifier of the dispatcher for unregistered hosts, and then that for registered ones.
	wake [2]notify.Notifier
}

// Open returns the relay. Of nodes that start together, one makes the secret.
func Open(ctx context.Context, parts Parts) (*Relay, error) {
	r := &Relay{
		Parts: parts,
		blogs: blog.Client{Outbound: parts.Outbound, Now: parts.Now},
		wake:  [2]notify.Notifier{notify.NewNotifier(), notify.NewNotifier()},
	}
	err := r.DB.Writer.QueryRowContext(ctx,
		`UPDATE relay SET secret = CASE WHEN secret = '' THEN $1 ELSE secret END RETURNING secret`,
		rand.Text()).Scan(&r.secret)
	if err != nil {
		return nil, fmt.Errorf("opening the relay: %w", err)
	}
	return r, nil
}

// Run delivers comments, and finishes what was left undone, until ctx ends.
func (r *Relay) Run(ctx context.Context, every time.Duration) {
	var loops sync.WaitGroup
	defer loops.Wait()
	loops.Go(func() { r.dispatch(ctx, true, every) })
	loops.Go(func() { r.dispatch(ctx, false, every) })
	for retry.Pause(ctx, every) == nil {
		r.logRetry(ctx, "cannot publish comments as posts", r.syncPosts(ctx))
		r.logRetry(ctx, "cannot take over the deliveries of a lost node", r.reclaim(ctx))
		r.logRetry(ctx, "cannot remove ended quotas", r.pruneQuotas(ctx))
		r.logRetry(ctx, "cannot reschedule after the clock was put back", r.rescheduleAfterClockChange(ctx))
	}
}

func (r *Relay) logRetry(ctx context.Context, what string, err error) {
	if err != nil && ctx.Err() == nil {
		r.Logger.Error(what+"; trying again", "error", err)
	}
}

// Settings are the operator's choices. They are stored as JSON.
type Settings struct {
	DeveloperTerms string        `json:"developer_terms,omitempty"`
	Akismet        *spam.Akismet `json:"akismet,omitempty"`
}

// Settings returns the settings, with Akismet's key.
func (r *Relay) Settings(ctx context.Context) (*Settings, error) {
	found, err := sqldb.Records[Settings](ctx, r.DB, `SELECT settings FROM relay`)
	if err != nil {
		return nil, fmt.Errorf("reading the relay's settings: %w", err)
	}
	return found[0], nil
}

// PutSettings replaces the settings. Akismet's key is kept if it is left out, since it cannot be read back.
func (r *Relay) PutSettings(ctx context.Context, s *Settings) error {
	old, err := r.Settings(ctx)
	if err != nil {
		return err
	}
	if a := s.Akismet; a != nil {
		if a.Key == "" && old.Akismet != nil && old.Akismet.URL == a.URL {
			a.Key = old.Akismet.Key
		}
		if a.Key == "" {
			return fault.New(fault.Invalid, "invalid_request", `Akismet's "key" is missing.`)
		}
		if err := r.Outbound.CheckURL(a.URL); a.URL != "" && err != nil {
			return fault.New(fault.Invalid, "invalid_request", `Akismet's "url" cannot be used: %v.`, err)
		}
	}
	_, err = r.DB.Writer.ExecContext(ctx, `UPDATE relay SET settings = $1`, sqldb.JSON(s))
	return err
}
