package delivery

import (
	"sync"

	"github.com/millrace/millrace/internal/codec/output"
	"github.com/millrace/millrace/internal/eventlog"
)

const (
	// cacheBytes of encodings make one generation, and two are kept.
	cacheBytes = 16 << 20
	// encodingOverhead and idOverhead are roughly what an encoding, and each id of its contents, cost beside its bytes.
	encodingOverhead, idOverhead = 320, 80
)

// encodingKey identifies an encoding by everything that it depends on.
type encodingKey struct {
	position eventlog.Position
	// redacted is a hash of what is left of the post, or zero if all of it is.
	redacted uint64
	// variant names the enrichments that are in the post, and name the encoding.
	variant, name string
}

// encoding is one encoding of one post. Which fields are set depends on its name.
type encoding struct {
	once              sync.Once
	err               error
	data, enrichments []byte
	body              *output.Body
	contents          output.Contents
}

// encodingCache holds the encodings that were made last. Readers pass each post once, at nearly the same
// time, so age alone decides; a cache that favours what is used often would turn new posts away.
type encodingCache struct {
	mu         sync.Mutex
	young, old map[encodingKey]*encoding
	size       int
}

// get has fill make an encoding, unless another reader has or is doing so.
func (r *encodingCache) get(key encodingKey, fill func(*encoding) error) (*encoding, error) {
	s := r.find(key)
	s.once.Do(func() {
		s.err = fill(s)
		size := encodingOverhead + cap(s.data) + cap(s.enrichments) + idOverhead*len(s.contents.Posts)
		if s.body != nil {
			size += s.body.Size()
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.size += size
		if r.size > cacheBytes {
			r.old = r.young
			r.young = nil
			r.size = 0
		}
	})
	return s, s.err
}

func (r *encodingCache) find(key encodingKey) *encoding {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.young[key]; s != nil {
		return s
	}
	if s := r.old[key]; s != nil {
		return s
	}
	if r.young == nil {
		r.young = map[encodingKey]*encoding{}
	}
	s := new(encoding)
	r.young[key] = s
	return s
}
