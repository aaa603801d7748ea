package cluster

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/base/retry"
)

// TakeoverTimeout is how long a call waits for a shard to get an owner that answers.
const TakeoverTimeout = 10 * time.Second

// CallOwner calls whichever node owns a shard. It tries again for as long as the call is known not to have run.
func (n *Node) CallOwner(ctx context.Context, group ShardGroup, shard int, method string, request []byte) ([]byte, error) {
	deadline := time.Now().Add(TakeoverTimeout)
	backoff := retry.Backoff{First: time.Millisecond, Longest: 100 * time.Millisecond}
	for failures := 1; ; failures++ {
		changed := n.Changed()
		reply, err := n.Call(ctx, n.Assignment().Owner(group, shard), method, request, nil)
		if !errors.Is(err, ErrNotHere) || time.Now().After(deadline) {
			return reply, err
		}
		select {
		case <-changed:
		case <-time.After(backoff.After(failures)):
		case <-ctx.Done():
			return nil, err
		}
	}
}

// Method names a call whose request and reply travel as JSON, which suits calls that are seldom made.
type Method[In, Out any] string

var anyText = jsontext.AllowInvalidUTF8(true)

// of returns the method of one shard.
func (m Method[In, Out]) of(shard int) Method[In, Out] {
	return m + Method[In, Out]("."+strconv.Itoa(shard))
}

// Handle answers the method until stop is called.
func (m Method[In, Out]) Handle(n Peers, handler func(context.Context, In) (Out, error)) (stop func()) {
	return n.Handle(string(m), func(ctx context.Context, request []byte, _ func([]byte)) ([]byte, error) {
		var in In
		if err := json.Unmarshal(request, &in, anyText); err != nil {
			return nil, err
		}
		out, err := handler(ctx, in)
		if err != nil {
			return nil, err
		}
		return json.Marshal(out, anyText)
	})
}

func (Method[In, Out]) roundTrip(in In, call func([]byte) ([]byte, error)) (out Out, err error) {
	data, err := json.Marshal(in, anyText)
	if err == nil {
		data, err = call(data)
	}
	if err == nil {
		err = json.Unmarshal(data, &out, anyText)
	}
	return out, err
}

// Call calls one node.
func (m Method[In, Out]) Call(ctx context.Context, n Peers, to string, in In) (Out, error) {
	return m.roundTrip(in, func(request []byte) ([]byte, error) { return n.Call(ctx, to, string(m), request, nil) })
}

// CallOwner calls the method of a shard, on the node that owns it.
func (m Method[In, Out]) CallOwner(ctx context.Context, n *Node, group ShardGroup, shard int, in In) (Out, error) {
	return m.roundTrip(in, func(request []byte) ([]byte, error) {
		return n.CallOwner(ctx, group, shard, string(m.of(shard)), request)
	})
}

// CallOwners is CallOwner for every shard at once.
func (m Method[In, Out]) CallOwners(ctx context.Context, n *Node, group ShardGroup, in In) ([]Out, error) {
	outs := make([]Out, group.Shards)
	errs := make([]error, group.Shards)
	var all sync.WaitGroup
	for shard := range outs {
		all.Go(func() { outs[shard], errs[shard] = m.CallOwner(ctx, n, group, shard, in) })
	}
	all.Wait()
	return outs, errors.Join(errs...)
}

// CallAll calls every member at once, and returns the replies of those that gave one, in the assignment's order.
func (m Method[In, Out]) CallAll(ctx context.Context, n Peers, in In) (outs []Out) {
	members := n.Members()
	replies := make([]*Out, len(members))
	var all sync.WaitGroup
	for i, member := range members {
		all.Go(func() {
			if out, err := m.Call(ctx, n, member, in); err == nil {
				replies[i] = &out
			}
		})
	}
	all.Wait()
	for _, reply := range replies {
		if reply != nil {
			outs = append(outs, *reply)
		}
	}
	return outs
}
