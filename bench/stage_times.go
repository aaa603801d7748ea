//go:build linux

package main

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/google/pprof/profile"
	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/test/harness"
)

// stageTimes is a node's CPU time, divided among the stages that took it.
type stageTimes struct{ storing, fanout, rest time.Duration }

// timeStages returns the CPU time that some nodes take during a step. The kernel gives the total, and the nodes' own
// profiles say how it is divided. If savePath is set, the first node's profile is saved there.
func timeStages(ctx context.Context, nodes []*harness.Node, savePath string, step func() error) ([]stageTimes, error) {
	times := make([]stageTimes, len(nodes))
	var ended atomic.Bool
	var watchers errgroup.Group
	for i, node := range nodes {
		watchers.Go(func() error {
			before, beforeErr := node.CPU()
			sampled, err := profileUntil(ctx, node, &ended)
			after, afterErr := node.CPU()
			if err = errors.Join(err, beforeErr, afterErr); err != nil {
				return err
			}
			times[i] = divide(after-before, sampled)
			if i == 0 && savePath != "" {
				return writeProfile(sampled, savePath)
			}
			return nil
		})
	}
	err := step()
	ended.Store(true)
	return times, errors.Join(err, watchers.Wait())
}

// profileUntil takes short profiles, since one must be given its length beforehand.
func profileUntil(ctx context.Context, node *harness.Node, ended *atomic.Bool) (*profile.Profile, error) {
	var parts []*profile.Profile
	for len(parts) == 0 || !ended.Load() {
		response, err := node.Do(ctx, http.MethodGet, "/debug/pprof/profile?seconds=3", nil)
		if err != nil {
			return nil, err
		}
		part, err := profile.Parse(response.Body)
		if err = errors.Join(err, response.Body.Close()); err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return profile.Merge(parts)
}

func writeProfile(p *profile.Profile, path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(p.Write(file), file.Close())
}

func divide(total time.Duration, p *profile.Profile) stageTimes {
	var storing, fanout, all float64
	for _, sample := range p.Sample {
		count := float64(sample.Value[0])
		all += count
		switch {
		case calls(sample, "/internal/timeline/fanout.", "/internal/timeline/queue.", ".directFollowers"):
			fanout += count
		case calls(sample, "/internal/store/"):
			storing += count
		}
	}
	part := func(samples float64) time.Duration { return time.Duration(float64(total) * samples / max(all, 1)) }
	return stageTimes{storing: part(storing), fanout: part(fanout), rest: part(all - storing - fanout)}
}

// calls reports whether a function on a sample's stack has any of some texts in its name.
func calls(sample *profile.Sample, texts ...string) bool {
	for _, location := range sample.Location {
		for _, line := range location.Line {
			for _, text := range texts {
				if strings.Contains(line.Function.Name, text) {
					return true
				}
			}
		}
	}
	return false
}
