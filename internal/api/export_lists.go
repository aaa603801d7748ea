package api

import (
	"context"

	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/stream"
	"github.com/millrace/millrace/internal/stream/catalog"
)

// listExport writes the lists in an export of rules.
type listExport struct {
	streams *catalog.Manager
	emit    func([]byte) error
	written map[catalog.ListName]bool
}

// writeAll writes an owner's lists, each in as many lines as it takes. streamName is empty for the shared ones.
func (e *listExport) writeAll(ctx context.Context, owner stream.ID, streamName string) error {
	for after := ""; ; {
		lists, err := e.streams.Lists(ctx, owner, after, exportStep)
		if err != nil || len(lists) == 0 {
			return err
		}
		for i := range lists {
			l := &lists[i]
			name := catalog.ListName{Stream: streamName, List: l.Name}
			err := e.streams.EachItemStep(ctx, l, l.Changed, func(items []string) error { return e.write(name, items) })
			if err != nil {
				return err
			}
			if err := e.ensure(streamName, l.Name); err != nil {
				return err
			}
			after = l.Name
		}
	}
}

func (e *listExport) write(name catalog.ListName, items []string) error {
	e.written[name] = true
	return e.emit(rulefile.AppendListLine(nil, name.Stream, name.List, items))
}

// ensure writes as empty any of the lists that has not been written.
func (e *listExport) ensure(streamName string, lists ...string) error {
	for _, list := range lists {
		if name := (catalog.ListName{Stream: streamName, List: list}); !e.written[name] {
			if err := e.write(name, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// ensureListsOf writes as empty the deleted lists that a rule names. The rule could not be imported without them.
func (e *listExport) ensureListsOf(streamName string, r rulefile.Rule) error {
	bindings, err := stream.BindingsOf(r)
	if err != nil {
		return err
	}
	if err := e.ensure("", bindings.SharedLists...); err != nil {
		return err
	}
	return e.ensure(streamName, bindings.OwnLists...)
}
