package webhook

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/catalog"
	"github.com/millrace/millrace/internal/stream/delivery"
)

// Parts are the dependencies of a [Manager].
type Parts struct {
	DB            *sqldb.DB
	Log           *eventlog.Log
	Streams       *catalog.Catalog
	Delivery      *delivery.Delivery
	Notifications Notifications
	Outbound      *outbound.Client
	Now           func() time.Time
	Logger        *slog.Logger
	// Retention is how long the log is kept.
	Retention time.Duration

	// barrier is nil on a standalone server.
	barrier *cluster.Barrier
	// progress is shared by one manager's workers.
	progress *progressWriter
}

// Manager keeps the webhooks, and a worker for each.
type Manager struct {
	parts Parts
	// prunes is set in one of a cluster's managers, as they share the outbox.
	prunes bool
	// changing is held throughout a change, which may wait for a request to end. mu lets readers of workers pass it.
	changing sync.Mutex
	mu       sync.RWMutex
	workers  map[string]*worker
	// start does nothing unless Run is running.
	start  func(*worker)
	opened time.Time
}

// Open loads the webhooks. None is sent until Run.
func Open(ctx context.Context, parts Parts) (*Manager, error) {
	names, err := sqldb.Column[string](ctx, parts.DB, `SELECT name FROM webhooks`)
	if err != nil {
		return nil, fmt.Errorf("listing webhooks: %w", err)
	}
	return open(ctx, parts, true, names)
}

func open(ctx context.Context, parts Parts, prunes bool, names []string) (*Manager, error) {
	parts.progress = &progressWriter{db: parts.DB}
	m := &Manager{parts: parts, prunes: prunes, workers: map[string]*worker{}, start: func(*worker) {}, opened: time.Now()}
	hooks, err := load(ctx, parts.DB, names)
	for _, hook := range hooks {
		w := newWorker(&m.parts, hook)
		w.resuming.Store(hook.readsLog() && !hook.Stopped && !hook.RetryAt.After(parts.Now()))
		m.workers[hook.Name] = w
	}
	return m, err
}

// Run delivers until ctx ends and every webhook has saved its progress. A webhook's failure is its own, and ends
// nothing else.
func (m *Manager) Run(ctx context.Context) {
	m.changing.Lock()
	m.start = func(w *worker) {
		ctx, cancel := context.WithCancel(ctx)
		var running sync.WaitGroup
		running.Go(func() { w.run(ctx) })
		w.stop = func() {
			cancel()
			running.Wait()
		}
	}
	for _, w := range m.workers {
		m.start(w)
	}
	m.changing.Unlock()

	for ctx.Err() == nil && m.prunes {
		m.changing.Lock() // a webhook that is being put may be due old events
		if err := prune(ctx, m.parts.DB, m.parts.Now()); err != nil && ctx.Err() == nil {
			m.parts.Logger.Error("old events could not be removed from the outbox", "error", err)
		}
		m.changing.Unlock()
		_ = retry.Pause(ctx, time.Hour) // it fails only when ctx ends
	}
	<-ctx.Done()
	m.changing.Lock()
	defer m.changing.Unlock()
	m.start = func(*worker) {}
	for _, w := range m.workers {
		w.stop()
	}
}

// longestResume bounds how long Resuming can keep old posts in the log.
const longestResume = time.Minute

// Resuming reports whether a webhook has yet to read what the log held when the server started. Retention by age
// waits for that: after a long stop, it would otherwise take the whole log from under a receiver that is not at fault.
// It also waits for a digest that is about due, if its oldest events may be about to go.
func (m *Manager) Resuming(context.Context) bool {
	justOpened := time.Since(m.opened) <= longestResume
	now := m.parts.Now()
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, w := range m.workers {
		hook := w.snapshot.Load()
		isDue := now.Sub(hook.DeliveredAt.Add(hook.interval())).Abs() < min(longestResume, hook.interval()/4)
		if justOpened && w.resuming.Load() || isDue && 2*hook.interval() > m.parts.Retention {
			return true
		}
	}
	return false
}

// Wake has the webhooks look for new events. Call it after committing a Publish. It never waits.
func (m *Manager) Wake() {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, w := range m.workers {
		w.wake.Notify()
	}
}

// Put makes a webhook or replaces its settings, and has it try at once. An empty secret is kept, or made.
// cursor is an event's, "start" or "now". Without one, a webhook keeps its place in a stream or the outbox, or else
// starts now.
func (m *Manager) Put(
	ctx context.Context, name string, settings Settings, cursor string,
) (hook Webhook, isNew bool, err error) {
	m.changing.Lock()
	defer m.changing.Unlock()
	old := m.workers[name]
	if old != nil {
		if was := old.snapshot.Load(); settings.URL == was.ShownURL() {
			settings.URL = was.URL
		}
	}
	if err := m.check(name, &settings); err != nil {
		return hook, false, err
	}
	streamID, start, err := m.locate(ctx, &settings, cursor)
	if err != nil {
		return hook, false, err
	}
	count, err := sqldb.Column[int](ctx, m.parts.DB, `SELECT COUNT(*) FROM webhooks`)
	switch {
	case err != nil:
		return hook, false, err
	case old != nil:
		old.stop()
		hook = old.hook
	case count[0] >= MaxWebhooks:
		return hook, false, fault.New(fault.Conflict, "too_many_webhooks",
			"The limit of %d webhooks has been reached. Delete one first.", MaxWebhooks)
	default:
		hook = Webhook{Name: name, CreatedAt: m.parts.Now()}
	}
	settings.Secret = cmp.Or(settings.Secret, hook.Secret, NewSecret())
	sameSource := hook.Stream == settings.Stream && hook.streamID == streamID &&
		hook.hasNotifications() == settings.hasNotifications()
	if cursor != "" || old == nil || !sameSource {
		hook.Cursor = start
		hook.batchID = ""
		hook.batchEnd = ""
	} else if settings.readsLog() {
		if _, lost := m.parts.Log.ParseCursor(partOfLog(hook.Cursor)); lost != nil {
			err = fault.New(fault.Gone, "cursor_expired", `The log no longer holds the events that this webhook is due. `+
				`Send "cursor":"start" for those that remain, or "now".`)
		}
	}
	hook.Settings = settings
	hook.streamID = streamID
	hook.Failures = 0
	hook.Error = ""
	hook.RetryAt = time.Time{}
	hook.Stopped = false
	if err == nil {
		err = save(ctx, m.parts.DB, &hook)
	}
	if err != nil {
		if old != nil {
			m.start(old)
		}
		return Webhook{}, false, err
	}
	w := newWorker(&m.parts, hook)
	m.mu.Lock()
	m.workers[name] = w
	m.mu.Unlock()
	m.start(w)
	return hook, old == nil, nil
}

func (m *Manager) check(name string, s *Settings) error {
	invalid := func(detail string, args ...any) error {
		return fault.New(fault.Invalid, "invalid_webhook", detail, args...)
	}
	if stream.CheckName(name) != nil {
		return invalid("%.40q cannot name a webhook. "+
			"Use up to 128 letters, digits and _ . : @ -, starting with a letter or digit.", name)
	}
	if err := m.parts.Outbound.CheckURL(s.URL); err != nil {
		return invalid(`"url": %v.`, err)
	}
	if strings.Contains(s.URL, outbound.Redacted) {
		return invalid(`"url" has %s in place of a secret, and the rest of it is not this webhook's. `+
			`Send the secret itself.`, outbound.Redacted)
	}
	if (s.Stream == "") == (len(s.Patterns()) == 0) {
		return invalid(`Give either "stream" or "events", such as ["spotlight.*"].`)
	}
	s.Events = strings.Join(s.Patterns(), " ")
	allTypes := EventTypes(m.parts.Notifications)
	for _, pattern := range s.Patterns() {
		if len(typesAmong(allTypes, pattern)) == 0 {
			return invalid(`"events": %.60q matches no type of event. `+
				`Give a type, its start followed by .*, or * alone. The types are %s.`, pattern, strings.Join(allTypes, ", "))
		}
	}
	s.Format = cmp.Or(s.Format, JSON)
	if problem := s.checkNotifications(); problem != "" {
		return invalid("%s", problem)
	}
	switch {
	case s.Format != JSON && !s.Format.isChat():
		return invalid(`"format" must be json, slack or discord.`)
	case s.interval() < 0 || s.interval() > MaxInterval:
		return invalid(`"interval_seconds" may be at most %.0f, which is a week.`, MaxInterval.Seconds())
	case s.Stream != "" && s.interval() > m.parts.Retention:
		return invalid(`"interval_seconds" may be at most %.0f, as events are kept only that long. `+
			`For more, start the server with a longer --retention.`, m.parts.Retention.Seconds())
	case s.interval() > 0:
		s.BatchSize = cmp.Or(s.BatchSize, MaxBatchSize)
	}
	s.BatchSize = cmp.Or(s.BatchSize, DefaultBatchSize)
	if s.BatchSize < 1 || s.BatchSize > MaxBatchSize {
		return invalid(`"batch_size" must be from 1 to %d.`, MaxBatchSize)
	}
	if _, err := parseSecret(s.Secret); s.Secret != "" && err != nil {
		return invalid(`"secret": %v. Leave it out to have one made.`, err)
	}
	return nil
}

// locate finds a webhook's stream, if it has one, and the place that cursor names.
func (m *Manager) locate(ctx context.Context, settings *Settings, cursor string) (id stream.ID, start string, err error) {
	if settings.hasNotifications() {
		start, err = m.locateNotifications(cursor)
		return id, start, err
	}
	if settings.Stream == "" {
		start, err = outboxCursor(ctx, m.parts.DB, cursor)
		return id, start, err
	}
	s, err := m.parts.Streams.Get(ctx, settings.Stream)
	if err != nil {
		return id, "", err
	}
	p, err := m.position(cursor)
	return s.ID, string(m.parts.Log.AppendCursor(nil, p)), err
}

func (m *Manager) position(cursor string) (eventlog.Position, error) {
	switch cursor {
	case "", "now":
		return m.parts.Log.Head(), nil
	case "start":
		return m.parts.Log.Floor(), nil
	}
	return m.parts.Log.ParseCursor(cursor)
}

// Delete removes a webhook. No request is made for it afterwards.
func (m *Manager) Delete(ctx context.Context, name string) error {
	m.changing.Lock()
	defer m.changing.Unlock()
	w := m.workers[name]
	if w == nil {
		return notFound(name)
	}
	w.stop()
	if err := remove(ctx, m.parts.DB, name); err != nil {
		m.start(w)
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.workers, name)
	return nil
}

// Get returns a webhook, or refuses its name.
func (m *Manager) Get(_ context.Context, name string) (Webhook, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if w := m.workers[name]; w != nil {
		return *w.snapshot.Load(), nil
	}
	return Webhook{}, notFound(name)
}

// List returns all webhooks, by name.
func (m *Manager) List(context.Context) (hooks []Webhook, _ error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, name := range slices.Sorted(maps.Keys(m.workers)) {
		hooks = append(hooks, *m.workers[name].snapshot.Load())
	}
	return hooks, nil
}

// Counts returns how many webhooks are in each state.
func (m *Manager) Counts() map[State]int {
	counts := map[State]int{Active: 0, Retrying: 0, Stopped: 0}
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, w := range m.workers {
		counts[w.snapshot.Load().State()]++
	}
	return counts
}

func notFound(name string) error {
	return fault.New(fault.NotFound, "webhook_not_found", "There is no webhook %.40q. GET /v1/webhooks lists them.", name)
}
