package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
)

const (
	bucket  = "millrace_cluster"
	planKey = "plan"

	defaultLeaseTimeout = 4 * time.Second
)

// Config sets up a node.
type Config struct {
	// Member's ID is from NewID, and its Lease is left out.
	Member
	Groups []ShardGroup
	Format Format
	// LeaseTimeout is the silence after which others remove a node. Zero means 4 s.
	LeaseTimeout time.Duration
	Logger       *slog.Logger
}

// NewID returns an id for a process.
func NewID() string { return strings.ToLower(rand.Text()[:12]) }

// Node is this process's place in the cluster. Its methods may be called from any goroutine.
type Node struct {
	Config
	conn *nats.Conn
	kv   jetstream.KeyValue

	lease atomic.Pointer[lease]
	plan  atomic.Pointer[Assignment]
	// changed is signalled for each new plan or lease, and recheck rung when another node has stored a plan.
	changed notify.Signal
	recheck notify.Notifier

	calls
	mu        sync.Mutex
	listeners map[string]func([]byte)
}

// Open returns a node that can call others. It holds no duty until Run.
func Open(ctx context.Context, js eventlog.Streams, config Config) (*Node, error) {
	if config.LeaseTimeout == 0 {
		config.LeaseTimeout = defaultLeaseTimeout
	}
	n := &Node{Config: config, conn: js.Conn(), recheck: notify.NewNotifier(), listeners: map[string]func([]byte){}}
	n.plan.Store(new(Assignment))
	n.lease.Store(new(lease))
	var err error
	if n.kv, err = OpenBucket(ctx, js, bucket, 0); err != nil {
		return nil, err
	}
	if _, err := n.readPlan(ctx); errors.Is(err, pack.ErrNewer) {
		return nil, err
	}
	return n, errors.Join(n.openCalls(), n.Listen(planKey, func([]byte) { n.recheck.Notify() }))
}

// OpenBucket opens or makes a KV bucket whose keys last for ttl, or with zero for good.
func OpenBucket(
	ctx context.Context, js eventlog.Streams, name string, ttl time.Duration,
) (kv jetstream.KeyValue, err error) {
	err = eventlog.RetryRequest(ctx, func(ctx context.Context) (err error) {
		if kv, err = js.KeyValue(ctx, name); errors.Is(err, jetstream.ErrBucketNotFound) {
			kv, err = js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: name, Replicas: js.Replicas, TTL: ttl})
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("opening the NATS bucket %s with %d replicas: %w", name, max(1, js.Replicas), err)
	}
	return kv, nil
}

// Assignment returns the newest plan that the node has heard of.
func (n *Node) Assignment() *Assignment { return n.plan.Load() }

// Changed returns a channel that is closed when the plan may next have changed. Take it before the plan.
func (n *Node) Changed() <-chan struct{} { return n.changed.Next() }

// Owned returns the node's shards of a duty.
func (n *Node) Owned(d ShardGroup) []int {
	if plan := n.Assignment(); n.isIn(plan) {
		return plan.OwnedBy(d, n.ID)
	}
	return nil
}

func (n *Node) isIn(plan *Assignment) bool {
	m := plan.Member(n.ID)
	return m != nil && m.Lease == n.lease.Load().key
}

// readPlan may hear from a replica that is behind, so it only ever moves on.
func (n *Node) readPlan(ctx context.Context) (*Assignment, error) {
	ctx, cancel := context.WithTimeout(ctx, n.LeaseTimeout/4)
	defer cancel()
	entry, err := n.kv.Get(ctx, planKey)
	if errors.Is(err, jetstream.ErrKeyNotFound) || err == nil && entry.Revision() <= n.Assignment().revision {
		return n.Assignment(), nil
	} else if err != nil {
		return nil, err
	}
	plan, err := decodeAssignment(entry, n.Format)
	if err != nil {
		return nil, err
	}
	if plan.older {
		return plan, nil // not adopted, so that no call goes to its members
	}
	n.adopt(plan)
	return n.Assignment(), nil
}

func (n *Node) adopt(plan *Assignment) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if plan.revision > n.Assignment().revision {
		n.plan.Store(plan)
		n.changed.Notify()
		n.abandon(plan)
	}
}

// replan stores the plan without the members that have these leases, and with any that join. It fails if another node
// was first.
func (n *Node) replan(ctx context.Context, old *Assignment, without []string, joining ...Member) error {
	staying := slices.DeleteFunc(slices.Clone(old.Members), func(m Member) bool { return slices.Contains(without, m.Lease) })
	plan := old.with(append(staying, joining...), n.Groups)
	plan.Format = n.Format
	data, err := json.Marshal(plan)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, n.LeaseTimeout/2)
	defer cancel()
	if plan.revision, err = n.kv.Update(ctx, planKey, append([]byte{protocolVersion}, data...), old.revision); err != nil {
		return err
	}
	n.adopt(plan)
	n.Broadcast(planKey, nil)
	return nil
}
