package stream

import (
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/eventlog"
)

const changeVersion = 1

// action is what a change does. The values are stored.
type action uint64

// Two requests can race to the log. So every consumer ignores a put that would
// alter a stream's kind or enrichments, and any other change to a stream that is gone.
const (
	putStream action = iota + 1
	deleteStream
	changeRules
)

// change is the body of an eventlog.StreamChanged event.
type change struct {
	action action
	// name and settings are for putStream, and id is for the others.
	name     string
	settings Settings
	id       ID
	rulefile.RuleChange
	encodedRules []byte
}

func (c *change) event() (*eventlog.Event, error) {
	settings, err := json.Marshal(c.settings)
	if err != nil {
		return nil, fmt.Errorf("encoding a stream's settings: %w", err)
	}
	body := pack.AppendUint(pack.AppendUint([]byte{changeVersion}, c.action), c.id)
	body = pack.AppendBytes(pack.AppendBytes(body, c.name), settings)
	body = pack.AppendUint(body, len(c.Delete))
	for _, id := range c.Delete {
		body = pack.AppendBytes(body, id)
	}
	body = pack.AppendUint(body, len(c.Add))
	for _, r := range c.Add {
		body = pack.AppendBytes(pack.AppendBytes(pack.AppendBytes(body, r.ID), r.Value), r.Tag)
	}
	return &eventlog.Event{Kind: eventlog.StreamChanged, Body: body}, nil
}

func decodeChange(body []byte) (*change, error) {
	c, err := decodeHead(body)
	if err == nil {
		err = c.decodeRules()
	}
	return c, err
}

// decodeHead reads all of a change but its rules, which may be many, and which only their own lane needs.
func decodeHead(body []byte) (*change, error) {
	r := pack.NewVersionedReader(body, changeVersion)
	c := &change{action: action(r.Uint()), id: ID(r.Uint()), name: r.Text()}
	settings := r.Bytes()
	c.encodedRules = r.Rest()
	if err := cmp.Or(r.Err(), json.Unmarshal(settings, &c.settings)); err != nil {
		return nil, fmt.Errorf("reading a change to a stream: %w", err)
	}
	return c, nil
}

func (c *change) decodeRules() error {
	r := pack.NewReader(c.encodedRules)
	for range r.Count() {
		c.Delete = append(c.Delete, r.Text())
	}
	for range r.Count() {
		c.Add = append(c.Add, rulefile.Rule{ID: r.Text(), Value: r.Text(), Tag: r.Text()})
	}
	if err := r.Err(); err != nil {
		return fmt.Errorf("reading a change to rules: %w", err)
	}
	return nil
}
