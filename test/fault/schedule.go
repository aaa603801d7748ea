//go:build linux

package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/test/fault/history"
	"github.com/millrace/millrace/test/harness"
)

const logStream = "MILLRACE_LOG"

// fault is one thing that goes wrong.
type fault struct {
	name string
	// node is the node that cannot serve meanwhile, if any.
	node *harness.Node
	// begin starts the fault, and returns the function that ends it.
	begin func(context.Context) (end func(context.Context) error, err error)
	// lasts is the fault's duration. With zero, it lasts until service is back on the other nodes.
	lasts time.Duration
	// during checks a fault that lasts until it returns, and that stops some services meanwhile.
	during func(context.Context)
}

func crash(d *harness.Daemon) (func(context.Context) error, error) {
	d.Kill()
	return d.Start, nil
}

func suspension(name string, node *harness.Node, begin, end func()) fault {
	return fault{name: name + " " + node.Name, node: node, begin: func(context.Context) (func(context.Context) error, error) {
		begin()
		return func(ctx context.Context) error {
			end()
			return node.Await(ctx)
		}, nil
	}}
}

// round returns every kind of fault, in a random order. Later rounds add stalls that end about when a lease does.
func (w *workload) round(random *rand.Rand, first bool) (faults []fault) {
	c := w.cluster
	between := func(least, most time.Duration) time.Duration {
		return (least + time.Duration(random.Int64N(int64(most-least)))).Round(100 * time.Millisecond)
	}
	brief := func(f fault) fault {
		f.lasts = between(time.Second, 6*time.Second)
		f.name += fmt.Sprint(" for ", f.lasts)
		return f
	}
	kill := func(node *harness.Node) fault {
		return fault{
			name:  "kill " + node.Name,
			node:  node,
			begin: func(context.Context) (func(context.Context) error, error) { return crash(&node.Daemon) },
		}
	}
	pause := func(node *harness.Node) fault { return suspension("pause", node, node.Pause, node.Resume) }
	cut := func(node *harness.Node) fault { return suspension("cut off", node, node.Cut, node.Heal) }
	cutFromDatabases := func(node *harness.Node) fault {
		return suspension("cut PostgreSQL from", node, node.ToDatabases.Cut, node.ToDatabases.Heal)
	}
	stop := func(verb string, server *harness.Postgres) fault {
		return fault{
			name:  verb + " " + server.Name,
			begin: func(context.Context) (func(context.Context) error, error) { return crash(&server.Daemon) },
		}
	}

	if len(c.NATS) == 0 {
		return []fault{brief(kill(c.Nodes[0])), brief(pause(c.Nodes[0]))}
	}
	for _, node := range c.Nodes {
		faults = append(faults, kill(node), pause(node))
	}
	faults = append(faults, cut(pick(random, c.Nodes)), cutFromDatabases(pick(random, c.Nodes)),
		fault{name: "kill the NATS leader", begin: func(ctx context.Context) (func(context.Context) error, error) {
			leader, err := c.Leader(ctx, logStream)
			if err != nil {
				return nil, err
			}
			return crash(&leader.Daemon)
		}})
	for _, server := range c.Postgres {
		restart := stop("restart", server)
		restart.lasts = between(100*time.Millisecond, time.Second)
		faults = append(faults, restart)
	}
	if len(c.Postgres) > 1 {
		outage := stop("stop", pick(random, c.Postgres[1:]))
		outage.during = w.checkOutage
		faults = append(faults, outage)
	}
	if !first {
		faults = append(faults, brief(kill(pick(random, c.Nodes))), brief(pause(pick(random, c.Nodes))),
			brief(cut(pick(random, c.Nodes))), brief(cutFromDatabases(pick(random, c.Nodes))))
	}
	random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	return faults
}

// injectFaults plays at least one round of faults, and more until the time is up. It returns the recoveries that were
// too slow.
func (w *workload) injectFaults(
	ctx context.Context, length time.Duration, only string,
) (late []history.Violation, _ error) {
	random := rand.New(rand.NewPCG(w.seed, 0))
	end := w.now() + length
	report := func(name string, since history.Time, nodes []*harness.Node) {
		took := w.probe(ctx, since, nodes)
		fmt.Printf("%s %6.1f  %-32s", w.started.Add(since).Format("15:04:05.000"), since.Seconds(), name)
		for s := range services {
			fmt.Printf(" %9.1f", took[s].Seconds())
			if took[s] > recoveryLimit {
				late = append(late, history.Violation{
					Kind:   "late",
					Detail: fmt.Sprintf("the %s took %v after %q at %v", s, took[s], name, since),
				})
			}
		}
		fmt.Println()
	}
	fmt.Printf("%-53s", "Seconds until each service worked, after")
	for s := range services {
		fmt.Printf(" %9s", s)
	}
	fmt.Println()
	report("no fault", w.now(), w.cluster.Nodes)

	for first := true; first || w.now() < end; first = false {
		faults := slices.DeleteFunc(w.round(random, first), func(f fault) bool {
			return !strings.Contains(f.name, only)
		})
		if len(faults) == 0 {
			return late, fmt.Errorf("no fault has %q in its name", only)
		}
		for _, f := range faults {
			if !sleep(ctx, time.Duration(200+random.IntN(800))*time.Millisecond) || !first && w.now() > end {
				return late, ctx.Err()
			}
			heal, err := f.begin(ctx)
			if err != nil {
				return late, err
			}
			since := w.now()
			sleep(ctx, f.lasts)
			if f.during != nil {
				f.during(ctx)
				f.name += fmt.Sprintf(" for %.0fs", (w.now() - since).Seconds())
				since = w.now()
			} else if f.lasts == 0 {
				report(f.name, since, slices.DeleteFunc(slices.Clone(w.cluster.Nodes), func(n *harness.Node) bool {
					return n == f.node
				}))
				f.name = "  its return"
				since = w.now()
			}
			if err := heal(ctx); err != nil {
				return late, err
			}
			report(f.name, since, w.cluster.Nodes)
			for _, d := range w.cluster.Daemons() {
				if !d.Running() {
					return late, fmt.Errorf("%s ended by itself:\n%s", d.Name, d.LogTail())
				}
			}
		}
	}
	return late, nil
}
