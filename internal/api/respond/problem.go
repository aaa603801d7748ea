package respond

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/segment"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream/catalog"
)

// ProblemType is the media type of a Problem.
const ProblemType = "application/problem+json"

// Problem is an error as RFC 9457 gives it.
type Problem struct {
	Type   string `json:"type" doc:"Always about:blank."`
	Title  string `json:"title" doc:"The name of the HTTP status."`
	Status int    `json:"status" doc:"The HTTP status."`
	Code   string `json:"code" doc:"Stable, for programs."`
	Detail string `json:"detail" doc:"The cause and the cure, for people."`
}

// RulesProblem lists the rules that were refused.
type RulesProblem struct {
	Problem
	Errors []catalog.BadRule `json:"errors" required:"false" doc:"For invalid_rule: the first 1,000 bad rules."`
}

// NewProblem returns a problem with the standard title for its status.
func NewProblem(status int, code, detail string) *Problem {
	return &Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Code: code, Detail: detail}
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus returns the HTTP status, for huma.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType returns the media type, for huma.
func (p *Problem) ContentType(string) string { return ProblemType }

// GetHeaders returns the headers that go with the status.
func (p *Problem) GetHeaders() http.Header {
	switch p.Status {
	case http.StatusTooManyRequests:
		return http.Header{"Retry-After": {"1"}}
	case http.StatusServiceUnavailable:
		return http.Header{"Retry-After": {"5"}}
	case http.StatusUnauthorized:
		return http.Header{"Www-Authenticate": {`Bearer realm="millrace"`}}
	}
	return nil
}

// Sendable is a Problem, or a type that embeds one and adds fields.
type Sendable interface {
	huma.StatusError
	huma.HeadersError
}

func statusOf(kind fault.Kind) int {
	return [...]int{
		fault.Malformed:       http.StatusBadRequest,
		fault.Invalid:         http.StatusUnprocessableEntity,
		fault.TooLarge:        http.StatusRequestEntityTooLarge,
		fault.Unauthenticated: http.StatusUnauthorized,
		fault.Forbidden:       http.StatusForbidden,
		fault.NotFound:        http.StatusNotFound,
		fault.Conflict:        http.StatusConflict,
		fault.Gone:            http.StatusGone,
		fault.Stale:           http.StatusPreconditionFailed,
		fault.Busy:            http.StatusTooManyRequests,
		fault.Unavailable:     http.StatusServiceUnavailable,
	}[kind]
}

// ProblemFor is the one place where errors become replies. It logs those that are the server's fault.
func ProblemFor(ctx context.Context, logger *slog.Logger, err error) Sendable {
	if ready, ok := errors.AsType[Sendable](err); ok {
		return ready
	}
	if bad, ok := errors.AsType[*catalog.BadRules](err); ok {
		return &RulesProblem{*NewProblem(http.StatusUnprocessableEntity, "invalid_rule", bad.Error()), bad.Rules}
	}
	return PlainProblemFor(ctx, logger, err)
}

// PlainProblemFor is ProblemFor for a reply that has no place for added fields.
func PlainProblemFor(ctx context.Context, logger *slog.Logger, err error) *Problem {
	if ready, ok := err.(*Problem); ok { //nolint:errorlint // never wrapped
		return ready
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return NewProblem(statusOf(refusal.Kind), refusal.Code, refusal.Detail)
	}
	if ctx.Err() != nil {
		return NewProblem(http.StatusServiceUnavailable, "request_ended",
			"The request was ended before it was done. Send it again.")
	}
	if sqldb.IsUnavailable(err) {
		logger.WarnContext(ctx, "a request could not reach the database", "error", err)
		return NewProblem(http.StatusServiceUnavailable, "database_unavailable",
			"The database cannot be reached now. Send the request again.")
	}
	logger.ErrorContext(ctx, "a request failed", "error", err)
	if sqldb.IsDiskFull(err) { // not every write checks for space first
		return PlainProblemFor(ctx, logger, eventlog.NoSpace())
	}
	if damage, ok := errors.AsType[*segment.DamageError](err); ok {
		return damaged(damage.Place())
	}
	if sqldb.IsCorrupt(err) {
		return damaged("a table of the database")
	}
	return NewProblem(http.StatusInternalServerError, "internal",
		"The server failed. Its log says why; the request may be tried again.")
}

func damaged(place string) *Problem {
	return NewProblem(http.StatusInternalServerError, "store_damaged",
		"Stored data is damaged: "+place+". The server's operator must restore a backup from before the damage.")
}

// Send replies with a problem.
func Send(w http.ResponseWriter, p Sendable) {
	for name, values := range p.GetHeaders() {
		if w.Header()[name] == nil { // a quota sets its own Retry-After
			w.Header()[name] = values
		}
	}
	w.Header().Set("Content-Type", ProblemType)
	w.WriteHeader(p.GetStatus())
	_ = Marshal(w, p) // the client has gone
}

// ConfigureHuma makes huma send its own refusals as a Problem, and describe lists as [Marshal] writes them, which is
// never as null. It offers only global variables for both.
var ConfigureHuma = sync.OnceFunc(func() {
	huma.DefaultArrayNullable = false
	huma.NewError = func(status int, message string, causes ...error) huma.StatusError {
		var details []string
		for _, cause := range causes[:min(len(causes), 10)] {
			if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
				// The value is left out, as it may be long.
				details = append(details, strings.TrimPrefix(detail.Location, "body.")+": "+inDigits(detail.Message))
			}
		}
		if len(details) > 0 {
			message = strings.Join(details, "; ")
		}
		code := "invalid_request"
		if status == http.StatusBadRequest {
			code = "invalid_json"
		}
		return NewProblem(status, code, message)
	}
})

// inDigits spells out the bound that ends one of huma's messages, which has a large one as 3.1536e+07.
func inDigits(message string) string {
	last := strings.LastIndexByte(message, ' ') + 1
	bound, err := strconv.ParseFloat(message[last:], 64)
	if err != nil || !strings.HasPrefix(message, "expected number") {
		return message
	}
	return message[:last] + strconv.FormatFloat(bound, 'f', -1, 64)
}
