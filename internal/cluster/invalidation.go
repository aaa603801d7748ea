package cluster

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/base/retry"
)

// InvalidationLog tells every node, in one order, what has changed in SQL. Its editor is the holder of one duty, and
// numbers the issues within its term. Nothing is stored: a node that misses an issue, or meets a new term, takes
// the editor's summary and drops what it has cached. The editor also says how far the issues have got, so a node
// can wait until it has heard of everything that any other has acknowledged.
type InvalidationLog struct {
	node   *Node
	duty   ShardGroup
	reader Subscriber
	issues chan []byte
	// ahead is rung when the editor has named a later issue than has been read.
	ahead notify.Notifier

	mu sync.Mutex
	// read is the last issue that has been acted on, and named the last that the editor spoke of.
	read, named issue
	moved       notify.Signal
}

// Subscriber acts on a bulletin. Its methods are called from one goroutine, and again for as long as they fail.
type Subscriber interface {
	Apply(ctx context.Context, topic string, data []byte) error
	Reset(ctx context.Context, summary []byte) error
}

type issue struct {
	term   string
	number uint64
}

func (i issue) append(dst []byte) []byte {
	return pack.AppendUint(pack.AppendBytes(dst, i.term), i.number)
}
func readIssue(r *pack.Reader) issue { return issue{r.Text(), r.Uint()} }

const (
	bulletinTopic = "bulletin"
	latestMethod  = "bulletin.latest"
	summaryMethod = "bulletin.summary"
	publishMethod = "bulletin.publish"
	// issueBacklog may wait to be read. missedAfter is when an issue that was named and has not come is taken for lost.
	issueBacklog = 4096
	missedAfter  = 250 * time.Millisecond
)

// NewInvalidationLog returns the bulletin that the holder of a duty's one shard edits.
func NewInvalidationLog(n *Node, d ShardGroup, reader Subscriber) (*InvalidationLog, error) {
	b := &InvalidationLog{
		node:   n,
		duty:   d,
		reader: reader,
		issues: make(chan []byte, issueBacklog),
		ahead:  notify.NewNotifier(),
	}
	return b, n.Listen(bulletinTopic, func(data []byte) {
		select {
		case b.issues <- data:
		default: // a gap, which Run sees
		}
	})
}

// Announce has every node act on data before it next answers a request.
func (b *InvalidationLog) Announce(ctx context.Context, topic string, data []byte) error {
	_, err := b.node.CallOwner(ctx, b.duty, 0, publishMethod, append(pack.AppendBytes(nil, topic), data...))
	return err
}

// CatchUp returns once all that was published before the call has been acted on. It returns the editor's status.
// It is for one goroutine.
func (b *InvalidationLog) CatchUp(ctx context.Context) (status []byte, err error) {
	reply, err := b.node.CallOwner(ctx, b.duty, 0, latestMethod, nil)
	if err != nil {
		return nil, err
	}
	r := pack.NewReader(reply)
	latest := readIssue(&r)
	for first := true; ; first = false {
		moved := b.moved.Next()
		b.mu.Lock()
		if first {
			b.named = latest
		}
		// A summary that was asked for since has taken the place of what was named.
		done := b.read.covers(latest) || b.named == issue{}
		b.mu.Unlock()
		if done {
			return r.Rest(), r.Err()
		} else if first {
			b.ahead.Notify()
		}
		select {
		case <-moved:
		case <-ctx.Done():
			return nil, ErrNoAnswer
		}
	}
}

func (i issue) covers(other issue) bool { return i.term == other.term && i.number >= other.number }

// Run reads issues until ctx ends.
func (b *InvalidationLog) Run(ctx context.Context) {
	var overdue <-chan time.Time
	var awaited issue
	for ctx.Err() == nil {
		select {
		case data := <-b.issues:
			r := pack.NewReader(data)
			// An issue of another term may be a deposed editor's. Only an answer, which needs the lease, shows whose term
			// it is.
			if i := readIssue(&r); i == (issue{b.read.term, b.read.number + 1}) {
				topic := r.Text()
				b.insist(ctx, func() (issue, error) { return i, b.reader.Apply(ctx, topic, r.Rest()) })
			} else if i.term == b.read.term && i.number > b.read.number {
				b.restart(ctx)
			}
		case <-b.ahead:
			if named := b.latest(); named.term != b.read.term && named != (issue{}) {
				b.restart(ctx)
			} else if overdue == nil || b.read.covers(awaited) {
				awaited = named
				overdue = time.After(missedAfter)
			}
		case <-overdue:
			overdue = nil
			if len(b.issues) == 0 && !b.read.covers(awaited) && awaited.term == b.read.term {
				b.restart(ctx)
			} else if named := b.latest(); named != (issue{}) && !b.read.covers(named) {
				b.ahead.Notify()
			}
		case <-ctx.Done():
		}
	}
}

func (b *InvalidationLog) latest() issue {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.named
}

func (b *InvalidationLog) restart(ctx context.Context) {
	var named issue
	b.insist(ctx, func() (issue, error) {
		named = b.latest()
		reply, err := b.node.CallOwner(ctx, b.duty, 0, summaryMethod, nil)
		if err != nil {
			return issue{}, err
		}
		r := pack.NewReader(reply)
		i := readIssue(&r)
		return i, b.reader.Reset(ctx, r.Rest())
	})
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.named == named && ctx.Err() == nil {
		b.named = issue{}
		b.moved.Notify()
	}
}

// insist tries until it has acted on an issue.
func (b *InvalidationLog) insist(ctx context.Context, act func() (issue, error)) {
	i, err := act()
	for ; err != nil; i, err = act() {
		if ctx.Err() == nil && !errors.Is(err, ErrNotHere) && !errors.Is(err, ErrNoAnswer) {
			b.node.Logger.Error("cannot bring this node's caches up to date; trying again", "error", err)
		}
		if retry.Pause(ctx, 2*missedAfter) != nil {
			return
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.read = i
	b.moved.Notify()
}
