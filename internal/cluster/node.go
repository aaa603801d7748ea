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
	bucket        = "millrace_cluster"
	assignmentKey = "plan"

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

	lease      atomic.Pointer[lease]
	assignment atomic.Pointer[Assignment]
	// changed is signalled for each new assignment or lease, and recheck notified when another node has stored an
	// assignment.
	changed notify.Signal
	recheck notify.Notifier
	cutOff  atomic.Bool
	// left is set once the node has begun to leave. Its databases may then close under the calls that it still answers.
	left atomic.Bool

	calls
	mu        sync.Mutex
	listeners map[string]func([]byte)
}

// Open returns a node that can call others. It owns no shard until Run.
func Open(ctx context.Context, js eventlog.Broker, config Config) (*Node, error) {
	if config.LeaseTimeout == 0 {
		config.LeaseTimeout = defaultLeaseTimeout
	}
	n := &Node{Config: config, conn: js.Conn(), recheck: notify.NewNotifier(), listeners: map[string]func([]byte){}}
	n.assignment.Store(new(Assignment))
	n.lease.Store(new(lease))
	var err error
	if n.kv, err = OpenBucket(ctx, js, bucket, 0); err != nil {
		return nil, err
	}
	if _, err := n.readAssignment(ctx); errors.Is(err, pack.ErrNewer) {
		return nil, err
	}
	return n, errors.Join(n.openCalls(), n.Listen(assignmentKey, func([]byte) { n.recheck.Notify() }))
}

// OpenBucket opens or makes a KV bucket whose keys last for ttl, or with zero for good.
func OpenBucket(
	ctx context.Context, js eventlog.Broker, name string, ttl time.Duration,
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

// Assignment returns the newest assignment that the node has read.
func (n *Node) Assignment() *Assignment { return n.assignment.Load() }

// Changed returns a channel that is closed when the assignment may next have changed. Take it before the assignment.
func (n *Node) Changed() <-chan struct{} { return n.changed.Next() }

// Owned returns the node's shards of a group.
func (n *Node) Owned(group ShardGroup) []int {
	if assignment := n.Assignment(); n.isIn(assignment) {
		return assignment.OwnedBy(group, n.ID)
	}
	return nil
}

func (n *Node) isIn(assignment *Assignment) bool {
	m := assignment.Member(n.ID)
	return m != nil && m.Lease == n.lease.Load().key
}

// readAssignment may hear from a replica that is behind, so it never goes back to an earlier revision.
func (n *Node) readAssignment(ctx context.Context) (*Assignment, error) {
	ctx, cancel := context.WithTimeout(ctx, n.LeaseTimeout/4)
	defer cancel()
	entry, err := n.kv.Get(ctx, assignmentKey)
	if errors.Is(err, jetstream.ErrKeyNotFound) || err == nil && entry.Revision() <= n.Assignment().revision {
		return n.Assignment(), nil
	} else if err != nil {
		return nil, err
	}
	assignment, err := decodeAssignment(entry, n.Format)
	if err != nil {
		return nil, err
	}
	if assignment.older {
		return assignment, nil // not adopted, so that no call goes to its members
	}
	n.adopt(assignment)
	return n.Assignment(), nil
}

func (n *Node) adopt(assignment *Assignment) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if assignment.revision > n.Assignment().revision {
		n.assignment.Store(assignment)
		n.changed.Notify()
		n.abandon(assignment)
	}
}

// reassign stores the assignment without the members that have these leases, and with any that join. It fails if
// another node was first.
func (n *Node) reassign(ctx context.Context, old *Assignment, without []string, joining ...Member) error {
	staying := slices.DeleteFunc(slices.Clone(old.Members), func(m Member) bool { return slices.Contains(without, m.Lease) })
	assignment := old.with(append(staying, joining...), n.Groups)
	assignment.Format = n.Format
	data, err := json.Marshal(assignment)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, n.LeaseTimeout/2)
	defer cancel()
	value := append([]byte{protocolVersion}, data...)
	if assignment.revision, err = n.kv.Update(ctx, assignmentKey, value, old.revision); err != nil {
		return err
	}
	n.adopt(assignment)
	n.Broadcast(assignmentKey, nil)
	return nil
}
