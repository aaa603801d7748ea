package e2e_test

import (
	"fmt"
	"io"
	"net"
	"strconv"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/store/sqldb/sqldbtest"
)

// databaseLink carries connections to a database. While it is cut it closes them all, as a stopped server would.
type databaseLink struct {
	url string

	mu    sync.Mutex
	isCut bool
	open  []net.Conn
}

func newDatabaseLink(t *testing.T, url string) *databaseLink {
	config, err := pgconn.ParseConfig(url)
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	l := &databaseLink{url: url}
	t.Cleanup(func() {
		assert.NoError(t, listener.Close())
		l.cut(true)
	})
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	for name, value := range map[string]string{"host": "127.0.0.1", "port": port, "sslmode": "disable"} {
		l.url = sqldbtest.With(t, l.url, name, value)
	}
	go func() {
		for node, err := listener.Accept(); err == nil; node, err = listener.Accept() {
			l.carry(node, config)
		}
	}()
	return l
}

func (l *databaseLink) carry(node net.Conn, to *pgconn.Config) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.isCut {
		_ = node.Close()
		return
	}
	network, address := pgconn.NetworkAddress(to.Host, to.Port)
	server, err := net.Dial(network, address) //nolint:noctx // it outlasts the test's context
	if err != nil {
		_ = node.Close()
		return
	}
	l.open = append(l.open, node, server)
	for _, way := range [][2]net.Conn{{node, server}, {server, node}} {
		go func() {
			_, _ = io.Copy(way[0], way[1])
			_ = way[0].Close()
		}()
	}
}

func (l *databaseLink) cut(isCut bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.isCut = isCut
	for _, conn := range l.open {
		_ = conn.Close()
	}
	l.open = nil
}

// through returns the stores as they are reached with a link in front of one database.
func (st stores) through(t *testing.T, partition int) (stores, *databaseLink) {
	link := newDatabaseLink(t, st.databases[partition])
	st.databases = append([]string(nil), st.databases...)
	st.databases[partition] = link.url
	return st, link
}

// namer makes names that fall in a chosen partition.
type namer struct {
	db   *sqldb.DB
	next int
}

func newNamer(t *testing.T, st stores) *namer {
	db, err := sqldb.OpenPostgres(t.Context(), st.databases, "test")
	require.NoError(t, err)
	require.NoError(t, db.Close()) // only its shard map is needed
	return &namer{db: db}
}

func (n *namer) name(placedBy, prefix string, partition int) string {
	for {
		n.next++
		if name := fmt.Sprint(prefix, n.next); n.db.For(placedBy+name).Partition() == partition {
			return name
		}
	}
}

func (n *namer) post(partition int) string { return n.name("", "p", partition) }
func (n *namer) user(partition int) string { return n.name("u", "user", partition) }

// owned returns how many shards of a group each node owns.
func (s *testServer) owned(group string) map[string]int {
	type node struct {
		Name   string
		Shards []struct {
			Of   string
			Held int
		}
	}
	owned := map[string]int{}
	for _, n := range decode[struct{ Nodes []node }](s.call("GET /v1/insight/nodes", "").is(200)).Nodes {
		for _, shards := range n.Shards {
			if shards.Of == group && shards.Held > 0 {
				owned[n.Name] = shards.Held
			}
		}
	}
	return owned
}

func (s *testServer) awaitOwned(group string, want map[string]int) {
	s.t.Helper()
	s.eventually(func() bool { return assert.ObjectsAreEqual(want, s.owned(group)) })
}
