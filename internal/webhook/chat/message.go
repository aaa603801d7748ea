// Package chat writes events as messages for the incoming webhooks of Slack and Discord.
//
// Anyone may write a post, so nothing in one may mention anybody, make markup, or make a service refuse the message.
package chat

import (
	"fmt"

	"github.com/go-json-experiment/json"
)

// Service is where a message goes.
type Service struct {
	// A message has up to mostNotes, whose sizes add up to at most mostSize.
	mostNotes, mostSize int
	size                func(note) int
	encode              func(*Message) ([]byte, error)
}

// Message gathers events for one request.
type Message struct {
	service Service
	// topic names where the events come from.
	topic string
	notes []note
	size  int
	// more counts the events that are not shown.
	more int
}

// NewMessage returns an empty message about a topic, such as a stream's name.
func (s Service) NewMessage(topic string) *Message { return &Message{service: s, topic: topic} }

// Add adds an event in the native format, and reports whether there was room for it. There is always room for one.
func (m *Message) Add(event []byte) bool {
	if m.more > 0 || len(m.notes) == m.service.mostNotes {
		return false
	}
	n := noteOf(event)
	size := m.size + m.service.size(n)
	if size > m.service.mostSize && len(m.notes) > 0 {
		return false
	}
	m.notes = append(m.notes, n)
	m.size = size
	return true
}

// Force adds an event, or else counts it among those that are not shown.
func (m *Message) Force(event []byte) {
	if !m.Add(event) {
		m.more++
	}
}

// Body returns the request's body.
func (m *Message) Body() ([]byte, error) { return m.service.encode(m) }

// summary is the line above several notes.
func (m *Message) summary() string {
	summary := fmt.Sprintf("%d new from %s", len(m.notes)+m.more, shorten(m.topic, headingLength))
	if m.more > 0 {
		summary += fmt.Sprintf(": the first %d, and %d more that are not shown", len(m.notes), m.more)
	}
	return summary
}

func (m *Message) isSingle() bool { return len(m.notes)+m.more == 1 }

func marshal[Body slackMessage | discordMessage](body *Body) ([]byte, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, fmt.Errorf("writing a chat message: %w", err)
	}
	return data, nil
}
