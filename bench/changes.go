//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/client"
)

const (
	changesPerSecond = 1000
	// A call has this many adds, and as many deletes.
	addsAtOnce = 5
	// changingRules is how many other rules are added between a rule's add and its delete.
	changingRules = 5000
)

// costOfChanges times passes with and without changes, in the order ABBA so that a drift counts against neither.
// change makes the adds numbered from first, and as many deletes. Calls keep to a fixed schedule, however slow each is.
func costOfChanges(passes int, change func(first int) error, pass func(n int) (time.Duration, error)) error {
	next := 0
	for ; next < changingRules; next += addsAtOnce {
		if err := change(next); err != nil {
			return err
		}
	}
	var calm, changing, scheduled time.Duration
	for n := range passes {
		if n%4 == 0 || n%4 == 3 {
			took, err := pass(n)
			calm += took
			if err != nil {
				return err
			}
			continue
		}
		var done atomic.Bool
		var changer errgroup.Group
		started := time.Now()
		changer.Go(func() error {
			for due := started; !done.Load(); next += addsAtOnce {
				first := next
				changer.Go(func() error { return change(first) })
				due = due.Add(2 * addsAtOnce * time.Second / changesPerSecond)
				time.Sleep(time.Until(due))
			}
			return nil
		})
		took, err := pass(n)
		done.Store(true)
		if err := errors.Join(err, changer.Wait()); err != nil {
			return err
		}
		changing += took
		scheduled += time.Since(started)
	}
	rate := float64(2*(next-changingRules)) / scheduled.Seconds()
	lost := 1 - calm.Seconds()/changing.Seconds()
	row(fmt.Sprintf("… throughput lost to %.0f rule changes a second", rate), "%.1f%%", 100*lost)
	return nil
}

// serverChanges changes the rules of a second stream, so that the first one's matches can still be checked.
func (b *bench) serverChanges(ctx context.Context, c client.Client, expected matches) error {
	rules, err := b.readRules(100_000)
	if err == nil {
		_, err = c.PutStream(ctx, client.Stream{Name: "changing"})
	}
	if err != nil {
		return err
	}
	change := func(first int) error {
		var change client.RuleChange
		for step := first; step < first+addsAtOnce; step++ {
			// The negation keeps it from sharing the branches of the rule that it copies.
			change.Add = append(change.Add, client.Rule{
				ID:    strconv.Itoa(step),
				Value: fmt.Sprintf("(%s) -new%d", rules[step%len(rules)], step),
			})
			change.Delete = append(change.Delete, strconv.Itoa(step-changingRules))
		}
		_, err := c.ChangeRules(ctx, "changing", change)
		return err
	}
	err = costOfChanges(8, change, func(n int) (time.Duration, error) {
		_, took, err := b.sendAll(ctx, c, expected, fmt.Sprint("changes", n, "-"), 1)
		return took, err
	})
	return errors.Join(err, c.DeleteStream(ctx, "changing"))
}
