// Package source runs the connectors that read other networks' streams and poll feeds, and ingests what they get.
//
// A connector is one goroutine, which reconnects with exponential
// backoff. It moves its cursor only past what is durable, so a crash can make it
// read something twice but never miss it, and ingest drops the repeats.
package source

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/ingest"
	"github.com/millrace/millrace/internal/store/sqldb"
)

const (
	maxSources = 10_000
	// maxPolls feeds are fetched at once.
	maxPolls = 32
)

// Parts are the dependencies of the sources.
type Parts struct {
	DB       *sqldb.DB
	Intake   *ingest.Intake
	Outbound *outbound.Client
	Now      func() time.Time
	Logger   *slog.Logger
}

// Manager owns the sources. Its methods may be called from any goroutine.
type Manager struct {
	Parts
	polls *semaphore.Weighted
	// accounts is nil in a cluster, where Shards has them.
	accounts *Accounts

	// changing is held throughout a change, which may wait for a connector to stop. Readers need only mu.
	changing   sync.Mutex
	running    context.Context //nolint:containedctx // the lifetime of Run, not of a request
	mu         sync.RWMutex
	connectors map[string]*connector
}

// Source is a source as it may be shown: its settings hold no secret.
type Source struct {
	Name string
	Settings
	CreatedAt time.Time
	// Author is the id under which a feed's items are posted.
	Author string
	Status Status
}

// Open loads the sources. None connects until Run.
func Open(ctx context.Context, parts Parts) (*Manager, error) {
	names, err := sqldb.Column[string](ctx, parts.DB, `SELECT name FROM sources`)
	if err != nil {
		return nil, fmt.Errorf("listing sources: %w", err)
	}
	m, err := open(ctx, parts, maxPolls, names)
	m.accounts = newAccounts(parts)
	return m, err
}

// Accounts implements Service.
func (m *Manager) Accounts() *Accounts { return m.accounts }

func open(ctx context.Context, parts Parts, polls int64, names []string) (*Manager, error) {
	m := &Manager{Parts: parts, polls: semaphore.NewWeighted(polls), connectors: map[string]*connector{}}
	return m, m.load(ctx, names)
}

// Run keeps every source going until ctx ends, and returns once they have all saved their cursors.
func (m *Manager) Run(ctx context.Context) {
	m.changing.Lock()
	m.running = ctx
	m.install(slices.Collect(maps.Values(m.connectors))...)
	m.changing.Unlock()

	<-ctx.Done()
	m.changing.Lock()
	defer m.changing.Unlock()
	for _, c := range m.connectors {
		c.stop()
	}
}

// install registers connectors under their names, and starts them if the manager is running.
func (m *Manager) install(connectors ...*connector) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, c := range connectors {
		m.connectors[c.name] = c
		if m.running != nil && m.running.Err() == nil {
			c.start(m.running)
		}
	}
}

func (m *Manager) newConnector(name string, settings Settings) *connector {
	return &connector{Manager: m, name: name, settings: settings, createdAt: m.Now().UTC().Truncate(time.Millisecond)}
}

func (p *Parts) check(settings *Settings) error {
	if err := settings.check(); err != nil {
		return err
	}
	if err := p.Outbound.CheckURL(overHTTP(settings.address()).String()); err != nil {
		return invalid(`"url" cannot be used: %v.`, err)
	}
	for _, host := range settings.hosts()[1:] {
		if err := p.Outbound.CheckURL(overHTTP(host).String()); err != nil {
			return invalid(`One of "fallback_hosts" cannot be used: %v.`, err)
		}
	}
	if settings.AppView == "" {
		return nil
	}
	if err := p.Outbound.CheckURL(settings.AppView); err != nil {
		return invalid(`"appview" cannot be used: %v.`, err)
	}
	return nil
}

func (m *Manager) checkRunning() error {
	if m.running != nil && m.running.Err() != nil {
		return eventlog.Stopping()
	}
	return nil
}

func (p *Parts) checkRoom(ctx context.Context, more int) error {
	count, err := sqldb.Column[int](ctx, p.DB, `SELECT COUNT(*) FROM sources`)
	if err != nil {
		return err
	}
	if count[0]+more > maxSources {
		return fault.New(fault.TooLarge, "too_large", "That would be over the limit of %d sources. Delete some first.",
			maxSources)
	}
	return nil
}

// Put makes a source or replaces its settings. Unless it is connected with the same settings already, it tries at once.
func (m *Manager) Put(ctx context.Context, name string, settings Settings) (s Source, isNew bool, err error) {
	m.changing.Lock()
	defer m.changing.Unlock()
	old := m.connectors[name]
	more := 1
	if old != nil {
		settings.restoreSecrets(&old.settings)
		more = 0
	}
	if err := cmp.Or(checkName(name), m.check(&settings), m.checkRunning(), m.checkRoom(ctx, more)); err != nil {
		return Source{}, false, err
	}
	c := m.newConnector(name, settings)
	if old != nil {
		if s := old.describe(); s.Status.State == Connected && old.settings.equal(&settings) {
			return s, false, nil
		}
		old.stop()
		c.createdAt = old.createdAt
		c.progress = old.progress.keptAfterChange(&old.settings, &settings)
		c.progress.Taken = old.progress.Taken
		c.progress.LastEventAt = old.progress.LastEventAt
		c.status = Status{Counts: old.status.Counts, Taken: c.progress.Taken, LastEventAt: c.progress.LastEventAt}
	}
	if err := m.insert(context.WithoutCancel(ctx), c); err != nil {
		if old != nil {
			m.install(old)
		}
		return Source{}, false, err
	}
	m.install(c)
	return c.describe(), old == nil, nil
}

func notFound() error {
	return fault.New(fault.NotFound, "source_not_found", "There is no source with that name. GET /v1/sources lists them.")
}

// Delete stops a source and forgets it. Its posts stay for as long as they were to be stored.
func (m *Manager) Delete(ctx context.Context, name string) error {
	m.changing.Lock()
	defer m.changing.Unlock()
	c := m.connectors[name]
	if c == nil {
		return notFound()
	}
	if err := m.DB.Exec(context.WithoutCancel(ctx), `DELETE FROM sources WHERE name = $1`, name); err != nil {
		return err
	}
	c.stop()
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.connectors, name)
	return nil
}

// Get returns a source.
func (m *Manager) Get(_ context.Context, name string) (Source, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if c := m.connectors[name]; c != nil {
		return c.describe(), nil
	}
	return Source{}, notFound()
}

// List returns up to limit sources, in order of name, from after the one given.
func (m *Manager) List(_ context.Context, after string, limit int) (sources []Source, _ error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, name := range slices.Sorted(maps.Keys(m.connectors)) {
		if name > after && len(sources) < limit {
			sources = append(sources, m.connectors[name].describe())
		}
	}
	return sources, nil
}

// Census counts the sources in each state.
func (m *Manager) Census() map[State]int {
	m.mu.RLock()
	defer m.mu.RUnlock()
	census := map[State]int{Connecting: 0, Connected: 0, Idle: 0, Retrying: 0, Paused: 0}
	for _, c := range m.connectors {
		c.updateStatus(func(s *Status) { census[cmp.Or(s.State, Connecting)]++ })
	}
	return census
}
