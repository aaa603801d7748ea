//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"syscall"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/millrace/millrace/test/fault/history"
	"github.com/millrace/millrace/test/harness"
)

const (
	// requestTimeout is how long a client waits for an answer before it tries another node.
	requestTimeout = 2 * time.Second
	// avoidTime is how long it then avoids the silent one.
	avoidTime   = 4 * time.Second
	retryPause  = 100 * time.Millisecond
	giveUpAfter = 3 * recoveryLimit
)

type object = map[string]any

type request struct {
	method, path string
	// body is sent as it is if it is a string, and otherwise as JSON.
	body   any
	header http.Header
	// key is the admin key unless it is set.
	key string
}

func get(path string) request { return request{method: http.MethodGet, path: path} }

type reply struct {
	// status is 0 if there was no answer.
	status     int
	body       []byte
	node       string
	asked, got history.Time
	retryAfter time.Duration
	// unsent says that the connection was refused, so the request can have had no effect.
	unsent bool
}

// final reports whether the reply is one that a client does not try again.
func (r reply) final() bool {
	return r.status != 0 && r.status != http.StatusTooManyRequests && r.status < http.StatusInternalServerError
}

func (w *workload) open(ctx context.Context, node *harness.Node, q request) (*http.Response, error) {
	body, err := json.Marshal(q.body)
	if text, raw := q.body.(string); raw || q.body == nil {
		body = []byte(text)
	}
	r, requestErr := http.NewRequestWithContext(ctx, q.method, node.URL+q.path, bytes.NewReader(body))
	if err = cmp.Or(err, requestErr); err != nil {
		return nil, err
	}
	if q.header != nil {
		r.Header = q.header.Clone()
	}
	r.Header.Set("Authorization", "Bearer "+cmp.Or(q.key, node.Key))
	return w.http.Do(r)
}

// try makes one attempt.
func (w *workload) try(ctx context.Context, node *harness.Node, q request, limit time.Duration) reply {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	r := reply{node: node.Name, asked: w.now()}
	response, err := w.open(ctx, node, q)
	if err == nil {
		defer response.Body.Close()
		if r.body, err = io.ReadAll(response.Body); err == nil {
			seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // none is 0
			r.status = response.StatusCode
			r.retryAfter = time.Duration(seconds) * time.Second
		}
	}
	// Go sends a GET again by itself, but never a write that it may have sent.
	r.got = w.now()
	r.unsent = errors.Is(err, syscall.ECONNREFUSED) && q.method != http.MethodGet
	if r.status >= http.StatusInternalServerError {
		var problem struct{ Code string }
		_ = json.Unmarshal(r.body, &problem) // the status says enough
		w.record(func() { w.refusals[fmt.Sprint(r.status, " ", problem.Code)]++ })
	}
	return r
}

// caller is one client. It is not safe for concurrent use.
type caller struct {
	*workload
	random *rand.Rand
	nodes  []*harness.Node
	// avoidUntil says until when to avoid each node.
	avoidUntil map[*harness.Node]history.Time
	// eager callers ignore Retry-After, as they are there to see when service is back.
	eager bool
}

func (w *workload) caller() *caller {
	return &caller{
		workload:   w,
		random:     rand.New(rand.NewPCG(w.seed, w.callers.Add(1))),
		nodes:      w.cluster.Nodes,
		avoidUntil: map[*harness.Node]history.Time{},
	}
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func (c *caller) node() *harness.Node {
	healthy := slices.DeleteFunc(slices.Clone(c.nodes), func(n *harness.Node) bool { return c.avoidUntil[n] > c.now() })
	if len(healthy) > 0 {
		return pick(c.random, healthy)
	}
	return pick(c.random, c.nodes)
}

// outcome is the final reply to a request, which may have been sent many times.
type outcome struct {
	reply
	history.Span
	// ok is false if the run ended first, or the status was not one of those wanted.
	ok bool
	// indeterminate says that an earlier attempt may have taken effect, or may yet.
	indeterminate bool
}

// retry sends a request to one node after another until it has a final reply.
func (c *caller) retry(ctx context.Context, q request, wanted ...int) outcome {
	o := outcome{Span: history.Span{Sent: c.now()}}
	for ctx.Err() == nil {
		node := c.node()
		o.reply = c.try(ctx, node, q, requestTimeout)
		if o.final() {
			o.Acked = o.got
			o.ok = c.expect(q, o.reply, wanted...)
			c.record(func() {
				if took := c.lengthOutsideOutages(o.Span); took > c.slowest.took {
					c.slowest = wait{took, fmt.Sprintf("%s %s at %.1f s", q.method, q.path, o.Sent.Seconds())}
				}
			})
			return o
		}
		o.indeterminate = o.indeterminate || !o.unsent
		c.avoidUntil[node] = c.now() + avoidTime
		if c.now()-o.Sent > giveUpAfter {
			c.stuck(q)
		}
		if c.eager {
			o.retryAfter = 0
		}
		sleep(ctx, max(retryPause, o.retryAfter))
	}
	return o
}

// expect records an anomaly if a final reply's status is none of those wanted.
func (w *workload) expect(q request, r reply, wanted ...int) bool {
	if r.final() && !slices.Contains(wanted, r.status) {
		w.anomaly("%s answered %s %s with %d at %v: %s", r.node, q.method, q.path, r.status, r.got, bytes.TrimSpace(r.body))
	}
	return slices.Contains(wanted, r.status)
}

func (w *workload) decode(data []byte, into any) bool {
	err := json.Unmarshal(data, into)
	if err != nil {
		w.anomaly("cannot read %q: %v", data, err)
	}
	return err == nil
}

// askAll asks every node once, in the background, and passes on the replies that it wanted. It waits long, so that a
// node that is paused or cut off answers when it is back, when its state may be stale.
func (w *workload) askAll(ctx context.Context, q request, note func(reply), wanted ...int) {
	for _, node := range w.cluster.Nodes {
		w.asking.Go(func() {
			if r := w.try(ctx, node, q, 2*recoveryLimit); w.expect(q, r, wanted...) {
				note(r)
			}
		})
	}
}

// sleep reports whether it slept to the end.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
