package spotlight

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/semaphore"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Nothing in one country affects another, so a change locks only the countries that it concerns. A country's lock covers
// its blocks, and its members with their entries, photos and invitations. Users who are not members are divided among a
// few more locks, so that nobody is made a member twice. What concerns all countries locks the whole spotlight.
//
// Each lock is taken in this process, until the snapshots include the change, and then in SQL, against other nodes.
// They are always taken in the order of their numbers.

// lockNumber is a country's two letters as a number, or one of those after them.
type lockNumber int

const (
	letters = 'Z' - 'A' + 1
	// firstStranger is the first of the locks for users who are not members.
	firstStranger lockNumber = letters * letters
	strangerLocks            = 16
	// wholeLock is shared by every change that does not hold it alone.
	wholeLock = firstStranger + strangerLocks

	// lockTimeout is how long a change waits for those before it.
	lockTimeout = 30 * time.Second
)

// lockOf returns the lock of a country. An erased member's entries have none, and count as a stranger's.
func lockOf(code string) lockNumber {
	if len(code) != 2 || min(code[0], code[1]) < 'A' || max(code[0], code[1]) > 'Z' {
		return firstStranger
	}
	return lockNumber(code[0]-'A')*letters + lockNumber(code[1]-'A')
}

// lockOfUser returns the lock that covers a user. m is nil if they are not a member.
func lockOfUser(user string, m *Member) lockNumber {
	if m == nil {
		return firstStranger + lockNumber(xxhash.Sum64String(user)%strangerLocks)
	}
	return lockOf(m.Country)
}

// scope is the locks of a change.
type scope struct {
	whole bool
	// locks rise.
	locks []lockNumber
}

var wholeScope = scope{whole: true}

func scopeOf(locks ...lockNumber) scope {
	return scope{locks: slices.Compact(slices.Sorted(slices.Values(locks)))}
}

// errScope ends a change that has found that it needs more locks. It starts again with them.
var errScope = errors.New("the change needs more locks")

// need returns errScope unless the change holds some locks. Work must call it before it changes anything outside the
// transaction, since it may then be run again.
func (c *change) need(locks ...lockNumber) error {
	lacks := func(lock lockNumber) bool { return !slices.Contains(c.scope.locks, lock) }
	if c.scope.whole || !slices.ContainsFunc(locks, lacks) {
		return nil
	}
	c.wider = scopeOf(slices.Concat(c.scope.locks, locks)...)
	return errScope
}

// member returns a member, or nil, who stays as they are until the change ends.
func (c *change) member(ctx context.Context, user string) (*Member, error) {
	m, err := loadMember(ctx, c.tx, user)
	if err != nil {
		return nil, err
	}
	return m, c.need(lockOfUser(user, m))
}

// changeUser is change for work on one user, which must load them with [change.member].
func (s *Spotlight) changeUser(ctx context.Context, user string, work func(context.Context, *change) error) error {
	if v, found := s.viewers.GetIfPresent(user); found {
		return s.change(ctx, scopeOf(lockOf(v.country)), work)
	}
	m, err := loadMember(ctx, s.parts.DB, user)
	if err != nil {
		return err
	}
	return s.change(ctx, scopeOf(lockOfUser(user, m)), work)
}

// lockIn takes the scope's locks in SQL.
func (sc scope) lockIn(ctx context.Context, tx sqldb.Tx) error {
	const whole = sqldb.SpotlightLocks + sqldb.LockID(wholeLock)
	if sc.whole {
		return tx.Lock(ctx, whole)
	}
	if err := tx.LockShared(ctx, whole); err != nil {
		return err
	}
	ids := make([]sqldb.LockID, len(sc.locks))
	for i, lock := range sc.locks {
		ids[i] = sqldb.SpotlightLocks + sqldb.LockID(lock)
	}
	return tx.Lock(ctx, ids...)
}

// localLocks are those of this process.
type localLocks struct {
	whole *semaphore.Weighted
	each  [wholeLock]*semaphore.Weighted
	// connections leaves one of the database's for the rest of the server, as changes may all be waiting for other nodes.
	connections *semaphore.Weighted
}

// allShares is the weight of the whole lock.
const allShares = 1 << 40

func newLocalLocks(db *sqldb.DB) *localLocks {
	connections := max(1, db.Writer.Stats().MaxOpenConnections-1)
	l := &localLocks{whole: semaphore.NewWeighted(allShares), connections: semaphore.NewWeighted(int64(connections))}
	for i := range l.each {
		l.each[i] = semaphore.NewWeighted(1)
	}
	return l
}

// lock waits for a scope's locks, and for a turn at the database if the holder will write.
func (l *localLocks) lock(ctx context.Context, sc scope, writes bool) (unlock func(), err error) {
	type share struct {
		of     *semaphore.Weighted
		weight int64
	}
	shares := []share{{l.whole, 1}}
	if sc.whole {
		shares[0].weight = allShares
	}
	for _, lock := range sc.locks {
		shares = append(shares, share{l.each[lock], 1})
	}
	if writes {
		shares = append(shares, share{l.connections, 1})
	}
	held := 0
	unlock = func() {
		for _, s := range shares[:held] {
			s.of.Release(s.weight)
		}
	}
	timed, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	for _, s := range shares {
		if s.of.Acquire(timed, s.weight) != nil {
			unlock()
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			return nil, fault.New(fault.Busy, "overloaded",
				"Too many changes to the spotlight are waiting. Send this again shortly.")
		}
		held++
	}
	return unlock, nil
}
