package network

import (
	"bytes"
	"regexp"
	"strconv"
	"unicode"
	"unicode/utf8"
)

var characterReference = regexp.MustCompile(`^&#(?:[xX]([0-9a-fA-F]{1,8})|([0-9]{1,10}));`)

// repairXML mends the single characters for which an XML parser refuses a whole document. It drops those that XML
// forbids, raw or as references, and escapes a "<" or a "]]>" that is no markup. data is UTF-8.
func repairXML(data []byte) []byte {
	data = bytes.Map(func(r rune) rune {
		if isForbiddenInXML(r) {
			return -1
		}
		return r
	}, data)
	repaired := make([]byte, 0, len(data))
	for {
		special := bytes.IndexAny(data, "<&]")
		if special < 0 {
			return append(repaired, data...)
		}
		repaired = append(repaired, data[:special]...)
		replacement, size := repairStart(data[special:])
		repaired = append(repaired, replacement...)
		data = data[special+size:]
	}
}

// repairStart returns what to write for the first size bytes of data.
func repairStart(data []byte) (replacement []byte, size int) {
	size = 1
	switch {
	case bytes.HasPrefix(data, []byte("<![CDATA[")):
		size = sizeThrough(data, "]]>")
	case bytes.HasPrefix(data, []byte("<!--")):
		size = sizeThrough(data, "-->")
	case bytes.HasPrefix(data, []byte("]]>")):
		return []byte("]]&gt;"), len("]]>")
	case data[0] == '<':
		next, _ := utf8.DecodeRune(data[1:])
		if !unicode.IsLetter(next) && !bytes.ContainsRune([]byte("/!?_:"), next) {
			return []byte("&lt;"), 1
		}
	case bytes.HasPrefix(data, []byte("&#")):
		found := characterReference.FindSubmatch(data[:min(len(data), 16)])
		if found != nil && isForbiddenInXML(referencedRune(string(found[1]), string(found[2]))) {
			return nil, len(found[0])
		}
	}
	return data[:size], size
}

// sizeThrough returns the length of data up to and with the first end, or all of it.
func sizeThrough(data []byte, end string) int {
	if i := bytes.Index(data, []byte(end)); i >= 0 {
		return i + len(end)
	}
	return len(data)
}

func referencedRune(hexadecimal, decimal string) rune {
	digits, base := decimal, 10
	if hexadecimal != "" {
		digits, base = hexadecimal, 16
	}
	n, _ := strconv.ParseInt(digits, base, 32) // too large a number gives the largest, which is no character
	return rune(n)
}

func isForbiddenInXML(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF || r > unicode.MaxRune
}
