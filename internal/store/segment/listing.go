package segment

import (
	"maps"
	"slices"

	"github.com/millrace/millrace/internal/base/pack"
)

// A checksum cannot show that a row is missing. Without its row of the manifest a segment's documents would vanish, and
// without a row of marks deleted ones would be back. So each transaction also writes, beside the serial number and
// under a checksum, a listing of what those two tables should hold. A snapshot that differs from it is refused.

// listing has an entry for each live segment, by its id.
type listing map[int64]listed

type listed struct {
	born, directoryID int64
	// markSum is the sum of the ids of the segment's rows of marks.
	markSum int64
}

func (s *Snapshot) listing() listing {
	l := make(listing, len(s.segments)+1)
	for _, segment := range s.segments {
		l[segment.id] = listed{segment.born, segment.directoryID, segment.markSum}
	}
	return l
}

func (l listing) encode() (data []byte) {
	for _, id := range slices.Sorted(maps.Keys(l)) {
		for _, number := range [...]int64{id, l[id].born, l[id].directoryID, l[id].markSum} {
			data = pack.AppendUint(data, uint64(number))
		}
	}
	return data
}

// decodeListing reads the listing that was written with a serial number. An index that has never been written has none.
func (ix *Index) decodeListing(serial int64, data []byte) (listing, error) {
	l := listing{}
	if serial == 0 && len(data) == 0 {
		return l, nil
	}
	payload, _, err := ix.unseal(serial, data)
	for r := pack.NewReader(payload); err == nil && len(r.Rest()) > 0; err = r.Err() {
		id := int64(r.Uint())
		l[id] = listed{born: int64(r.Uint()), directoryID: int64(r.Uint()), markSum: int64(r.Uint())}
	}
	if err != nil {
		return nil, ix.damage(0, "the listing", err)
	}
	return l, nil
}

// checkRows compares the rows of the manifest with the listing.
func (s *Snapshot) checkRows(l listing) error {
	const part = "the manifest's row"
	for id := range l {
		if s.segment(id) == nil {
			return s.index.damage(id, part, errLost)
		}
	}
	for _, segment := range s.segments {
		if want := l[segment.id]; want.born != segment.born || want.directoryID != segment.directoryID {
			return s.index.damage(segment.id, part, pack.ErrDamaged)
		}
	}
	return nil
}

// checkMarks compares the rows of marks that have been loaded with the listing.
func (s *Snapshot) checkMarks(l listing) error {
	for _, segment := range s.segments {
		if l[segment.id].markSum != segment.markSum {
			return s.index.damage(segment.id, "a row of marks", errLost)
		}
	}
	return nil
}
