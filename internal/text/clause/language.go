package clause

// maxLanguageBytes is more than any registered language tag needs.
const maxLanguageBytes = 64

// AppendLanguage appends a language tag in the form in which tags are
// compared: lower case, with hyphens, and with today's codes for Hebrew and Indonesian.
func AppendLanguage(dst []byte, tag string) []byte {
	start := len(dst)
	for i := range min(len(tag), maxLanguageBytes) {
		switch c := tag[i]; {
		case c == '_':
			dst = append(dst, '-')
		case c-'A' < 26:
			dst = append(dst, c|0x20)
		default:
			dst = append(dst, c)
		}
	}
	if folded := dst[start:]; len(folded) == 2 || len(folded) > 2 && folded[2] == '-' {
		switch string(folded[:2]) {
		case "iw":
			copy(folded, "he")
		case "in":
			copy(folded, "id")
		}
	}
	return dst
}

// isTurkic reports whether a language tag is Turkish or Azerbaijani.
func isTurkic(tag string) bool {
	if len(tag) < 2 || len(tag) > 2 && tag[2] != '-' && tag[2] != '_' {
		return false
	}
	code := [2]byte{tag[0] | 0x20, tag[1] | 0x20}
	return code == [2]byte{'t', 'r'} || code == [2]byte{'a', 'z'}
}
