package ingest

import (
	"encoding/binary"
	"unsafe"

	"github.com/millrace/millrace/internal/base/hugepage"
	"github.com/millrace/millrace/internal/base/pack"
	"github.com/millrace/millrace/internal/base/prefetch"
)

const (
	// The ring starts small, and each time that it fills is replaced by an empty one ringGrowth times its size. The
	// largest holds over a million posts with short ids.
	minRingBytes, maxRingBytes, ringGrowth = 64 << 10, 32 << 20, 8
	// A bucket has room for bucketWays posts, and there is one for every ringBytesPerBucket.
	bucketWays, ringBytesPerBucket = 4, 64
)

// recentAuthors caches the authors of the latest posts, at which most acts are aimed. To find one in the store takes
// three queries and the unpacking of a block. It has no pointer for the garbage collector to follow, and its zero value
// is empty.
type recentAuthors struct {
	// ring holds ids and authors in turn. A place counts the bytes that were ever written before, from one.
	ring []byte
	end  uint64
	// buckets hold the places of posts, newest first, by the hashes of their ids.
	buckets [][bucketWays]uint64
}

func (c *recentAuthors) bucket(hash uint64) *[bucketWays]uint64 {
	return &c.buckets[hash&uint64(len(c.buckets)-1)]
}

func (c *recentAuthors) prefetch(hash uint64) {
	if c.buckets != nil {
		prefetch.Memory(unsafe.Pointer(c.bucket(hash)), 1)
	}
}

func (c *recentAuthors) add(hash uint64, id, author []byte) {
	most := uint64(2*binary.MaxVarintLen32 + len(id) + len(author))
	if most >= minRingBytes {
		return
	}
	if len(c.ring) < maxRingBytes && c.end+most > uint64(len(c.ring)) {
		size := max(minRingBytes, ringGrowth*len(c.ring))
		*c = recentAuthors{
			ring:    make([]byte, size),
			end:     1,
			buckets: hugepage.Make[[bucketWays]uint64](size / ringBytesPerBucket),
		}
	}
	size := uint64(len(c.ring))
	if left := size - c.end%size; left < most {
		c.end += left // no post wraps round
	}
	places := c.bucket(hash)
	copy(places[1:], places[:])
	places[0] = c.end
	written := pack.AppendBytes(c.ring[c.end%size:][:0], id)
	c.end += uint64(len(pack.AppendBytes(written, author)))
}

// find returns nothing for a post that is not in the cache.
func (c *recentAuthors) find(hash uint64, id string) (author string) {
	if c.buckets == nil {
		return ""
	}
	size := uint64(len(c.ring))
	for _, place := range c.bucket(hash) {
		if place == 0 || c.end-place > size {
			break // it has been overwritten, and so have the older ones
		}
		r := pack.NewReader(c.ring[place%size:])
		if string(r.Bytes()) == id {
			return r.Text()
		}
	}
	return ""
}
