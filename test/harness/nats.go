//go:build linux

package harness

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	json "github.com/go-json-experiment/json/v1"
)

// NATS is one of a cluster's NATS servers.
type NATS struct {
	Daemon
	Address string
	monitor string
}

// A node that learned the servers' own addresses would bypass its proxies, so they are not advertised.
const natsConfig = `server_name: %s
listen: %s
http: %s
jetstream { store_dir: %q, sync_interval: always }
cluster { name: millrace, listen: %s, routes: [%s], no_advertise: true }
`

func (c *Cluster) addNATS(ctx context.Context, binary string) error {
	const servers = 3
	var addresses [3 * servers]string
	for i := range addresses {
		var err error
		if addresses[i], err = c.ports.next(ctx); err != nil {
			return err
		}
	}
	clients := addresses[:servers]
	monitors := addresses[servers : 2*servers]
	routes := addresses[2*servers:]
	for i := range servers {
		name := fmt.Sprint("nats", i+1)
		path := filepath.Join(c.dir, name+".conf")
		config := fmt.Appendf(nil, natsConfig, name, clients[i], monitors[i], filepath.Join(c.dir, name), routes[i],
			`"nats://`+strings.Join(routes, `", "nats://`)+`"`)
		if err := os.WriteFile(path, config, 0o600); err != nil {
			return err
		}
		monitor := "http://" + monitors[i]
		c.NATS = append(c.NATS, &NATS{
			Address: clients[i],
			monitor: monitor,
			Daemon: Daemon{
				Name:  name,
				Log:   c.logOf(name),
				args:  []string{binary, "-c", path},
				fatal: syscall.SIGKILL,
				ready: answers(monitor + "/healthz"),
			},
		})
	}
	return nil
}

// StreamState is what a NATS server knows of a JetStream stream.
type StreamState struct {
	Name    string
	Cluster struct{ Leader string }
	State   struct{ Bytes int64 }
}

// Streams lists the streams of which the server has a replica.
func (n *NATS) Streams(ctx context.Context) (streams []StreamState, _ error) {
	body, err := get(ctx, n.monitor+"/jsz?streams=true")
	if err != nil {
		return nil, err
	}
	var report struct {
		Accounts []struct {
			Streams []StreamState `json:"stream_detail"`
		} `json:"account_details"`
	}
	err = json.Unmarshal(body, &report)
	for _, account := range report.Accounts {
		streams = append(streams, account.Streams...)
	}
	return streams, err
}

// Leader waits for a NATS server to say that it leads a stream.
func (c *Cluster) Leader(ctx context.Context, stream string) (*NATS, error) {
	ctx, cancel := context.WithTimeout(ctx, readyWithin)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		for _, server := range c.NATS {
			streams, _ := server.Streams(ctx) // one that is down leads nothing
			for _, s := range streams {
				if s.Name == stream && s.Cluster.Leader == server.Name {
					return server, nil
				}
			}
		}
	}
	return nil, fmt.Errorf("no NATS server leads %s: %w", stream, ctx.Err())
}
