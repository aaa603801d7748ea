package sqldb_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"regexp"
	"strconv"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/store/sqldb/sqldbtest"
)

// wire carries a node's connections to its databases, and lets a test step in at one of the messages that it sends.
type wire struct {
	urls []string

	mu    sync.Mutex
	links []*link
	// fault is called in place of passing on the message at which left reaches zero. Until it returns, nothing else is
	// passed on.
	left  int
	fault func(at *link, pass func())
	dead  bool
}

type link struct {
	number       int
	node, server net.Conn
}

func newWire(t *testing.T, urls []string) *wire {
	w := new(wire)
	for number, url := range urls {
		config, err := pgconn.ParseConfig(url)
		require.NoError(t, err)
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		require.NoError(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
		w.urls = append(w.urls, sqldbtest.With(t,
			sqldbtest.With(t, sqldbtest.With(t, url, "host", "127.0.0.1"), "port", port), "sslmode", "disable"))
		go func() {
			for node, err := listener.Accept(); err == nil; node, err = listener.Accept() {
				network, address := pgconn.NetworkAddress(config.Host, config.Port)
				if server, err := new(net.Dialer).DialContext(t.Context(), network, address); err == nil {
					go w.carry(&link{number, node, server})
				}
			}
		}()
	}
	return w
}

func (w *wire) carry(l *link) {
	w.mu.Lock()
	w.links = append(w.links, l)
	w.mu.Unlock()
	defer l.server.Close()
	go func() {
		_, _ = io.Copy(l.node, l.server)
		_ = l.node.Close()
	}()
	for message := make([]byte, 1<<16); ; {
		size, err := l.node.Read(message)
		pass := func() { _, _ = l.server.Write(message[:size]) }
		w.mu.Lock()
		if err != nil || w.dead {
			w.mu.Unlock()
			return
		}
		w.left--
		if w.left == 0 {
			w.fault(l, pass)
		} else {
			pass()
		}
		w.mu.Unlock()
	}
}

// cut ends the sessions in the first few databases.
func (w *wire) cut(databases int) {
	for _, l := range w.links {
		if l.number < databases {
			_, _ = l.node.Close(), l.server.Close()
		}
	}
}

// write leaves a mark in every database, and changes a row that every other call does too.
func write(ctx context.Context, db *sqldb.DB, mark string) error {
	return db.Maintain(ctx, func(tx sqldb.Tx) error {
		return tx.ExecIn(ctx, tx.AllDatabases(),
			`INSERT INTO restrictions VALUES ($1, 1), ('shared', 1) ON CONFLICT (post_id) DO UPDATE SET flags = 2`, mark)
	})
}

func copies(t *testing.T, db *sqldb.DB, mark string) int {
	found, err := sqldb.ColumnOfAll[int](t.Context(), db, `SELECT 1 FROM restrictions WHERE post_id = $1`, mark)
	assert.NoError(t, err)
	return len(found)
}

func TestATransactionIsWholeOrAbsentAfterAFaultAtEachOfItsMessages(t *testing.T) {
	t.Parallel()
	const count = 3
	ctx := t.Context()
	urls := sqldbtest.URLs(t, count)
	w := newWire(t, urls)
	node := open(t, w.urls, "node")
	other := open(t, urls, "other")
	// survive is another node's taking over.
	for name, fault := range map[string]func(w *wire, at *link, pass, survive func()){
		"a lost request": func(_ *wire, at *link, _, _ func()) { _ = at.server.Close() },
		"a lost reply": func(_ *wire, at *link, pass, _ func()) {
			_ = at.node.Close()
			pass()
		},
		"a crash before": func(w *wire, _ *link, _, _ func()) {
			w.cut(count)
			w.dead = true
		},
		"a crash after": func(w *wire, at *link, pass, _ func()) {
			_ = at.node.Close()
			pass()
			w.cut(count)
			w.dead = true
		},
		"a stall": func(w *wire, _ *link, pass, survive func()) {
			w.cut(1)
			survive()
			pass()
		},
	} {
		t.Run(name, func(t *testing.T) {
			outcomes := map[int]int{}
			for point, reached := 1, true; reached; point++ {
				mark := fmt.Sprint(name, " at ", point)
				survive := func() { assert.NoError(t, write(ctx, other, "after "+mark), mark) }
				// Dead connections leave the pools, and the others have their statements ready, so each round has the same
				// messages.
				for tries := 0; write(ctx, node, "warm") != nil; tries++ {
					require.Less(t, tries, 20, mark)
				}
				w.mu.Lock()
				w.left, w.fault = point, func(at *link, pass func()) { fault(w, at, pass, survive) }
				w.mu.Unlock()
				err := write(ctx, node, mark)
				w.mu.Lock()
				reached = w.left <= 0
				w.left = 0
				w.dead = false
				w.mu.Unlock()

				if err == nil {
					require.Equal(t, count, copies(t, other, mark), mark)
				} else {
					require.True(t, sqldb.IsUnavailable(err), "%s: %v", mark, err)
				}
				require.NoError(t, other.Maintain(ctx, func(sqldb.Tx) error { return nil })) // a commit that was on its way has landed
				switch point % 3 {
				case 0:
					require.NoError(t, other.AwaitCommits(ctx))
				case 1:
					started, err := sqldb.OpenPostgres(ctx, urls, "started")
					require.NoError(t, err, mark)
					require.NoError(t, started.Close())
				default:
					survive()
				}
				seen := copies(t, other, mark)
				require.Contains(t, []int{0, count}, seen, mark)
				survive()
				require.Equal(t, []int{seen, count}, []int{copies(t, other, mark), copies(t, other, "after "+mark)}, mark)
				if reached {
					outcomes[seen]++
				}
			}
			assert.Greater(t, outcomes[0], 8, "faults before the decision")
			assert.Positive(t, outcomes[count], "faults after it")
		})
	}
}

func TestAFailureInOneDatabaseUndoesAll(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	db := open(t, sqldbtest.URLs(t, 2), "node")
	require.Error(t, db.Transact(ctx, func(tx sqldb.Tx) error {
		require.NoError(t, tx.ExecIn(ctx, tx.AllDatabases(), `INSERT INTO restrictions VALUES ('mark', 1)`))
		assert.Error(t, tx.ExecIn(ctx, tx.AllDatabases()&^1, `SELECT 1/0`))
		return nil
	}))
	assert.Zero(t, copies(t, db, "mark"))
}

func TestADatabaseThatLostWritesIsRefusedUntilThatIsAccepted(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	urls := sqldbtest.URLs(t, 2)
	require.NoError(t, write(ctx, open(t, urls, "node"), "lost"))
	sqldbtest.Exec(t, urls[1], `DELETE FROM restrictions; UPDATE installation SET last_commit = ''`)
	_, err := sqldb.OpenPostgres(ctx, urls, "node")
	require.ErrorContains(t, err, "database 2: it is not at the same transaction")
	sqldbtest.Exec(t, urls[1], regexp.MustCompile(`UPDATE .*`).FindString(err.Error()))
	assert.NoError(t, write(ctx, open(t, urls, "node"), "next"))
}
