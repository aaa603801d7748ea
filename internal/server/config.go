package server

import (
	"cmp"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/timeline"
	"github.com/millrace/millrace/internal/timeline/queue"
)

// Config sets up a server. A zero field takes its default, except where noted.
type Config struct {
	// DataDir and Listen have no default.
	DataDir, Listen string
	// PublicURL is where others reach the server. The default is the address that it listens on.
	PublicURL string
	// TrustedProxies may say, in X-Forwarded-For, which client a request came from.
	TrustedProxies []netip.Prefix
	// TLSCert and TLSKey are PEM files. With them, the server speaks HTTPS.
	TLSCert, TLSKey string
	// Databases are PostgreSQL's URLs. Without any, the database is SQLite, in the data folder.
	Databases []string
	Cluster   ClusterConfig
	// Rebuild fills a new database from the log that a lost one has left.
	Rebuild bool
	// AdminKey is made and kept in the data folder if it is empty.
	AdminKey string
	// The log is kept for Retention, or until it and its matches take up RetentionBytes.
	Retention      time.Duration
	RetentionBytes uint64
	// DiskReserve is the free space below which writes are refused. Zero means none.
	DiskReserve uint64
	// Posts go to Archive, which is a folder or an s3:// URL, at the age of ArchiveAfter. Zero means never.
	Archive      string
	ArchiveAfter time.Duration
	Timelines    TimelineConfig
	// UserWrites is how many writes one user's tokens may make in a minute.
	UserWrites int
	// SearchTime is how long a search may take before it ends early.
	SearchTime time.Duration
	Links      LinksConfig
	// ReaderCountries are the only countries in which a withholding by X hides a post. Without any, each does.
	ReaderCountries []string
	// OutboundAllow are the private ranges that the server may make requests to.
	OutboundAllow []netip.Prefix
	Version       string
	Logger        *slog.Logger
	// Console gets what is for a person's eyes and must not be logged: a new admin key.
	Console io.Writer

	// The rest are for tests.
	// Features are added to the built-in ones.
	Features     []Feature
	Now          func() time.Time
	FreeSpace    func() (uint64, error)
	WrapListener func(net.Listener) net.Listener
	// Quiet is how long a reader goes without an event before it gets a checkpoint.
	Quiet time.Duration
	// Intake waits while a stage is more than MaxLag events behind, and is refused after Patience.
	MaxLag   uint64
	Patience time.Duration
	// StatePatience is how long a stream's state waits for a busy matcher, before it gives older numbers.
	StatePatience time.Duration
	// ReadTimeout limits each wait of a read of the database.
	ReadTimeout time.Duration
	// Upkeep is how often the disk, the log's size and the certificate are checked.
	Upkeep time.Duration
	// DedupWindow is how many of the latest posts the sequencer remembers.
	DedupWindow int
	// UpgradeStep is how many posts from an earlier release are converted in one transaction.
	UpgradeStep int
}

// ClusterConfig makes the server a node of a cluster, if NATS has any URL. It then has no use for the data folder.
type ClusterConfig struct {
	NATS  eventlog.Remote
	Roles []cluster.Role
	Name  string
	// LeaseTimeout is for tests.
	LeaseTimeout time.Duration
}

func (c *Config) clustered() bool { return len(c.Cluster.NATS.URLs) > 0 }

// TimelineConfig bounds the memory and the work of timelines. None of it changes what they hold.
type TimelineConfig struct {
	timeline.Config
	// QueueBytes is for all queues together.
	QueueEntries, QueueBytes int
	QueueAge                 time.Duration
	// A user or feed with more than MostFollowers is merged in when a home is read.
	MostFollowers int
	// WrapShard is for tests.
	WrapShard func(queue.Shard) queue.Shard
}

func (c *Config) fillDefaults() {
	t := &c.Timelines
	t.QueueEntries = cmp.Or(t.QueueEntries, 800)
	t.QueueBytes = cmp.Or(t.QueueBytes, 1<<30)
	t.QueueAge = cmp.Or(t.QueueAge, 7*24*time.Hour)
	t.CacheBytes = cmp.Or(t.CacheBytes, 512<<20)
	t.CachedShares = cmp.Or(t.CachedShares, 1000)
	t.MostLooks = cmp.Or(t.MostLooks, 50_000)
	t.MostFollowers = cmp.Or(t.MostFollowers, 10_000)
	c.Archive = cmp.Or(c.Archive, filepath.Join(c.DataDir, archiveFolder))
	c.Retention = cmp.Or(c.Retention, 24*time.Hour)
	c.RetentionBytes = cmp.Or(c.RetentionBytes, 10<<30)
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	c.Console = cmp.Or(c.Console, io.Discard)
	c.SearchTime = cmp.Or(c.SearchTime, 5*time.Second)
	c.Quiet = cmp.Or(c.Quiet, 10*time.Second)
	c.MaxLag = cmp.Or(c.MaxLag, 100_000)
	c.DedupWindow = cmp.Or(c.DedupWindow, eventlog.DedupWindowSize)
	c.Patience = cmp.Or(c.Patience, 5*time.Second)
	c.StatePatience = cmp.Or(c.StatePatience, 500*time.Millisecond)
	c.ReadTimeout = cmp.Or(c.ReadTimeout, 30*time.Second)
	c.Upkeep = cmp.Or(c.Upkeep, time.Second)
	if c.Now == nil {
		c.Now = time.Now
	}
	if len(c.Cluster.Roles) == 0 {
		c.Cluster.Roles = cluster.Roles()
	}
	if c.Cluster.Name == "" {
		c.Cluster.Name, _ = os.Hostname() // only people read it
	}
	if c.FreeSpace == nil && !c.clustered() {
		c.FreeSpace = func() (uint64, error) { return freeSpace(c.DataDir) }
	}
}
