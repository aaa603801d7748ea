package webhook

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/base/panics"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/delivery"
)

// idleSave is how often a quiet webhook saves its cursor, which would otherwise fall out of retention.
const idleSave = time.Minute

// errReadAgain ends a reader that has nothing wrong with it.
var errReadAgain = errors.New("reading starts again from the cursor")

// worker delivers one webhook. Others may read snapshot at any time, and the rest only while it is not running.
type worker struct {
	*Parts
	hook, saved Webhook
	savedAt     time.Time
	snapshot    atomic.Pointer[Webhook]
	// resuming lasts from the server's start until the webhook has caught up, or has failed.
	resuming atomic.Bool
	// batchSize starts as the setting, and is halved whenever the receiver refuses a batch as too large.
	batchSize int
	// No request is made before due. rest is what the receiver last asked for, and inDigest
	// is set from a digest's first batch until its last.
	due      time.Time
	rest     time.Duration
	inDigest bool
	// toldOfLimit is the last day on which a chat message said that the stream had reached its limit.
	toldOfLimit stream.Day
	stop        func()
	// wake says that the outbox may have grown.
	wake notify.Notifier
}

func newWorker(parts *Parts, hook Webhook) *worker {
	w := &worker{
		Parts:     parts,
		hook:      hook,
		saved:     hook,
		savedAt:   parts.Now(),
		batchSize: hook.BatchSize,
		due:       hook.DeliveredAt.Add(hook.interval()),
		stop:      func() {},
		wake:      notify.NewNotifier(),
	}
	w.publishSnapshot()
	return w
}

func (w *worker) publishSnapshot() { w.snapshot.Store(new(w.hook)) }

func (w *worker) save(ctx context.Context) error {
	defer w.publishSnapshot()
	if w.hook == w.saved {
		return nil
	}
	if err := w.progress.save(ctx, &w.hook); err != nil {
		return err
	}
	w.saved = w.hook
	w.savedAt = w.Now()
	return nil
}

func (w *worker) run(ctx context.Context) {
	read := w.readStream
	if w.hook.hasNotifications() {
		read = w.readNotifications
	} else if w.hook.Events != "" {
		read = w.readOutbox
	}
	for !w.hook.Stopped && w.awaitTurn(ctx) == nil {
		err := w.barrier.Pass(ctx)
		if err == nil {
			err = panics.Catch(func() error { return read(ctx) })
		}
		failed := ctx.Err() == nil && err != nil && !errors.Is(err, errReadAgain)
		if failed {
			w.fail(err)
		}
		// Once it is fenced, the webhook is another node's.
		if err := w.save(ctx); err != nil && !errors.Is(err, sqldb.ErrFenced) {
			w.Logger.Error("a webhook's progress is not saved, so a restart may repeat a batch", "webhook", w.hook.Name,
				"error", err)
		}
		if err == nil || failed {
			w.resuming.Store(false)
		}
	}
}

// awaitTurn waits out a failure's pause, and then the interval or the receiver's rest. The caps guard against a clock
// that has been put back.
func (w *worker) awaitTurn(ctx context.Context) error {
	err := retry.Pause(ctx, min(w.hook.RetryAt.Sub(w.Now()), longestRetryAfter))
	// A digest may be days away, so it goes by the clock, which counts time that the machine has slept.
	for left := max(w.hook.interval(), w.rest); err == nil && left > 0 && w.Now().Before(w.due); left -= time.Second {
		err = retry.Pause(ctx, min(w.due.Sub(w.Now()), time.Second))
	}
	return cmp.Or(err, ctx.Err())
}

// readStream delivers batches until one fails. If a batch is under way, it delivers just that one.
// While resuming, it returns nil once it has caught up.
func (w *worker) readStream(ctx context.Context) error {
	h := &w.hook
	b := &batcher{
		settings:  &h.Settings,
		batchSize: w.batchSize,
		deliver:   func(b *batcher) error { return w.deliver(ctx, b) },
		end:       h.Cursor,
		retrying:  h.batchID != "",
	}
	if b.retrying {
		last, err := w.Log.ParseCursor(h.batchEnd)
		if err != nil {
			return err
		}
		b.end = h.batchEnd
		b.isPast = func(cursor []byte) bool {
			p, err := w.Log.ParseCursor(string(cursor))
			return err == nil && p > last
		}
	}
	// A retry does not follow, so that it ends at once even if the batch's last post has been deleted.
	// Retention waits for a webhook that is resuming, so that one must not wait for a throttled stream.
	resuming := w.resuming.Load() && !b.retrying
	b.gathering = h.interval() > 0 && !b.retrying
	request := delivery.Request{Follow: !b.retrying && !resuming && !b.gathering, EndAtLag: resuming || b.gathering}
	if err := w.runReader(ctx, request, b); err != nil || !b.retrying && !b.gathering {
		return err
	}
	if err := b.finish(true); err != nil || resuming {
		return err
	}
	// The digest was empty, so the next is due with the first event.
	b.gathering = false
	b.watching = true
	return w.runReader(ctx, delivery.Request{Follow: true}, b)
}

// runReader reads the stream into b, from the webhook's cursor.
func (w *worker) runReader(ctx context.Context, request delivery.Request, b *batcher) error {
	h := &w.hook
	request.Cursor = h.Cursor
	if h.Format.isChat() {
		request.Render = w.renderForChat
	}
	reader, err := w.Delivery.Open(ctx, h.Stream, request)
	if err != nil {
		return err
	}
	defer reader.Close()
	s, err := w.Streams.Get(ctx, h.Stream)
	if err != nil {
		return err
	}
	if s.ID != h.streamID {
		return fault.New(fault.Gone, "stream_deleted", "The stream was deleted, and another has been made with its name.")
	}
	return reader.Run(ctx, b)
}

// renderForChat gives native events whatever the stream's format. Of the limit events, which may come every second,
// people need one a day.
func (w *worker) renderForChat(_ context.Context, e *delivery.Event) (func([]byte) []byte, error) {
	if e.Type == native.LimitEvent && w.toldOfLimit == w.today() {
		return nil, nil
	}
	return e.AppendNative, nil
}

func (w *worker) today() stream.Day { return stream.DayOf(w.Now().UnixMilli()) }

// deliver sends what b has gathered, and moves the cursor past it. If the next request must wait it ends the reading, so
// that nothing is sent which was deleted meanwhile.
func (w *worker) deliver(ctx context.Context, b *batcher) error {
	h := &w.hook
	w.rest = 0
	if b.count > 0 {
		if err := w.sendBatch(ctx, b); err != nil {
			return err
		}
	}
	h.Cursor = b.end
	h.batchID = ""
	h.batchEnd = ""
	h.Failures = 0
	h.Error = ""
	h.RetryAt = time.Time{}
	w.publishSnapshot()
	wait := w.rest
	if w.inDigest && (b.caughtUp || b.retrying) {
		w.inDigest = false
		wait = max(wait, h.interval())
	}
	if wait > 0 {
		w.due = w.Now().Add(wait)
		return errReadAgain
	}
	if b.caughtUp && (w.saved.batchID != "" || w.Now().Sub(w.savedAt) >= idleSave) {
		return w.save(ctx)
	}
	return nil
}

func (w *worker) sendBatch(ctx context.Context, b *batcher) error {
	h := &w.hook
	body, err := b.payload.Body()
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if !b.retrying {
		h.batchID = "msg_" + strings.ToLower(rand.Text())
		h.batchEnd = b.end
	}
	// This also records the success of the batch before, so a backlog costs one write a batch.
	if err := w.save(ctx); err != nil {
		return err
	}
	// If this node has stalled, another may own the webhook by now. Hearing from the cluster again then ends ctx.
	if err := cmp.Or(w.barrier.Cover(ctx, 0), ctx.Err()); err != nil {
		return err
	}
	w.rest, err = send(ctx, w.Outbound, &h.Settings, h.batchID, body, w.Now())
	r, rejected := errors.AsType[*rejection](err)
	if rejected && r.status == http.StatusRequestEntityTooLarge && b.count > 1 && !h.summarizes() {
		w.batchSize = b.count / 2
		h.batchID = ""
		h.batchEnd = ""
		return errReadAgain
	}
	if err != nil {
		return sendError{err}
	}
	h.Delivered += int64(b.count)
	h.DeliveredAt = w.Now()
	w.inDigest = h.interval() > 0
	if b.hasLimit {
		w.toldOfLimit = w.today()
	}
	if h.Failures > 0 {
		w.Logger.Info("a webhook works again", "webhook", h.Name, "failures", h.Failures)
	}
	return nil
}

// sendError is a failure on the way to the receiver, whose text may be shown.
type sendError struct{ error }

func (w *worker) fail(err error) {
	h := &w.hook
	// Trouble with the cluster or the database is not the receiver's failure, so the pause does not grow.
	refusal, refused := errors.AsType[*fault.Error](err)
	if refused && refusal.Kind == fault.Unavailable || sqldb.IsUnavailable(err) && !errors.As(err, new(sendError)) {
		h.RetryAt = w.Now().Add(time.Second)
		w.Logger.Warn("a webhook is waiting for the server", "webhook", h.Name, "error", err)
		return
	}
	h.Failures++
	pause := backoff(h.Failures)
	if failed, ok := errors.AsType[sendError](err); ok {
		// It may quote what the receiver sent, which can be long and need not be text.
		h.Error = fmt.Sprintf("%.300s", strings.Map(printable, failed.Error()))
		if r, ok := errors.AsType[*rejection](failed.error); ok {
			pause = max(pause, r.retryAfter)
			h.Stopped = r.final
		}
	} else if refused {
		h.Error = refusal.Code + ": " + refusal.Detail
		h.Stopped = refusal.Kind == fault.Gone || refusal.Kind == fault.NotFound
	} else {
		h.Error = "the server failed; its log says why"
	}
	if h.Stopped {
		h.RetryAt = time.Time{}
		w.Logger.Error("a webhook has stopped; put it again to restart it", "webhook", h.Name, "error", err)
		return
	}
	h.RetryAt = w.Now().Add(pause)
	w.Logger.Warn("a webhook failed, and will be tried again", "webhook", h.Name, "failures", h.Failures, "in",
		pause.Round(time.Second), "error", err)
}

func printable(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}
