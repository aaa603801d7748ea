package timeline

import (
	"slices"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/timeline/ranking"
)

// ReplyOrder is that of the replies to each post in a thread. Cursors carry the values.
type ReplyOrder uint8

// The orders. Top gives the replies that have drawn the most first, and then all the others from the oldest.
const (
	Oldest ReplyOrder = iota
	Newest
	Top
)

// ReplyCursor is a place in the replies to one post. With only an order, it is their start.
type ReplyCursor struct {
	Order ReplyOrder
	// Started is set once Best has been chosen. It then stays the same, so that paging repeats and skips nothing.
	Started bool
	// Best are the keys that come first, of which Taken have been given.
	Best  []eventlog.SortKey
	Taken int
	// Past is the last key that was examined after those, or zero.
	Past eventlog.SortKey
}

// LastKey returns the latest key in the cursor, or zero.
func (c *ReplyCursor) LastKey() eventlog.SortKey {
	return slices.Max(append(slices.Clip(c.Best), c.Past))
}

// Append appends what [ParseReplyCursor] reads, which is at most 2,000 bytes.
func (c *ReplyCursor) Append(dst []byte) []byte {
	dst = pack.AppendUint(dst, int(c.Order))
	if !c.Started {
		return dst
	}
	dst = pack.AppendUint(dst, c.Taken)
	dst = pack.AppendUint(dst, uint64(c.Past))
	for _, key := range c.Best {
		dst = pack.AppendUint(dst, uint64(key))
	}
	return dst
}

// ParseReplyCursor reports false for bytes that no cursor could have given.
func ParseReplyCursor(data []byte) (c ReplyCursor, ok bool) {
	r := pack.NewReader(data)
	order := r.Uint()
	c.Order = ReplyOrder(order)
	if c.Started = len(r.Rest()) > 0; c.Started {
		c.Taken = int(min(r.Uint(), ranking.MaxKept+1))
		c.Past = eventlog.SortKey(r.Uint())
	}
	for len(r.Rest()) > 0 && r.Err() == nil && len(c.Best) < ranking.MaxKept {
		c.Best = append(c.Best, eventlog.SortKey(r.Uint()))
	}
	invalid := func(key eventlog.SortKey) bool { return key < 0 || key == eventlog.MaxKey }
	isWhole := r.Err() == nil && len(r.Rest()) == 0 && order <= uint64(Top)
	return c, isWhole && c.Taken <= len(c.Best) && !invalid(c.Past) && !slices.ContainsFunc(c.Best, invalid)
}
