package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/millrace/millrace/internal/base/caching"
	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/post"
)

const (
	// defaultAppView is Bluesky's own, which needs no sign-in.
	defaultAppView = "https://public.api.bsky.app"
	// lookupAccounts is the most that app.bsky.actor.getProfiles takes.
	lookupAccounts = 25
	lookupRequests = 4
	lookupBytes    = 4 << 20
	// lookupTime is how long a page waits for all its lookups, and lookupPause how long none is tried after a failure.
	lookupTime  = 5 * time.Second
	lookupPause = 15 * time.Second
	// answerLife bounds the effect of a change to a profile that no source heard.
	answerLife  = time.Hour
	mostAnswers = 200_000
)

// Accounts knows which Bluesky accounts may be shown to logged-out readers. Jetstream sends a profile only when it
// changes, so they are looked up at an AppView. Each process remembers its own answers.
type Accounts struct {
	parts   Parts
	answers caching.Cache[string, answer]
	handles caching.Cache[string, resolved]
	// allowances are the look-ups of handles that each payer has left.
	allowances caching.Cache[string, *rate.Limiter]
	// pausedUntil is in Unix milliseconds.
	pausedUntil atomic.Int64
}

type answer struct {
	open  bool
	until time.Time
}

func newAccounts(parts Parts) *Accounts {
	options := &otter.Options[string, answer]{MaximumSize: mostAnswers}
	handles := &otter.Options[string, resolved]{MaximumSize: mostHandles}
	allowances := &otter.Options[string, *rate.Limiter]{MaximumSize: mostPayers}
	return &Accounts{parts: parts, answers: caching.New(options), handles: caching.New(handles), allowances: caching.New(allowances)}
}

// IsOpen reports whether an account may be shown to logged-out readers. One that is not known may not.
func (a *Accounts) IsOpen(did string) (open, known bool) {
	last, found := a.answers.GetIfPresent(did)
	known = found && a.parts.Now().Before(last.until)
	return known && last.open, known
}

// LookUp makes accounts known, the first ones first. A failure is logged, and leaves the rest unknown.
func (a *Accounts) LookUp(ctx context.Context, dids []string) {
	if a.parts.Now().UnixMilli() < a.pausedUntil.Load() {
		return
	}
	if err := a.askAll(ctx, dids); err != nil && ctx.Err() == nil {
		a.pausedUntil.Store(a.parts.Now().Add(lookupPause).UnixMilli())
		a.parts.Logger.Warn("cannot look up Bluesky accounts, so feeds' secret URLs leave out their posts",
			"error", outbound.Cause(err))
	}
}

func (a *Accounts) askAll(ctx context.Context, dids []string) error {
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	appView, err := a.appView(ctx)
	if err != nil {
		return err
	}
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(lookupRequests)
	for some := range slices.Chunk(dids, lookupAccounts) {
		requests.Go(func() error { return a.ask(ctx, appView, some) })
	}
	return requests.Wait()
}

// appView returns that of the first Bluesky source by name, among those that name one if any does.
func (a *Accounts) appView(ctx context.Context) (string, error) {
	named := ""
	fallback := ""
	err := eachStored(ctx, a.parts.DB, func(_ string, s *Settings) {
		if s.Kind == Bluesky {
			named = cmp.Or(named, s.AppView)
			fallback = defaultAppView
		}
	})
	if err == nil && fallback == "" {
		err = errNoAppView
	}
	return cmp.Or(named, fallback), err
}

var errNoAppView = errors.New("no source of kind bluesky says where to look; add one, which may be paused")

type profileLabel struct {
	Value   string `json:"val"`
	Negated bool   `json:"neg"`
}

func (a *Accounts) ask(ctx context.Context, appView string, dids []string) error {
	address := appView + "/xrpc/app.bsky.actor.getProfiles?" + url.Values{"actors": dids}.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := a.parts.Outbound.HTTP(outbound.Limits{Time: lookupTime, Bytes: lookupBytes}).Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the AppView answered %d", response.StatusCode)
	}
	var reply struct {
		Profiles []struct {
			DID    string         `json:"did"`
			Labels []profileLabel `json:"labels"`
		} `json:"profiles"`
	}
	if err := json.UnmarshalRead(response.Body, &reply, input.Lenient...); err != nil {
		return fmt.Errorf("reading the AppView's answer: %w", err)
	}
	// An account that is gone, or that the AppView withholds, has no profile in the reply.
	open := map[string]bool{}
	for _, profile := range reply.Profiles {
		open[profile.DID] = !slices.Contains(profile.Labels, profileLabel{Value: post.LabelNoUnauthenticated})
	}
	until := a.parts.Now().Add(answerLife)
	for _, did := range dids {
		a.answers.Set(did, answer{open[did], until})
	}
	return nil
}
