package stream

import (
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/s2"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/eventlog"
)

// The kinds of event that hold a [Change].
const (
	Changed eventlog.Kind = 6
	// Removed is for a change that only deletes, which the sequencer takes even under backpressure.
	Removed eventlog.Kind = 20
)

// Kinds declares them to the log.
func Kinds() []eventlog.KindSpec {
	return []eventlog.KindSpec{
		{Kind: Changed, Name: "stream changed", ChangesRules: true},
		{Kind: Removed, Name: "stream or rules removed", Admission: eventlog.Removal},
	}
}

// IsChange reports whether events of a kind hold a [Change].
func IsChange(kind eventlog.Kind) bool { return kind == Changed || kind == Removed }

// A change is stored as its version, action, id, name and settings, a flag, and its rules. The flag is 1 if the rules
// are compressed with S2. Version 1 has no flag, and its rules no bindings. A ChangeList has its ListChange in
// place of rules.
const changeVersion = 2

const (
	// Rules of more than compressAbove bytes are compressed, because posts wait while the log writes them.
	compressAbove = 64 << 10
	// maxRuleBytes is far above what a request can bring.
	maxRuleBytes = 256 << 20
)

// Action is what a change does. The values are stored.
type Action uint64

// Two requests can race to the log. So every consumer ignores a Put that would
// alter a stream's kind or enrichments, and any other change to a stream that is gone.
const (
	Put Action = iota + 1
	Delete
	ChangeRules
	ChangeList
)

// Change is a change to a stream or to its rules, as it is in the log.
type Change struct {
	Action Action
	// Name and Settings are for Put, and ID is for the other actions. A Delete with a Name keeps the stream's usage
	// under it. The Name of a ChangeList is the list's, and its ID may be Shared.
	Name     string
	Settings Settings
	ID       ID
	// Counts are on a Put that makes the successor of a stream whose usage is kept. They are that one's last.
	Counts []DayCount
	// UpdateOnly marks a Put for a stream that existed. It does nothing if a Delete has come first, as it lacks Counts.
	UpdateOnly bool
	rulefile.RuleChange
	// RegexSize is that of the added rules together. Few bytes of those can take long to compile.
	RegexSize int
	List      ListChange
	// Size is the bytes of a decoded change, without compression.
	Size int

	encodedRules      []byte
	compressed, bound bool
}

// storedSettings is the part of a change that is JSON.
type storedSettings struct {
	Settings
	Counts     []DayCount `json:"counts,omitempty"`
	RegexSize  int        `json:"regex_size,omitzero"`
	UpdateOnly bool       `json:"update_only,omitzero"`
}

// OnlyRemoves reports whether the change deletes a stream or a list, or deletes rules or items and adds none.
func (c *Change) OnlyRemoves() bool {
	if c.Action == ChangeList {
		return c.List.Action != ReplaceList && c.List.Action != PublishDraft && len(c.List.Add) == 0
	}
	return c.Action != Put && len(c.Add) == 0
}

// Event encodes the change.
func (c *Change) Event() (*eventlog.Event, error) {
	settings, err := json.Marshal(storedSettings{c.Settings, c.Counts, c.RegexSize, c.UpdateOnly})
	if err != nil {
		return nil, fmt.Errorf("encoding a stream's settings: %w", err)
	}
	body := pack.AppendUint([]byte{changeVersion}, c.Action)
	body = pack.AppendUint(body, c.ID)
	body = pack.AppendBytes(body, c.Name)
	body = pack.AppendBytes(body, settings)
	if rules := c.encodeRules(); len(rules) > compressAbove {
		body = append(body, 1)
		body = append(body, s2.Encode(nil, rules)...)
	} else {
		body = append(body, 0)
		body = append(body, rules...)
	}
	if c.OnlyRemoves() {
		return &eventlog.Event{Kind: Removed, Body: body}, nil
	}
	return &eventlog.Event{Kind: Changed, ID: eventID(c.ID), Body: body}, nil
}

// eventID names a stream to the sequencer.
func eventID(id ID) []byte { return pack.AppendUint(nil, id) }

func (c *Change) encodeRules() []byte {
	if c.Action == ChangeList {
		return c.List.encode()
	}
	data := pack.AppendUint(nil, len(c.Delete))
	for _, id := range c.Delete {
		data = pack.AppendBytes(data, id)
	}
	data = pack.AppendUint(data, len(c.Add))
	for _, r := range c.Add {
		data = pack.AppendBytes(data, r.ID)
		data = pack.AppendBytes(data, r.Value)
		data = pack.AppendBytes(data, r.Tag)
		data = pack.AppendBytes(data, r.Bindings)
	}
	return data
}

// DecodeChange reads the body of an event.
func DecodeChange(body []byte) (*Change, error) {
	c, err := DecodeChangeHead(body)
	if err == nil {
		err = c.DecodeRules()
	}
	return c, err
}

// DecodeChangeHead reads all of a change but its rules or items, which may be many and which few consumers need.
func DecodeChangeHead(body []byte) (*Change, error) {
	r := pack.NewVersionedReader(body, changeVersion)
	c := &Change{Action: Action(r.Uint()), ID: ID(r.Uint()), Name: r.Text()}
	settings := r.Bytes()
	c.compressed = r.Version() >= 2 && r.Uint() != 0
	c.bound = r.Version() >= 2
	c.encodedRules = r.Rest()
	c.Size = len(body)
	var stored storedSettings
	if err := cmp.Or(r.Err(), json.Unmarshal(settings, &stored)); err != nil {
		return nil, fmt.Errorf("reading a change to a stream: %w", err)
	}
	c.Settings = stored.Settings
	c.Counts = stored.Counts
	c.RegexSize = stored.RegexSize
	c.UpdateOnly = stored.UpdateOnly
	if c.compressed {
		size, err := s2.DecodedLen(c.encodedRules)
		if err != nil || size > maxRuleBytes {
			return nil, fmt.Errorf("reading a change to rules: %w", pack.ErrDamaged)
		}
		c.Size += size - len(c.encodedRules)
	}
	return c, nil
}

// DecodeRules reads what DecodeChangeHead left out.
func (c *Change) DecodeRules() error {
	data := c.encodedRules
	if c.compressed {
		var err error
		if data, err = s2.Decode(nil, data); err != nil {
			return fmt.Errorf("reading a change to rules: %w", err)
		}
	}
	if c.Action == ChangeList {
		return c.List.decode(data)
	}
	r := pack.NewReader(data)
	for range r.Count() {
		c.Delete = append(c.Delete, r.Text())
	}
	for range r.Count() {
		added := rulefile.Rule{ID: r.Text(), Value: r.Text(), Tag: r.Text()}
		if c.bound {
			added.Bindings = r.Text()
		}
		c.Add = append(c.Add, added)
	}
	if err := r.Err(); err != nil {
		return fmt.Errorf("reading a change to rules: %w", err)
	}
	return nil
}
