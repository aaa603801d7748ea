//go:build linux

package main

import (
	"context"
	"net/http"
	"time"

	"github.com/millrace/millrace/test/fault/history"
)

func (c *caller) makeKey(ctx context.Context, settings object) (id, secret string) {
	var key struct{ ID, Key string }
	if o := c.retry(ctx, request{method: http.MethodPost, path: "/v1/keys", body: settings}, http.StatusCreated); o.ok {
		c.decode(o.body, &key)
	}
	return key.ID, key.Key
}

// revokeKey makes a key, uses it on every node, revokes it while it has a stream open on each, and tries it again.
func (c *caller) revokeKey(ctx context.Context) {
	id, secret := c.makeKey(ctx, object{"scopes": []string{"streams", "timelines"}})
	if id == "" {
		return
	}
	key := &history.Key{ID: id}
	use := func() {
		c.askAll(ctx, request{
			method: http.MethodGet,
			path:   "/v1/users/" + celebrity + "/posts?limit=1",
			key:    secret,
		}, func(r reply) {
			c.record(func() {
				key.Uses = append(key.Uses, history.Use{
					Node:     r.node,
					Asked:    r.asked,
					Got:      r.got,
					Accepted: r.status == http.StatusOK,
				})
			})
		}, http.StatusOK, http.StatusUnauthorized)
	}
	use()
	for _, node := range c.nodes {
		c.asking.Go(func() {
			ctx, cancel := context.WithTimeout(ctx, 2*recoveryLimit)
			defer cancel()
			c.listen(ctx, node, request{
				method: http.MethodGet,
				path:   "/v1/streams/" + firehose + "/events",
				key:    secret,
			}, func(e event, item history.Item) bool {
				if e.isItem() {
					c.record(func() { key.Streamed = append(key.Streamed, item) })
				}
				return true
			})
		})
	}
	sleep(ctx, 300*time.Millisecond)
	q := request{method: http.MethodDelete, path: "/v1/keys/" + id}
	o := c.retry(ctx, q, http.StatusNoContent, http.StatusNotFound)
	if !o.indeterminate {
		c.expect(q, o.reply, http.StatusNoContent)
	}
	c.record(func() {
		key.Revoked = o.span()
		c.history.Keys = append(c.history.Keys, key)
	})
	use()
	c.postOne(ctx)
}

// spendQuota calls the relay on every node at once, with the key that has a daily limit.
func (c *caller) spendQuota(ctx context.Context) {
	c.record(func() { c.history.Quota.Unsure += len(c.nodes) })
	c.askAll(ctx, request{
		method: http.MethodGet,
		path:   "/api/commentstatus.json?comment_id=none",
		key:    c.quotaKey,
	}, func(r reply) {
		c.record(func() {
			c.history.Quota.Unsure--
			if r.status == http.StatusTooManyRequests {
				c.history.Quota.Refused++
			} else {
				c.history.Quota.Granted++
			}
		})
	}, http.StatusNotFound, http.StatusTooManyRequests)
}

// exhaustQuota reaches the daily limit, if the run was too short to.
func (w *workload) exhaustQuota(ctx context.Context) {
	w.asking.Wait()
	c := w.caller()
	for calls := 0; w.history.Quota.Refused == 0 && calls <= dailyLimit; calls++ {
		c.spendQuota(ctx)
		w.asking.Wait()
	}
}
