package middleware

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Metrics counts and times requests, by operation.
type Metrics struct {
	Requests *prometheus.CounterVec
	Seconds  *prometheus.HistogramVec
}

// NewMetrics returns collectors that are not yet registered.
func NewMetrics() *Metrics {
	return &Metrics{
		Requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "millrace_http_requests_total",
			Help: "Requests answered.",
		}, []string{"operation", "status"}),
		Seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "millrace_http_request_seconds",
			Help:    "How long requests took.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 8),
		}, []string{"operation"}),
	}
}

// Observe records a request that has been answered.
func (m *Metrics) Observe(operation string, w *StatusWriter, started time.Time) {
	m.Requests.WithLabelValues(operation, strconv.Itoa(cmp.Or(w.status, http.StatusOK))).Inc()
	m.Seconds.WithLabelValues(operation).Observe(time.Since(started).Seconds())
}

// StatusWriter notes a reply's status, for Observe.
type StatusWriter struct {
	http.ResponseWriter
	status int
}

// WriteHeader keeps the first status. huma sends a second when the client goes before it has the whole reply.
func (w *StatusWriter) WriteHeader(status int) {
	if w.status == 0 {
		w.status = status
		w.ResponseWriter.WriteHeader(status)
	}
}

// Refused reports whether the reply blames the request.
func (w *StatusWriter) Refused() bool {
	return w.status >= http.StatusBadRequest && w.status < http.StatusInternalServerError
}

// Unwrap lets an http.ResponseController reach the connection.
func (w *StatusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
