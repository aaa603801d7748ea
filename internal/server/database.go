package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/millrace/millrace/internal/base/durable"
	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/archive"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// openDatabase opens and migrates the database. It refuses a new one beside a log or an archive that has been used,
// since the server would then lack all that only the database holds, and say nothing.
func openDatabase(ctx context.Context, c *Config, js eventlog.Broker, session string) (db *sqldb.DB, err error) {
	if len(c.Databases) > 0 {
		db, err = sqldb.OpenPostgres(ctx, c.Databases, session)
	} else {
		db, err = openSQLite(ctx, c, js)
	}
	if err != nil {
		return nil, err
	}
	if err := checkDatabase(ctx, c, db, js); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// openSQLite refuses before it makes a file, which would also discard the write-ahead log of the missing one.
func openSQLite(ctx context.Context, c *Config, js eventlog.Broker) (*sqldb.DB, error) {
	path := filepath.Join(c.DataDir, databaseFile)
	info, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) || err == nil && info.Size() == 0 {
		found, err := findRemains(ctx, c, js)
		if err != nil {
			return nil, err
		}
		if err := found.refusal(c); err != nil {
			return nil, err
		}
	} else if err == nil {
		if err := checkUpgradeRoom(ctx, c, path, info.Size()); err != nil {
			return nil, err
		}
	}
	// A process that was killed may have committed without syncing, and SQLite is about to take that as stored.
	if err := durable.SyncTree(path + "-wal"); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	return sqldb.OpenSQLite(ctx, path)
}

// checkDatabase lets a database that is in use pass, and prepares a new one for a first start or a rebuild.
func checkDatabase(ctx context.Context, c *Config, db *sqldb.DB, js eventlog.Broker) error {
	_, stored, err := db.Checkpoints(ctx)
	switch {
	case err != nil:
		return err
	case stored.Epoch != "" && c.Rebuild:
		return errors.New("the database is in use, so there is nothing to rebuild; start without --rebuild")
	case stored.Epoch != "":
		return nil
	}
	found, err := findRemains(ctx, c, js)
	if err != nil {
		return err
	}
	// Another node of a new cluster may have taken the database into use, and written to the log, since the first look.
	_, stored, err = db.Checkpoints(ctx)
	if err != nil || stored.Epoch != "" {
		return err
	}
	if err := found.refusal(c); err != nil {
		return err
	}
	if err := probeArchive(ctx, c); err != nil {
		return err
	}
	if found.listErr != nil {
		c.Logger.Warn("cannot list the archive, to see whether another database has used it", "error", found.listErr)
	}
	if !c.Rebuild {
		return nil
	}
	c.Logger.Warn("rebuilding the database from the log; keys, sources, webhooks, comments and the spotlight start empty",
		"log_is_whole", found.logStart.Whole())
	return db.StartAt(ctx, eventlog.Checkpoint{Epoch: found.logStart.Epoch, Position: found.logStart.Floor})
}

// remains are what an earlier database has left.
type remains struct {
	log, archive bool
	logStart     eventlog.Start
	// listErr is set if nothing is known of the archive.
	listErr error
}

func findRemains(ctx context.Context, c *Config, js eventlog.Broker) (found remains, err error) {
	found.logStart, found.log, err = eventlog.FindStart(ctx, js, c.Logger)
	if err != nil || c.clustered() && !c.archiveElsewhere() {
		return found, err
	}
	files, err := archive.Open(ctx, c.Archive)
	if err != nil {
		return found, err
	}
	found.archive, found.listErr = files.HoldsPosts(ctx)
	return found, nil
}

// refusal says why a new database cannot be used beside the remains, or returns nil if it can.
func (r remains) refusal(c *Config) error {
	database := filepath.Join(c.DataDir, databaseFile) + " is missing or empty"
	log := filepath.Join(c.DataDir, logFolder)
	restore := "`millrace restore FILE --data NEW_FOLDER`"
	if len(c.Databases) > 0 {
		database = "the PostgreSQL database is empty"
		restore = "PostgreSQL's own tools"
	}
	if c.clustered() {
		log = "the log in NATS"
	}
	const emptyArchive = "Only the lost database knew which archived posts had been deleted or hidden, so they cannot be " +
		"brought back without it. Move the archive's files away, or name an empty one with --archive"

	switch {
	case c.Rebuild && !r.log:
		return errors.New("there is no log to rebuild the database from; check --data or --nats, or start without --rebuild")
	case c.Rebuild && r.archive:
		return errors.New("a rebuild needs an empty archive. " + emptyArchive)
	case c.Rebuild:
		return nil
	case r.log:
		extent := "only those written within --retention, as the log's start has been purged. " +
			"Older blocks, hidings and erasures would have to be made again"
		if r.logStart.Whole() {
			extent = "all of them, as the log is whole"
		}
		return fmt.Errorf("%s, but %s has been used. Check --data and --database. If the database is lost:\n"+
			"  - A restore, with %s, brings back everything as it was at the backup.\n"+
			"  - A rebuild, with `millrace serve --rebuild`, brings back posts, follows, profiles, streams and rules: %s. "+
			"It does not bring back keys, sources, webhooks, sites, comments, the spotlight with its paid entries, or the archive",
			database, log, restore, extent)
	case r.archive:
		return fmt.Errorf("%s, but the archive holds posts. Check --data, --database and --archive. If the database is lost:\n"+
			"  - A restore, with %s, brings back everything as it was at the backup.\n"+
			"  - There is no log, so a rebuild would bring back nothing. %s, to start anew", database, restore, emptyArchive)
	}
	return nil
}

// probeArchive stops a first start whose archive does not work, while its operator is still there to see it.
func probeArchive(ctx context.Context, c *Config) error {
	if !c.monitorsArchive() {
		return nil
	}
	files, err := archive.Open(ctx, c.Archive)
	if err != nil {
		return err
	}
	if err := files.Probe(ctx); err != nil {
		return fmt.Errorf("the archive does not work; check --archive and its credentials: %w", err)
	}
	return nil
}

func (c *Config) archiveElsewhere() bool { return c.Archive != filepath.Join(c.DataDir, archiveFolder) }

// monitorsArchive reports whether this process may write to an archive that could fail while the data folder works.
func (c *Config) monitorsArchive() bool {
	return c.archiveElsewhere() && c.ArchiveAfter > 0 && slices.Contains(c.Cluster.Roles, cluster.Pipeline)
}
