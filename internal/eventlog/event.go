package eventlog

import (
	"github.com/millrace/millrace/internal/base/pack"
)

// Event is one entry of the log. When read from a frame, its slices share the frame's bytes.
type Event struct {
	Kind Kind
	// Position and Key are set by the log.
	Position Position
	Key      SortKey

	// ID is that of a post or a user. All below but Body is set only where there is a whole post.
	ID      []byte
	Version uint32
	// Digest tells a repeat from another post with the same id. FixedDigest is a hash of what no edit may change.
	Digest, FixedDigest uint32
	// Private marks a followers-only post.
	Private bool
	// Protected marks a post, or an edit, that was written while its author's account was private. It is never matched.
	Protected bool
	// Unannounced marks the first version of such a post: streams are not to learn its id from a notice either.
	// Disclosed, on an edit or a notice, ends that, since the account has gone public.
	Unannounced, Disclosed bool
	// Carries marks a post that has another inside it, or a copy of its text.
	Carries bool
	// Missing marks an import of a post that the store lacks, which is taken whatever the dedup window holds.
	Missing bool
	// Header is what the store files the post by, so that it need not parse Body. A delete may have a part of it.
	Header []byte
	// Body is the post in the native format, or an encoded change.
	Body []byte
	// Original is the input as received, and Meta the envelope's metadata as a JSON object.
	Original, Meta []byte
}

const (
	privateFlag = 1 << iota
	carriesFlag
	missingFlag
	protectedFlag
	unannouncedFlag
	disclosedFlag
)

// IsForFollowers reports whether the event's post was written for followers alone, so that no stream may get it.
func (e *Event) IsForFollowers() bool { return e.Private || e.Protected }

// append encodes e with its kind in the first byte, where the sequencer may change it.
func (e *Event) append(dst []byte) []byte {
	var flags byte
	if e.Private {
		flags |= privateFlag
	}
	if e.Carries {
		flags |= carriesFlag
	}
	if e.Missing {
		flags |= missingFlag
	}
	if e.Protected {
		flags |= protectedFlag
	}
	if e.Unannounced {
		flags |= unannouncedFlag
	}
	if e.Disclosed {
		flags |= disclosedFlag
	}
	dst = append(dst, byte(e.Kind), flags)
	dst = pack.AppendUint(dst, e.Version)
	dst = pack.AppendUint(dst, e.Digest)
	dst = pack.AppendUint(dst, e.FixedDigest)
	for _, field := range [...][]byte{e.ID, e.Header, e.Body, e.Original, e.Meta} {
		dst = pack.AppendBytes(dst, field)
	}
	return dst
}

func (e *Event) read(r *pack.Reader) {
	e.Kind = Kind(r.Uint())
	flags := r.Uint()
	e.Private = flags&privateFlag != 0
	e.Carries = flags&carriesFlag != 0
	e.Missing = flags&missingFlag != 0
	e.Protected = flags&protectedFlag != 0
	e.Unannounced = flags&unannouncedFlag != 0
	e.Disclosed = flags&disclosedFlag != 0
	e.Version = uint32(r.Uint())
	e.Digest = uint32(r.Uint())
	e.FixedDigest = uint32(r.Uint())
	e.ID = r.Bytes()
	e.Header = r.Bytes()
	e.Body = r.Bytes()
	e.Original = r.Bytes()
	e.Meta = r.Bytes()
}
