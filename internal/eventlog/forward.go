package eventlog

import (
	"context"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/base/pack"
)

// In a cluster every node has a Sequencer that admits batches as usual, and forwards each frame's worth to the one
// that writes.

// Forward is Run for a sequencer that does not write. send carries a request to the writer's Accept, and returns its
// reply.
func (s *Sequencer) Forward(ctx context.Context, send func(context.Context, []byte) ([]byte, error)) {
	defer s.stop()
	for batches := s.next(ctx); batches != nil; batches = s.next(ctx) {
		err := s.forward(ctx, batches, send)
		if err != nil {
			// The queued batches fail too, or they would be written ahead of earlier ones that are sent again.
			for more := s.take(); len(more) > 0; more = s.take() {
				batches = append(batches, more...)
			}
		}
		for _, b := range batches {
			b.err = err
			close(b.done)
		}
	}
}

func (s *Sequencer) forward(
	ctx context.Context, batches []*Batch, send func(context.Context, []byte) ([]byte, error),
) error {
	ctx, cancel := context.WithTimeout(ctx, electionTime)
	defer cancel()
	reply, err := send(ctx, encodeBatches(batches))
	if err != nil {
		return err
	}
	r := pack.NewReader(reply)
	end := Position(0)
	for _, b := range batches {
		b.position = Position(r.Uint())
		for i := range b.items {
			b.items[i].outcome = Outcome(r.Uint())
		}
		end = max(end, b.position)
	}
	// This node must have the events before it acknowledges them, so that its own reads see them.
	if r.Err() != nil || s.log.Reach(ctx, end) != nil {
		return unconfirmed()
	}
	return nil
}

func encodeBatches(batches []*Batch) []byte {
	size := 0
	for _, b := range batches {
		size += b.Size() + 8 + b.Len()*(len(Fingerprint{})+4)
	}
	request := make([]byte, 0, size)
	for _, b := range batches {
		request = pack.AppendBytes(request, b.data)
		request = pack.AppendUint(request, len(b.items))
		for i := range b.items {
			request = pack.AppendUint(request, b.items[i].end)
			request = pack.AppendBytes(request, b.items[i].fingerprint[:])
		}
	}
	return request
}

func decodeBatches(request []byte) (batches []*Batch, err error) {
	r := pack.NewReader(request)
	for len(r.Rest()) > 0 {
		b := &Batch{data: r.Bytes(), done: make(chan struct{})}
		b.items = make([]batchItem, r.Count())
		for i := range b.items {
			b.items[i].end = int(r.Uint())
			copy(b.items[i].fingerprint[:], r.Bytes())
		}
		if !b.isWellFormed() {
			return nil, pack.ErrDamaged
		}
		batches = append(batches, b)
	}
	return batches, r.Err()
}

// isWellFormed reports whether each item is exactly one event. Anything else would leave a frame that no node can read.
func (b *Batch) isWellFormed() bool {
	var e Event
	r := pack.NewReader(b.data)
	for i := range b.items {
		e.read(&r)
		if r.Err() != nil || b.items[i].end != len(b.data)-len(r.Rest()) {
			return false
		}
	}
	return len(r.Rest()) == 0 && b.Len() <= maxFrameEvents
}

// Accept writes the batches that another sequencer has admitted, and returns what became of them.
func (s *Sequencer) Accept(ctx context.Context, request []byte) (reply []byte, err error) {
	batches, err := decodeBatches(request)
	if err != nil {
		return nil, err
	}
	for _, b := range batches {
		if err := s.checkKinds(b); err != nil {
			return nil, err
		}
	}
	if err := s.push(batches); err != nil {
		return nil, err
	}
	for _, b := range batches {
		if b.Wait(ctx) != nil {
			return nil, unconfirmed()
		}
		reply = pack.AppendUint(reply, b.position)
		for i := range b.items {
			reply = append(reply, byte(b.items[i].outcome))
		}
	}
	return reply, nil
}

// CountKinds returns how many kinds of event a log knows that is opened with these. The nodes of a cluster compare it.
func CountKinds(declared []KindSpec) int { return len(builtinKinds()) + len(declared) }

// checkKinds refuses a forwarded event that this node would acknowledge, and then be unable to store.
func (s *Sequencer) checkKinds(b *Batch) error {
	start := 0
	for _, item := range b.items {
		if kind := Kind(b.data[start]); !s.log.Knows(kind) {
			return fault.New(fault.Unavailable, "cluster_unavailable",
				"The node that writes the log does not know events of kind %d, so nothing was written. "+
					"Run the same release on every node.", kind)
		}
		start = item.end
	}
	return nil
}

func (s *Sequencer) push(batches []*Batch) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return unconfirmed()
	}
	for _, b := range batches {
		s.add(b)
	}
	return nil
}

// Claim lets a new writer append where the log ended when the claim was made.
type Claim struct{ journal *Journal }

// Claim returns once the head is where a new writer would start. If the log grows after that, the writer is fenced.
func (l *Log) Claim(ctx context.Context) (Claim, error) {
	journal, err := l.journal.Reopened(ctx)
	if err != nil {
		return Claim{}, err
	}
	return Claim{journal}, l.ReachEnd(ctx)
}
