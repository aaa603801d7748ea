package poststore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/post"
)

// Version 2 added OwnWords, Backdated and Targets.
const headerVersion = 2

// Header is all that decides which feeds list a post, and who sees it there. It stays in SQL when the body is archived.
type Header struct {
	Author         string
	Private, Reply bool
	// RepostOf is the post that this one stands for, through any reposts of reposts.
	RepostOf string
	// CopyBy is the author of that post, if this one carries a copy of it.
	CopyBy string
	// OwnWords is set for a repost whose text and attachments are known to be no copy of that post's.
	OwnWords bool
	// Targets are the posts that it replies to, reposts and quotes.
	Targets [ActKinds]Target
	// lacksTargets is set if those were not in the header when the post was stored, and are still only in its body.
	lacksTargets bool
	// Feeds are those that the post names. Mentions are in lower case.
	Feeds, Mentions []string
	// Backdated holds a [BackdatedFeed] for each emptied feed that the post came into afterwards, with an older key.
	Backdated []Feed
	// Carried are the authors of all the posts inside this one.
	Carried []string
	// ImportedAt is the Unix millisecond to place an imported post at.
	ImportedAt int64
	// ExpiresAt is the Unix millisecond at which the post leaves the store, or zero. An Unstored post never enters it,
	// other than as a feed stub.
	ExpiresAt int64
	Unstored  bool
}

// HeaderOf returns the header of a post whose entities are complete.
func HeaderOf(p *post.Post) Header {
	h := Header{
		Author:  p.Author.ID,
		Private: p.Visibility == post.Followers,
		Reply:   p.ReplyTo != nil,
		Feeds:   distinct(slices.Clone(p.Feeds)),
	}
	for _, inner := range Carried(p) {
		if inner.Author.ID != "" {
			h.Carried = append(h.Carried, inner.Author.ID)
		}
	}
	h.Carried = distinct(h.Carried)
	if original := Original(p); original != nil {
		h.RepostOf = original.ID
		if original.Post != nil {
			h.CopyBy = original.Post.Author.ID
		}
	}
	h.setTargets(p)
	if h.RepostOf != "" {
		return h // the "@ada" of "RT @ada" mentions nobody
	}
	for _, name := range p.Mentions {
		if input.CheckID("", name) == nil {
			h.Mentions = append(h.Mentions, strings.ToLower(name))
		}
	}
	h.Mentions = distinct(h.Mentions)
	return h
}

// Original returns what a repost stands for, or nil if p is no repost of a post with an id.
func Original(p *post.Post) (original *post.Ref) {
	for ; p != nil && p.RepostOf != nil && p.RepostOf.ID != ""; p = original.Post {
		original = p.RepostOf
	}
	return original
}

// Carried returns the posts inside p, at any depth.
func Carried(p *post.Post) []*post.Post { return appendCarried(nil, p) }

func appendCarried(all []*post.Post, p *post.Post) []*post.Post {
	for _, ref := range p.Refs() {
		if ref != nil && ref.Post != nil {
			all = append(all, ref.Post)
			all = appendCarried(all, ref.Post)
		}
	}
	return all
}

func distinct[T ~string](names []T) []T {
	slices.Sort(names)
	return slices.Compact(names)
}

// SameAudience reports whether two versions of a post are for the same readers.
func (h *Header) SameAudience(other *Header) bool {
	return h.Private == other.Private && (!h.Private || slices.Equal(h.Feeds, other.Feeds))
}

// Places returns the feeds that the post shows in: its author's first, then those that it names, then its mentions.
func (h *Header) Places() []Feed { return h.appendPlaces(nil) }

func (h *Header) appendPlaces(feeds []Feed) []Feed {
	feeds = append(feeds, UserFeed(h.Author))
	for _, name := range h.Feeds {
		feeds = append(feeds, NamedFeed(name))
	}
	for _, name := range h.Mentions {
		feeds = append(feeds, MentionFeed(name))
	}
	return feeds
}

const (
	privateFlag = 1 << iota
	replyFlag
	unstoredFlag
	ownWordsFlag
	targetsFlag
	lacksTargetsFlag
)

// Append appends the stored form of h.
func (h *Header) Append(dst []byte) []byte {
	flags := 0
	if h.Private {
		flags |= privateFlag
	}
	if h.Reply {
		flags |= replyFlag
	}
	if h.Unstored {
		flags |= unstoredFlag
	}
	if h.OwnWords {
		flags |= ownWordsFlag
	}
	if h.IsAct() {
		flags |= targetsFlag
	}
	if h.lacksTargets {
		flags |= lacksTargetsFlag
	}
	dst = append(dst, headerVersion)
	dst = pack.AppendBytes(dst, h.Author)
	dst = pack.AppendUint(dst, flags)
	dst = pack.AppendBytes(dst, h.RepostOf)
	dst = pack.AppendBytes(dst, h.CopyBy)
	for _, names := range [...][]string{h.Feeds, h.Mentions, h.Carried} {
		dst = pack.AppendUint(dst, len(names))
		for _, name := range names {
			dst = pack.AppendBytes(dst, name)
		}
	}
	dst = pack.AppendUint(dst, uint64(h.ImportedAt))
	dst = pack.AppendUint(dst, uint64(h.ExpiresAt))
	dst = pack.AppendUint(dst, len(h.Backdated))
	for _, feed := range h.Backdated {
		dst = pack.AppendBytes(dst, feed)
	}
	if h.IsAct() {
		dst = h.appendTargets(dst)
	}
	return dst
}

// DecodeHeader reads what [Header.Append] wrote, such as the Header of an event.
func DecodeHeader(data []byte) (h Header, err error) {
	r := pack.NewVersionedReader(data, headerVersion)
	h.Author = r.Text()
	flags := r.Uint()
	h.Private = flags&privateFlag != 0
	h.Reply = flags&replyFlag != 0
	h.Unstored = flags&unstoredFlag != 0
	h.OwnWords = flags&ownWordsFlag != 0
	h.RepostOf = r.Text()
	h.CopyBy = r.Text()
	for _, names := range [...]*[]string{&h.Feeds, &h.Mentions, &h.Carried} {
		for range r.Count() {
			*names = append(*names, r.Text())
		}
	}
	h.ImportedAt = int64(r.Uint())
	h.ExpiresAt = int64(r.Uint())
	if r.Version() >= 2 {
		for range r.Count() {
			h.Backdated = append(h.Backdated, Feed(r.Text()))
		}
	}
	h.Targets[Repost].ID = h.RepostOf
	h.lacksTargets = h.RepostOf == "" && (r.Version() < 2 || flags&lacksTargetsFlag != 0)
	if flags&targetsFlag != 0 {
		h.readTargets(&r)
	}
	if r.Err() != nil {
		return Header{}, fmt.Errorf("reading a post's header: %w", r.Err())
	}
	return h, nil
}
