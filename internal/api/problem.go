package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
)

const problemType = "application/problem+json"

// problem is an error as RFC 9457 gives it.
type problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Code   string `json:"code" doc:"Stable, for programs."`
	Detail string `json:"detail" doc:"The cause and the cure, for people."`
}

// rulesProblem lists the rules that were refused.
type rulesProblem struct {
	problem
	Errors []stream.BadRule `json:"errors" doc:"The first 1,000 bad rules."`
}

func newProblem(status int, code, detail string) *problem {
	return &problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Code: code, Detail: detail}
}

// The next four are how huma, and writeProblem, send a problem.

func (p *problem) Error() string             { return p.Detail }
func (p *problem) GetStatus() int            { return p.Status }
func (p *problem) ContentType(string) string { return problemType }

func (p *problem) GetHeaders() http.Header {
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

type sendable interface {
	huma.StatusError
	huma.HeadersError
}

func statusOf(kind fault.Kind) int {
	return [...]int{
		fault.Malformed: http.StatusBadRequest, fault.Invalid: http.StatusUnprocessableEntity,
		fault.TooLarge:        http.StatusRequestEntityTooLarge,
		fault.Unauthenticated: http.StatusUnauthorized, fault.Forbidden: http.StatusForbidden,
		fault.NotFound: http.StatusNotFound,
		fault.Conflict: http.StatusConflict, fault.Gone: http.StatusGone, fault.Stale: http.StatusPreconditionFailed,
		fault.Busy: http.StatusTooManyRequests, fault.Unavailable: http.StatusServiceUnavailable,
	}[kind]
}

// problemFor is the one place where errors become replies.
func (s *Server) problemFor(ctx context.Context, err error) sendable {
	if ready, ok := errors.AsType[sendable](err); ok {
		return ready
	}
	if bad, ok := errors.AsType[*stream.BadRules](err); ok {
		return &rulesProblem{*newProblem(http.StatusUnprocessableEntity, "invalid_rule", bad.Error()), bad.Rules}
	}
	return s.plainProblemFor(ctx, err)
}

func (s *Server) plainProblemFor(ctx context.Context, err error) *problem {
	if ready, ok := err.(*problem); ok { //nolint:errorlint // never wrapped
		return ready
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return newProblem(statusOf(refusal.Kind), refusal.Code, refusal.Detail)
	}
	if ctx.Err() != nil {
		return newProblem(http.StatusServiceUnavailable, "request_ended",
			"The request was ended before it was done. Send it again.")
	}
	if sqldb.IsUnavailable(err) {
		s.Logger.WarnContext(ctx, "a request could not reach the database", "error", err)
		return newProblem(http.StatusServiceUnavailable, "database_unavailable",
			"The database cannot be reached now. Send the request again.")
	}
	s.Logger.ErrorContext(ctx, "a request failed", "error", err)
	if isDiskFull(err) {
		return s.plainProblemFor(ctx, eventlog.NoSpace())
	}
	return newProblem(http.StatusInternalServerError, "internal",
		"The server failed. Its log says why; the request may be tried again.")
}

// isDiskFull knows the errors of SQLite and PostgreSQL, for the writes that the disk's guard lets through.
func isDiskFull(err error) bool {
	var sqlite interface{ Code() int }
	var postgres interface{ SQLState() string }
	return errors.As(err, &sqlite) && sqlite.Code() == 13 || errors.As(err, &postgres) && postgres.SQLState() == "53100"
}

func (s *Server) writeProblem(w http.ResponseWriter, r *http.Request, err error) {
	sendProblem(w, s.problemFor(r.Context(), err))
}

func sendProblem(w http.ResponseWriter, p sendable) {
	for name, values := range p.GetHeaders() {
		w.Header()[name] = values
	}
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(p.GetStatus())
	_ = marshal(w, p) // the client has gone
}

func writeJSON[T any](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_ = marshal(w, value) // the client has gone
}

// marshal ends with a newline, for the sake of terminals.
func marshal(w io.Writer, value any) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.AllowInvalidUTF8(true)), value,
		jsonv1.OmitEmptyWithLegacySemantics(true))
}

// useProblems has huma word its own refusals as ours. It offers only a global for that.
var useProblems = sync.OnceFunc(func() {
	huma.NewError = func(status int, message string, causes ...error) huma.StatusError {
		var details []string
		for _, cause := range causes[:min(len(causes), 10)] {
			if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
				details = append(details, strings.TrimPrefix(detail.Location, "body.")+": "+detail.Message) // not its value, which may be long
			}
		}
		if len(details) > 0 {
			message = strings.Join(details, "; ")
		}
		code := "invalid_request"
		if status == http.StatusBadRequest {
			code = "invalid_json"
		}
		return newProblem(status, code, message)
	}
})
