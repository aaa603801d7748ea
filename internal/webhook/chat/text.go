package chat

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"
)

// length counts UTF-16 units, which is never less than either service counts.
func length(text string) (units int) {
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}

// groupMention finds the names that call a whole channel.
var groupMention = regexp.MustCompile(`(?i)@(everyone|here|channel|all)\b`)

// shorten returns at most so many units of a text, without control characters or space at its ends. A zero-width space
// breaks each mention of a group, for the services that take these formats and ignore the settings that forbid mentions.
func shorten(text string, most int) string {
	const bytesPerUnit = 4
	text = strings.TrimSpace(text)
	text = strings.ToValidUTF8(text[:min(len(text), bytesPerUnit*(most+1))], "")
	text = groupMention.ReplaceAllString(text, "@\u200b$1")
	text = strings.TrimSpace(strings.Map(withoutControls, text))
	if length(text) <= most {
		return text
	}
	units := 0
	for i, r := range text {
		units += utf16.RuneLen(r)
		if units >= most {
			return text[:i] + "…"
		}
	}
	return text
}

func withoutControls(r rune) rune {
	if r != '\n' && (unicode.IsControl(r) || unicode.In(r, unicode.Zl, unicode.Zp)) {
		return ' '
	}
	return r
}

func oneLine(text string) string { return strings.ReplaceAll(text, "\n", " ") }
