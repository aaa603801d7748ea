//go:build linux

package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/test/harness"
)

const smallStreams, rulesPerStream = 10_000, 5

// manyStreams measures a server with many small streams, each with its own key and reader.
func (b *bench) manyStreams(ctx context.Context) error {
	rules, err := b.firstRules(smallStreams * rulesPerStream)
	if err != nil {
		return err
	}
	server, err := harness.Start(ctx, b.binary, filepath.Join(b.dir, "small"))
	if err != nil {
		return err
	}
	started := time.Now()
	readers, err := makeStreams(ctx, server.Client, rules)
	if err == nil {
		row("10,000 streams, each with five rules, a key and a reader: setting up", "%.1f s", time.Since(started).Seconds())
		err = b.latency(ctx, server.Client, readers, "/v1/ingest", 10)
	}
	server.Kill()
	if err == nil {
		row("… the server's peak memory", "%d MB", server.PeakMB)
	}
	return err
}

func (b *bench) firstRules(count int) (rules []rulefile.Rule, err error) {
	file, err := os.Open(b.file("rules.jsonl"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for r, err := range rulefile.ReadRules(file, false) {
		if err != nil || len(rules) == count {
			return rules, err
		}
		rules = append(rules, r.Rule)
	}
	return rules, nil
}

func makeStreams(ctx context.Context, admin client.Client, rules []rulefile.Rule) (map[string]client.Client, error) {
	var mu sync.Mutex
	readers := map[string]client.Client{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(64)
	for some := range slices.Chunk(rules, rulesPerStream) {
		group.Go(func() error {
			name := "for-" + some[0].ID
			key, err := client.Call[struct{ Key string }](ctx, admin, http.MethodPost, client.Path("keys"),
				fmt.Appendf(nil, `{"scopes":["streams"],"streams":[%q]}`, name))
			if err != nil {
				return err
			}
			own := client.Client{URL: admin.URL, Key: key.Key}
			body, err := json.Marshal(rulefile.RuleChange{Add: some})
			if err == nil {
				_, err = client.Call[struct{}](ctx, own, http.MethodPut, client.Path("streams", name), nil)
			}
			if err == nil {
				_, err = client.Call[struct{}](ctx, own, http.MethodPost, client.Path("streams", name, "rules"), body)
			}
			mu.Lock()
			defer mu.Unlock()
			readers[name] = own
			return err
		})
	}
	err := group.Wait()
	return readers, err
}
