package segment

import (
	"context"
	"errors"
	"hash/crc32"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/archive"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Document is what the index stores. Several may have the same key.
type Document struct {
	Key eventlog.SortKey
	// Head always stays in the database. Body may be empty.
	Head, Body []byte
	// Archived is set instead of Body once that has moved to the archive.
	Archived ArchivedBody
	// Transient marks a document that will be deleted soon, and is not worth archiving.
	Transient bool
}

// Indexer gives documents their terms. Each serves one goroutine.
type Indexer interface {
	// Index calls add with each of a document's terms, which may repeat. It reports whether the document is suspect:
	// whether its terms may not be those of what a reader would be shown.
	Index(ctx context.Context, d *Document, add func(term []byte)) (suspect bool, err error)
	// Owners names those whose text a document with this head holds.
	Owners(head []byte) []string
}

// Config sets up an Index.
type Config struct {
	DB *sqldb.DB
	// Prefix goes before the names of the index's five tables, so that a database can hold several indexes. That of
	// posts has none.
	Prefix string
	// Archive may be nil if every document is transient or has no body. Only one index may use it.
	Archive *archive.Archive
	// Version is that of the indexer, above zero. A segment that another version built is outdated, and is rebuilt.
	Version    int
	NewIndexer func() Indexer
	// SmallCaches gives the index a third of the usual memory for them. It suits one whose readers cache their answers.
	SmallCaches bool
}

// Index is the store. Its methods may be called from any goroutine.
type Index struct {
	Config
	cache      caches
	builders   chan *builder
	plainBytes atomic.Int64
	// prefixSum is the checksum of the prefix.
	prefixSum uint32

	// lastID is the highest serial number in use. Segments, pages, blocks and rows of marks all take theirs from it.
	lastID atomic.Int64

	// invalidations counts the changes that there may have been. A snapshot that was loaded at a lower count is stale.
	invalidations atomic.Uint64
	// added is that count when documents may last have been added. Maintenance only moves them.
	added       atomic.Uint64
	invalidated notify.Signal
	loading     sync.Mutex
	current     atomic.Pointer[Snapshot]

	// trickledAt is when the last documents were added, unless they were many.
	trickledAt atomic.Pointer[time.Time]

	locks segmentLocks
	// leftInArchive holds, by segment, how many deleted documents the last PurgeSpent had to leave.
	leftInArchive map[int64]int
	// rewrites counts the transactions that have changed blocks in place.
	rewrites atomic.Uint64

	// damaged has the ids of the segments in which this process has met damage, and damageMet counts how often it has.
	damaged   sync.Map
	damageMet atomic.Uint64
}

// newIndex returns one of so many indexes that share the memory for caches. It reads nothing until it is used.
func newIndex(config Config, among int) *Index {
	if config.SmallCaches {
		among *= 3
	}
	ix := &Index{Config: config, cache: newCaches(uint64(among)), builders: make(chan *builder, maxBuilders)}
	ix.prefixSum = crc32.Checksum([]byte(config.Prefix), castagnoli)
	ix.plainBytes.Store(usualPlainBytes)
	ix.current.Store(&Snapshot{index: ix})
	ix.Invalidate()
	return ix
}

// sql returns a statement for this index, given one that has "@" before the name of each of its tables.
func (ix *Index) sql(statement string) string { return strings.ReplaceAll(statement, "@", ix.Prefix) }

func (ix *Index) newID() int64 { return ix.lastID.Add(1) }

// Invalidate makes the next read see all that has been committed. Call it after each transaction that used a Writer,
// on every node.
func (ix *Index) Invalidate() {
	count := ix.invalidations.Add(1)
	for last := ix.added.Load(); last < count && !ix.added.CompareAndSwap(last, count); {
		last = ix.added.Load()
	}
	ix.invalidated.Notify()
}

// Rewrites changes whenever this process has archived or purged blocks. Other processes should then call ForgetBlocks.
func (ix *Index) Rewrites() uint64 { return ix.rewrites.Load() }

// ForgetBlocks empties the caches of content, so that purged text leaves memory too.
func (ix *Index) ForgetBlocks() {
	ix.cache.blocks.InvalidateAll()
	ix.cache.documents.InvalidateAll()
}

// errStale means that a row has gone, or has been purged, since a snapshot was taken. If it is the answer on the
// newest snapshot too, the row is lost.
var errStale = errors.New("a row that the manifest names is missing")

// maxAttempts bounds the restarts of one read.
const maxAttempts = 10

// Read calls read with a snapshot. It calls it again with a newer one if maintenance got in its way, so read must
// either start afresh or carry on from where it was.
func (ix *Index) Read(ctx context.Context, read func(*Snapshot) error) error {
	return readAgainIfStale(ctx, ix.Snapshot, read)
}
