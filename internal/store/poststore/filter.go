package poststore

import (
	"context"
	"hash/maphash"
	"log/slog"
	"math/bits"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/millrace/millrace/internal/base/hugepage"
	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/base/prefetch"
	"github.com/millrace/millrace/internal/base/retry"
	"github.com/millrace/millrace/internal/store/sqldb"
)

const (
	// leastFilterWords makes 16 MiB, which is room for eight million ids.
	leastFilterWords = 1 << 21
	// A filter is built with up to roomyLoad ids a word, and again once it has fullLoad. By then it lets about one other
	// id in a hundred pass.
	roomyLoad, fullLoad = 3, 4
)

// forFollowers are the reasons that make no difference to an author's followers.
const forFollowers = Private | ProtectedByChoice

// filter is a Bloom filter that keeps an id's bits in one word, so that it needs no lock.
// Private posts and accounts have other bits there, since timelines show them to followers and need not look them up.
type filter struct {
	// seed outlasts the table, so a [Probe] stays valid.
	seed  maphash.Seed
	table atomic.Pointer[filterTable]
	// next is the table that is being built, if any. It and each table's count are guarded by the lock of Restrictions.
	next       *filterTable
	leastWords int
	full       notify.Notifier
}

// filterTable has a power of two of words.
type filterTable struct {
	words []atomic.Uint64
	count int
}

func newFilter(leastWords int) *filter {
	return &filter{seed: maphash.MakeSeed(), leastWords: leastWords, full: notify.NewNotifier()}
}

func (f *filter) newTable(ids int) *filterTable {
	words := f.leastWords
	for words*roomyLoad < ids {
		words *= 2
	}
	return &filterTable{words: hugepage.Make[atomic.Uint64](words)}
}

func (t *filterTable) locate(hash uint64) (word *atomic.Uint64, withheld, private uint64) {
	for range 5 {
		withheld |= 1 << (hash & 63)
		hash >>= 6
	}
	return &t.words[hash&uint64(len(t.words)-1)], withheld, bits.Reverse64(withheld)
}

func (t *filterTable) add(hash uint64, reasons Restriction) {
	word, withheld, private := t.locate(hash)
	if reasons&(forFollowers|unannounced) != 0 {
		word.Or(private)
	}
	if reasons&^(forFollowers|unannounced) != 0 {
		word.Or(withheld)
	}
	t.count++
}

func (t *filterTable) isFull() bool { return t.count > fullLoad*len(t.words) }

func (f *filter) add(id []byte, reasons Restriction) {
	hash := maphash.Bytes(f.seed, id)
	table := f.table.Load()
	table.add(hash, reasons)
	if f.next != nil {
		f.next.add(hash, reasons)
	} else if table.isFull() {
		f.full.Notify()
	}
}

// suspects returns the restrictions that the id with this hash may have.
func (f *filter) suspects(hash uint64) (reasons Restriction) {
	word, withheld, private := f.table.Load().locate(hash)
	set := word.Load()
	if set&withheld == withheld {
		reasons = anyReason &^ forFollowers
	}
	if set&private == private {
		reasons |= forFollowers
	}
	return reasons
}

func (f *filter) prefetch(hash uint64) {
	word, _, _ := f.table.Load().locate(hash)
	prefetch.Memory(unsafe.Pointer(word), 1)
}

// RunFilter builds the filter anew whenever it is full, until ctx ends. That sizes it for what is restricted by then.
// Every process must run it.
func (r *Restrictions) RunFilter(ctx context.Context, logger *slog.Logger) {
	for {
		select {
		case <-r.filter.full:
		case <-ctx.Done():
			return
		}
		if err := r.rebuildFilter(ctx); err != nil && ctx.Err() == nil {
			logger.Error("cannot enlarge the filter of tombstones; trying again", "error", err)
			_ = retry.Pause(ctx, time.Minute)
		}
	}
}

func (r *Restrictions) countStored(ctx context.Context) (total int, err error) {
	counts, err := sqldb.ColumnOfAll[int](ctx, r.db, `SELECT COUNT(*) FROM restrictions WHERE flags <> 0`)
	for _, count := range counts {
		total += count
	}
	return total, err
}

// rebuildFilter replaces a table that is full. The new one misses no change: each is either pending when it is begun,
// or stored before it reads the database, or observed later.
func (r *Restrictions) rebuildFilter(ctx context.Context) error {
	f := r.filter
	r.mu.RLock()
	isFull := f.table.Load().isFull()
	r.mu.RUnlock()
	if !isFull {
		return nil
	}
	stored, err := r.countStored(ctx)
	if err != nil {
		return err
	}
	r.mu.Lock()
	next := f.newTable(stored + len(r.pending))
	for id, c := range r.pending {
		next.add(maphash.String(f.seed, id), c.set)
	}
	f.next = next
	r.mu.Unlock()

	err = r.EachRestricted(ctx, anyReason, func(some []Restricted) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, one := range some {
			next.add(maphash.String(f.seed, one.key()), one.Restriction)
		}
		return nil
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	f.next = nil
	if err == nil {
		f.table.Store(next)
	}
	return err
}
