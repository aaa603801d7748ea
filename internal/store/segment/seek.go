package segment

import "encoding/binary"

// postingsCursor tells whether encoded postings have some documents, without listing them. It is quick if it is asked
// about those in rising order.
type postingsCursor struct {
	postings []byte
	// at is where the posting after document starts, or zero before the first has been read.
	at       int
	document uint32
}

func (c *postingsCursor) has(wanted uint32) bool {
	at, document := c.at, c.document
	if wanted < document {
		at, document = 0, 0
	}
	for at == 0 || document < wanted {
		if sum, size := sumOfSteps(c.postings[at:]); size > 0 && document+sum <= wanted {
			at += size
			document += sum
			continue
		}
		step, size := binary.Uvarint(c.postings[at:])
		if size <= 0 {
			break
		}
		at += size
		document += uint32(step)
	}
	c.at, c.document = at, document
	return at > 0 && document == wanted
}

// sumOfSteps adds up the postings that end within the first eight bytes, and returns their size. That is zero if one
// takes more than two bytes, which few do but a page's first. It has no branch for a processor to guess wrong.
func sumOfSteps(postings []byte) (sum uint32, size int) {
	if len(postings) < 8 {
		return 0, 0
	}
	const highBits = 0x8080808080808080
	steps := binary.LittleEndian.Uint64(postings)
	continued := steps & highBits
	if continued&(continued<<8) != 0 {
		return 0, 0
	}
	unfinished := continued >> 63
	digits := steps &^ highBits &^ ((unfinished * 0xFF) << 56)
	// A second byte counts 128 times.
	secondDigits := digits & ((continued << 1) * 0xFF)
	return sumOfBytes(digits) + 127*sumOfBytes(secondDigits), 8 - int(unfinished)
}

func sumOfBytes(word uint64) uint32 {
	const evenBytes, eachPair = 0x00FF00FF00FF00FF, 0x0001000100010001
	return uint32((word&evenBytes + word>>8&evenBytes) * eachPair >> 48)
}
