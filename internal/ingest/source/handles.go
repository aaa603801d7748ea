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

	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/codec/input"
)

const (
	// One call looks up mostHandles, for at most resolveTime. An answer is remembered for handleLife.
	mostHandles = 10_000
	resolveTime = 20 * time.Second
	handleLife  = 5 * time.Minute
)

// resolved is what the AppView said of a handle. did is empty if it knows none.
type resolved struct {
	did   string
	until time.Time
}

var didSyntax = regexp.MustCompile(`^did:[a-z]+:[A-Za-z0-9._:%-]{1,480}$`)

// ResolveHandles returns the DIDs that the AppView has for some handles, asking about the first ones first. With recent
// it takes the answers that it remembers. A failure is logged, and leaves the rest out. asked is false on a server that
// has no Bluesky source, from which no request leaves.
func (a *Accounts) ResolveHandles(ctx context.Context, handles []string, recent bool) (dids map[string]string, asked bool) {
	appView, err := a.appView(ctx)
	if errors.Is(err, errNoAppView) {
		return nil, false
	}
	found := make([]string, min(len(handles), mostHandles))
	if err == nil {
		err = a.resolveAll(ctx, appView, handles, found, recent)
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

func (a *Accounts) resolveAll(ctx context.Context, appView string, handles, dids []string, recent bool) error {
	ctx, cancel := context.WithTimeout(ctx, resolveTime)
	defer cancel()
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(2 * lookupRequests)
	for i := range dids {
		if last, known := a.handles.GetIfPresent(handles[i]); recent && known && a.parts.Now().Before(last.until) {
			dids[i] = last.did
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
