package e2e_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/base/outbound"
	notifications "github.com/millrace/millrace/internal/notification"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/store/sqldb/sqldbtest"
	"github.com/millrace/millrace/internal/webhook"
)

// outbox is a manager of webhooks on a database into which the test publishes.
type outbox struct {
	*webhook.Manager
	t    *testing.T
	db   *sqldb.DB
	now  time.Time
	stop func()
}

func withOutbox(t *testing.T, test func(*testing.T, *outbox, *receiver)) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T) (*sqldb.DB, error){
		"SQLite": func(t *testing.T) (*sqldb.DB, error) {
			return sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "db"))
		},
		"PostgreSQL": func(t *testing.T) (*sqldb.DB, error) {
			skipIfShort(t)
			return sqldb.OpenPostgres(t.Context(), sqldbtest.URLs(t, 1), "test")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db, err := open(t)
			require.NoError(t, err)
			o := &outbox{t: t, db: db, now: time.Now().UTC().Truncate(time.Second), stop: func() {}}
			t.Cleanup(func() {
				o.stop()
				assert.NoError(t, db.Close())
			})
			o.restartAfter(0)
			test(t, o, newReceiver(t))
		})
	}
}

func (o *outbox) restartAfter(downtime time.Duration) {
	o.stop()
	o.now = o.now.Add(downtime)
	now := o.now
	var err error
	o.Manager, err = webhook.Open(o.t.Context(), webhook.Parts{
		DB:            o.db,
		Now:           func() time.Time { return now },
		Logger:        slog.New(slog.DiscardHandler),
		Outbound:      outbound.New([]netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}, ""),
		Notifications: new(notifications.Service),
	})
	require.NoError(o.t, err)
	ctx, cancel := context.WithCancel(o.t.Context())
	var running sync.WaitGroup
	running.Go(func() { o.Run(ctx) })
	o.stop = func() {
		cancel()
		running.Wait()
	}
}

func (o *outbox) put(settings webhook.Settings, cursor string) webhook.Webhook {
	hook, _, err := o.Put(o.t.Context(), "w", settings, cursor)
	require.NoError(o.t, err)
	return hook
}

func (o *outbox) publish(kind string, users ...string) {
	assert.NoError(o.t, o.db.Transact(o.t.Context(), func(tx sqldb.Tx) (err error) {
		for _, user := range users {
			err = errors.Join(err, webhook.Publish(o.t.Context(), tx, o.now, kind, fmt.Appendf(nil, `{"user":%q}`, user)))
		}
		return err
	}))
	o.Wake()
}

func (o *outbox) holds(users ...string) {
	o.t.Helper()
	require.EventuallyWithT(o.t, func(c *assert.CollectT) {
		held, err := sqldb.Column[string](o.t.Context(), o.db,
			`SELECT replace(replace(data, '{"user":"', ''), '"}', '') FROM outbox ORDER BY seq`)
		assert.NoError(c, err)
		assert.Equal(c, users, held)
	}, patience, 5*time.Millisecond)
}

// nextUsers takes the next request, and the user of each of its events.
func (r *receiver) nextUsers() (call *hookCall, users []string) {
	select {
	case call = <-r.calls:
	case <-time.After(patience):
		r.t.Fatal("no request came")
	}
	var body struct{ Events []struct{ User string } }
	require.NoError(r.t, json.Unmarshal(call.body, &body))
	for _, e := range body.Events {
		users = append(users, e.User)
	}
	return call, users
}

func (r *receiver) expectUsers(want ...string) *hookCall {
	r.t.Helper()
	call, users := r.nextUsers()
	require.Equal(r.t, want, users)
	return call
}

func TestPublishedEventsAreSentOnceCommitted(t *testing.T) {
	withOutbox(t, func(t *testing.T, o *outbox, r *receiver) {
		o.publish(webhook.RefundDue, "before")
		hook := o.put(webhook.Settings{URL: r.url, Events: webhook.RefundDue, BatchSize: 3}, "")
		require.Error(t, o.db.Transact(t.Context(), func(tx sqldb.Tx) error {
			require.NoError(t, webhook.Publish(t.Context(), tx, o.now, webhook.RefundDue, []byte(`{"user":"rolled back"}`)))
			require.Error(t, webhook.Publish(t.Context(), tx, o.now, "unknown", []byte(`{}`)))
			return webhook.Publish(t.Context(), tx, o.now, webhook.RefundDue, []byte(`[]`))
		}))
		o.publish(webhook.PhotoPending, "unwanted")
		o.publish(webhook.RefundDue, "a")
		first := r.expectUsers("a")
		assert.JSONEq(t, `{"events":[{"cursor":"ev0000000000000003","type":"spotlight.refund_due","at":"`+
			o.now.Format(time.RFC3339)+`","user":"a"}]}`, string(first.body))
		verifier, err := standardwebhooks.NewWebhook(hook.Secret)
		require.NoError(t, err)
		require.NoError(t, verifier.Verify(first.body, first.header))

		o.publish(webhook.RefundDue, "b_", "B_", "bc", "d", "e")
		first.answer(200)
		refused := r.expectUsers("b_", "B_", "bc")
		o.publish(webhook.PhotoPending, "b_")
		require.NoError(t, o.db.Transact(t.Context(), func(tx sqldb.Tx) error {
			return webhook.Forget(t.Context(), tx, webhook.RefundDue, `"b_"`)
		}))
		o.holds("before", "unwanted", "a", "B_", "bc", "d", "e", "b_")
		refused.answer(http.StatusTooManyRequests) // with so long a pause that only the next manager tries again
		o.restartAfter(time.Hour)
		assert.Equal(t, refused.id(), r.expectUsers("B_", "bc").answer(200).id())
		assert.NotEqual(t, refused.id(), r.expectUsers("d", "e").answer(413).id())
		r.expectUsers("d").answer(200)
		r.expectUsers("e").answer(200)
	})
}

func TestConcurrentPublishersLoseNoEvent(t *testing.T) {
	withOutbox(t, func(t *testing.T, o *outbox, r *receiver) {
		o.put(webhook.Settings{URL: r.url, Events: "*"}, "")
		var publishers sync.WaitGroup
		defer publishers.Wait()
		var want, got []string
		for i := range 100 {
			want = append(want, fmt.Sprint(i))
		}
		for share := range slices.Chunk(want, 20) {
			publishers.Go(func() {
				for pair := range slices.Chunk(share, 2) {
					o.publish(webhook.RefundDue, pair...)
				}
			})
		}
		for len(got) < len(want) {
			call, users := r.nextUsers()
			got = append(got, users...)
			call.answer(200)
		}
		assert.ElementsMatch(t, want, got)
	})
}

func TestAnEventStaysThirtyDaysAndUntilDelivered(t *testing.T) {
	withOutbox(t, func(t *testing.T, o *outbox, r *receiver) {
		const day = 24 * time.Hour
		refunds := webhook.Settings{URL: r.url, Events: webhook.RefundDue}
		o.publish(webhook.RefundDue, "early")
		o.restartAfter(29 * day)
		o.put(refunds, "start")
		r.expectUsers("early").answer(200)
		o.publish(webhook.RefundDue, "owed")
		o.publish(webhook.PhotoPending, "photo")
		r.expectUsers("owed").answer(410)
		require.Eventually(t, func() bool { return o.Counts()[webhook.Stopped] == 1 }, patience, time.Millisecond)

		o.restartAfter(2 * day)
		o.holds("owed", "photo")
		o.restartAfter(365 * day)
		o.holds("owed")
		_, _, err := o.Put(t.Context(), "late", refunds, "ev0000000000000000")
		require.ErrorContains(t, err, "have been removed")
		o.put(refunds, "")
		r.expectUsers("owed").answer(200)
		// A stop waits only briefly for an answer that is on its way.
		require.Eventually(t, func() bool {
			hook, err := o.Get(t.Context(), "w")
			return err == nil && hook.Delivered == 2
		}, patience, time.Millisecond)
		o.restartAfter(0)
		o.holds()
	})
}

func TestAWebhookTakesEitherAStreamOrEvents(t *testing.T) {
	s, r := hooked(t)
	put := func(more string) reply { return s.call("PUT /v1/webhooks/w", fmt.Sprintf(`{"url":%q%s}`, r.url, more)) }
	for _, bad := range []string{``, `,"events":[]`, `,"events":[""]`, `,"stream":"s","events":["*"]`,
		`,"events":["spotlight"]`, `,"events":["spot*"]`, `,"events":["*","post.*"]`, `,"events":["spotlight.refund_due.*"]`} {
		put(bad).refused(422, "invalid_webhook")
	}
	streamCursor := decode[hookState](put(`,"stream":"s"`).is(201)).Cursor
	put(`,"events":["*"],"cursor":"`+streamCursor+`"`).refused(400, "invalid_cursor")
	put(`,"events":["*"],"cursor":"ev0000000000000001"`).refused(410, "cursor_unknown")
	put(`,"events":["spotlight.*","spotlight.photo_pending"]`).is(200)
	s.restart()
	shown := s.call("GET /v1/webhooks/w", "").is(200).body
	assert.Contains(t, shown, `"events":["spotlight.*","spotlight.photo_pending"]`)
	assert.Contains(t, shown, `"cursor":"ev0000000000000000"`)
	assert.NotContains(t, shown, `"stream"`)
	put(`,"stream":"s"`).is(200)
	s.post("a", "x")
	r.expect("a").answer(200)
}
