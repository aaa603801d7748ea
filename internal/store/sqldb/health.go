package sqldb

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/base/retry"
)

// Probe asks a PostgreSQL database to answer, on a connection that no other work can hold up.
func (db *DB) Probe(ctx context.Context) error {
	if db.probe == nil {
		return nil
	}
	_, err := db.probe.ExecContext(ctx, `SELECT 1`)
	return err
}

// Monitor probes the database until ctx ends, and keeps [DB.IsDown] up to date. The database is down once it has failed
// three times in a row, or has been silent for as long as patience. changed is called with the error that has made it so, and with nil when
// it is back.
func (db *DB) Monitor(ctx context.Context, patience time.Duration, changed func(error)) {
	const longestPause = 500 * time.Millisecond
	var failingSince time.Time
	failures := 0
	for retry.Pause(ctx, min(patience/4, longestPause)) == nil {
		began := time.Now()
		timed, cancel := context.WithTimeout(ctx, patience/2)
		err := db.Probe(timed)
		cancel()
		failures++
		switch {
		case ctx.Err() != nil:
		case err == nil:
			failures = 0
			if db.down.Swap(false) {
				changed(nil)
			}
		case failures == 1:
			failingSince = began
		case (failures >= 3 || time.Since(failingSince) >= patience) && !db.down.Swap(true):
			changed(err)
		}
	}
}

// IsDown reports whether [DB.Monitor] has found the database out of this process's reach.
func (db *DB) IsDown() bool { return db.down.Load() }

// Fallback calls read with the databases in turn, starting with this one, until one is within reach. It is for the
// rows that every partition has a copy of.
func (db *DB) Fallback(read func(*DB) error) (err error) {
	count := db.databases()
	for i := range count {
		one := db.all[(db.partition+i)%count]
		if one.IsDown() && (err != nil || i < count-1) {
			continue
		}
		if err = read(one); !IsUnavailable(err) {
			break
		}
	}
	return err
}
