package e2e_test

import (
	"cmp"
	"context"
	"errors"
	"testing"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/server"
	"github.com/millrace/millrace/internal/store/sqldb/sqldbtest"
)

// stores are what the nodes of a test share.
type stores struct {
	nats      eventlog.Remote
	databases []string
	archive   string
}

func newStores(t *testing.T, databases int) stores {
	skipIfShort(t)
	return stores{databases: sqldbtest.URLs(t, databases), nats: outsideNATS(t, new(natsserver.Options)), archive: t.TempDir()}
}

// outsideNATS starts a server with NATS's default limits on a loopback port.
func outsideNATS(t *testing.T, options *natsserver.Options) eventlog.Remote {
	options.Host, options.Port, options.JetStream, options.StoreDir, options.NoSigs = "127.0.0.1", -1, true, t.TempDir(), true
	server, err := natsserver.NewServer(options)
	require.NoError(t, err)
	server.Start()
	t.Cleanup(server.Shutdown)
	require.True(t, server.ReadyForConnections(patience))
	return eventlog.Remote{URLs: []string{server.ClientURL()}, Replicas: 1}
}

// node makes the server one node. Its lease is long, as these tests share a busy machine and stop nodes in order.
func (st stores) node(name string, roles ...cluster.Role) func(*testServer) {
	return func(s *testServer) {
		s.config.Databases = st.databases
		s.config.Cluster = server.ClusterConfig{NATS: st.nats, Name: name, Roles: roles, LeaseTimeout: patience / 8}
		if s.config.Archive == "" {
			s.config.Archive = st.archive
		}
	}
}

// split makes the server two nodes: one that only answers requests, and one that does all else. So whatever a test
// does crosses NATS.
func (st stores) split(s *testServer) {
	st.node("front", cluster.Web)(s)
	s.serve = func(ctx context.Context, c server.Config, ready func(string)) error {
		back := c
		back.Listen, back.WrapListener, back.Cluster.Name, back.Cluster.Roles = "127.0.0.1:0", nil, "back", cluster.Roles()[1:]
		running, stop := context.WithCancel(context.WithoutCancel(ctx))
		ended := make(chan error, 1)
		err := server.Serve(ctx, c, func(url string) {
			back.PublicURL = cmp.Or(c.PublicURL, url)
			up := make(chan struct{})
			go func() { ended <- server.Serve(running, back, func(string) { close(up) }) }()
			select {
			case <-up:
				ready(url)
			case err := <-ended:
				s.t.Error(err)
				ended <- err
			}
		})
		stop()
		if back.PublicURL != c.PublicURL || err == nil {
			err = errors.Join(err, <-ended)
		}
		return err
	}
}

// inCluster is split on stores of the test's own, with two partitions.
func inCluster(t *testing.T) func(*testServer) { return newStores(t, 2).split }
