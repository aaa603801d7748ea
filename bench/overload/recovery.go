//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/millrace/millrace/client"
)

const (
	// calmShare of the capacity is the load at which the server is compared before and after.
	calmShare = 0.25

	// The allowances are for noise, and for what a store that has grown must cost: more segments to ask, each with a
	// filter in memory.
	leastRateKept    = 0.75
	mostMemoryGrowth = 1.25
	mostSlowing      = 2
	spareLatency     = 10 * time.Millisecond
	spareGoroutines  = 10
	// storeCachesMB is the most that the store's caches hold. They are still nearly empty before the overload.
	storeCachesMB = 122
)

// calm is how the server bore a light load, and what it held afterwards.
type calm struct {
	replies replies
	usage
}

// drain returns once the store and the matcher have handled all that was acknowledged.
func drain(ctx context.Context, c client.Client) error {
	for {
		_, err := client.Call[struct{}](ctx, c, http.MethodGet, client.Path("feeds", "none")+"?wait=true", nil)
		if p, refused := errors.AsType[*client.Problem](err); !refused || p.Status != http.StatusServiceUnavailable {
			return err
		}
	}
}

// measureCalm offers a light load, once the backlog has gone.
func (t *trial) measureCalm(ctx context.Context, s *sender, rate float64, when string) (calm, error) {
	started := time.Now()
	if err := drain(ctx, s.Client); err != nil {
		return calm{}, err
	}
	fmt.Printf("%s, the backlog took %.1f s. Then, at %.0f posts/s:\n\n", when, time.Since(started).Seconds(), rate)
	if err := s.offer(ctx, rate, t.short()); err != nil {
		return calm{}, err
	}
	http.DefaultClient.CloseIdleConnections()
	// A second collection empties the pools of buffers.
	for range 2 {
		time.Sleep(time.Second)
		if _, err := s.send(ctx, http.MethodGet, "/debug/pprof/heap?gc=1", nil); err != nil {
			return calm{}, err
		}
	}
	u, err := measure(ctx, s.Client, t.data)
	c := calm{s.takeReplies(), u}
	fmt.Printf("%v\nThat left %d goroutines, %d open files, a live heap of %d MB and %d MB resident.\n\n", c.replies,
		u.goroutines, u.files, u.heap, u.resident)
	return c, err
}

// checkSteady compares the last third of an overload with the first. The rate is taken for each second of the server's
// CPU time, so that other work on the machine does not count as decay.
func checkSteady(rows []part) error {
	third := len(rows) / 3
	first, last := join(rows[:third]), join(rows[len(rows)-third:])
	var faults []error
	if last.takenPerCPUSecond() < leastRateKept*first.takenPerCPUSecond() {
		faults = append(faults, fmt.Errorf("the rate decayed from %.0f to %.0f posts for a second of CPU time",
			first.takenPerCPUSecond(), last.takenPerCPUSecond()))
	}
	if float64(last.most.resident) > mostMemoryGrowth*float64(first.most.resident) {
		faults = append(faults, fmt.Errorf("memory grew from %d to %d MB", first.most.resident, last.most.resident))
	}
	return errors.Join(faults...)
}

func checkRecovered(before, after calm) error {
	var faults []error
	for _, kind := range after.replies.kinds() {
		was, is := before.replies.quantile(kind, 0.5), after.replies.quantile(kind, 0.5)
		if kind.refusal != "" {
			faults = append(faults, fmt.Errorf("%s is still refused with %s", kind.route, kind.refusal))
		} else if is > mostSlowing*was+spareLatency {
			faults = append(faults, fmt.Errorf("the median of %s went from %v to %v", kind.route, was, is))
		}
	}
	if after.goroutines > before.goroutines+spareGoroutines {
		faults = append(faults, fmt.Errorf("goroutines went from %d to %d", before.goroutines, after.goroutines))
	}
	if float64(after.heap) > mostMemoryGrowth*float64(before.heap)+storeCachesMB {
		faults = append(faults, fmt.Errorf("the live heap went from %d to %d MB", before.heap, after.heap))
	}
	return errors.Join(faults...)
}
