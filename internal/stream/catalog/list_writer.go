package catalog

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/stream"
)

// All streams' posts wait while the log writes a change and while the matcher indexes it. So a long change to a list
// goes in parts, each of which takes some milliseconds, and the next is sent when the matcher has had the last.
const (
	listPartBytes = 64 << 10
	// longestPartWait keeps a matcher that is behind for other reasons from holding up the change for long.
	longestPartWait = 100 * time.Millisecond
)

// listWriter logs the changes to one list.
type listWriter struct {
	*Manager
	name  ListName
	owner stream.ID
}

func (m *Manager) writeList(ctx context.Context, name ListName, owner stream.ID, change stream.ListChange) error {
	w := listWriter{m, name, owner}
	removals := slices.Collect(stream.InSteps(change.Remove, listPartBytes))
	additions := slices.Collect(stream.InSteps(change.Add, listPartBytes))
	switch {
	case len(removals) <= 1 && len(additions) <= 1:
		_, err := w.finish(ctx, change)
		return err
	case change.Action == stream.ReplaceList:
		return w.replace(ctx, additions)
	}
	var parts []stream.ListChange
	for _, items := range removals {
		parts = append(parts, stream.ListChange{Action: stream.EditList, Remove: items})
	}
	for _, items := range additions {
		parts = append(parts, stream.ListChange{Action: stream.EditList, Add: items})
	}
	for _, part := range parts[:len(parts)-1] {
		if _, err := w.send(ctx, part); err != nil {
			return err
		}
	}
	_, err := w.finish(ctx, parts[len(parts)-1])
	return err
}

// replace builds a draft, and publishes it.
func (w listWriter) replace(ctx context.Context, parts [][]string) error {
	var draft eventlog.Position
	for _, items := range parts {
		position, err := w.send(ctx, stream.ListChange{Action: stream.ExtendDraft, Draft: draft, Add: items})
		if err != nil {
			w.drop(ctx, draft)
			return err
		}
		draft = cmp.Or(draft, position)
	}
	position, err := w.finish(ctx, stream.ListChange{Action: stream.PublishDraft, Draft: draft})
	if err != nil {
		w.drop(ctx, draft)
		return err
	}
	published, err := w.ListAt(ctx, w.owner, w.name.List, position)
	if err == nil && (published == nil || published.ID != draft) {
		return fault.New(fault.Busy, "overloaded", "Another request is replacing this list. Send this again when it is done.")
	}
	return err
}

// drop frees a draft that will not be finished. If it cannot, the list's next draft does.
func (w listWriter) drop(ctx context.Context, draft eventlog.Position) {
	if draft != 0 {
		_, _ = w.send(ctx, stream.ListChange{Action: stream.DropDraft, Draft: draft})
	}
}

func (w listWriter) change(c stream.ListChange) *stream.Change {
	return &stream.Change{Action: stream.ChangeList, ID: w.owner, Name: w.name.List, List: c}
}

// send logs a part that is not the last.
func (w listWriter) send(ctx context.Context, c stream.ListChange) (eventlog.Position, error) {
	position, err := w.log(ctx, w.change(c))
	if err != nil {
		return 0, err
	}
	briefly, cancel := context.WithTimeout(ctx, longestPartWait)
	defer cancel()
	_ = w.AwaitMatched(briefly, position) // it only sets the pace
	return position, nil
}

// finish logs the last part. It waits for the store even after a removal, since searches on every node read lists from
// there.
func (w listWriter) finish(ctx context.Context, c stream.ListChange) (eventlog.Position, error) {
	position, err := w.write(ctx, w.name.Stream, w.change(c))
	if err != nil {
		return 0, err
	}
	return position, w.stage.Sync(ctx, position)
}
