package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/cluster"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/server"
)

// natsFlags go with the --nats of each command that has one.
type natsFlags struct {
	NATSCreds    string `name:"nats-creds" placeholder:"FILE" help:"A credentials file for NATS. A password or a token may be in the URL instead."`
	NATSCA       string `name:"nats-ca" placeholder:"FILE" help:"The certificate authority of the NATS servers, in PEM."`
	NATSCert     string `name:"nats-cert" placeholder:"FILE" help:"A client certificate for NATS, in PEM."`
	NATSKey      string `name:"nats-key" placeholder:"FILE" help:"Its private key, in PEM."`
	NATSReplicas int    `name:"nats-replicas" default:"3" help:"How many NATS servers hold the log. It counts when the log is made."`
}

func (f *natsFlags) remote(urls []string) eventlog.Remote {
	return eventlog.Remote{
		URLs:     urls,
		Creds:    f.NATSCreds,
		CA:       f.NATSCA,
		Cert:     f.NATSCert,
		Key:      f.NATSKey,
		Replicas: f.NATSReplicas,
	}
}

type clusterFlags struct {
	Database []string `placeholder:"URL" help:"A PostgreSQL database, in place of SQLite. Repeat it to spread posts and follows over several."`
	NATS     []string `name:"nats" placeholder:"URL" help:"The NATS servers of a cluster to be a node of. May be repeated."`
	natsFlags
	Roles    []string `placeholder:"ROLE" help:"What the node may do: web, pipeline, matcher, queue, fetcher, worker (default: all)."`
	NodeName string   `placeholder:"NAME" help:"What the node is called in lists and logs (default: the host's name)."`
}

func (f *clusterFlags) cluster() server.ClusterConfig {
	c := server.ClusterConfig{NATS: f.remote(f.NATS), Name: f.NodeName}
	for _, role := range f.Roles {
		c.Roles = append(c.Roles, cluster.Role(strings.ToLower(strings.TrimSpace(role))))
	}
	return c
}

func (f *clusterFlags) checkCluster() error {
	for _, role := range f.cluster().Roles {
		if !slices.Contains(cluster.Roles(), role) {
			return fmt.Errorf("--roles: there is no role %.40q; choose from %v", role, cluster.Roles())
		}
	}
	if f.NATSReplicas < 1 || f.NATSReplicas > 5 || len(f.NodeName) > 253 {
		return errors.New("--nats-replicas must be from 1 to 5, and --node-name at most 253 bytes")
	}
	return nil
}
