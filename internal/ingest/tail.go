package ingest

import (
	"context"
	"hash/maphash"
	"slices"
	"sync"

	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/projection"
)

// logTail finds the posts that have been acknowledged and are not yet stored. It indexes the log only when it is asked,
// so posts that refer to no other cost it nothing. It goes on knowing their authors for a while.
type logTail struct {
	log   *eventlog.Log
	stage *projection.Stage
	seed  maphash.Seed

	mu      sync.Mutex
	indexed eventlog.Position
	// runs are oldest first. Each is dropped whole once the store has passed it.
	runs    []tailRun
	authors recentAuthors
}

type tailRun struct {
	// positions holds each post under the hash of its id, and a repost also under that of its author and original.
	positions map[uint64]eventlog.Position
	end       eventlog.Position
}

const tailRunEntries = 1 << 15

// knownPost is a post without its body. Its id is empty if there is none.
type knownPost struct {
	id string
	poststore.Header
}

func (t *logTail) repostHash(author, original string) uint64 {
	return maphash.Comparable(t.seed, [2]string{author, original})
}

// post returns the post with an id.
func (t *logTail) post(ctx context.Context, id string) (knownPost, error) {
	found, err := t.find(ctx, maphash.String(t.seed, id))
	if found.id != id {
		return knownPost{}, err
	}
	return found, err
}

// repost returns the id of an author's latest repost of a post that was not refused.
func (t *logTail) repost(ctx context.Context, author, original string) (string, error) {
	found, err := t.find(ctx, t.repostHash(author, original))
	if found.Author != author || found.RepostOf != original {
		return "", err
	}
	return found.id, err
}

// recentAuthor returns the author of a post that is no repost and was to be stored for good, if that is in memory.
func (t *logTail) recentAuthor(id string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.authors.find(maphash.String(t.seed, id), id)
}

// rememberAuthor makes a post recent again.
func (t *logTail) rememberAuthor(id, author string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.authors.add(maphash.String(t.seed, id), []byte(id), []byte(author))
}

func (t *logTail) find(ctx context.Context, hash uint64) (knownPost, error) {
	position, err := t.positionOf(ctx, hash)
	if err != nil || position == 0 {
		return knownPost{}, err
	}
	frame, err := t.log.After(ctx, position-1)
	if position <= t.stage.Position() {
		return knownPost{}, nil // the store has it, and the log need not
	}
	if err != nil {
		return knownPost{}, err
	}
	var e eventlog.Event
	frame.Read(position, &e)
	header, err := poststore.DecodeHeader(e.Header)
	return knownPost{string(e.ID), header}, err
}

func (t *logTail) positionOf(ctx context.Context, hash uint64) (eventlog.Position, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	stored := t.stage.Position()
	t.runs = slices.DeleteFunc(t.runs, func(run tailRun) bool { return run.end <= stored })
	for t.indexed = max(t.indexed, stored); t.indexed < t.log.Head(); {
		frame, err := t.log.After(ctx, t.indexed)
		if stored = t.stage.Position(); err != nil && stored > t.indexed {
			t.indexed = stored // the store has it, and the log need not
			continue
		}
		if err != nil {
			return 0, err
		}
		if err := t.index(frame); err != nil {
			return 0, err
		}
		t.indexed = frame.End()
	}
	for _, run := range slices.Backward(t.runs) {
		if position, found := run.positions[hash]; found {
			return position, nil
		}
	}
	return 0, nil
}

func (t *logTail) index(frame *eventlog.Frame) error {
	if len(t.runs) == 0 || len(t.runs[len(t.runs)-1].positions) >= tailRunEntries {
		t.runs = append(t.runs, tailRun{positions: map[uint64]eventlog.Position{}})
	}
	run := &t.runs[len(t.runs)-1]
	run.end = frame.End()
	for e := range eventlog.Events(frame) {
		if !e.Kind.HasPost() {
			continue
		}
		hash := maphash.Bytes(t.seed, e.ID)
		t.authors.prefetch(hash)
		run.positions[hash] = e.Position
		if author := poststore.LastingAuthor(e.Header); author != nil && e.Kind == eventlog.PostCreated {
			t.authors.add(hash, e.ID, author)
			continue // it is no repost
		}
		if !poststore.IsRepost(e.Header) {
			continue
		}
		header, err := poststore.DecodeHeader(e.Header)
		if err != nil {
			return err
		}
		if !header.Targets[poststore.Repost].Refused {
			run.positions[t.repostHash(header.Author, header.RepostOf)] = e.Position
		}
	}
	return nil
}
