package rule

import (
	"regexp"
	"strings"
)

// Other search languages have syntax that is only punctuation here, or an ordinary word. It is a warning and not an
// error, because each is also a valid keyword.

var (
	nearOperator = regexp.MustCompile(`^(?i)(?:o?near|w|pre|adj)/(\d+)$`)
	fuzzySuffix  = regexp.MustCompile(`^(.*[\pL\pN\pM])~[\d.]*$`)
	boostSuffix  = regexp.MustCompile(`^(.*[\pL\pN\pM])?\^[\d.]+$`)
	// wildcard finds a * or a ? that stands for a part of a word, other than its end.
	wildcard = regexp.MustCompile(`[\pL\pN\pM][*?]+[\pL\pN]|^\*[\pL\pN]`)
)

// foreignMeaning returns a warning if a keyword would mean something else in another language.
func (p *parser) foreignMeaning(value operand) string {
	text := value.text
	if !value.quoted && len(text) <= len("around") {
		if warning := p.operatorAsWord(value); warning != "" {
			return warning
		}
	}
	if !strings.ContainsAny(text, "*?|&!~^/,") || strings.Contains(text, "://") {
		return ""
	}
	if wildcard.MatchString(text) && !strings.ContainsAny(text, "/=") {
		return wildcardWarning(text)
	}
	if value.quoted {
		return ""
	}
	return foreignOperator(text)
}

// operatorAsWord looks at a bare word that has another term beside it.
func (p *parser) operatorAsWord(value operand) string {
	is := func(name string) bool { return strings.EqualFold(value.text, name) }
	switch {
	case strings.TrimSpace(p.src) == value.text:
		return ""
	case is("or"):
		return shown(value.text) + ` is a word that the post must have; for either, write OR in capitals, or for the word, "or"`
	case is("and"):
		return shown(value.text) + ` is a word that the post must have; for both, write a space alone, or for the word, "and"`
	case is("not"):
		return shown(value.text) + ` is a word that the post must have; to exclude a term, write -term, or for the word, "not"`
	case value.text == "NEAR", value.text == "ONEAR", value.text == "AROUND":
		return nearWarning(value.text, "3")
	}
	return ""
}

func nearWarning(text, slop string) string {
	return shown(text) + ` is searched for as written; for words near each other, write "a b"~` + slop
}

func foreignOperator(text string) string {
	parts := func(separator, joiner string) string {
		return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return string(r) == separator }), joiner)
	}
	if near := nearOperator.FindStringSubmatch(text); near != nil {
		return nearWarning(text, near[1])
	}
	if fuzzy := fuzzySuffix.FindStringSubmatch(text); fuzzy != nil {
		return shown(text) + " is no fuzzy search; list the spellings with OR, or write a prefix such as " +
			shorten(fuzzy[1]) + `*. A slop follows quotes: "a b"~1`
	}
	switch {
	case boostSuffix.MatchString(text):
		return shown(text) + " is searched for with its number; there are no scores, so leave out the ^ and the number"
	case len(text) > 2 && text[0] == '/' && text[len(text)-1] == '/':
		return shown(text) + " is read as words; for a regular expression, write regex:" + shown(text[1:len(text)-1])
	case text[0] == '!':
		return shown(text) + " is a term that the post must have; to exclude it, write -" + shorten(strings.TrimLeft(text, "!"))
	case strings.Contains(text, "|"):
		return shown(text) + " is read as a phrase; for either, write (" + shorten(parts("|", " OR ")) + ")"
	case strings.Contains(text, "&&"):
		return shown(text) + " is read as a phrase; for both, write " + shorten(parts("&", " "))
	case strings.Contains(text, ",") && strings.Trim(text, "0123456789,.") != "":
		return shown(text) + " has a comma, which does not mean either; for that, write OR between the terms"
	}
	return ""
}

func wildcardWarning(text string) string {
	if inner := strings.Trim(text, "*"); !strings.ContainsAny(inner, "*?") {
		return shown(text) + " has a * that matches nothing, as only one at a word's end does; write contains:" + shown(inner)
	}
	pattern := strings.NewReplacer(`\*`, `\w*`, `\?`, `\w`).Replace(regexp.QuoteMeta(text))
	return shown(text) + " is read as a phrase, as a wildcard is only a * at a word's end; write regex:" + shown(`\b`+pattern+`\b`)
}

// warnOfForeignValue looks at a value that is compared whole, and is not in quotes.
func (p *parser) warnOfForeignValue(operator string, value operand) {
	switch {
	case value.quoted || strings.Contains(value.text, "://"):
	case strings.ContainsAny(value.text, "|,"):
		p.warn(value.at, shown(value.text)+" is one value; for several, write ("+operator+"a OR "+operator+"b)")
	case strings.ContainsAny(value.text, "*?"):
		p.warn(value.at, shown(value.text)+" is compared as it is written, as "+shown(operator)+" takes no wildcards")
	}
}
