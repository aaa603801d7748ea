package native

import (
	"slices"

	"github.com/millrace/millrace/internal/codec/input"
)

// listSpace is memory for the lists of one post at a time. Its zero value has none, so each list gets its own.
type listSpace[T any] struct {
	all []T
	// free is empty, and has the room that no list has taken.
	free []T
}

// reuse takes back what the last post's lists had.
func (s *listSpace[T]) reuse() {
	const room = 32
	if s.all == nil {
		s.all = make([]T, 0, room)
	}
	s.free = s.all
}

func (s *listSpace[T]) read(in *input.Scanner, element func() T) []T {
	if s.free == nil {
		return input.List(in, element)
	}
	list := input.ListIn(in, s.free, element)
	taken := min(len(list), cap(s.free))
	s.free = s.free[taken:taken]
	return slices.Clip(list)
}
