//go:build linux

// Fault is a fault-injection test. It runs a cluster of real processes under steady writes and reads, breaks its parts
// one after another, and checks the history that the clients saw against the documented guarantees. It knows Millrace
// only through HTTP.
//
// The seed fixes the order of the faults and each client's choices, but not how they interleave.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/alecthomas/kong"

	"github.com/millrace/millrace/test/fault/history"
	"github.com/millrace/millrace/test/harness"
)

type options struct {
	Seed      uint64        `default:"1" help:"Decides the faults and the workload."`
	Duration  time.Duration `help:"Go on for this long, up to an hour. Without it, each fault comes once."`
	Only      string        `placeholder:"TEXT" help:"Play only the faults with this in their names, such as pause or NATS."`
	Databases int           `default:"3" help:"How many PostgreSQL servers to run."`
	Embedded  bool          `help:"Kill and pause one embedded server, in place of a cluster."`
	Binaries  string        `placeholder:"DIR" type:"existingdir" help:"Take millrace and nats-server from here, and do not build them."`
	Keep      bool          `help:"Keep the logs and the history even if the run passes."`
}

// Validate keeps a run within memory, and its members within their limit of entries.
func (o options) Validate() error {
	if o.Duration > time.Hour || o.Databases < 1 {
		return errors.New("a run takes at most an hour, and at least one database")
	}
	return nil
}

func main() {
	var o options
	kong.Parse(&o)
	log.SetFlags(0)
	dir, err := os.MkdirTemp("", "millrace-faulttest")
	if err != nil {
		log.Fatal(err)
	}
	if err = o.run(dir); err != nil {
		log.Fatalf("FAIL with the seed %d: %v\nThe logs and the history are in %s", o.Seed, err, dir)
	}
	fmt.Println("ok")
	if o.Keep {
		fmt.Println("The logs and the history are in", dir)
	} else if err := os.RemoveAll(dir); err != nil {
		log.Fatal(err)
	}
}

func (o options) run(dir string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	w := newWorkload(o.Seed)
	w.startSites()
	defer w.sites.close()

	binaries := cmp.Or(o.Binaries, filepath.Join(dir, "bin"))
	spec := harness.Spec{
		Millrace: filepath.Join(binaries, "millrace"),
		Roles:    []string{""},
		Logs:     dir,
		Flags: []string{"--outbound-allow", "127.0.0.1", "--shortener",
			strings.TrimPrefix(w.sites.shortener.URL, "http://")},
	}
	if !o.Embedded {
		spec.NATS = filepath.Join(binaries, "nats-server")
		spec.Databases = o.Databases
		spec.Roles = []string{"", "", ""}
		spec.Proxied = true
	}
	if o.Binaries == "" {
		defer os.RemoveAll(binaries)
		if err := o.build(ctx, binaries); err != nil {
			return err
		}
	}
	if w.cluster, err = harness.StartCluster(ctx, spec); err != nil {
		return err
	}
	late, err := w.play(ctx, o)
	completed := err == nil
	err = errors.Join(err, w.cluster.Close())
	w.sites.close() // nothing writes the history from here on

	if completed { // the history of a run that was broken off lacks its last reads, so much would seem lost
		err = errors.Join(err, w.report(late))
	}
	if err != nil || o.Keep {
		saved, encodingErr := json.Marshal(w.history)
		err = errors.Join(err, encodingErr, os.WriteFile(filepath.Join(dir, "history.json"), saved, 0o600))
	}
	return err
}

func (o options) build(ctx context.Context, dir string) error {
	if _, err := harness.Build(ctx, dir); err != nil || o.Embedded {
		return err
	}
	_, err := harness.BuildNATS(ctx, dir)
	return err
}

// play runs the clients and the faults. Everything that it starts has ended when it returns.
func (w *workload) play(ctx context.Context, o options) (late []history.Violation, err error) {
	ctx, abandon := context.WithCancelCause(ctx)
	defer func() {
		abandon(nil)
		w.writing.Wait()
		w.asking.Wait()
		w.following.Wait()
	}()
	w.stuck = func(q request) { abandon(fmt.Errorf("%s %s got no final answer in %v", q.method, q.path, giveUpAfter)) }
	if err := w.setUp(ctx); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	following, stopFollowing := context.WithCancel(ctx)
	defer stopFollowing()
	followers := w.startFollowers(following)
	writing, stopWriting := context.WithCancel(ctx)
	defer stopWriting()
	w.startWriters(ctx, writing)

	if late, err = w.injectFaults(ctx, o.Duration, o.Only); err != nil {
		return late, cmp.Or(context.Cause(ctx), err)
	}
	stopWriting()
	w.writing.Wait()
	w.exhaustQuota(ctx)
	ending, cancel := context.WithTimeout(ctx, time.Minute+o.Duration/4)
	defer cancel()
	w.finish(ending, followers, stopFollowing)
	return late, context.Cause(ending)
}

// report prints what there was to check, and the first few violations of each kind.
func (w *workload) report(violations []history.Violation) error {
	var counts []string
	for _, count := range w.history.Counts() {
		counts = append(counts, fmt.Sprint(count.N, " ", count.Of))
	}
	fmt.Printf("Checked %s.\nRefusals that clients tried again: %v\nThe longest wait for an answer: %.1f s, by %s\n",
		strings.Join(counts, ", "), w.refusals, w.slowest.took.Seconds(), w.slowest.what)
	// A client may wait out one request timeout as a fault begins, and another as it ends.
	if w.slowest.took > recoveryLimit+2*requestTimeout {
		violations = append(violations, history.Violation{Kind: "late", Detail: w.slowest.what})
	}
	kinds := map[string]int{}
	for _, violation := range append(violations, w.history.Check()...) {
		kinds[violation.Kind]++
		if kinds[violation.Kind] <= 8 {
			fmt.Println(violation)
		}
	}
	if len(kinds) > 0 {
		return fmt.Errorf("promises were broken: %v", kinds)
	}
	return nil
}
