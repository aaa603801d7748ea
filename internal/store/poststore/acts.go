package poststore

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/store/projection"
	"github.com/millrace/millrace/post"
)

// An act is a reply, a repost or a quote, and its target is the post that it is aimed at. The acts on a target are a
// feed, and their number is that of its postings. No counter is stored, so none can drift.

// ActKind says what an act is. The values are stored, and are in the order of [post.Post.Refs].
type ActKind uint8

// The kinds of act, and how many there are.
const (
	Reply ActKind = iota
	Repost
	Quote
	ActKinds
)

func (k ActKind) String() string { return [...]string{"reply", "repost", "quote"}[k] }

// Target is the post that an act is aimed at. Its ID is empty if there is no such act.
type Target struct {
	ID string
	// Author is empty if the post was not known when the act came.
	Author string
	// Refused marks an act that would have been refused had it come alone: its author was blocked, or had reposted the
	// post already. It is stored as a post, but is in no [ActFeed].
	Refused bool
}

// What acts invalidate.
const (
	// ActsTopic names, by id, the posts that gained or lost an act, or one of whose acts was hidden or shown.
	ActsTopic projection.Topic = "posts.acts"
	// RecountTopic has one name, the empty one. It means that the acts of any post may count differently.
	RecountTopic projection.Topic = "posts.recount"
)

// firstActFeed is the kind of the feeds of replies. Those of reposts and quotes follow it.
const firstActFeed FeedKind = 'p'

// ActFeed holds the acts of one kind on a post. That of replies also holds the stubs of deleted ones.
func ActFeed(kind ActKind, target string) Feed {
	return Feed(string(firstActFeed+FeedKind(kind)) + target)
}

// ActKind reports whether the feed is an [ActFeed], and of which kind. The feed may be empty.
func (f Feed) ActKind() (kind ActKind, ok bool) {
	if f == "" || !f.Kind().holdsActs() {
		return 0, false
	}
	return ActKind(f.Kind() - firstActFeed), true
}

func (k FeedKind) holdsActs() bool { return k >= firstActFeed && k < firstActFeed+FeedKind(ActKinds) }

// appendActTerm keeps letter case and the whole hash, because nothing confirms a count.
func appendActTerm(dst []byte, kind FeedKind, target string) []byte {
	return binary.BigEndian.AppendUint64(append(dst, byte(kind)), xxhash.Sum64String(target))
}

// IsAct reports whether the post is a reply, a repost or a quote.
func (h *Header) IsAct() bool {
	return h.Targets[Reply].ID != "" || h.Targets[Repost].ID != "" || h.Targets[Quote].ID != ""
}

// setTargets names the targets of a post, once RepostOf is set. A network may give a repost the references of its
// original, so a repost is no other act.
func (h *Header) setTargets(p *post.Post) {
	h.lacksTargets = false
	if h.RepostOf != "" {
		h.Targets[Repost].ID = h.RepostOf
		return
	}
	for kind, ref := range p.Refs() {
		if ref != nil && ref.ID != p.ID && ActKind(kind) != Repost {
			h.Targets[kind].ID = ref.ID
		}
	}
}

func (h *Header) appendTargets(dst []byte) []byte {
	for kind, target := range h.Targets {
		if ActKind(kind) != Repost {
			dst = pack.AppendBytes(dst, target.ID)
		}
		dst = pack.AppendBytes(dst, target.Author)
		if target.Refused {
			dst = append(dst, 1)
		} else {
			dst = append(dst, 0)
		}
	}
	return dst
}

func (h *Header) readTargets(r *pack.Reader) {
	for kind := range h.Targets {
		target := &h.Targets[kind]
		if ActKind(kind) != Repost {
			target.ID = r.Text()
		}
		target.Author = r.Text()
		target.Refused = r.Uint() != 0
		if target.ID == "" {
			*target = Target{}
		}
	}
}

// recoverTargets completes a header of version 1 from the post's body, if that is at hand.
func (s *Stored) recoverTargets() (recovered bool) {
	if !s.lacksTargets || len(s.Body) == 0 {
		return false
	}
	var p post.Post
	if s.Reply || bytes.Contains(s.Body, []byte(`"quote_of":`)) {
		_ = new(native.Decoder).DecodeStored(s.Body, &p) // whatever indexes or serves the body reports its damage
	}
	s.setTargets(&p)
	return true
}

// upgradeHeader is recoverTargets for a record that is about to be written.
func (r *record) upgradeHeader() {
	if r.recoverTargets() {
		r.packed = r.Append(nil)
	}
}

// indexActs lists a post under its targets.
func (x *indexer) indexActs(r *record) {
	r.recoverTargets()
	for kind, target := range r.Targets {
		if target.ID != "" && !target.Refused {
			x.addFeed(firstActFeed+FeedKind(kind), target.ID)
		}
	}
	x.indexAddressees(r)
}

// recountTargets notes that a post has begun or ceased to count for its targets.
func (w *writer) recountTargets(r *record) {
	for _, target := range r.Targets {
		if target.ID != "" {
			w.changes.Targets = append(w.changes.Targets, target.ID)
		}
	}
	w.changes.Recount = w.changes.Recount || r.lacksTargets
}

// recountTargetsOf is recountTargets for a post that may be stored.
func (w *writer) recountTargetsOf(ctx context.Context, id string) error {
	r, err := w.find(ctx, id)
	if r != nil {
		w.recountTargets(r)
		w.changes.noteAddressees(r, true)
	}
	return err
}

// recountUser notes that all of a user's acts may count differently. Finding their targets would mean reading every
// post of theirs.
func (w *writer) recountUser(user string) {
	w.changes.Recount = w.changes.Recount || w.index.MayHave(UserFeed(user).term())
}

// leaveStub keeps the place of a reply that is being deleted, so that the replies to it stay in their thread. Those may
// be in another database, or come later, so every reply leaves one.
func (w *writer) leaveStub(ctx context.Context, r *record) {
	if r.lacksTargets && r.Reply && w.fetchesForStubs < maxFetchesForStubs {
		w.fetchesForStubs++
		w.fetched(ctx, r)
	}
	parent := r.Targets[Reply]
	if parent.ID == "" || parent.Refused {
		return
	}
	stub := &record{kind: stubRecord, Stored: Stored{ID: r.ID, Key: r.Key}}
	stub.Targets[Reply].ID = parent.ID
	stub.ExpiresAt = r.ExpiresAt
	stub.packed = stub.Append(nil)
	w.add(stub)
}

// maxFetchesForStubs bounds what one transaction reads from the archive to learn the parents of old replies.
const maxFetchesForStubs = 100

func (x *indexer) indexStub(r *record) {
	x.addFlag(notAPost)
	x.addID(attachedTo, r.ID)
	x.indexActs(r)
	x.indexTimes(r)
}
