package eventlog

import (
	"github.com/cespare/xxhash/v2"

	"github.com/millrace/millrace/internal/base/pack"
)

// ruleChanges holds the position of the last change to each stream's rules, or a later one. Streams share its entries by
// hash, which bounds it, and at worst makes a backfill look for a batch again.
type ruleChanges [4096]Position

func (c *ruleChanges) of(stream []byte) *Position { return &c[xxhash.Sum64(stream)%uint64(len(c))] }

// assumeAt stands in for the changes that another writer has logged.
func (c *ruleChanges) assumeAt(p Position) {
	for i := range c {
		c[i] = p
	}
}

// UnlessRulesChanged makes an event of kind BackfillAdvanced conditional. Its batch is left out if the log has, after a
// position, an event of a kind with [KindSpec.ChangesRules] whose ID is stream.
func (e *Event) UnlessRulesChanged(stream []byte, after Position) {
	e.Meta = pack.AppendUint(pack.AppendBytes(nil, stream), after)
}

// overtaken notes an encoded event if it changes rules, and reports whether it is one whose condition has failed.
func (s *Sequencer) overtaken(event []byte) bool {
	kind := Kind(event[0])
	if kind != BackfillAdvanced && !s.log.kinds.changeRules.has(kind) {
		return false
	}
	var e Event
	e.read(new(pack.NewReader(event)))
	if kind != BackfillAdvanced {
		*s.ruleChanges.of(e.ID) = s.log.Head() + 1 // no condition can name a position in the frame that is being made
		return false
	}
	condition := pack.NewReader(e.Meta)
	return len(e.Meta) > 0 && *s.ruleChanges.of(condition.Bytes()) > Position(condition.Uint())
}
