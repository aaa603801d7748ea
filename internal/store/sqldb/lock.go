package sqldb

import "context"

// LockID names a lock that transactions hold until they end. Each feature that has any takes a range of its own.
type LockID int32

// SpotlightLocks is the first of the spotlight's 1,024.
const SpotlightLocks LockID = 0x6d730000

// Lock waits for locks, one after another. On SQLite, where a transaction has the whole database, it does nothing.
func (tx Tx) Lock(ctx context.Context, ids ...LockID) error {
	for _, id := range ids {
		if err := tx.advisoryLock(ctx, "pg_advisory_xact_lock", id); err != nil {
			return err
		}
	}
	return nil
}

// LockShared is Lock for one that others may share.
func (tx Tx) LockShared(ctx context.Context, id LockID) error {
	return tx.advisoryLock(ctx, "pg_advisory_xact_lock_shared", id)
}

// advisoryLock writes nothing, unlike the lock of a row, and is granted in the order of asking.
func (tx Tx) advisoryLock(ctx context.Context, function string, id LockID) error {
	if tx.sqlite {
		return nil
	}
	_, err := tx.ExecContext(ctx, `SELECT `+function+`($1, `+thisSchema+`)`, int32(id))
	return err
}
