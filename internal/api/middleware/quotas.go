package middleware

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
)

// eventOverhead is charged for each addition beside its body, which may be empty.
const eventOverhead = 256

// Charge counts a request against its key's daily limit and, if a tied key adds to the log, against its daily bytes.
// The route's body must have been read. A removal is neither counted nor refused, so that a key can always undo
// what it did. If refund is not nil, call it when the handler refuses the request.
func Charge(keys *auth.Keyring, rt *route.Route, w http.ResponseWriter, r *http.Request) (refund func(), err error) {
	key := keyIn(r.Context())
	if key == nil || key.DailyLimit == 0 && !key.Tied() {
		return nil, nil
	}
	var body []byte
	if rt.BodyLimit > 0 {
		body = BodyOf(r)
	}
	effect := rt.Effect(r, body)
	if effect == route.Removes {
		return nil, nil
	}
	if key.DailyLimit > 0 {
		quota, err := keys.SpendRequest(r.Context(), key)
		if err != nil {
			return nil, err
		}
		if err := ReportQuota(w.Header(), quota); err != nil {
			return nil, err
		}
	}
	// What a tied key does with another scope, such as sending posts, is not held to a customer's budget.
	if effect == route.Adds && key.Tied() && slices.Contains(rt.Scopes, auth.Streams) {
		return chargeBytes(r.Context(), keys, key, w.Header(), int64(len(body))+eventOverhead)
	}
	return nil, nil
}

func chargeBytes(ctx context.Context, keys *auth.Keyring, key *auth.Key, header http.Header, size int64) (func(), error) {
	quota, refund, err := keys.SpendBytes(ctx, key, size)
	if err != nil {
		return nil, err
	}
	if !quota.Refused {
		return refund, nil
	}
	header.Set("Retry-After", strconv.Itoa(secondsToReset(quota)))
	return nil, fault.New(fault.Busy, "budget_exceeded",
		`This key has added its %s for the day. It can still read and remove. Try again in %d seconds, `+
			`or ask the server's operator to raise its "daily_bytes".`,
		humanize.IBytes(uint64(quota.Limit)), secondsToReset(quota))
}

// ReportQuota sets the headers that say where a key stands, and returns the refusal if it is over its limit.
func ReportQuota(header http.Header, quota auth.Quota) error {
	if quota.Limit == 0 {
		return nil
	}
	seconds := secondsToReset(quota)
	header["RateLimit-Policy"] = []string{fmt.Sprintf(`"daily";q=%d;w=%.0f`, quota.Limit, auth.QuotaWindow.Seconds())}
	header["RateLimit"] = []string{fmt.Sprintf(`"daily";r=%d;t=%d`, quota.Left, seconds)}
	if !quota.Refused {
		return nil
	}
	header.Set("Retry-After", strconv.Itoa(seconds))
	return fault.New(fault.Busy, "rate_limited", "rate limit exceeded: %d requests in 24 hours; try again in %d seconds",
		quota.Limit, seconds)
}

func secondsToReset(quota auth.Quota) int { return int(math.Ceil(quota.Reset.Seconds())) }
