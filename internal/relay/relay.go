// Package relay checks comments and carries them to the blogs that they are about.
//
// All state is in SQL, and each change to a comment is one transaction on its row, so any node may do any step.
// A comment is acknowledged once it is stored with its verdict. Two kinds of work then follow from the row alone,
// and so outlast a crash: bringing its reply post in line with the verdict, and delivery.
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

// Parts are what the relay stands on.
type Parts struct {
	DB           *sqldb.DB
	Store        *projection.Stage
	Intake       *ingest.Intake
	Restrictions *poststore.Restrictions
	Users        *graph.Manager
	Outbound     *outbound.Client
	// PublicURL is where blogs fetch the pages of comments.
	PublicURL string
	// Room refuses when the disk is full. Published is called after an event has gone into the outbox.
	Room      func() error
	Published func()
	Now       func() time.Time
	Logger    *slog.Logger
	// Node is nil on a lone server.
	Node *cluster.Node
}

// Relay is safe for concurrent use.
type Relay struct {
	Parts
	blogs   blog.Client
	secret  string
	learned learned
	turns   [1024]sync.Mutex
	// attempts holds the ids of the comments that this process is delivering.
	attempts sync.Map
	wake     [2]notify.Notifier
}

// Open returns the relay. Of nodes that start together, one makes the secret.
func Open(ctx context.Context, parts Parts) (*Relay, error) {
	r := &Relay{
		Parts: parts,
		blogs: blog.Client{Outbound: parts.Outbound, Now: parts.Now},
		wake:  [2]notify.Notifier{notify.NewNotifier(), notify.NewNotifier()},
	}
	err := r.DB.Writer.QueryRowContext(ctx,
		`UPDATE relay SET secret = CASE WHEN secret = '' THEN $1 ELSE secret END RETURNING secret`, rand.Text()).Scan(&r.secret)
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
		r.complain(ctx, "cannot publish comments as posts", r.settleAll(ctx))
		r.complain(ctx, "cannot take over from a lost courier", r.reclaim(ctx))
		r.complain(ctx, "cannot remove ended quotas", r.pruneQuotas(ctx))
		r.complain(ctx, "cannot follow a clock that was put back", r.followClock(ctx))
	}
}

func (r *Relay) complain(ctx context.Context, what string, err error) {
	if err != nil && ctx.Err() == nil {
		r.Logger.Error(what+"; trying again", "error", err)
	}
}

// Settings are the operator's choices. They are stored as JSON.
type Settings struct {
	DeveloperTerms string        `json:"developer_terms,omitempty"`
	Akismet        *spam.Akismet `json:"akismet,omitempty"`
}

// Settings returns them with their secret.
func (r *Relay) Settings(ctx context.Context) (*Settings, error) {
	found, err := sqldb.Records[Settings](ctx, r.DB, `SELECT settings FROM relay`)
	if err != nil {
		return nil, fmt.Errorf("reading the relay's settings: %w", err)
	}
	return found[0], nil
}

// PutSettings replaces them. Akismet's key is kept if it is left out, since it cannot be read back.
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
		} else if err := r.Outbound.CheckURL(a.URL); a.URL != "" && err != nil {
			return fault.New(fault.Invalid, "invalid_request", `Akismet's "url" cannot be used: %v.`, err)
		}
	}
	_, err = r.DB.Writer.ExecContext(ctx, `UPDATE relay SET settings = $1`, sqldb.JSON(s))
	return err
}
