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

// Action is what a change does. The values are stored.
type Action uint64

// Two requests can race to the log. So every consumer ignores a put that would
// alter a stream's kind or enrichments, and any other change to a stream that is gone.
const (
	Put Action = iota + 1
	Delete
	ChangeRules
)

// Change is the body of an eventlog.StreamChanged event.
type Change struct {
	Action Action
	// Name and settings are for putStream, and id is for the others.
	Name     string
	Settings Settings
	ID       ID
	rulefile.RuleChange
	encodedRules []byte
}

func (c *Change) Event() (*eventlog.Event, error) {
	settings, err := json.Marshal(c.Settings)
	if err != nil {
		return nil, fmt.Errorf("encoding a stream's settings: %w", err)
	}
	body := pack.AppendUint(pack.AppendUint([]byte{changeVersion}, c.Action), c.ID)
	body = pack.AppendBytes(pack.AppendBytes(body, c.Name), settings)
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

func DecodeChange(body []byte) (*Change, error) {
	c, err := DecodeChangeHead(body)
	if err == nil {
		err = c.DecodeRules()
	}
	return c, err
}

// DecodeChangeHead reads all of a change but its rules, which may be many, and which only their own lane needs.
func DecodeChangeHead(body []byte) (*Change, error) {
	r := pack.NewVersionedReader(body, changeVersion)
	c := &Change{Action: Action(r.Uint()), ID: ID(r.Uint()), Name: r.Text()}
	settings := r.Bytes()
	c.encodedRules = r.Rest()
	if err := cmp.Or(r.Err(), json.Unmarshal(settings, &c.Settings)); err != nil {
		return nil, fmt.Errorf("reading a change to a stream: %w", err)
	}
	return c, nil
}

func (c *Change) DecodeRules() error {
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
