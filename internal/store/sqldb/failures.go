package sqldb

import (
	"errors"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// IsDiskFull reports whether the database refused a write for lack of space.
func IsDiskFull(err error) bool { return hasCode(err, sqlite3.SQLITE_FULL, "53100") }

// IsCorrupt reports whether the database has found its own files damaged.
func IsCorrupt(err error) bool { return hasCode(err, sqlite3.SQLITE_CORRUPT, "XX001", "XX002") }

func hasCode(err error, ofSQLite int, ofPostgres ...string) bool {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code()&0xff == ofSQLite // the rest of an extended code is detail
	}
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains(ofPostgres, failure.Code)
}
