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
		if sum, short := sumOfEightSteps(c.postings[at:]); short && document+sum <= wanted {
			at += 8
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

// sumOfEightSteps adds up the first eight postings, if each takes one byte, as most of a common term's do.
func sumOfEightSteps(postings []byte) (sum uint32, short bool) {
	if len(postings) < 8 {
		return 0, false
	}
	const highBits, evenBytes, eachPair = 0x8080808080808080, 0x00FF00FF00FF00FF, 0x0001000100010001
	steps := binary.LittleEndian.Uint64(postings)
	pairs := steps&evenBytes + steps>>8&evenBytes
	return uint32(pairs * eachPair >> 48), steps&highBits == 0
}
