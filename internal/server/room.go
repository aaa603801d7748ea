package server

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/millrace/millrace/internal/store/sqldb"
)

const (
	// An upgrade rewrites posts in steps, through SQLite's write-ahead log. So it needs room for a few copies of a small
	// database, and no more than mostUpgradeRoom for any.
	upgradeCopies   = 4
	mostUpgradeRoom = 512 << 20
	// With less than leastRoom, a start may fail with an error that does not name the cause.
	leastRoom = 1 << 20
)

var errNoUpgradeRoom = errors.New("free some space and start again. This start has not changed the database")

// checkUpgradeRoom refuses to begin an upgrade that may not fit. Once it has begun, no earlier release opens the database.
func checkUpgradeRoom(ctx context.Context, c *Config, path string, size int64) error {
	needed := uint64(min(upgradeCopies*size, mostUpgradeRoom))
	free, err := c.FreeSpace()
	if err != nil || free >= needed {
		return nil //nolint:nilerr // the disk guard reports a disk that cannot be measured
	}
	isOld, err := sqldb.NeedsMigration(ctx, path)
	if err != nil || !isOld {
		return err
	}
	return fmt.Errorf("upgrading %s needs %s of free disk, and there is %s; %w",
		path, humanize.IBytes(needed), humanize.IBytes(free), errNoUpgradeRoom)
}

// explainFullDisk says what to do about a start that has failed for lack of space.
func explainFullDisk(c *Config, err error) error {
	// JetStream passes on only the text of an error.
	isFull := sqldb.IsDiskFull(err) || strings.Contains(err.Error(), syscall.ENOSPC.Error())
	if !isFull && !c.clustered() {
		free, measureErr := c.FreeSpace()
		isFull = measureErr == nil && free < leastRoom
	}
	if !isFull || errors.Is(err, errNoUpgradeRoom) {
		return err
	}
	return fmt.Errorf("%w. The disk is full: free some space and start again. Nothing is lost, and an upgrade "+
		"carries on where it stopped", err)
}
