package auth

import (
	"context"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/millrace/millrace/internal/base/caching"
)

const (
	// DefaultUserWrites is how many writes one user's tokens may make in a UserWriteWindow.
	DefaultUserWrites = 300
	// UserWriteWindow is counted from the first write in it.
	UserWriteWindow = time.Minute
	// A process counts one in leasesPerWindow of a user's writes ahead, so that most cost no write to the database.
	leasesPerWindow = 30
	// mostLeases bounds the memory. To lose a lease costs its user no more than what was spare in it.
	mostLeases = 100_000
)

// userWrites is the limit on writes with tokens. It is counted in the database, so it holds across a cluster.
type userWrites struct {
	limit  int64
	leases caching.Cache[string, *lease]
}

// LimitUserWrites sets how many writes one user's tokens may make in a [UserWriteWindow]. Call it before any request.
func (r *Keyring) LimitUserWrites(limit int) { r.userWrites.limit = int64(limit) }

func newUserWrites() userWrites {
	options := &otter.Options[string, *lease]{MaximumSize: mostLeases}
	return userWrites{limit: DefaultUserWrites, leases: caching.New(options)}
}

func writesOf(user string) string { return "writes " + user }

// SpendUserWrite counts a write with one of a user's tokens.
func (r *Keyring) SpendUserWrite(ctx context.Context, user string) (Quota, error) {
	limit := r.userWrites.limit
	l, _ := r.userWrites.leases.ComputeIfAbsent(user, func() (*lease, bool) { return new(lease), false })
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.spare == 0 || !r.now().Before(l.usage.ends()) {
		size := max(1, limit/leasesPerWindow)
		u, refused, err := r.spendWithin(ctx, UserWriteWindow, writesOf(user), size, limit)
		if refused || err != nil {
			return u.quota(limit, r.now(), refused), err
		}
		// The last lease of a window may reach past the limit.
		l.spare = size - max(0, u.used-limit)
		l.usage = u
		l.usage.used = min(u.used, limit)
	}
	l.spare--
	spent := l.usage
	spent.used -= l.spare
	return spent.quota(limit, r.now(), false), nil
}

// ForgetUser drops what has been counted for a user who was erased.
func (r *Keyring) ForgetUser(ctx context.Context, user string) error {
	return r.db.Exec(ctx, `DELETE FROM quotas WHERE subject IN ($1, $2)`, writesOf(user), relayCallsOf(user))
}
