//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/test/harness"
)

const spotlightBuyers = 8

// buyers measures purchases in the spotlight that come at once, in SQLite and in PostgreSQL.
func (b *bench) buyers(ctx context.Context) error {
	for databases, name := range []string{"SQLite", "PostgreSQL"} {
		server, err := harness.StartCluster(ctx, harness.Spec{Millrace: b.binary, Databases: databases, Roles: []string{""}})
		if err != nil {
			return err
		}
		if err := errors.Join(b.buyersOn(ctx, server.Nodes[0].Client, name), server.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) buyersOn(ctx context.Context, c client.Client, database string) error {
	settings := []byte(`{"min_interval_seconds":0.01}`)
	if _, err := client.Call[struct{}](ctx, c, http.MethodPut, "/v1/spotlight/settings", settings); err != nil {
		return err
	}
	one, err := buyAtOnce(ctx, c, "FR")
	if err != nil {
		return err
	}
	four, err := buyAtOnce(ctx, c, "DE", "ES", "GB", "IT")
	row("Spotlight entries in "+database+", 8 buyers at once: in one country, in four", "%.0f, %.0f a second", one, four)
	return err
}

// buyAtOnce makes members in some countries, and returns how many entries a second they buy.
func buyAtOnce(ctx context.Context, c client.Client, countries ...string) (float64, error) {
	const entries = 1200
	user := func(i int) string { return fmt.Sprint(countries[i%len(countries)], i) }
	var members []byte
	for i := range entries {
		members = fmt.Appendf(members, `{"user":%q,"country":%q,"lat":0,"lon":0,`+
			`"photos":[{"id":"1","url":"/1.jpg","status":"approved"}]}`+"\n", user(i), countries[i%len(countries)])
	}
	if _, err := client.Call[struct{}](ctx, c, http.MethodPost, "/v1/spotlight/members", members); err != nil {
		return 0, err
	}
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	started := time.Now()
	for range spotlightBuyers {
		group.Go(func() error {
			for i := int(taken.Add(1)) - 1; i < entries; i = int(taken.Add(1)) - 1 {
				body := fmt.Appendf(nil, `{"user":%q,"payment":%[1]q}`, user(i))
				if _, err := client.Call[struct{}](ctx, c, http.MethodPost, "/v1/spotlight/entries", body); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := group.Wait()
	return entries / time.Since(started).Seconds(), err
}
