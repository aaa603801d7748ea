package ingest

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/post"
)

// envelope carries a new or edited post from its source into the log.
type envelope struct {
	post   *post.Post
	edited bool
	// earlier is the stored version that an edit replaces, if that is known.
	earlier *version
	// asStored is set for an exported post that is to be taken as it stands.
	asStored *native.AsStored
	// original is the input as it was received, byte for byte.
	original []byte
	// meta describes how the post came, such as the input's format. It is kept in the log and is no part of the post.
	meta map[string]string
}

// foreign reports whether the post is from another network.
func (in *envelope) foreign() bool {
	format := in.meta["format"]
	return format != "native" && format != "merge-patch"
}

// version is a stored post, with its body decoded.
type version struct {
	poststore.Stored
	post post.Post
}

// packer turns envelopes into events for the log. It holds scratch space for one goroutine.
type packer struct {
	*Intake
	decoder          native.Decoder
	encoder          native.Encoder
	event            eventlog.Event
	id, header, body []byte
	// lastHeader is the header of the last post.
	lastHeader poststore.Header
	// refusal says why one of its acts does not count. A post that comes alone is refused with it.
	refusal error
	// inFlight is nil outside a bulk request.
	inFlight *inFlight
	// importing makes posts history, which is placed by its own time and goes to no stream.
	importing   bool
	keep        time.Duration
	meta        map[string]string
	encodedMeta []byte
}

// pack completes the envelope's post and returns its event, which is valid until the next call.
func (k *packer) pack(ctx context.Context, in *envelope) (*eventlog.Event, error) {
	p := in.post
	if err := k.fillDefaults(in); err != nil {
		return nil, err
	}
	p.Version = max(p.Version, 1)
	// An edit that brings no time of its own is made now.
	if in.edited && (p.EditedAt.IsZero() || in.earlier != nil && p.EditedAt.Equal(in.earlier.post.EditedAt)) {
		p.EditedAt = k.now().UTC().Truncate(time.Millisecond)
	}
	k.id = append(k.id[:0], p.ID...)
	restriction, err := k.checkRestrictions(ctx, in)
	if err != nil {
		return nil, err
	}
	if err := k.setVisibility(in); err != nil {
		return nil, err
	}
	if err := k.nameCarriedAuthors(ctx, p); err != nil {
		return nil, err
	}
	// Only the text tells a repeat from another post, since counts and the like may differ when it is sent again.
	digest := uint32(xxhash.Sum64String(p.Text))
	original := in.original
	source, err := k.sourceOf(ctx, in)
	if err != nil {
		return nil, err
	}
	stripped, err := k.store.Strip(ctx, p, source.ownWords, poststore.Lasting)
	if err != nil {
		return nil, err
	}
	if stripped {
		original = nil // it holds what may never be shown
	}
	k.encoder.Complete(p)

	if k.body, err = k.encoder.Append(k.body[:0], p); err != nil {
		return nil, invalid(err)
	}
	if len(k.body) > input.MaxStoredBytes {
		return nil, invalid(&input.LimitError{What: "the post, as it would be stored,", Limit: "16 MiB"})
	}
	if err := k.packHeader(ctx, in, source, stripped); err != nil {
		return nil, err
	}
	k.event = eventlog.Event{
		Kind:        eventlog.PostCreated,
		ID:          k.id,
		Version:     uint32(p.Version),
		Header:      k.header,
		Body:        k.body,
		Original:    original,
		Digest:      digest,
		FixedDigest: uint32(xxhash.Sum64String(p.Author.ID) + 3*xxhash.Sum64String(idOf(p.RepostOf))),
		Private:     p.Visibility == post.Followers,
		Protected:   restriction&poststore.Protected != 0,
	}
	isFirst := in.earlier == nil && (p.Version == 1 || k.importing)
	k.event.Unannounced = k.event.Protected && isFirst
	if !k.event.Protected && !isFirst {
		if k.event.Disclosed, err = k.store.IsUnannounced(ctx, k.id); err != nil {
			return nil, err
		}
	}
	if k.importing {
		k.event.Kind = eventlog.PostImported
	} else if in.edited {
		k.event.Kind = eventlog.PostEdited
	}
	k.event.Carries = p.RepostOf != nil && !source.ownWords && native.HasContent(p)
	for _, ref := range p.Refs() {
		k.event.Carries = k.event.Carries || ref != nil && ref.Post != nil
	}
	if restriction&poststore.Hidden != 0 || k.event.Carries {
		if err := k.store.Renew(ctx, p, k.now()); err != nil {
			return nil, err
		}
	}
	// One post's metadata is nearly always that of the one before.
	if !maps.Equal(in.meta, k.meta) {
		if k.encodedMeta, err = json.Marshal(in.meta, json.Deterministic(true)); err != nil {
			return nil, fmt.Errorf("encoding an envelope's metadata: %w", err)
		}
		k.meta = maps.Clone(in.meta)
	}
	k.event.Meta = k.encodedMeta
	return &k.event, nil
}

// fillDefaults gives a post an id and a time, if it has none.
func (k *packer) fillDefaults(in *envelope) error {
	p := in.post
	if p.ID == "" && k.importing && len(in.original) > 0 {
		// So that an import can be run again.
		hash := sha256.Sum256(in.original)
		p.ID = idEncoding.EncodeToString(hash[:15])
	} else if p.ID == "" {
		p.ID = newID(k.now())
	}
	if p.CreatedAt.IsZero() && k.importing {
		return fault.New(fault.Invalid, "invalid_post", `"created_at" is missing, and an imported post is placed by it`)
	}
	if p.CreatedAt.IsZero() {
		p.CreatedAt = k.now().UTC().Truncate(time.Millisecond)
	}
	return nil
}

// nameCarriedAuthors looks up the author of each post inside p that has none, as hiding, blocks and erasure go by author.
func (k *packer) nameCarriedAuthors(ctx context.Context, p *post.Post) (err error) {
	for _, inner := range poststore.Carried(p) {
		if inner.Author.ID == "" && inner.ID != "" {
			if inner.Author.ID, err = k.store.AuthorOf(ctx, inner.ID); err != nil {
				return err
			}
		}
	}
	return nil
}

// packHeader sets lastHeader and header for a post that is complete. stripped says that what it carried has been
// taken out.
func (k *packer) packHeader(ctx context.Context, in *envelope, source contentSource, stripped bool) (err error) {
	p := in.post
	header := poststore.HeaderOf(p)
	header.Backdated = k.backdated(header.Feeds, in.earlier)
	header.OwnWords = source.ownWords
	k.refusal = nil
	if err := k.aim(ctx, in, &header); err != nil {
		return err
	}
	if source.copiedFrom != "" && !stripped && !slices.Contains(header.Carried, source.copiedFrom) {
		header.Carried = append(header.Carried, source.copiedFrom)
	}
	if len(header.Mentions) > 0 {
		if header.Mentions, err = k.mentions(ctx, in, header.Mentions); err != nil {
			return err
		}
	}
	if k.importing {
		header.ImportedAt = max(0, p.CreatedAt.UnixMilli())
	}
	header.Unstored = k.keep == NotStored
	if k.keep > 0 {
		header.ExpiresAt = k.now().Add(k.keep).UnixMilli()
	}
	k.lastHeader = header
	k.header = header.Append(k.header[:0])
	return nil
}

// receivedAs returns the metadata that says how an envelope's original bytes are to be read.
func receivedAs(format string) map[string]string { return map[string]string{"format": format} }

// checkRestrictions refuses a post that may not be written, and returns the restrictions on it and on its author together.
func (k *packer) checkRestrictions(ctx context.Context, in *envelope) (poststore.Restriction, error) {
	p := in.post
	own, err := k.store.RestrictionOf(ctx, k.id)
	if err != nil {
		return 0, err
	}
	if own&poststore.Deleted != 0 {
		return 0, poststore.WasDeleted()
	}
	ofAuthor, err := k.store.RestrictionOfUser(ctx, p.Author.ID)
	if err != nil {
		return 0, err
	}
	if ofAuthor&poststore.Deleted != 0 {
		return 0, poststore.WasErased(p.Author.ID)
	}
	if ref := p.RepostOf; ref != nil && in.asStored == nil {
		restriction, err := k.store.RestrictionOf(ctx, []byte(ref.ID))
		if err != nil {
			return 0, err
		}
		if restriction&poststore.Private != 0 || ref.Post != nil && ref.Post.Visibility == post.Followers {
			return 0, privateRepost()
		}
	}
	return own | ofAuthor, nil
}

func privateRepost() error {
	return fault.New(fault.Invalid, "private_repost", "a followers-only post cannot be reposted; quote it instead")
}

var idEncoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// newID makes an id that sorts by time, which keeps the store's index compact.
func newID(now time.Time) string {
	var id [15]byte
	binary.BigEndian.PutUint64(id[:], uint64(now.UnixMilli())<<16)
	_, _ = rand.Read(id[6:]) // never fails
	return idEncoding.EncodeToString(id[:])
}
