package screen

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/base/notify"
	"github.com/millrace/millrace/internal/notification"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/internal/store/reactions"
)

// parts is a set of the parts of a screen.
type parts = uint32

const (
	postsPart parts = 1 << iota
	notificationsPart
	allParts = postsPart | notificationsPart
)

// subject is the hash of a post's id or a user's name. Two that collide cost a screen a read, and nothing else.
type subject = uint32

func subjectOf(name string) subject { return poststore.HashOfAddressee(name) }

// watcher is a screen's side of the watchers.
type watcher struct {
	stale atomic.Uint32
	wake  notify.Notifier
	// The subjects are in order.
	posts, names []subject
}

func (w *watcher) mark(stale parts) {
	w.stale.Or(stale)
	w.wake.Notify()
}

type index map[subject][]*watcher

// replace moves a watcher from some subjects to others, and reports whether any is new.
func (ix index) replace(w *watcher, old, now []subject) (added bool) {
	for _, s := range old {
		if _, kept := slices.BinarySearch(now, s); kept {
			continue
		}
		ix[s] = slices.DeleteFunc(ix[s], func(other *watcher) bool { return other == w })
		if len(ix[s]) == 0 {
			delete(ix, s)
		}
	}
	for _, s := range now {
		if _, had := slices.BinarySearch(old, s); !had {
			ix[s] = append(ix[s], w)
			added = true
		}
	}
	return added
}

func (ix index) mark(s subject, stale parts) {
	for _, w := range ix[s] {
		w.mark(stale)
	}
}

func (ix index) markNamed(names []string, stale parts) {
	for _, name := range names {
		ix.mark(subjectOf(name), stale)
	}
}

// watchers finds the screens that an invalidation concerns.
type watchers struct {
	// invalidations counts them, so that a screen can tell whether any came while it read.
	invalidations atomic.Uint64

	mu           sync.Mutex
	all          map[*watcher]bool
	posts, names index
	// wakingAll is set while a wake of every screen is due, and wokeAll is when the last was.
	wakingAll bool
	wokeAll   time.Time
}

// add returns a new watcher, or nil if there are most already.
func (ws *watchers) add(most int) *watcher {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if len(ws.all) >= most {
		return nil
	}
	w := &watcher{wake: notify.NewNotifier()}
	ws.all[w] = true
	return w
}

func (ws *watchers) remove(w *watcher) {
	ws.watch(w, nil, nil, 0)
	ws.mu.Lock()
	defer ws.mu.Unlock()
	delete(ws.all, w)
}

// watch replaces a watcher's subjects by those of a read that began after so many invalidations. If one has come since,
// a new subject may have missed it.
func (ws *watchers) watch(w *watcher, posts, names []subject, readAfter uint64) {
	slices.Sort(posts)
	slices.Sort(names)
	posts = slices.Compact(posts)
	names = slices.Compact(names)
	ws.mu.Lock()
	defer ws.mu.Unlock()
	missed := ws.invalidations.Load() != readAfter
	if ws.posts.replace(w, w.posts, posts) && missed {
		w.mark(postsPart)
	}
	if ws.names.replace(w, w.names, names) && missed {
		w.mark(notificationsPart)
	}
	w.posts = posts
	w.names = names
}

func (ws *watchers) invalidate(stale projection.Invalidations) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.invalidations.Add(1)
	if len(ws.all) == 0 {
		return
	}
	for topic, names := range stale {
		switch topic {
		case projection.Everything, poststore.RecountTopic, sightTopic:
			ws.markAll()
		case poststore.PostsTopic, poststore.ActsTopic, reactions.CountsTopic, hidingsTopic:
			ws.posts.markNamed(names, postsPart)
		case reactions.OwnTopic:
			ws.names.markNamed(names, postsPart)
		case graph.RelationsTopic:
			ws.names.markNamed(names, allParts)
		case reactions.ReceivedTopic, graph.RequestsTopic, graph.ProfilesTopic, notification.MarkersTopic:
			ws.names.markNamed(names, notificationsPart)
		case graph.FollowersTopic:
			for _, feed := range names {
				ws.names.mark(subjectOf(poststore.Feed(feed).Name()), notificationsPart)
			}
		case poststore.AddresseesTopic:
			for _, run := range names {
				for s := range poststore.AddresseesIn(run) {
					ws.names.mark(s, notificationsPart)
				}
			}
		}
	}
}

// restPerScreen spaces the wakes of all screens. A firehose hides some user all the time.
const restPerScreen = time.Millisecond

func (ws *watchers) markAll() {
	for w := range ws.all {
		w.stale.Or(allParts)
	}
	if ws.wakingAll {
		return
	}
	ws.wakingAll = true
	time.AfterFunc(time.Duration(len(ws.all))*restPerScreen-time.Since(ws.wokeAll), func() {
		ws.mu.Lock()
		defer ws.mu.Unlock()
		ws.wakingAll = false
		ws.wokeAll = time.Now()
		for w := range ws.all {
			w.wake.Notify()
		}
	})
}
