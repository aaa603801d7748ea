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
	// changesAtOnce are half adds and half deletes.
	changesAtOnce = 10
	// changingRules is how many adds lie between a rule's two changes.
	changingRules = 1000
)

// costOfChanges times passes with and without changes, in the order ABBA so that a drift counts against neither.
// Changes keep to a fixed schedule, and catch up if they are late.
func costOfChanges(passes int, change func() error, pass func(n int) (time.Duration, error)) error {
	var calm, changing, scheduled time.Duration
	made := 0
	for n := range passes {
		if n%4 == 0 || n%4 == 3 {
			took, err := pass(n)
			if calm += took; err != nil {
				return err
			}
			continue
		}
		var done atomic.Bool
		var changer errgroup.Group
		started := time.Now()
		changer.Go(func() (err error) {
			for due := started; err == nil && !done.Load(); made += changesAtOnce {
				due = due.Add(changesAtOnce * time.Second / changesPerSecond)
				err = change()
				time.Sleep(time.Until(due))
			}
			return err
		})
		took, err := pass(n)
		done.Store(true)
		if err := errors.Join(err, changer.Wait()); err != nil {
			return err
		}
		changing, scheduled = changing+took, scheduled+time.Since(started)
	}
	row(fmt.Sprintf("… throughput lost to %.0f rule changes a second", float64(made)/scheduled.Seconds()), "%.1f%%", 100*(1-calm.Seconds()/changing.Seconds()))
	return nil
}

// serverChanges changes the rules of a second stream, so that the first one's matches can still be checked.
func (b *bench) serverChanges(ctx context.Context, c client.Client, expected matches) error {
	rules, err := b.readRules(100_000)
	if err == nil {
		_, err = c.PutStream(ctx, client.Stream{Name: "changing"})
	}
	step := 0
	change := func() error {
		var change client.RuleChange
		for range changesAtOnce / 2 {
			// The negation keeps it from sharing the branches of the rule that it copies.
			change.Add = append(change.Add, client.Rule{ID: strconv.Itoa(step), Value: fmt.Sprintf("(%s) -new%d", rules[step%len(rules)], step)})
			change.Delete = append(change.Delete, strconv.Itoa(step-changingRules))
			step++
		}
		_, err := c.ChangeRules(ctx, "changing", change)
		return err
	}
	for step < changingRules && err == nil {
		err = change()
	}
	if err != nil {
		return err
	}
	err = costOfChanges(8, change, func(n int) (time.Duration, error) {
		_, took, err := b.sendAll(ctx, c, expected, fmt.Sprint("changes", n, "-"), 1)
		return took, err
	})
	return errors.Join(err, c.DeleteStream(ctx, "changing"))
}
