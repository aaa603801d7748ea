package eventlog

import (
	"github.com/millrace/millrace/internal/pack"
)

// Kind is the type of an event. The values are stored.
type Kind uint8

// The kinds of event.
const (
	PostCreated Kind = iota + 1
	PostEdited
	PostDeleted
	PostHidden
	PostUnhidden
	StreamChanged
	// Tick does nothing. It lets retention purge every other frame of an idle log.
	Tick

	lastKind = Tick
)

// HasPost reports whether events of this kind carry a whole post.
func (k Kind) HasPost() bool { return k == PostCreated || k == PostEdited }

// Event is one entry of the log. When read from a frame, its slices share the frame's bytes.
type Event struct {
	Kind Kind
	// Position and Key are set by the log.
	Position Position
	Key      Key

	// ID, and all below but Body, are set only for events about posts.
	ID      []byte
	Version uint32
	// Digest tells a repeat from another post with the same id.
	Digest uint32
	// Private marks a followers-only post.
	Private bool
	// Carries marks a post that has another inside it.
	Carries bool
	// Body is the post in the native format, or the encoded change to a stream.
	Body []byte
	// Original is the input as received, and Meta the envelope's metadata as a JSON object.
	Original, Meta []byte
}

const (
	privateFlag = 1 << iota
	carriesFlag
)

// append encodes e with its kind in the first byte, where the sequencer may change it.
func (e *Event) append(dst []byte) []byte {
	var flags byte
	if e.Private {
		flags |= privateFlag
	}
	if e.Carries {
		flags |= carriesFlag
	}
	dst = pack.AppendUint(pack.AppendUint(append(dst, byte(e.Kind), flags), e.Version), e.Digest)
	for _, field := range [...][]byte{e.ID, e.Body, e.Original, e.Meta} {
		dst = pack.AppendBytes(dst, field)
	}
	return dst
}

func (e *Event) read(r *pack.Reader) {
	e.Kind = Kind(r.Uint())
	flags := r.Uint()
	e.Private, e.Carries = flags&privateFlag != 0, flags&carriesFlag != 0
	e.Version, e.Digest = uint32(r.Uint()), uint32(r.Uint())
	e.ID, e.Body, e.Original, e.Meta = r.Bytes(), r.Bytes(), r.Bytes(), r.Bytes()
}
