package timeline

import (
	"hash/maphash"
	"strings"

	"github.com/millrace/millrace/internal/store/poststore"
)

// source stands for a feed, by a keyed hash that is too long to collide. Looking one up reads no string. It also holds no
// pointer, so the garbage collector passes over the cached follows, which would otherwise be most of its work.
type source [2]uint64

var sourceSeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func sourceOf(feed poststore.Feed) source {
	return source{maphash.String(sourceSeeds[0], string(feed)), maphash.String(sourceSeeds[1], string(feed))}
}

// place is a feed with its source.
type place struct {
	feed   poststore.Feed
	source source
}

// gather moves the text of feeds into one allocation, for the garbage collector's sake too. It returns its size.
func gather(feeds []poststore.Feed) (size int) {
	for _, feed := range feeds {
		size += len(feed)
	}
	var all strings.Builder
	all.Grow(size)
	for i, feed := range feeds {
		all.WriteString(string(feed))
		feeds[i] = poststore.Feed(all.String()[all.Len()-len(feed):])
	}
	return size
}
