package cluster

import (
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/millrace/millrace/internal/base/pack"
)

// A message travels in pieces: protocolVersion, the sender's id, the piece's number, how many follow, and its bytes.
// One sender's pieces are never mixed with each other, so a receiver has at most one message from each under way.
const (
	pieceBytes = 1000 << 10
	// backlogBytes may wait for one subscription's handler. Past that, messages are lost.
	backlogBytes = 128 << 20

	// Heartbeat is how often a broadcast of progress is repeated, for any node that has missed it.
	Heartbeat = 500 * time.Millisecond

	subjectPrefix = "millrace.cluster."
)

// send publishes head and body as one message. NATS reports on the subject reply if nobody is subscribed.
func (n *Node) send(subject, reply string, head, body []byte) error {
	n.sending.Lock()
	defer n.sending.Unlock()
	pieces := max(1, (len(body)+pieceBytes-1)/pieceBytes)
	for i := range pieces {
		piece := append(startPiece(n.piece[:0], n.ID, i, pieces-1-i), head...)
		n.piece = append(piece, body[i*pieceBytes:min((i+1)*pieceBytes, len(body))]...)
		if err := n.conn.PublishMsg(&nats.Msg{Subject: subjectPrefix + subject, Reply: reply, Data: n.piece}); err != nil {
			return err
		}
		head = nil
	}
	return nil
}

func startPiece(dst []byte, from string, number, toFollow int) []byte {
	dst = append(dst, protocolVersion)
	dst = pack.AppendBytes(dst, from)
	dst = pack.AppendUint(dst, number)
	return pack.AppendUint(dst, toFollow)
}

var errEarlierRelease = errors.New("that node runs an earlier release; stop it and upgrade it")

// partials has the message that is under way from each sender.
type partials map[string]partial

type partial struct {
	data []byte
	next uint64
}

// add takes a piece, and calls handle if that completes a message.
func (all partials) add(piece []byte, handle func(from string, data []byte)) error {
	r := pack.NewVersionedReader(piece, protocolVersion)
	from := r.Text()
	number := r.Uint()
	toFollow := r.Uint()
	p := all[from]
	delete(all, from)
	switch {
	case r.Err() != nil:
		return r.Err()
	case r.Version() != protocolVersion:
		return errEarlierRelease
	case number == 0:
		p.data = r.Rest()
	case number == p.next:
		p.data = append(p.data, r.Rest()...)
	default:
		return nil // an earlier piece was lost
	}
	if toFollow > 0 {
		all[from] = partial{p.data, number + 1}
	} else {
		handle(from, p.data)
	}
	return nil
}

// receive calls handle, on one goroutine, with each message that arrives whole.
func (n *Node) receive(subject string, handle func(from string, data []byte)) error {
	underWay := partials{}
	subscription, err := n.conn.Subscribe(subjectPrefix+subject, func(m *nats.Msg) {
		if err := underWay.add(m.Data, handle); err != nil {
			n.complain.Do(func() { n.Logger.Error("cannot read another node's message", "error", err) })
		}
	})
	if err != nil {
		return err
	}
	return subscription.SetPendingLimits(-1, backlogBytes)
}

// Listen calls handle with what any node broadcasts on a topic. It must be quick, may keep data but not change it,
// and may be called by two goroutines at once, as this node's own broadcasts are direct calls.
func (n *Node) Listen(topic string, handle func(data []byte)) error {
	n.mu.Lock()
	n.listeners[topic] = handle
	n.mu.Unlock()
	return n.receive("all."+topic, func(_ string, data []byte) { handle(data) })
}

// Broadcast sends data, which must not change afterwards, to every node that listens. Other nodes may miss it.
func (n *Node) Broadcast(topic string, data []byte) {
	n.mu.Lock()
	handle := n.listeners[topic]
	n.mu.Unlock()
	if len(n.Assignment().Members) > 1 || !n.isIn(n.Assignment()) {
		_ = n.send("all."+topic, "", nil, data) // listeners notice a gap
	}
	if handle != nil {
		handle(data)
	}
}
