package projection

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// checkpoints is the content of one partition's tables log_checkpoint and projections.
type checkpoints struct {
	partition int
	commits   uint64
	shared    eventlog.Checkpoint
	named     map[string]checkpoint
}

// checkpoint is one projection's. The zero value is that of one that is filled and at the shared checkpoint.
type checkpoint struct {
	detached bool
	// position is set while it is detached.
	position eventlog.Position
	// fillUntil is zero unless a fill is under way.
	fillUntil  eventlog.SortKey
	fillCursor string
}

var errFenced = errors.New("another process is writing the log to this database")

func readCheckpoints(ctx context.Context, db *sqldb.DB) (checkpoints, error) {
	all, err := loadCheckpoints(ctx, db.Reader, db.Partition())
	if err != nil {
		return all, fmt.Errorf("reading the projections' checkpoints: %w", err)
	}
	return all, nil
}

// loadCheckpoints reads the shared one first. If a runner is at work meanwhile, no position comes out too high.
func loadCheckpoints(ctx context.Context, q sqldb.Querier, partition int) (checkpoints, error) {
	all := checkpoints{partition: partition, named: map[string]checkpoint{}}
	err := sqldb.EachRow(ctx, q, func(rows *sql.Rows) error {
		return rows.Scan(&all.shared.Epoch, &all.shared.Position, &all.shared.Key, &all.commits)
	}, `SELECT epoch, log_position, last_key, commits FROM log_checkpoint`)
	if err != nil {
		return all, err
	}
	err = sqldb.EachRow(ctx, q, func(rows *sql.Rows) error {
		var name string
		var c checkpoint
		var position sql.NullInt64
		var cursor []byte
		err := rows.Scan(&name, &position, &c.fillUntil, &cursor)
		c.detached = position.Valid
		c.position = eventlog.Position(position.Int64)
		c.fillCursor = string(cursor)
		all.named[name] = c
		return err
	}, `SELECT name, log_position, backfill_until, backfill_cursor FROM projections`)
	return all, err
}

// advance moves the shared checkpoint on from old. That locks its row, and fences a second runner.
func (all checkpoints) advance(ctx context.Context, tx sqldb.Tx, old checkpoints) error {
	result, err := tx.ExecContext(ctx,
		`UPDATE log_checkpoint SET epoch = $1, log_position = $2, last_key = $3, commits = $4
		WHERE log_position = $5 AND commits = $6`,
		all.shared.Epoch, int64(all.shared.Position), int64(all.shared.Key), int64(all.commits),
		int64(old.shared.Position), int64(old.commits))
	if err != nil {
		return err
	}
	changed, err := result.RowsAffected()
	if err == nil && changed == 0 {
		return errFenced
	}
	return err
}

// saveNamed writes the named checkpoints that differ from old's, which as a rule is none.
func (all checkpoints) saveNamed(ctx context.Context, tx sqldb.Tx, old checkpoints) error {
	for name := range old.named {
		if _, stays := all.named[name]; stays {
			continue
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM projections WHERE name = $1`, name); err != nil {
			return err
		}
	}
	for name, c := range all.named {
		if before, found := old.named[name]; found && before == c {
			continue
		}
		position := sql.NullInt64{Int64: int64(c.position), Valid: c.detached}
		_, err := tx.ExecContext(ctx, `INSERT INTO projections (name, log_position, backfill_until, backfill_cursor)
			VALUES ($1, $2, $3, $4) ON CONFLICT (name) DO UPDATE SET log_position = excluded.log_position,
			backfill_until = excluded.backfill_until, backfill_cursor = excluded.backfill_cursor`,
			name, position, int64(c.fillUntil), []byte(c.fillCursor))
		if err != nil {
			return err
		}
	}
	return nil
}

func (all checkpoints) clone() checkpoints {
	all.named = maps.Clone(all.named)
	return all
}

func (all checkpoints) equal(other checkpoints) bool {
	return all.commits == other.commits && all.shared == other.shared && maps.Equal(all.named, other.named)
}

// detach leaves a projection at a position while the shared checkpoint goes on.
func (all checkpoints) detach(name string, at eventlog.Position) {
	c := all.named[name]
	c.detached = true
	c.position = at
	all.named[name] = c
}

func (all checkpoints) rejoin(name string) {
	c := all.named[name]
	c.detached = false
	c.position = 0
	all.named[name] = c
}

// declare returns the checkpoints that a runner of these projections starts from. A new projection starts at the shared
// checkpoint. One that this release does not have is detached, so that it misses nothing before a later one runs it.
func (all checkpoints) declare(specs []Spec) checkpoints {
	next := all.clone()
	declared := map[string]bool{}
	for _, spec := range specs {
		declared[spec.Name] = true
		if !spec.runsIn(all.partition) {
			delete(next.named, spec.Name) // a move has copied the first partition's row
			continue
		}
		if _, found := all.named[spec.Name]; found {
			continue
		}
		var c checkpoint
		if _, fills := spec.Projection.(Filler); fills && !spec.Required {
			c.fillUntil = all.shared.Key
		}
		next.named[spec.Name] = c
	}
	for name, c := range all.named {
		if !declared[name] && !c.detached {
			next.detach(name, all.shared.Position)
		}
	}
	return next
}

// progress counts a new log's floor as reached, since nothing comes before it.
func (all checkpoints) progress(floor eventlog.Position) Progress {
	shared := max(all.shared.Position, floor)
	p := Progress{Partition: all.partition, Commits: all.commits, Shared: shared, Oldest: shared}
	p.Complete = make(map[string]eventlog.Position, len(all.named))
	for name, c := range all.named {
		position := shared
		if c.detached {
			position = min(c.position, shared)
		}
		p.Oldest = min(p.Oldest, position)
		if c.fillUntil != 0 {
			position = 0
		}
		p.Complete[name] = position
	}
	return p
}
