package cluster

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/time/rate"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/base/panics"
	"github.com/millrace/millrace/internal/base/retry"
)

// The ways in which a call can fail. Both may be shown to a user.
var (
	// ErrNotHere means that nothing was done: the node is gone, or does not do that now.
	ErrNotHere = fault.New(fault.Unavailable, "cluster_unavailable",
		"No node is doing that work just now. Try again shortly.")
	// ErrNoAnswer leaves open whether anything was done.
	ErrNoAnswer = fault.New(fault.Unavailable, "cluster_unavailable",
		"The node that does that work did not answer. Try again shortly; a repeat is safe.")
)

// longestCall is the deadline of a call whose context has none sooner.
const longestCall = 30 * time.Second

// Handler answers a call. Before that it may report progress. It must not change request.
type Handler func(ctx context.Context, request []byte, report func([]byte)) ([]byte, error)

// The kinds of message that carry calls.
const (
	msgRequest uint64 = iota
	msgProgress
	msgReply
	msgError
	msgNotHere
	// msgKeepAlive is sent now and then until the reply. Silence means that a message was lost, or that the node has
	// stalled.
	msgKeepAlive
)

// calls is the part of a node that makes and answers calls.
type calls struct {
	sending  sync.Mutex
	piece    []byte
	complain rate.Sometimes

	callMu   sync.Mutex
	handlers map[string]*Handler
	waiting  map[uint64]*call
	lastCall uint64
}

// call is one that this node waits for.
type call struct {
	to      string
	report  func([]byte)
	done    chan struct{}
	silence *time.Timer
	reply   []byte
	err     error
}

func (n *Node) openCalls() error {
	n.handlers = map[string]*Handler{}
	n.waiting = map[uint64]*call{}
	n.complain.Interval = time.Minute
	_, err := n.conn.Subscribe(n.noRespondersPrefix()+"*", func(m *nats.Msg) {
		number, _ := strconv.ParseUint(strings.TrimPrefix(m.Subject, n.noRespondersPrefix()), 10, 64) // no call has zero
		n.finish(number, nil, ErrNotHere)
	})
	return errors.Join(err, n.receive("node."+n.ID, n.dispatch))
}

// noRespondersPrefix starts the subjects on which NATS reports a call to a node that is not connected.
func (n *Node) noRespondersPrefix() string { return subjectPrefix + "unheard." + n.ID + "." }

// Handle answers calls to a method until stop is called.
func (n *Node) Handle(method string, handler Handler) (stop func()) {
	n.callMu.Lock()
	defer n.callMu.Unlock()
	n.handlers[method] = &handler
	return func() {
		n.callMu.Lock()
		defer n.callMu.Unlock()
		if n.handlers[method] == &handler {
			delete(n.handlers, method)
		}
	}
}

func (n *Node) answer(ctx context.Context, method string, request []byte, report func([]byte)) ([]byte, error) {
	n.callMu.Lock()
	handler := n.handlers[method]
	n.callMu.Unlock()
	if handler == nil {
		return nil, ErrNotHere
	}
	return (*handler)(ctx, request, report)
}

// Call calls a method of the node with an id. report may be nil, and must be quick.
func (n *Node) Call(ctx context.Context, to, method string, request []byte, report func([]byte)) ([]byte, error) {
	if to == n.ID {
		return n.answer(ctx, method, request, report)
	}
	ctx, cancel := context.WithTimeout(ctx, longestCall)
	defer cancel()
	deadline, _ := ctx.Deadline()
	c := &call{to: to, report: report, done: make(chan struct{}), silence: time.NewTimer(n.mostSilence())}
	defer c.silence.Stop()
	n.callMu.Lock()
	n.lastCall++
	number := n.lastCall
	n.waiting[number] = c
	n.callMu.Unlock()

	head := pack.AppendBytes(encodeHead(msgRequest, number), method)
	head = pack.AppendUint(head, int(max(0, time.Until(deadline))))
	noResponders := n.noRespondersPrefix() + strconv.FormatUint(number, 10)
	if n.Assignment().Member(to) == nil || n.send("node."+to, noResponders, head, request) != nil {
		n.finish(number, nil, ErrNotHere)
	}
	select {
	case <-c.done:
	case <-ctx.Done():
	case <-c.silence.C:
	}
	n.finish(number, nil, ErrNoAnswer) // unless it has ended
	return c.reply, c.err
}

func (n *Node) mostSilence() time.Duration { return n.LeaseTimeout * 3 / 4 }

func encodeHead(kind, number uint64) []byte {
	return pack.AppendUint(pack.AppendUint(make([]byte, 0, 48), kind), number)
}

func (c *calls) finish(number uint64, reply []byte, err error) {
	c.callMu.Lock()
	defer c.callMu.Unlock()
	if waiting := c.waiting[number]; waiting != nil {
		delete(c.waiting, number)
		waiting.reply = reply
		waiting.err = err
		close(waiting.done)
	}
}

// abandon ends the calls to nodes that are no longer members.
func (c *calls) abandon(assignment *Assignment) {
	c.callMu.Lock()
	defer c.callMu.Unlock()
	for number, waiting := range c.waiting {
		if assignment.Member(waiting.to) == nil {
			delete(c.waiting, number)
			waiting.err = ErrNoAnswer
			close(waiting.done)
		}
	}
}

func (n *Node) dispatch(from string, data []byte) {
	r := pack.NewReader(data)
	kind := r.Uint()
	number := r.Uint()
	switch kind {
	case msgRequest:
		method := r.Text()
		timeout := time.Duration(r.Uint())
		go n.serve(from, number, method, timeout, r.Rest())
	case msgProgress:
		n.callMu.Lock()
		defer n.callMu.Unlock() // so that no report follows the call's return
		if c := n.waiting[number]; c != nil && c.report != nil {
			c.report(r.Rest())
		}
	case msgKeepAlive:
		n.callMu.Lock()
		defer n.callMu.Unlock()
		if c := n.waiting[number]; c != nil {
			c.silence.Reset(n.mostSilence())
		}
	case msgReply:
		n.finish(number, r.Rest(), nil)
	case msgError:
		n.finish(number, nil, &fault.Error{Kind: fault.Kind(r.Uint()), Code: r.Text(), Detail: r.Text()})
	default:
		n.finish(number, nil, ErrNotHere)
	}
}

func (n *Node) serve(from string, number uint64, method string, timeout time.Duration, request []byte) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	tell := func(kind uint64, data []byte) {
		_ = n.send("node."+from, "", encodeHead(kind, number), data) // the caller has a deadline
	}
	keepAlive := time.AfterFunc(n.mostSilence()/4, func() {
		tell(msgKeepAlive, nil)
		for retry.Pause(ctx, n.mostSilence()/4) == nil {
			tell(msgKeepAlive, nil)
		}
	})
	defer keepAlive.Stop()
	var reply []byte
	err := panics.Catch(func() (err error) {
		reply, err = n.answer(ctx, method, request, func(progress []byte) { tell(msgProgress, progress) })
		return err
	})
	refusal, refused := errors.AsType[*fault.Error](err)
	switch {
	case err == nil:
		tell(msgReply, reply)
	case refusal == ErrNotHere:
		tell(msgNotHere, nil)
	default:
		if !refused {
			refusal = ErrNoAnswer
			if ctx.Err() == nil && !n.left.Load() {
				n.Logger.Error("cannot answer another node", "method", method, "error", err)
			}
		}
		data := pack.AppendUint(nil, int(refusal.Kind))
		data = pack.AppendBytes(data, refusal.Code)
		tell(msgError, pack.AppendBytes(data, refusal.Detail))
	}
}
