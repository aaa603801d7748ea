package ranking

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// MaxRankings is how many may be defined.
const MaxRankings = 1000

// Top is the name of the ranking that is built in.
const Top = "top"

// topScore falls by a power of age, which unlike an exponential never leaves old posts all tied at zero.
const topScore = "(1 + reactions + 2 * (counts.replies + counts.reposts + counts.quotes)) / (2 + age / hour) ^ 1.5"

// Topic has no names. It is invalidated whenever a ranking is saved or deleted.
const Topic projection.Topic = "rankings"

// Catalog keeps the rankings. They are written straight to SQL, and each process compiles them when it needs them.
type Catalog struct {
	db       *sqldb.DB
	announce func(context.Context, projection.Invalidations) error
	top      *Ranking
	// generation counts invalidations. A loaded set from an earlier one is stale.
	generation atomic.Uint64
	loaded     atomic.Pointer[loadedSet]
}

type loadedSet struct {
	generation uint64
	byName     map[string]*Ranking
}

// NewCatalog returns the catalog in db. announce must lead to a call of [Catalog.Invalidate] in every process.
func NewCatalog(db *sqldb.DB, announce func(context.Context, projection.Invalidations) error) (*Catalog, error) {
	top, err := Compile(Top, topScore)
	if err != nil {
		return nil, err
	}
	top.DampsAuthors = true
	return &Catalog{db: db, announce: announce, top: top}, nil
}

// Invalidate has the rankings read again.
func (c *Catalog) Invalidate() { c.generation.Add(1) }

// Get returns a ranking for a list to use.
func (c *Catalog) Get(ctx context.Context, name string) (*Ranking, error) {
	r, err := c.Find(ctx, name)
	if err == nil && r == nil {
		err = fault.New(fault.Invalid, "unknown_ranking",
			`There is no ranking %s. Use "top", or define it with PUT /v1/rankings/{name}.`, input.Quote(name))
	}
	return r, err
}

// Find returns a ranking, or nil.
func (c *Catalog) Find(ctx context.Context, name string) (*Ranking, error) {
	if name == Top {
		return c.top, nil
	}
	all, err := c.all(ctx)
	return all[name], err
}

// List returns every ranking, in the order of their names.
func (c *Catalog) List(ctx context.Context) ([]*Ranking, error) {
	all, err := c.all(ctx)
	list := slices.AppendSeq([]*Ranking{c.top}, maps.Values(all))
	slices.SortFunc(list, func(a, b *Ranking) int { return strings.Compare(a.Name, b.Name) })
	return list, err
}

func (c *Catalog) all(ctx context.Context) (map[string]*Ranking, error) {
	set := &loadedSet{generation: c.generation.Load(), byName: map[string]*Ranking{}}
	var before map[string]*Ranking
	if loaded := c.loaded.Load(); loaded != nil {
		if loaded.generation == set.generation {
			return loaded.byName, nil
		}
		before = loaded.byName
	}
	err := sqldb.EachRow(ctx, c.db, func(rows *sql.Rows) error {
		var name, score string
		var damps bool
		if err := rows.Scan(&name, &score, &damps); err != nil {
			return err
		}
		// Otherwise each change would compile them all.
		if same := before[name]; same != nil && same.Score == score && same.DampsAuthors == damps {
			set.byName[name] = same
			return nil
		}
		r, err := Compile(name, score)
		if err != nil {
			return err
		}
		r.DampsAuthors = damps
		set.byName[name] = r
		return nil
	}, `SELECT name, score, damps_authors FROM rankings`)
	if err != nil {
		return nil, fmt.Errorf("reading rankings: %w", err)
	}
	c.loaded.Store(set)
	return set.byName, nil
}

var validName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,63}$`)

func checkName(name string) error {
	if name == Top {
		return fault.New(fault.Conflict, "ranking_built_in", `"top" is built in, and cannot be changed. Use another name.`)
	}
	if !validName.MatchString(name) {
		return fault.New(fault.Invalid, "invalid_request",
			`A ranking's name is up to 64 letters, digits, dots, dashes and underscores, and starts with a letter or digit.`)
	}
	return nil
}

// Put defines or replaces a ranking, and reports whether it is new. Every process uses it once this has returned.
func (c *Catalog) Put(ctx context.Context, r *Ranking) (isNew bool, err error) {
	if err := checkName(r.Name); err != nil {
		return false, err
	}
	all, err := c.all(ctx)
	if err != nil {
		return false, err
	}
	isNew = all[r.Name] == nil
	if isNew && len(all) >= MaxRankings {
		return false, fault.New(fault.Conflict, "too_many_rankings",
			"The limit of %d rankings has been reached. Delete one first.", MaxRankings)
	}
	return isNew, c.change(ctx, `INSERT INTO rankings (name, score, damps_authors) VALUES ($1, $2, $3)
		ON CONFLICT (name) DO UPDATE SET score = excluded.score, damps_authors = excluded.damps_authors`,
		r.Name, r.Score, sqldb.Bit(r.DampsAuthors))
}

// Delete removes a ranking, which need not exist. Cursors that it gave still work.
func (c *Catalog) Delete(ctx context.Context, name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	return c.change(ctx, `DELETE FROM rankings WHERE name = $1`, name)
}

func (c *Catalog) change(ctx context.Context, statement string, args ...any) error {
	// A caller's leaving must not come between the write and its announcement.
	ctx = context.WithoutCancel(ctx)
	if err := c.db.Exec(ctx, statement, args...); err != nil {
		return fmt.Errorf("saving a ranking: %w", err)
	}
	return c.announce(ctx, projection.Invalidations{Topic: nil})
}
