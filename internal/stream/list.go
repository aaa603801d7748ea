package stream

import (
	"fmt"
	"iter"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/rule"
)

// Shared stands in place of a stream's id for the lists that belong to no stream.
const Shared ID = 0

// ListAction is what a change does to a list. The values are stored.
type ListAction uint64

// An EditList makes the list if there is none. It removes before it adds.
//
// Posts wait while an event is written and indexed, so a long replacement is a draft, which is built beside the list by
// many small ExtendDraft and put in its place by a PublishDraft. A list has one draft: a new one ends the last, and
// what still comes for that is ignored.
const (
	ReplaceList ListAction = iota + 1
	EditList
	DeleteList
	ExtendDraft
	PublishDraft
	DropDraft
)

// ListChange is a change to a list, as it is in the log. Add and Remove are sorted and distinct, and share no item.
type ListChange struct {
	Action      ListAction
	Add, Remove []string
	// Draft is the position of the draft's first event, and zero in that one. Each later one has later items.
	Draft eventlog.Position
}

// IsOfDraft reports whether the change is a step in a long replacement.
func (c *ListChange) IsOfDraft() bool { return c.Action >= ExtendDraft }

func (c *ListChange) encode() []byte {
	data := pack.AppendUint(nil, c.Action)
	if c.IsOfDraft() {
		data = pack.AppendUint(data, c.Draft)
	}
	for _, items := range [...][]string{c.Add, c.Remove} {
		data = pack.AppendUint(data, len(items))
		for _, item := range items {
			data = pack.AppendBytes(data, item)
		}
	}
	return data
}

func (c *ListChange) decode(data []byte) error {
	r := pack.NewReader(data)
	*c = ListChange{Action: ListAction(r.Uint())}
	if c.IsOfDraft() {
		c.Draft = eventlog.Position(r.Uint())
	}
	for _, items := range [...]*[]string{&c.Add, &c.Remove} {
		for range r.Count() {
			*items = append(*items, r.Text())
		}
	}
	if err := r.Err(); err != nil {
		return fmt.Errorf("reading a change to a list: %w", err)
	}
	return nil
}

// InSteps divides items into runs of about so many bytes. An item counts for some more than its own, as even a short
// one takes time to index.
func InSteps(items []string, bytes int) iter.Seq[[]string] {
	const itemOverhead = 16
	return func(yield func([]string) bool) {
		start, size := 0, 0
		for i, item := range items {
			size += len(item) + itemOverhead
			if size < bytes && i < len(items)-1 {
				continue
			}
			if !yield(items[start : i+1]) {
				return
			}
			start = i + 1
			size = 0
		}
	}
}

// CheckListName refuses what cannot be a list's name.
func CheckListName(name string) error {
	if !rule.IsListName(name) {
		return fault.New(fault.Invalid, "invalid_list",
			"%.40q cannot name a list. Use up to 128 letters, digits and _ . -, starting with a letter or digit.", name)
	}
	return nil
}

// Bindings say what the names in a rule stood for when it was added. Their JSON form is stored with the rule.
type Bindings struct {
	// OwnLists are its stream's, and SharedLists are the server's.
	OwnLists    []string `json:"own_lists,omitempty"`
	SharedLists []string `json:"shared_lists,omitempty"`
	// DIDs are by Bluesky handle.
	DIDs map[string]string `json:"dids,omitempty"`
}

// Encode returns the stored form, which is empty if nothing is bound.
func (b *Bindings) Encode() string {
	if len(b.OwnLists)+len(b.SharedLists)+len(b.DIDs) == 0 {
		return ""
	}
	data, _ := json.Marshal(b, json.Deterministic(true)) // its strings are all ASCII
	return string(data)
}

// BindingsOf reads those of a stored rule.
func BindingsOf(r rulefile.Rule) (b Bindings, err error) {
	if r.Bindings != "" {
		err = json.Unmarshal([]byte(r.Bindings), &b)
	}
	return b, err
}

// OwnerOf returns whose list a name stands for, in a rule of the given stream.
func (b *Bindings) OwnerOf(list string, of ID) ID {
	if _, isShared := slices.BinarySearch(b.SharedLists, list); isShared {
		return Shared
	}
	return of
}

// ParseStored parses a stored rule, and gives it its DIDs. It is yet to be given its lists.
func ParseStored(r rulefile.Rule) (*rule.Rule, Bindings, error) {
	b, err := BindingsOf(r)
	if err != nil {
		return nil, b, err
	}
	parsed, err := rule.ParseStored(r.Value)
	if err == nil && len(b.DIDs) > 0 {
		parsed = parsed.WithDIDs(b.DIDs)
	}
	return parsed, b, err
}
