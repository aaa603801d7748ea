package screen

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/feeds"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/reactions"
	"github.com/millrace/millrace/internal/timeline"
)

// A gap that is longer than this, or has more removals, is not replayed. Loading the screen again costs less.
const (
	maxGapEvents   = 100_000
	maxGapRemovals = 1000
)

// gap is what the log says of the time for which a screen was away.
type gap struct {
	// isUnknown is set if the log cannot tell which posts have left the screen.
	isUnknown bool
	// edited and counted hold the posts whose content and whose counts may differ.
	edited, counted map[subject]bool
	allCounted      bool
	// removed were deleted or hidden.
	removed []poststore.Stored
}

// readGap reads the log from the screen's cursor on. A screen that does not resume has no gap.
func (sc *Screen) readGap(ctx context.Context) (*gap, error) {
	g := &gap{edited: map[subject]bool{}, counted: map[subject]bool{}}
	if !sc.request.Resumes {
		return g, nil
	}
	log := sc.service.Log
	at, err := log.Since(ctx, time.UnixMilli(sc.at.UnixMilli()))
	if floor := log.Floor(); at <= floor && !(eventlog.Start{Floor: floor}).Whole() {
		err = eventlog.ErrPurged
	}
	for head, read := log.Head(), 0; err == nil && at < head && !g.isUnknown; {
		var f *eventlog.Frame
		if f, err = log.After(ctx, at); err != nil {
			break
		}
		for e := range eventlog.Events(f) {
			if e.Key > sc.at && err == nil && !g.isUnknown {
				err = sc.note(ctx, g, e)
				read++
			}
		}
		at = f.End()
		g.isUnknown = g.isUnknown || read > maxGapEvents || len(g.removed) > maxGapRemovals
	}
	if errors.Is(err, eventlog.ErrPurged) {
		g.isUnknown = true
		return g, nil
	}
	return g, err
}

func (sc *Screen) note(ctx context.Context, g *gap, e *eventlog.Event) (err error) {
	var p poststore.Stored
	switch kind := e.Kind; {
	case kind.HasPost(), kind == eventlog.PostDeleted && len(e.Header) > 0:
		p.Header, err = poststore.DecodeHeader(e.Header)
	case kind == eventlog.PostHidden, kind == eventlog.PostUnhidden:
		p, err = sc.service.Posts.FindHeader(ctx, string(e.ID))
	case kind == reactions.Reacted, kind == reactions.Unreacted:
		g.counted[subjectOf(string(e.ID))] = true
		return nil
	case kind == reactions.Retracted:
		g.allCounted = true
		return nil
	case kind == graph.RelationChanged:
		c, err := graph.DecodeChange(e)
		user := sc.request.User
		g.isUnknown = c.Owner == user || c.Kind == graph.Block && c.Target == poststore.UserFeed(user)
		return err
	default:
		g.isUnknown = kind.IsNotice() || kind == feeds.Declared || kind == feeds.Cleared
		return nil
	}
	p.ID = string(e.ID)
	if e.Kind != eventlog.PostCreated {
		g.edited[subjectOf(p.ID)] = true
	}
	for _, target := range p.Targets {
		if target.ID != "" {
			g.counted[subjectOf(target.ID)] = true
		}
	}
	if e.Kind == eventlog.PostDeleted || e.Kind == eventlog.PostHidden {
		g.removed = append(g.removed, p)
	}
	return err
}

// fillGap adds the events for what happened in a gap to the posts that the screen had.
func (sc *Screen) fillGap(ctx context.Context, g *gap) error {
	viewer, err := sc.service.Timelines.Viewer(ctx, sc.request.User)
	if err != nil {
		return err
	}
	gone := slices.Clone(sc.request.Posts)
	for i := range g.removed {
		id, err := sc.shownFor(ctx, viewer, &g.removed[i])
		if err != nil {
			return err
		}
		gone = append(gone, id)
	}
	slices.Sort(gone)
	for _, id := range slices.Compact(gone) {
		if _, isShown := sc.posts[id]; !isShown && id != "" {
			sc.add(Event{Type: Delete, ID: id})
		}
	}
	items, _, err := sc.readPosts(ctx)
	for i := range items {
		item := &items[i]
		own := subjectOf(item.ID)
		shown := sc.posts[item.ID]
		if g.edited[own] || g.edited[shown.parent] || g.edited[shown.quoted] {
			sc.addChange(Edit, item)
		} else if g.allCounted || g.counted[own] {
			sc.addChange(Counts, item)
		}
	}
	return err
}

// shownFor returns the id of the item that a removed post or repost may have put in the home, or nothing. So a screen
// learns no id that was never for it.
func (sc *Screen) shownFor(ctx context.Context, viewer *timeline.Viewer, p *poststore.Stored) (string, error) {
	// Without its id, only its audience is asked about.
	wasVisible, err := viewer.MaySee(ctx, "", &p.Header)
	if err != nil || !wasVisible {
		return "", err
	}
	home := viewer.HomeFeeds()
	isListed := slices.ContainsFunc(p.Places(), func(feed poststore.Feed) bool { return slices.Contains(home, feed) })
	switch {
	case isListed && p.RepostOf != "":
		return p.RepostOf, nil
	case isListed:
		return p.ID, nil
	}
	shares, err := sc.service.Posts.SharesIn(ctx, p.ID, home)
	if len(shares) == 0 {
		return "", err
	}
	return p.ID, nil
}
