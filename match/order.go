package match

import "slices"

// Up to this many ids, an insertion sort beats a radix sort.
const fewIDs = 40

// sortDistinct sorts ids, drops repeats and returns how many are left. Neither way
// branches on a comparison, which the processor would guess wrong half the time.
func (m *Matcher) sortDistinct(ids []ID) int {
	if len(ids) <= fewIDs {
		for i := 1; i < len(ids); i++ {
			carried := ids[i]
			for j, id := range ids[:i] {
				ids[j] = min(id, carried)
				carried = max(id, carried)
			}
			ids[i] = carried
		}
	} else if !slices.IsSorted(ids) {
		m.spareIDs = slices.Grow(m.spareIDs[:0], len(ids))[:len(ids)]
		radixSort(ids, m.spareIDs)
	}
	return len(slices.Compact(ids))
}

// radixSort sorts a byte at a time, through a spare slice of the same length.
func radixSort(ids, spare []ID) {
	var used ID
	for _, id := range ids {
		used |= id
	}
	from, to := ids, spare
	for shift := uint(0); shift < 32 && used>>shift != 0; shift += 8 {
		var starts [256]uint32
		for _, id := range from {
			starts[byte(id>>shift)]++
		}
		var sum uint32
		for digit := range starts {
			starts[digit], sum = sum, sum+starts[digit]
		}
		for _, id := range from {
			to[starts[byte(id>>shift)]] = id
			starts[byte(id>>shift)]++
		}
		from, to = to, from
	}
	copy(ids, from)
}
