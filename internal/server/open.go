package server

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"

	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// open opens the database and the log, wherever the configuration has them, and puts the server together on them. It
// passes each thing that must be closed to onClose.
func open(ctx context.Context, c *Config, onClose func(func() error)) (*Engine, error) {
	connect := startEmbedded
	if c.clustered() {
		connect = connectCluster
	}
	js, err := connect(ctx, c, onClose)
	if err != nil {
		return nil, err
	}
	id := cluster.NewID()
	db, err := openDatabase(ctx, c, js, sessionName(id))
	if err != nil {
		return nil, err
	}
	onClose(db.Close)
	e := newEngine(c, db, js)
	if c.clustered() {
		if err := e.open(ctx, newNode(e, id)); err != nil {
			return nil, fmt.Errorf("joining the cluster: %w", err)
		}
	} else if err := e.open(ctx, &standalone{Engine: e}); err != nil {
		return nil, fmt.Errorf("opening %s and the database: %w", filepath.Join(c.DataDir, logFolder), err)
	}
	if c.monitorsArchive() {
		monitor := func(ctx context.Context) { e.Posts.Files().Monitor(ctx, 60*c.Upkeep, c.Logger) }
		e.jobs = append(e.jobs, Job{BesideProjections: monitor})
	}
	// Only now, as a start may take as long as it needs.
	db.SetReadTimeout(c.ReadTimeout)
	return e, nil
}

func startEmbedded(_ context.Context, c *Config, onClose func(func() error)) (eventlog.Broker, error) {
	nats, err := eventlog.StartEmbedded(filepath.Join(c.DataDir, logFolder), c.Logger)
	if err != nil {
		return eventlog.Broker{}, err
	}
	onClose(func() error {
		nats.Close()
		return nil
	})
	return nats.Broker, nil
}

// connectCluster connects to NATS, and refuses a cluster that this node must not migrate or join.
func connectCluster(ctx context.Context, c *Config, onClose func(func() error)) (eventlog.Broker, error) {
	js, err := eventlog.Connect(ctx, c.Cluster.NATS, c.Cluster.Name, c.Logger)
	if err != nil {
		return js, err
	}
	onClose(func() error {
		js.Conn().Close()
		return nil
	})
	if c.FreeSpace == nil {
		c.FreeSpace = accountSpace(js)
	}
	if err := eventlog.CheckMoved(ctx, js); err != nil {
		return js, err
	}
	return js, cluster.CheckFormat(ctx, js, c.format(), c.Cluster.LeaseTimeout)
}

func (c *Config) format() cluster.Format {
	return cluster.Format{Schema: sqldb.SchemaVersion(), Kinds: eventlog.CountKinds(kindsOf(allFeatures(c.Features)))}
}

// accountSpace gives what is left of the NATS account's limit on storage, or the last answer while there is none. A
// node cannot see the servers' disks.
func accountSpace(js eventlog.Broker) func() (uint64, error) {
	free := uint64(math.MaxUint64)
	return func() (uint64, error) {
		ctx, cancel := context.WithTimeout(context.Background(), cluster.Heartbeat)
		defer cancel()
		account, err := js.AccountInfo(ctx)
		switch {
		case err != nil:
		case account.Limits.MaxStore > 0:
			free = uint64(max(0, account.Limits.MaxStore-int64(account.Store)))
		default:
			free = math.MaxUint64
		}
		return free, nil
	}
}

// checkCluster refuses a node that lacks the database, the admin key or the archive that all nodes must share.
func (c *Config) checkCluster() error {
	switch {
	case !c.clustered() && len(c.Cluster.Roles) > 0:
		return errors.New("--roles is for the nodes of a cluster; add --nats, or leave it out")
	case !c.clustered():
		return nil
	case len(c.Databases) == 0:
		return errors.New("--nats needs --database: the nodes of a cluster share PostgreSQL")
	case c.AdminKey == "":
		return errors.New("--nats needs --admin-key or MILLRACE_ADMIN_KEY, the same on every node")
	case c.Archive == "" && c.ArchiveAfter > 0:
		return errors.New("--nats needs --archive, with an s3:// URL or a folder that all nodes share, " +
			"or else --archive-after 0")
	}
	return nil
}
