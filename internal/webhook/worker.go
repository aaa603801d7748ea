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
	"github.com/millrace/millrace/internal/store/sqldb"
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
	stop      func()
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
	if w.hook.Events != "" {
		read = w.readOutbox
	}
	// The cap guards against a clock that has been put back.
	for !w.hook.Stopped && retry.Pause(ctx, min(w.hook.RetryAt.Sub(w.Now()), longestRetryAfter)) == nil && ctx.Err() == nil {
		err := w.barrier.Pass(ctx)
		if err == nil {
			err = panics.Catch(func() error { return read(ctx) })
		}
		failed := ctx.Err() == nil && err != nil && !errors.Is(err, errReadAgain)
		if failed {
			w.fail(err)
		}
		if err := w.save(ctx); err != nil {
			w.Logger.Error("a webhook's progress is not saved, so a restart may repeat a batch", "webhook", w.hook.Name,
				"error", err)
		}
		if err == nil || failed {
			w.resuming.Store(false)
		}
	}
}

// readStream delivers batches until one fails. If a batch is under way, it delivers just that one.
// While resuming, it returns nil once it has caught up.
func (w *worker) readStream(ctx context.Context) error {
	h := &w.hook
	b := &batcher{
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
	request := delivery.Request{Cursor: h.Cursor, Follow: !b.retrying && !resuming, EndAtLag: resuming}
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
	if err := reader.Run(ctx, b); err != nil || !b.retrying {
		return err
	}
	return b.finish(true)
}

// deliver sends what b has gathered, and moves the cursor past it.
func (w *worker) deliver(ctx context.Context, b *batcher) error {
	h := &w.hook
	if b.count > 0 {
		if err := ctx.Err(); err != nil {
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
		err := send(ctx, w.Outbound, &h.Settings, h.batchID, append(b.body, "]}"...), w.Now())
		if r, ok := errors.AsType[*rejection](err); ok && r.status == http.StatusRequestEntityTooLarge && b.count > 1 {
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
		if h.Failures > 0 {
			w.Logger.Info("a webhook works again", "webhook", h.Name, "failures", h.Failures)
		}
	}
	h.Cursor = b.end
	h.batchID = ""
	h.batchEnd = ""
	h.Failures = 0
	h.Error = ""
	h.RetryAt = time.Time{}
	w.publishSnapshot()
	if b.caughtUp && (w.saved.batchID != "" || w.Now().Sub(w.savedAt) >= idleSave) {
		return w.save(ctx)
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
			h.Stopped = r.status == http.StatusGone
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
