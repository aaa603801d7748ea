package webhook

import (
	"context"
	"fmt"
	"sync"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// progressWriter saves workers' progress by group commit: all that arrives during one transaction goes into the next.
// So however many webhooks are busy or failing, a write of posts waits behind at most one of their transactions.
type progressWriter struct {
	db *sqldb.DB
	// committing is held for each transaction.
	committing sync.Mutex

	mu sync.Mutex
	// next is the group that is still taking members, if there is one.
	next *progressGroup
}

type progressGroup struct {
	hooks []*Webhook
	done  chan struct{}
	err   error
}

// save returns once the webhook's cursor, batch and failures are stored. It does not end with ctx, so that memory and
// the database agree. The first caller of a group commits it, so all callers must be under the same fence.
func (p *progressWriter) save(ctx context.Context, hook *Webhook) error {
	group, first := p.join(hook)
	if first {
		p.commit(context.WithoutCancel(ctx), group)
	}
	<-group.done
	if group.err != nil {
		return fmt.Errorf("saving a webhook: %w", group.err)
	}
	return nil
}

func (p *progressWriter) join(hook *Webhook) (group *progressGroup, first bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	first = p.next == nil
	if first {
		p.next = &progressGroup{done: make(chan struct{})}
	}
	p.next.hooks = append(p.next.hooks, hook)
	return p.next, first
}

func (p *progressWriter) commit(ctx context.Context, group *progressGroup) {
	defer close(group.done)
	p.committing.Lock()
	defer p.committing.Unlock()
	p.mu.Lock()
	p.next = nil
	p.mu.Unlock()

	group.err = p.db.Transact(ctx, func(tx sqldb.Tx) error {
		update := tx.Each(`UPDATE webhooks SET read_cursor = $1, batch_id = $2, batch_end = $3, delivered = $4,
			delivered_ms = $5, failures = $6, last_error = $7, retry_ms = $8, stopped = $9 WHERE name = $10`, 10)
		for _, h := range group.hooks {
			update.Add(ctx, h.Cursor, h.batchID, h.batchEnd, h.Delivered,
				h.DeliveredAt.UnixMilli(), h.Failures, h.Error, h.RetryAt.UnixMilli(), h.Stopped, h.Name)
		}
		return update.Flush(ctx)
	})
}
