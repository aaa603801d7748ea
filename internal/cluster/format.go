package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/eventlog"
)

// protocolVersion starts every message between nodes, and every value in the cluster's bucket. Raise it when one of
// those changes, or any stored format that [Format] does not count.
const protocolVersion = 2

// Format is what a release stores. Any node reads what any other has written, so all nodes of a cluster must have the
// same format and the same protocolVersion. Neither number ever falls from one release to the next.
type Format struct {
	// Schema is the number of the last SQL migration.
	Schema int `json:"schema"`
	// Kinds is how many kinds of event there are.
	Kinds int `json:"kinds"`
}

var (
	errOlderNodes = errors.New("the cluster is running an older Millrace, whose formats differ from this release's. " +
		"Stop every node, and then start them all with this release")
	errNewerCluster = errors.New("the cluster has been upgraded to other formats; run its release on this node too")
)

// decodeAssignment refuses one that a release with a newer format has written.
func decodeAssignment(entry jetstream.KeyValueEntry, own Format) (*Assignment, error) {
	r := pack.NewVersionedReader(entry.Value(), protocolVersion)
	assignment := &Assignment{revision: entry.Revision()}
	err := r.Err()
	if err == nil {
		err = json.Unmarshal(r.Rest(), assignment)
	}
	if err == nil && (assignment.Format.Schema > own.Schema || assignment.Format.Kinds > own.Kinds) {
		err = pack.ErrNewer
	}
	if errors.Is(err, pack.ErrNewer) {
		return nil, fmt.Errorf("%w (%w)", errNewerCluster, err)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the cluster's assignment: %w", err)
	}
	assignment.older = r.Version() < protocolVersion || assignment.Format != own
	return assignment, nil
}

// CheckFormat refuses a cluster that has a newer format, or in which nodes of an older one are running. It changes
// nothing. Call it before migrating the database, which those nodes are still using.
func CheckFormat(ctx context.Context, js eventlog.Broker, own Format, leaseTimeout time.Duration) error {
	var kv jetstream.KeyValue
	var entry jetstream.KeyValueEntry
	err := eventlog.RetryRequest(ctx, func(ctx context.Context) (err error) {
		kv, err = js.KeyValue(ctx, bucket)
		if err == nil {
			entry, err = kv.Get(ctx, assignmentKey)
		}
		return err
	})
	if errors.Is(err, jetstream.ErrBucketNotFound) || errors.Is(err, jetstream.ErrKeyNotFound) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("reading the cluster's assignment: %w", err)
	}
	assignment, err := decodeAssignment(entry, own)
	if err != nil || !assignment.older {
		return err
	}
	return checkStopped(ctx, kv, assignment.Members, cmp.Or(leaseTimeout, defaultLeaseTimeout))
}

// checkStopped returns errOlderNodes as soon as one of the members renews its lease. A node that was killed stays in
// the assignment, so it takes a lease timeout of silence to be sure that none is running.
func checkStopped(ctx context.Context, kv jetstream.KeyValue, members []Member, leaseTimeout time.Duration) error {
	seen := map[string]uint64{}
	var deadline time.Time
	for len(members) > 0 {
		last := !deadline.IsZero() && time.Now().After(deadline)
		var running []string
		for _, m := range members {
			revision, err := leaseRevision(ctx, kv, m.Lease)
			if err != nil {
				return fmt.Errorf("reading the lease of the node %s: %w", m.Name, err)
			}
			if before, found := seen[m.Lease]; found && revision > before {
				running = append(running, m.Name)
			}
			seen[m.Lease] = max(seen[m.Lease], revision)
		}
		if len(running) > 0 {
			return fmt.Errorf("%w. Among those still running: %s", errOlderNodes, strings.Join(running, ", "))
		}
		if last {
			break
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(leaseTimeout)
		}
		if err := retry.Pause(ctx, leaseTimeout/8); err != nil {
			return err
		}
	}
	return nil
}

// leaseRevision returns zero for a lease that has ended.
func leaseRevision(ctx context.Context, kv jetstream.KeyValue, key string) (revision uint64, err error) {
	err = eventlog.RetryRequest(ctx, func(ctx context.Context) error {
		entry, err := kv.Get(ctx, key)
		if err == nil {
			revision = entry.Revision()
		}
		return err
	})
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return 0, nil
	}
	return revision, err
}

// replaceOlder joins a cluster that an older release last ran, in place of all its members. One of them that was only
// paused finds a newer assignment when it wakes, and exits.
func (n *Node) replaceOlder(ctx context.Context, old *Assignment, lease string) error {
	if err := checkStopped(ctx, n.kv, old.Members, n.LeaseTimeout); err != nil {
		return err
	}
	var leases []string
	for _, m := range old.Members {
		leases = append(leases, m.Lease)
	}
	self := n.Member
	self.Lease = lease
	return n.reassign(ctx, old, leases, self)
}
