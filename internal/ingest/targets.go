package ingest

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/post"
)

// A reply, a repost or a quote is stored apart from its target, perhaps in another database. So whose post it is aimed
// at, and whether they allow that, is settled here.

// aim completes the targets in a post's header. If one is refused, it also sets k.refusal.
func (k *packer) aim(ctx context.Context, in *envelope, h *poststore.Header) error {
	for kind := range poststore.ActKinds {
		target := &h.Targets[kind]
		if target.ID == "" {
			continue
		}
		if in.earlier != nil && (kind == poststore.Repost || in.earlier.Targets[kind].ID == target.ID) {
			target.Author = in.earlier.Targets[kind].Author
			target.Refused = in.earlier.Targets[kind].Refused
			continue
		}
		if err := k.resolve(ctx, in.post, kind, target); err != nil {
			return err
		}
		if in.asStored != nil {
			target.Refused = slices.Contains(in.asStored.Refused, kind.String())
			continue
		}
		refusal, err := k.refusalOf(ctx, in, kind, target)
		if err != nil {
			return err
		}
		if refusal != nil {
			target.Refused = true
			k.refusal = refusal
		}
	}
	return nil
}

// resolve names the author of a target. A repost of a repost is aimed at the post behind that.
func (k *packer) resolve(ctx context.Context, p *post.Post, kind poststore.ActKind, target *poststore.Target) error {
	ref := p.Refs()[kind]
	if kind == poststore.Repost {
		ref = poststore.Original(p)
	}
	if ref.Post != nil && ref.Post.Author.ID != "" {
		target.Author = ref.Post.Author.ID
		return nil
	}
	if record, isBluesky := strings.CutPrefix(ref.ID, "at://"); isBluesky {
		target.Author, _, _ = strings.Cut(record, "/")
		return nil
	}
	found, err := k.findTarget(ctx, ref.ID)
	target.Author = found.author
	if kind == poststore.Repost && found.original.ID != "" {
		*target = poststore.Target{ID: found.original.ID, Author: found.original.Author}
	}
	return err
}

// refusalOf returns why an act may not count, or nil. Other networks see to it themselves that a user reposts once.
func (k *packer) refusalOf(
	ctx context.Context, in *envelope, kind poststore.ActKind, target *poststore.Target,
) (refusal, err error) {
	p := in.post
	if target.Author != "" {
		blocked, err := k.parties.Refuses(ctx, target.Author, p.Author.ID)
		if err != nil {
			return nil, err
		}
		if blocked {
			return fault.New(fault.Forbidden, "blocked",
				"The author of %s blocks this user, who cannot reply to, repost or quote their posts.",
				input.Quote(target.ID)), nil
		}
	}
	if kind != poststore.Repost || in.foreign() {
		return nil, nil
	}
	earlier, err := k.otherRepost(ctx, p, target.ID)
	if err != nil || earlier == "" {
		return nil, err
	}
	return repostedAlready(earlier), nil
}

func repostedAlready(earlier string) error {
	return fault.New(fault.Conflict, "already_reposted",
		"This user has reposted that post already, as %s. Delete that repost to undo it.", input.Quote(earlier))
}

// otherRepost returns the id of a repost of a post by p's author, other than p, or nothing.
func (k *packer) otherRepost(ctx context.Context, p *post.Post, original string) (string, error) {
	party, err := k.parties.Of(ctx, p.Author.ID)
	if err != nil {
		return "", err
	}
	var ids []string
	for _, author := range party.Authors {
		unstored, err := k.tail.repost(ctx, author, original)
		if err != nil {
			return "", err
		}
		ids = append(ids, k.inFlight.repost(author, original), unstored)
	}
	stored, err := k.store.RepostsBy(ctx, original, party.Authors)
	if err != nil {
		return "", err
	}
	for i := range stored {
		ids = append(ids, stored[i].ID)
	}
	if slices.Contains(ids, p.ID) {
		return "", nil
	}
	for _, id := range ids {
		if id == "" || k.inFlight.deletes(id) {
			continue
		}
		restriction, err := k.store.RestrictionOf(ctx, []byte(id))
		if err != nil || restriction&poststore.Deleted == 0 {
			return id, err
		}
	}
	return "", nil
}

// lockRepost makes a user's reposts of one post take turns in this process, so that a second sees the first.
func (in *Intake) lockRepost(p *post.Post) (unlock func()) {
	lock := &in.reposting[in.tail.repostHash(p.Author.ID, idOf(p.RepostOf))%uint64(len(in.reposting))]
	lock.Lock()
	return lock.Unlock
}

// undoIfSecond deletes and refuses a repost that has just been stored, if the same user's got in first through another
// node or identity.
func (in *Intake) undoIfSecond(ctx context.Context, id string, h *poststore.Header) error {
	party, err := in.parties.Of(ctx, h.Author)
	if err != nil {
		return err
	}
	reposts, err := in.store.RepostsBy(ctx, h.Targets[poststore.Repost].ID, party.Authors)
	if err != nil || len(reposts) == 0 || reposts[0].ID == id {
		return err
	}
	return cmp.Or(in.notice(ctx, eventlog.PostDeleted, id), repostedAlready(reposts[0].ID))
}

// targetPost is what an act needs to know of the post that it is aimed at. Neither field ever changes.
type targetPost struct {
	author string
	// original is set if that post is a repost.
	original poststore.Target
}

func targetPostOf(h *poststore.Header) targetPost {
	return targetPost{h.Author, h.Targets[poststore.Repost]}
}

func (k *packer) findTarget(ctx context.Context, id string) (targetPost, error) {
	if found, isInFlight := k.inFlight.post(id); isInFlight {
		return found, nil
	}
	return k.findAcknowledged(ctx, id)
}

// AuthorOf returns the author of a post that has been acknowledged, stored or not, or nothing.
func (in *Intake) AuthorOf(ctx context.Context, id string) (string, error) {
	found, err := in.findAcknowledged(ctx, id)
	return found.author, err
}

func (in *Intake) findAcknowledged(ctx context.Context, id string) (targetPost, error) {
	if author := in.tail.recentAuthor(id); author != "" {
		// The cache does not hear of deletes, so the store decides where there may have been one.
		if ofPost, ofAuthor := in.store.Suspects(in.store.Probe(id, author)); (ofPost|ofAuthor)&poststore.Deleted == 0 {
			return targetPost{author: author}, nil
		}
	}
	// The log first: a post leaves its tail only after the store has it.
	unstored, err := in.tail.post(ctx, id)
	if err != nil || unstored.id != "" {
		return targetPostOf(&unstored.Header), err
	}
	stored, err := in.store.FindHeader(ctx, id)
	if err != nil || stored.Version == 0 {
		return targetPost{}, err
	}
	// The id of a post that expires may be used again, and a repost may yet turn out to stand for another post.
	if stored.ExpiresAt == 0 && stored.RepostOf == "" {
		in.tail.rememberAuthor(id, stored.Author)
	}
	return targetPostOf(&stored.Header), nil
}
