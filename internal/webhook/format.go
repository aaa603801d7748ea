package webhook

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/webhook/chat"
)

// Format is the shape of a webhook's requests. The values are stored.
type Format string

// The formats.
const (
	JSON    Format = "json"
	Slack   Format = "slack"
	Discord Format = "discord"
)

func (f Format) isChat() bool { return f == Slack || f == Discord }

// payload gathers events into the body of one request.
type payload interface {
	// Add adds an event, and reports whether there was room for it. There is always room for the first.
	Add(event []byte) bool
	// Force takes an event even if there is no room.
	Force(event []byte)
	Body() ([]byte, error)
}

func (s *Settings) newPayload() payload {
	topic := cmp.Or(s.Stream, "Millrace")
	switch s.Format {
	case Slack:
		return chat.Slack().NewMessage(topic)
	case Discord:
		return chat.Discord().NewMessage(topic)
	default:
		return new(eventList)
	}
}

// eventList is the payload of the format JSON. It lacks its closing brackets.
type eventList []byte

func (l *eventList) Add(event []byte) bool {
	if len(*l) > 0 && len(*l)+len(event) > maxBatchBytes {
		return false
	}
	l.Force(event)
	return true
}

func (l *eventList) Force(event []byte) {
	if len(*l) == 0 {
		*l = append(*l, `{"events":[`...)
	} else {
		*l = append(*l, ',')
	}
	*l = append(*l, event...)
}

func (l *eventList) Body() ([]byte, error) { return append(*l, "]}"...), nil }

// slackPace is what Slack allows an incoming webhook: a message a second.
const slackPace = time.Second

// restAfter returns how long the receiver wants to be left alone after it has accepted a request.
func (f Format) restAfter(a *answer) time.Duration {
	switch {
	case f == Slack:
		return slackPace
	case f == Discord && a.header.Get("X-RateLimit-Remaining") == "0":
		seconds, _ := strconv.ParseFloat(a.header.Get("X-RateLimit-Reset-After"), 64) // zero if it is not a number
		return waitOf(seconds)
	}
	return 0
}

// rejectionOf reads an answer that is not a success.
func (f Format) rejectionOf(a *answer, now time.Time) *rejection {
	r := &rejection{status: a.status, retryAfter: RetryAfter(a.header.Get("Retry-After"), now)}
	r.final = a.status == http.StatusGone
	if !f.isChat() {
		return r
	}
	// Both services answer so for a webhook that has been deleted, and Discord bans a sender that goes on trying.
	r.final = r.final || a.status == http.StatusNotFound || a.status == http.StatusUnauthorized
	var discord struct {
		RetryAfter float64 `json:"retry_after"`
	}
	if f == Discord && json.Unmarshal(a.body, &discord) == nil {
		r.retryAfter = max(r.retryAfter, waitOf(discord.RetryAfter))
	}
	return r
}

func waitOf(seconds float64) time.Duration {
	if seconds > 0 {
		return time.Duration(min(seconds, longestRetryAfter.Seconds()) * float64(time.Second))
	}
	return 0
}
