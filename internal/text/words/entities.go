package words

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/base/swar"
)

// Entities are the tags and links in a plain text, in order, as written and
// without their signs. Each is a slice of that text.
type Entities struct {
	Hashtags, Mentions, Cashtags, URLs []string
}

// Find replaces e's contents by the entities of s, reusing its space.
func (e *Entities) Find(s string) {
	e.Hashtags = e.Hashtags[:0]
	e.Mentions = e.Mentions[:0]
	e.Cashtags = e.Cashtags[:0]
	e.URLs = e.URLs[:0]
	for {
		start, end := findURL(s)
		if start < 0 {
			e.findTags(s)
			return
		}
		e.findTags(s[:start])
		e.URLs = append(e.URLs, s[start:end])
		s = s[end:]
	}
}

// WideHash is the full-width number sign, which also starts a hashtag.
const WideHash = "＃"

func (e *Entities) findTags(s string) {
	for i := nextSign(s, 0); i < len(s); i = nextSign(s, i+1) {
		sign, start := s[i], i+1
		if sign == WideHash[0] && strings.HasPrefix(s[i:], WideHash) {
			sign, start = '#', i+len(WideHash)
		}
		if sign != '#' && sign != '@' && sign != '$' || !startsTag(s[:i], sign) {
			continue
		}
		var tag string
		switch sign {
		case '#':
			tag = Hashtag(s[start:])
			e.Hashtags = appendFound(e.Hashtags, tag)
		case '@':
			tag = handle(s[start:])
			e.Mentions = appendFound(e.Mentions, tag)
		case '$':
			tag = Cashtag(s[start:])
			e.Cashtags = appendFound(e.Cashtags, tag)
		}
		i = start + len(tag) - 1
	}
}

// nextSign returns the first place from i on where a tag's sign may start, or the end.
func nextSign(s string, i int) int {
	for ; i < len(s); i += 8 {
		x := swar.Load(s, i)
		if found := swar.Between(x, '#', '$') | swar.Equal(x, '@') | swar.Equal(x, WideHash[0]); found != 0 {
			return i + swar.First(found)
		}
	}
	return len(s)
}

func appendFound(tags []string, tag string) []string {
	if tag == "" {
		return tags
	}
	return append(tags, tag)
}

// startsTag reports whether a sign stands outside any word, given the text before it.
func startsTag(before string, sign byte) bool {
	r, size := utf8.DecodeLastRuneInString(before)
	switch c, _ := classAt(before, len(before)-size); c {
	case letter, mark:
		return false
	case unspaced:
		return sign != '#' // handles and symbols are in another script, which starts a word
	default:
		// "&#" starts an HTML character reference, and "_@" is inside an e-mail address.
		return (r != '&' || sign != '#') && (r != '_' || sign != '@')
	}
}

// X's twitter-text or Mastodon allows these in a hashtag, beside letters, marks, digits and connectors such as "_".
const (
	// hashtagJoiners count only between two parts of a tag: the middle dots of Catalan and Japanese, the Hebrew maqaf and
	// gershayim, the wave dashes, the katakana double hyphen and the modifier apostrophe.
	hashtagJoiners = "\u00b7\u30fb\u05be\u05f4\uff5e\u301c\u30a0\u02bc"
	// hashtagMarks may also end one: the Hebrew geresh, the spacing voicing marks of kana, the ditto mark, the Tibetan
	// tshegs and the Cyrillic kavyka.
	hashtagMarks = "\u05f3\u309b\u309c\u3003\u0f0b\u0f0c\ua67e"
)

// Hashtag returns the hashtag that s starts with, its sign already taken off.
func Hashtag(s string) string {
	end, allDigits := 0, true
scan:
	for i := 0; i < len(s); {
		c, size := classAt(s, i)
		r, _ := utf8.DecodeRuneInString(s[i:])
		switch {
		case c == letter || c == unspaced || c == mark || r == '_':
			allDigits = allDigits && unicode.IsDigit(r)
			end = i + size
		case r < utf8.RuneSelf:
			break scan
		case end > 0 && (strings.ContainsRune(hashtagMarks, r) || unicode.Is(unicode.Pc, r)):
			end = i + size
		case end > 0 && strings.ContainsRune(hashtagJoiners, r), continuesAddress(s, i):
		default:
			break scan
		}
		i += size
	}
	if allDigits {
		return ""
	}
	return s[:end]
}

// Cashtag returns the cashtag that s starts with, its sign already taken off.
func Cashtag(s string) string {
	if r, _ := utf8.DecodeRuneInString(s); !unicode.IsLetter(r) {
		return ""
	}
	return name(s, ".")
}

func handle(s string) string {
	local := name(s, ".-")
	if rest, ok := strings.CutPrefix(s[len(local):], "@"); ok && local != "" {
		if host := name(rest, ".-"); host != "" {
			return s[:len(local)+1+len(host)]
		}
	}
	return local
}

// name returns the leading run of word characters of one script, with single
// joiners allowed inside it.
func name(s, joiners string) string {
	script, _ := classAt(s, 0)
	if script != unspaced {
		script = letter
	}
	end := 0
	for i := 0; i < len(s); {
		c, size := classAt(s, i)
		switch {
		case c == script || c == mark || s[i] == '_':
			end = i + size
		case i > 0 && continuesAddress(s, i):
		case i == 0 || i > end || strings.IndexByte(joiners, s[i]) < 0:
			return s[:end]
		}
		i += size
	}
	return s[:end]
}
