package middleware

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
)

const (
	// BodyTimeout bounds how long a client may take to send a body that is held in memory.
	BodyTimeout = 2 * time.Minute
	// Requests may hold this much of their bodies in memory between them, beyond freeBodyBytes each.
	maxHeldBodyBytes = 256 << 20
	freeBodyBytes    = 32 << 10
)

// Bodies reads request bodies into memory, within one allowance for all requests.
type Bodies struct {
	memory *Limiter
	// customers counts the part of it that each tied key holds.
	customers perKey
}

// NewBodies returns a Bodies with its whole allowance free.
func NewBodies(now func() time.Time) *Bodies {
	return &Bodies{memory: NewLimiter(maxHeldBodyBytes, now)}
}

// heldBody replaces a request's body once it has been read.
type heldBody struct {
	io.ReadCloser
	data []byte
}

// BodyOf returns the body of a request to a route with a BodyLimit.
func BodyOf(r *http.Request) []byte { return r.Body.(heldBody).data }

// ReadJSON reads a JSON body into memory. release must be called when the request ends, even after an error.
func (b *Bodies) ReadJSON(w http.ResponseWriter, r *http.Request, limit int64) (release func(), err error) {
	body := b.Meter(w, r, limit, BodyTimeout)
	release = body.Release
	if r.ContentLength > limit {
		return release, tooLarge(limit)
	}
	if r.Header.Get("Content-Encoding") != "" && r.Header.Get("Content-Encoding") != "identity" {
		return release, respond.NewProblem(http.StatusUnsupportedMediaType, "unsupported_encoding",
			"Only /v1/ingest takes a compressed body. Send this one plain.")
	}
	data, err := io.ReadAll(body)
	if err == nil && len(data) > 0 && data[0] >= utf8.RuneSelf { // it may be a byte order mark
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return release, tooLarge(limit)
	}
	if err != nil {
		return release, Unreadable(err)
	}
	// A change to rules has a limit on each of its lists instead.
	err = input.CheckJSON(data)
	if err == nil && limit != route.RuleChangeBody {
		err = input.CheckValues("the body", data)
	}
	if err != nil {
		return release, input.Refusal("invalid_request", err)
	}
	// The body is JSON whatever its label says, since curl -d labels it as a form.
	r.Header.Set("Content-Type", "application/json")
	r.Body = heldBody{io.NopCloser(bytes.NewReader(data)), data}
	return release, nil
}

func tooLarge(limit int64) error {
	return fault.New(fault.TooLarge, "too_large", "The body is over the limit of %s.", humanize.IBytes(uint64(limit)))
}

// Unreadable is the refusal for a body that could not be read to its end.
func Unreadable(err error) error {
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return refusal
	}
	return fault.New(fault.Malformed, "unreadable_body",
		"The body broke off, stalled or is damaged (%v). Send it again.", err)
}

// MeteredBody takes memory from the server's allowance as bytes arrive, so that a client cannot reserve any with a
// Content-Length alone.
type MeteredBody struct {
	*Upload
	// owed is what has arrived beyond the allowance that it holds. It starts below zero, by the bytes that are free.
	owed int64
	// customer is the id of the request's key, if that is tied, and charged is what it holds for this body.
	customer  string
	charged   int64
	customers *perKey
	// due is the deadline for the whole body. It is put on the connection at the first read, so that a body which is
	// refused unread gets no extra time.
	due time.Time
}

// Meter returns a body that is to be held in memory. Call its Release when the request ends.
func (b *Bodies) Meter(w http.ResponseWriter, r *http.Request, limit int64, timeout time.Duration) *MeteredBody {
	body := &MeteredBody{Upload: b.memory.Begin(w, http.MaxBytesReader(w, r.Body, limit)), owed: -freeBodyBytes}
	if key := keyIn(r.Context()); key != nil && key.Tied() {
		body.customer = key.ID
		body.customers = &b.customers
	}
	if r.ContentLength != 0 {
		body.due = time.Now().Add(timeout)
	}
	return body
}

func (b *MeteredBody) Read(p []byte) (int, error) {
	if !b.due.IsZero() {
		_ = b.control.SetReadDeadline(b.due)
		b.due = time.Time{}
	}
	n, err := b.Upload.Read(p)
	b.owed += int64(n)
	if b.owed > 0 {
		if !b.chargeCustomer(b.owed) || !b.Acquire(b.owed) {
			return 0, fault.New(fault.Busy, "overloaded", "Too many large requests are under way. Send this again shortly.")
		}
		b.owed = 0
	}
	return n, err
}

func (b *MeteredBody) chargeCustomer(size int64) bool {
	if b.customer == "" {
		return true
	}
	if !b.customers.add(b.customer, size, maxCustomerBodyBytes) {
		return false
	}
	b.charged += size
	return true
}

// Release gives back the memory that the body holds.
func (b *MeteredBody) Release() {
	b.Upload.Release()
	if b.charged > 0 {
		b.customers.add(b.customer, -b.charged, maxCustomerBodyBytes)
		b.charged = 0
	}
}
