//go:build linux

package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/millrace/millrace/client"
)

// BuildNATS compiles the NATS server of go.mod into dir, and returns its path.
func BuildNATS(ctx context.Context, dir string) (string, error) {
	binary := filepath.Join(dir, "nats-server")
	output, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/nats-io/nats-server/v2").
		CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building NATS: %w\n%s", err, output)
	}
	return binary, nil
}

// Spec says what a Cluster is made of.
type Spec struct {
	// Millrace and NATS are the binaries. Without NATS, each node is an embedded server.
	Millrace, NATS string
	Databases      int
	// Roles has each node's value of --roles. An empty one stands for all.
	Roles []string
	// Flags are given to every node.
	Flags []string
	// Proxied gives each node networks that can be cut.
	Proxied bool
	// Logs is a folder for the servers' logs, if they are to outlast the cluster.
	Logs string
}

// Cluster is real processes on loopback, with their data in a temporary folder.
type Cluster struct {
	NATS     []*NATS
	Postgres []*Postgres
	Nodes    []*Node

	dir, logs string
	ports     ports
}

// Node is a Millrace server.
type Node struct {
	Daemon
	client.Client
	// ToNATS and ToDatabases carry its traffic, if the spec is Proxied.
	ToNATS, ToDatabases *Network
}

// Cut stops all of a proxied node's traffic to other servers, until Heal.
func (n *Node) Cut() {
	n.ToNATS.Cut()
	n.ToDatabases.Cut()
}

// Heal undoes Cut.
func (n *Node) Heal() {
	n.ToNATS.Heal()
	n.ToDatabases.Heal()
}

// StartCluster returns once every server is ready. The nodes start together. After an error, nothing is left
// but the logs.
func StartCluster(ctx context.Context, spec Spec) (*Cluster, error) {
	dir, err := os.MkdirTemp("", "millrace-cluster")
	if err != nil {
		return nil, err
	}
	c := &Cluster{dir: dir, logs: cmp.Or(spec.Logs, dir), ports: ports{}}
	if err := c.start(ctx, spec); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, spec Spec) error {
	if err := os.Chmod(c.dir, 0o711); err != nil { // for PostgreSQL's user
		return err
	}
	if spec.NATS != "" {
		if err := c.addNATS(ctx, spec.NATS); err != nil {
			return err
		}
	}
	for range spec.Databases {
		// Launching first lets NATS hold its election while initdb runs.
		if err := c.launch(); err != nil {
			return err
		}
		if err := c.addPostgres(ctx); err != nil {
			return err
		}
	}
	if err := c.startAll(ctx); err != nil {
		return err
	}
	for _, roles := range spec.Roles {
		if err := c.addNode(ctx, spec, roles); err != nil {
			return err
		}
	}
	return c.startAll(ctx)
}

// launch runs the servers that have never run.
func (c *Cluster) launch() error {
	for _, d := range c.Daemons() {
		if d.cmd == nil {
			if err := d.launch(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Cluster) startAll(ctx context.Context) error {
	if err := c.launch(); err != nil {
		return err
	}
	for _, d := range c.Daemons() {
		if err := d.Await(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) addNode(ctx context.Context, spec Spec, roles string) error {
	address, err := c.ports.next(ctx)
	if err != nil {
		return err
	}
	name := fmt.Sprint("node", len(c.Nodes)+1)
	url := "http://" + address
	node := &Node{
		Client: client.Client{URL: url, Key: AdminKey},
		Daemon: Daemon{Name: name, Log: c.logOf(name), fatal: syscall.SIGKILL, ready: answers(url + "/readyz")},
	}
	c.Nodes = append(c.Nodes, node)
	if spec.Proxied {
		node.ToNATS = NewNetwork()
		node.ToDatabases = NewNetwork()
	}
	reach := func(network *Network, target string) string {
		if spec.Proxied && err == nil {
			target, err = network.Route(ctx, target)
		}
		return target
	}

	args := []string{spec.Millrace, "serve", "--listen", address, "--admin-key", AdminKey}
	if spec.NATS == "" {
		args = append(args, "--data", filepath.Join(c.dir, name))
	} else {
		args = append(args, "--node-name", name, "--archive", filepath.Join(c.dir, "archive"))
	}
	if roles != "" {
		args = append(args, "--roles", roles)
	}
	for _, server := range c.NATS {
		args = append(args, "--nats", "nats://"+reach(node.ToNATS, server.Address))
	}
	for _, server := range c.Postgres {
		args = append(args, "--database", postgresURL(reach(node.ToDatabases, server.Address)))
	}
	node.args = append(args, spec.Flags...)
	return err
}

func (c *Cluster) logOf(name string) string { return filepath.Join(c.logs, name+".log") }

// Daemons lists every server, the nodes last.
func (c *Cluster) Daemons() (all []*Daemon) {
	for _, server := range c.NATS {
		all = append(all, &server.Daemon)
	}
	for _, server := range c.Postgres {
		all = append(all, &server.Daemon)
	}
	for _, node := range c.Nodes {
		all = append(all, &node.Daemon)
	}
	return all
}

// Close kills every server, and removes their data.
func (c *Cluster) Close() error {
	for _, d := range slices.Backward(c.Daemons()) {
		d.Kill()
	}
	for _, node := range c.Nodes {
		if node.ToNATS != nil {
			node.ToNATS.Close()
			node.ToDatabases.Close()
		}
	}
	return os.RemoveAll(c.dir)
}
