package poststore

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/eventlog"
)

const pastFilingVersion = 1

// FilingInPast returns the event that files a post in a feed at the post's own key. floor is the key at which the feed
// was last emptied, or zero: the post shows there even if it is older than that.
func FilingInPast(id []byte, feed string, floor eventlog.SortKey) *eventlog.Event {
	body := pack.AppendUint([]byte{pastFilingVersion}, uint64(floor))
	return &eventlog.Event{Kind: PostFiledInPast, ID: id, Body: pack.AppendBytes(body, feed)}
}

func (w *writer) fileInPast(ctx context.Context, e *eventlog.Event) error {
	body := pack.NewVersionedReader(e.Body, pastFilingVersion)
	floor := eventlog.SortKey(body.Uint())
	name := body.Text()
	if body.Err() != nil {
		return fmt.Errorf("reading a filing: %w", body.Err())
	}
	filed, err := w.find(ctx, string(e.ID))
	if err != nil || filed == nil {
		return err
	}
	earlier, err := w.attachedTo(ctx, filed.ID)
	if err != nil {
		return err
	}
	feed := NamedFeed(name)
	backdated := BackdatedFeed(name, floor)
	for _, r := range earlier {
		if r.kind != filingRecord || r.feeds[0] != feed {
			continue
		}
		if r.Key >= floor || slices.Contains(r.Backdated, backdated) {
			return nil
		}
		w.drop(r) // it went when the feed was emptied
	}
	r := newFiling(filed, Entry{feed, filed.Key})
	if r.Key < floor {
		r.Backdated = []Feed{backdated}
		r.packed = r.Append(nil)
	}
	w.add(r)
	w.announce(r)
	if r.RepostOf == "" {
		return nil
	}
	return w.pointAt(ctx, r.RepostOf, []*record{r}) // a repost may be older than its post
}
