// Package blog speaks the protocols by which a comment reaches a blog: WordPress's REST API and Webmention.
// It keeps no state. Each call makes one attempt, and says what came of it.
package blog

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/webhook"
)

// Status is what became of an attempt.
type Status int

// The statuses.
const (
	// Later is a temporary failure.
	Later Status = iota
	Delivered
	Awaiting
	Refused
)

// Outcome is the result of an attempt. As an error, it is why one could not be made.
type Outcome struct {
	Status Status
	// Reason is for the sender to read, and holds no secret.
	Reason string
	// RemoteID is the blog's own id for the comment.
	RemoteID int64
	// Wait is the least time before another attempt.
	Wait time.Duration
	// MaybeReceived is set if the blog may have taken the comment, or may still be doing so.
	MaybeReceived bool
	// NotReceived is set if it certainly took nothing from this attempt.
	NotReceived bool
}

func (o *Outcome) Error() string { return o.Reason }

func refused(reason string, args ...any) *Outcome {
	return &Outcome{Status: Refused, Reason: fmt.Sprintf(reason, args...), NotReceived: true}
}

// OutcomeOf returns what an error means for a delivery.
func OutcomeOf(err error) *Outcome {
	if outcome, ok := errors.AsType[*Outcome](err); ok {
		return outcome
	}
	// The guard's own message names an address, which a stranger must not learn.
	if _, guarded := errors.AsType[*outbound.RefusedError](err); guarded {
		return refused("the blog is at a private address, which this server calls only if --outbound-allow lists it")
	}
	// Network errors name addresses too, so only their cause is kept.
	cause := outbound.Cause(err).Error()
	notReceived := false
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		cause = failed.Err.Error()
		notReceived = failed.Op == "dial"
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		cause = "no such host"
	} else if ok {
		cause = "its name cannot be looked up"
	}
	return &Outcome{Reason: fmt.Sprintf("the blog cannot be reached: %.200s", cause), NotReceived: notReceived}
}

// Rejection returns the outcome of an HTTP status that is no success.
func Rejection(who string, status int, wait time.Duration) *Outcome {
	outcome := refused("%s answered %d %s", who, status, http.StatusText(status))
	if status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout {
		outcome.Status = Later
		outcome.Wait = wait
		outcome.NotReceived = status < 500
	}
	return outcome
}

// Client makes requests to blogs.
type Client struct {
	Outbound *outbound.Client
	Now      func() time.Time
}

func (c *Client) rejection(who string, response *http.Response) *Outcome {
	return Rejection(who, response.StatusCode, webhook.RetryAfter(response.Header.Get("Retry-After"), c.Now()))
}

var limits = outbound.Limits{Time: 30 * time.Second, Bytes: 16 << 20}
