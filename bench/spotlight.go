//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/tabular"
	"github.com/millrace/millrace/test/harness"
)

const spotlightMembers, spotlightEntries = 1_000_000, 3000

// spotlight measures views by a million members, who live near the places of four countries and make up two audiences.
func (b *bench) spotlight(ctx context.Context) error {
	folder := filepath.Join(b.dir, "spotlight")
	paths := make([]string, spotlightMembers)
	for i := range paths {
		paths[i] = fmt.Sprint("/v1/spotlight/views/m", i)
	}
	server, err := harness.Start(ctx, b.binary, folder)
	if err != nil {
		return err
	}
	if err := errors.Join(b.views(ctx, server.Client, paths), server.Stop()); err != nil {
		return err
	}
	row("… the server's peak memory", "%d MB", server.PeakMB)
	if server, err = harness.Start(ctx, b.binary, folder); err != nil {
		return err
	}
	cold, _, err := hammer(ctx, server.Client, atRandom(paths, 3*time.Second))
	row("… members' first views after a restart", "%s views/s", humanize.Comma(int64(cold/100)*100))
	return errors.Join(err, server.Stop())
}

func (b *bench) views(ctx context.Context, c client.Client, paths []string) error {
	dump, err := os.ReadFile(b.Places)
	if err != nil {
		return err
	}
	var places []tabular.Place
	for p, err := range tabular.ReadPlaces(bytes.NewReader(dump)) {
		if err != nil {
			return err
		}
		if slices.Contains([]string{"FR", "DE", "GB", "ES"}, p.Country) {
			places = append(places, p)
		}
	}
	rng := rand.New(rand.NewPCG(1, 1))
	var members []byte
	for i := range paths {
		p := places[rng.IntN(len(places))]
		members = fmt.Appendf(members, `{"user":"m%d","name":"Member %[1]d","country":%q,"lat":%.4f,"lon":%.4f,`+
			`"shown_to":["%d"],"sees":["%d"],`+
			`"photos":[{"id":"1","url":"https://photos.example/members/%[1]d/1.jpg","status":"approved"}]}`+"\n", i,
			p.Country, p.Lat+rng.NormFloat64()/20, p.Lon+rng.NormFloat64()/20, i%2, 1-i%2)
	}
	send := func(method, path string, body []byte) {
		reply, callErr := client.Call[struct{ Rejected int }](ctx, c, method, "/v1/spotlight/"+path, body)
		if callErr != nil || reply.Rejected > 0 {
			err = errors.Join(err, fmt.Errorf("%s: %d were rejected", path, reply.Rejected), callErr)
		}
	}
	send(http.MethodPost, "places", dump)
	started := time.Now()
	send(http.MethodPost, "members", members)
	row("Spotlight: adding a million members", "%.0f s", time.Since(started).Seconds())
	// The blocks are filled quickly, and then rotate at the default pace.
	send(http.MethodPut, "settings", []byte(`{"min_interval_seconds":0.01}`))
	started = time.Now()
	for i := 0; i < spotlightEntries && err == nil; i++ {
		send(http.MethodPost, "entries", fmt.Appendf(nil, `{"user":"m%d","payment":"%[1]d"}`, i))
	}
	row("… buying entries, one after another", "%.0f a second", spotlightEntries/time.Since(started).Seconds())
	send(http.MethodPut, "settings", []byte(`{}`))
	if err != nil {
		return err
	}

	return b.profiled(ctx, c, "views", func() error {
		ours, plain, size, err := b.againstFixedBytes(ctx, c, paths)
		if err == nil {
			fmt.Printf("| … views (%.1f kB), by members at random | %s views/s | %.2f of net/http's %s |\n",
				float64(size)/1000, humanize.Comma(int64(ours/100)*100), ours/plain, humanize.Comma(int64(plain/100)*100))
		}
		return err
	})
}
