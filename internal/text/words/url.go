package words

import (
	"strings"
	"unicode/utf8"
)

// findURL returns the bounds of the first http or https URL in s, or -1.
func findURL(s string) (start, end int) {
	for from := 0; ; {
		colon := strings.IndexByte(s[from:], ':')
		if colon < 0 {
			return -1, -1
		}
		colon += from
		from = colon + len("://")
		switch {
		case !strings.HasPrefix(s[colon:], "://"):
			from = colon + 1
			continue
		case colon >= 5 && strings.EqualFold(s[colon-5:colon], "https"):
			start = colon - 5
		case colon >= 4 && strings.EqualFold(s[colon-4:colon], "http"):
			start = colon - 4
		default:
			continue
		}
		end = urlEnd(s, from)
		if end > from {
			return start, end
		}
	}
}

// nextURL returns the bounds of the first URL in s from i on. If there is none, both are the end of s.
func nextURL(s string, i int) (start, end int) {
	start, end = findURL(s[i:])
	if start < 0 {
		return len(s), len(s)
	}
	return i + start, i + end
}

// urlEnd returns the end of the URL whose host starts at s[i]. Punctuation at
// the end belongs to the sentence, as does a bracket that the URL did not open.
func urlEnd(s string, i int) int {
	end, open := i, 0
	for i < len(s) {
		c := s[i]
		if c >= utf8.RuneSelf {
			if continuesAddress(s, i) || strings.HasPrefix(s[i:], string(modifierApostrophe)) {
				_, size := classAt(s, i)
				i += size
				continue
			}
			// Unspaced text carries on straight after a link, but a path may be written in it.
			next, size := classAt(s, i)
			if next != letter && next != mark && (next != unspaced || isAlnum(s[i-1])) {
				break
			}
			i += size
			end = i
			continue
		}
		i++
		switch c {
		case '<', '>', '"':
			return end
		case '.', ',', '!', '?', ':', ';', '\'', '*':
		case '(', '[':
			open++
		case ')', ']':
			open--
			if open < 0 {
				return end
			}
			end = i
		default:
			if c <= ' ' {
				return end
			}
			end = i
		}
	}
	return end
}

// Host returns the host name of a URL, which may lack its scheme. Unlike
// url.Parse it takes whatever people write and does not allocate.
func Host(url string) string {
	if i := strings.IndexAny(url, "/?#"); i > 0 && strings.HasPrefix(url[i-1:], "://") {
		url = url[i+2:]
	}
	if i := strings.IndexAny(url, "/?#\\"); i >= 0 {
		url = url[:i]
	}
	url = url[strings.LastIndexByte(url, '@')+1:]
	url, _, _ = strings.Cut(url, ":")
	return strings.TrimSuffix(url, ".")
}

// MaxHostBytes is the longest name that DNS allows.
const MaxHostBytes = 253

// IsDomain reports whether s is shaped like a domain name, as "example.com" is.
func IsDomain(s string) bool {
	dot := strings.LastIndexByte(s, '.')
	if dot < 0 || len(s) > MaxHostBytes || len(s)-dot <= 2 || isDigit(s[dot+1]) {
		return false
	}
	for label := range strings.SplitSeq(s, ".") {
		if label == "" {
			return false
		}
		for i := 0; i < len(label); {
			c, size := classAt(label, i)
			if c != letter && c != unspaced && c != mark && (i == 0 || label[i] != '-') {
				return false
			}
			i += size
		}
	}
	return true
}
