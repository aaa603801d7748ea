//go:build linux

package main

import (
	"context"
	"net/http"
	"time"

	"github.com/millrace/millrace/test/fault/history"
)

// An attempt that got no answer may take effect when its node is back, and so undo a later change. Its switch is left
// alone for this long.
const indeterminateFor = time.Minute

// setSwitch makes or ends a rule, a follow, a block or a reaction.
func (c *caller) setSwitch(ctx context.Context, s history.Switch, on bool) outcome {
	q := request{method: http.MethodDelete}
	if on {
		q.method = http.MethodPut
	}
	switch s.Kind {
	case history.Follow:
		q.path = "/v1/users/" + s.Of + "/following/users/" + s.To
	case history.Block:
		q.path = "/v1/users/" + s.Of + "/blocks/" + s.To
	case history.Reaction:
		post, kind := s.Target()
		q.path = "/v1/posts/" + post + "/reactions/" + kind + "/" + s.Of
	case history.Rule:
		q = request{method: http.MethodPost, path: "/v1/streams/" + s.Of + "/rules", body: object{"delete": []string{s.To}}}
		if on {
			q.body = object{"add": []object{{"id": s.To, "value": s.To}}}
		}
	}
	wanted := []int{http.StatusOK, http.StatusCreated, http.StatusNoContent}
	if s.Kind == history.Follow && on {
		wanted = append(wanted, http.StatusForbidden) // during a block
	}
	o := c.retry(ctx, q, wanted...)
	if o.status == http.StatusForbidden && !o.indeterminate {
		return o
	}
	if o.status == http.StatusForbidden {
		// An earlier attempt may have made the follow before the block, so it is in doubt until it has been ended.
		q.method, on = http.MethodDelete, false
		sent := o.Sent
		o = c.retry(ctx, q, http.StatusNoContent)
		o.indeterminate = true
		doubt := history.Change{Span: history.Span{Sent: sent, Acked: o.span().Acked}, On: true}
		c.record(func() { c.history.Switches[s] = append(c.history.Switches[s], doubt) })
	}
	c.record(func() { c.history.Switches[s] = append(c.history.Switches[s], history.Change{Span: o.span(), On: on}) })
	return o
}

// toggler returns one client's job of flipping switches, so that about one in oneIn is on.
func (w *workload) toggler(kind string, of, to []string, oneIn int) func(*caller, context.Context) {
	restUntil := map[history.Switch]history.Time{}
	return func(c *caller, ctx context.Context) {
		for range 100 {
			s := history.Switch{Kind: kind, Of: pick(c.random, of), To: pick(c.random, to)}
			on := c.random.IntN(oneIn) == 0
			var changes []history.Change
			w.record(func() { changes = w.history.Switches[s] })
			was := len(changes) > 0 && changes[len(changes)-1].On
			if was == on || s.Of == s.To || w.now() < restUntil[s] {
				continue
			}
			if c.setSwitch(ctx, s, on).indeterminate {
				restUntil[s] = w.now() + indeterminateFor
			}
			if kind == history.Reaction {
				post, _ := s.Target()
				w.readRosterEverywhere(ctx, pick(c.random, w.rostersOf(post)))
			}
			if kind == history.Follow || kind == history.Block {
				w.readEverywhere(ctx, history.Source{Kind: history.OfHome, Name: s.Of})
			}
			if kind == history.Block {
				w.readEverywhere(ctx, history.Source{Kind: history.OfHome, Name: s.To})
				w.viewEverywhere(ctx, pick(c.random, []string{s.Of, s.To}))
			}
			return
		}
	}
}
