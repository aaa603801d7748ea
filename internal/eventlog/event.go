package eventlog

import (
	"github.com/millrace/millrace/internal/base/pack"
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
	// PostImported is a post or an edit from the past, which is stored but goes to no stream.
	PostImported
	// PostFiled puts a post that a stream matched into the feed that Body names.
	PostFiled
	RelationChanged
	ProfileChanged
	UserHidden
	UserUnhidden
	UserErased
	// PostsExpired takes posts out of the store whose time there had ended by the moment in Body.
	PostsExpired
	IdentityChanged

	lastKind = IdentityChanged
)

// HasPost reports whether events of this kind carry a whole post.
func (k Kind) HasPost() bool { return k.IsLive() || k == PostImported }

// IsLive reports whether events of this kind carry a post for streams.
func (k Kind) IsLive() bool { return k == PostCreated || k == PostEdited }

// IsNotice reports whether events of this kind take a post or a user out of sight, or bring one back.
func (k Kind) IsNotice() bool {
	return k == PostDeleted || k == PostHidden || k == PostUnhidden || k.IsUserNotice()
}

// IsUserNotice is IsNotice for users alone.
func (k Kind) IsUserNotice() bool { return k == UserHidden || k == UserUnhidden || k == UserErased }

// needsRoom is false for what only takes things away, and for the log's own consequences, which no stage may wait for.
func (k Kind) needsRoom() bool {
	return k != PostDeleted && k != PostHidden && k != UserHidden && k != UserErased && k != PostsExpired && k != Tick &&
		k != PostFiled
}

// Event is one entry of the log. When read from a frame, its slices share the frame's bytes.
type Event struct {
	Kind Kind
	// Position and Key are set by the log.
	Position Position
	Key      SortKey

	// ID is that of a post or a user. All below but Body is set only where there is a whole post.
	ID      []byte
	Version uint32
	// Digest tells a repeat from another post with the same id. Identity is a hash of what no edit may change.
	Digest, Identity uint32
	// Private marks a followers-only post.
	Private bool
	// Carries marks a post that has another inside it, or a copy of its text.
	Carries bool
	// Header is what the store files the post by, so that it need not parse Body.
	Header []byte
	// Body is the post in the native format, or an encoded change.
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
	dst = pack.AppendUint(dst, e.Identity)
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
	e.Version, e.Digest, e.Identity = uint32(r.Uint()), uint32(r.Uint()), uint32(r.Uint())
	e.ID, e.Header, e.Body, e.Original, e.Meta = r.Bytes(), r.Bytes(), r.Bytes(), r.Bytes(), r.Bytes()
}
