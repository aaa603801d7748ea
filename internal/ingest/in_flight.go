package ingest

import (
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
)

// inFlight finds the posts of a bulk request that are not yet in the log. It indexes them only when it is asked. A nil
// one has none.
type inFlight struct {
	bulk *bulk
	// posts are in the order of their lines. The first indexed of them are in the maps.
	posts   []postInFlight
	indexed int
	byID    map[string]targetPost
	reposts map[repostKey]string
}

type postInFlight struct {
	id string
	targetPost
	line int
}

type repostKey struct{ author, original string }

func (f *inFlight) add(line int, id string, h *poststore.Header) {
	f.posts = append(f.posts, postInFlight{id, targetPostOf(h), line})
}

// dropThrough forgets the posts up to a line, which the log now has.
func (f *inFlight) dropThrough(line int) {
	count := 0
	for count < len(f.posts) && f.posts[count].line <= line {
		count++
	}
	for _, p := range f.posts[:min(count, f.indexed)] {
		delete(f.byID, p.id)
		if key := (repostKey{p.author, p.original.ID}); p.original.ID != "" && f.reposts[key] == p.id {
			delete(f.reposts, key)
		}
	}
	left := copy(f.posts, f.posts[count:])
	clear(f.posts[left:])
	f.posts = f.posts[:left]
	f.indexed = max(0, f.indexed-count)
}

func (f *inFlight) index() {
	if f.byID == nil {
		f.byID = map[string]targetPost{}
		f.reposts = map[repostKey]string{}
	}
	for _, p := range f.posts[f.indexed:] {
		f.byID[p.id] = p.targetPost
		if p.original.ID != "" && !p.original.Refused {
			f.reposts[repostKey{p.author, p.original.ID}] = p.id
		}
	}
	f.indexed = len(f.posts)
}

func (f *inFlight) post(id string) (p targetPost, found bool) {
	if f == nil {
		return p, false
	}
	f.index()
	p, found = f.byID[id]
	return p, found
}

// repost returns the id of an author's latest repost of a post that was not refused.
func (f *inFlight) repost(author, original string) string {
	if f == nil {
		return ""
	}
	f.index()
	return f.reposts[repostKey{author, original}]
}

// deletes reports whether a post's tombstone is in flight.
func (f *inFlight) deletes(id string) bool {
	if f == nil {
		return false
	}
	_, isPending := f.bulk.pendingAliases[subject("gone", eventlog.PostDeleted, id)]
	return isPending
}
