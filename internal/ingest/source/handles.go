package source

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/codec/input"
)

const (
	// One call looks up mostHandles, for at most resolveTime. An answer is remembered for handleLife.
	mostHandles = 10_000
	resolveTime = 20 * time.Second
	handleLife  = 5 * time.Minute
	// A payer has dailyLookups, which come back evenly over a day. The AppView limits the whole server, so one customer
	// must not use that up.
	dailyLookups = 25_000
	mostPayers   = 100_000
)

// resolved is what the AppView said of a handle. did is empty if it knows none.
type resolved struct {
	did   string
	until time.Time
}

var didSyntax = regexp.MustCompile(`^did:[a-z]+:[A-Za-z0-9._:%-]{1,480}$`)

// ResolveHandles returns the DIDs that the AppView has for some handles, asking about the first ones first. With recent
// it takes the answers that it remembers. A failure is logged, and leaves the rest out. asked is false on a server that
// has no Bluesky source, from which no request leaves. A payer, if there is one, is held to a daily number of requests,
// past which only remembered answers are given.
func (a *Accounts) ResolveHandles(
	ctx context.Context, payer string, handles []string, recent bool,
) (dids map[string]string, asked bool) {
	appView, err := a.appView(ctx)
	if errors.Is(err, errNoAppView) {
		return nil, false
	}
	found := make([]string, min(len(handles), mostHandles))
	if err == nil {
		err = a.resolveAll(ctx, appView, a.allowanceOf(payer), handles, found, recent)
	}
	if err != nil && ctx.Err() == nil {
		a.parts.Logger.Warn("cannot resolve Bluesky handles", "error", outbound.Cause(err))
	}
	dids = map[string]string{}
	for i, did := range found {
		if did != "" {
			dids[handles[i]] = did
		}
	}
	return dids, true
}

func (a *Accounts) allowanceOf(payer string) *rate.Limiter {
	if payer == "" {
		return rate.NewLimiter(rate.Inf, 0)
	}
	allowance, _ := a.allowances.ComputeIfAbsent(payer, func() (*rate.Limiter, bool) {
		return rate.NewLimiter(rate.Every(24*time.Hour/dailyLookups), dailyLookups), false
	})
	return allowance
}

func (a *Accounts) resolveAll(
	ctx context.Context, appView string, allowance *rate.Limiter, handles, dids []string, recent bool,
) error {
	ctx, cancel := context.WithTimeout(ctx, resolveTime)
	defer cancel()
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(2 * lookupRequests)
	for i := 0; i < len(dids) && ctx.Err() == nil; i++ {
		now := a.parts.Now()
		last, known := a.handles.GetIfPresent(handles[i])
		known = known && now.Before(last.until)
		if recent && known || !allowance.AllowN(now, 1) {
			if known {
				dids[i] = last.did
			}
			continue
		}
		requests.Go(func() (err error) {
			if dids[i], err = a.resolve(ctx, appView, handles[i]); err == nil {
				a.handles.Set(handles[i], resolved{dids[i], a.parts.Now().Add(handleLife)})
			}
			return err
		})
	}
	return requests.Wait()
}

// resolve returns an empty DID for a handle that nobody has.
func (a *Accounts) resolve(ctx context.Context, appView, handle string) (string, error) {
	address := appView + "/xrpc/com.atproto.identity.resolveHandle?" + url.Values{"handle": {handle}}.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	response, err := a.parts.Outbound.HTTP(outbound.Limits{Time: lookupTime, Bytes: lookupBytes}).Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusBadRequest || response.StatusCode == http.StatusNotFound {
		return "", nil
	}
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the AppView answered %d", response.StatusCode)
	}
	var reply struct {
		DID string `json:"did"`
	}
	if err := json.UnmarshalRead(response.Body, &reply, input.Lenient...); err != nil {
		return "", fmt.Errorf("reading the AppView's answer: %w", err)
	}
	if !didSyntax.MatchString(reply.DID) {
		return "", errors.New("the AppView's answer has no DID")
	}
	return reply.DID, nil
}
