package percolator

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/millrace/millrace/internal/codec/input"
)

// Target is what a query's field is in a post: the name of an operator, or one of the constants.
type Target string

const (
	// keywords is every text that a bare keyword sees.
	keywords Target = "keywords"
	text     Target = "text"
	geo      Target = "geo"
	hashtag  Target = "hashtag"
	mention  Target = "mention"
	cashtag  Target = "cashtag"
)

func (t Target) isAnalyzed() bool {
	return slices.Contains([]Target{keywords, text, "fold", "bio", "bio_name", "bio_location", "url", "url_title", "url_description"}, t)
}

func (t Target) isWhole() bool {
	return t.isMeta() || slices.Contains([]Target{
		hashtag, mention, cashtag, "from", "to", "retweets_of", "lang", "label", "source", "type", "place", "place_country",
		"conversation_id",
	}, t)
}

func (t Target) isCount() bool {
	return slices.Contains([]Target{"followers_count", "following_count", "tweets_count", "listed_count"}, t)
}

func (t Target) isMeta() bool {
	key, isMeta := strings.CutPrefix(string(t), "meta.")
	return isMeta && key != "" && !strings.ContainsFunc(key, func(r rune) bool { return r == ':' || endsToken(r) })
}

// endsToken reports whether a character cannot stand in a term without quotes.
func endsToken(r rune) bool {
	return !unicode.IsGraphic(r) || unicode.IsSpace(r) || strings.ContainsRune(`()"“”„‟`, r)
}

// ParseTarget reads the name of a target, with or without a colon.
func ParseTarget(name string) (Target, error) {
	t := Target(strings.TrimSuffix(name, ":"))
	if !t.isAnalyzed() && !t.isWhole() && !t.isCount() && t != geo {
		return "", fmt.Errorf("%s is no part of a post; use keywords, hashtag, mention, geo, meta.KEY, or an operator such as text or from",
			input.Quote(name))
	}
	return t, nil
}

// defaultTarget guesses from a field's name. It is empty for a text that has no operator of its own.
func defaultTarget(field string) Target {
	name, isRaw := strings.CutSuffix(field, ".keyword")
	switch name {
	case "*", "_all":
		return keywords
	case "text", "body", "message", "content", "full_text":
		if isRaw {
			return ""
		}
		return text
	case "title", "subject", "headline", "summary", "description":
		return ""
	case "from", "author", "author.id", "author.handle", "author_id", "user", "user.id", "user.screen_name", "user_id", "username":
		return "from"
	case "hashtag", "hashtags":
		return hashtag
	case "mention", "mentions":
		return mention
	case "cashtag", "cashtags":
		return cashtag
	case "lang", "language":
		return "lang"
	case "label", "labels":
		return "label"
	case "source", "type":
		return Target(name)
	case "geo", "coordinates":
		return geo
	case "followers_count", "author.followers_count", "user.followers_count":
		return "followers_count"
	}
	if meta := Target("meta." + strings.TrimPrefix(name, "meta.")); meta.isMeta() && !strings.Contains(name, "*") && name[0] != '_' {
		return meta
	}
	return ""
}

// targetOf returns what a field is. forText says that the query would analyze its text, if the field were of that type.
func (t *Translator) targetOf(field string, forText bool) (Target, error) {
	if target, given := t.Fields[field]; given {
		return target, nil
	}
	target := defaultTarget(field)
	if target == "" || forText && target.isMeta() && !strings.HasSuffix(field, ".keyword") {
		return "", fmt.Errorf("it is not known what the field %s is in a post; say so with --field %s=keywords for a text, "+
			"or --field %[2]s=meta.KEY for a whole value", input.Quote(field), strings.Trim(input.Quote(field), `"`))
	}
	if field != "*" {
		t.assuming[field] = target
	}
	return target, nil
}

// with returns the term for a value that has been spelt already.
func (t Target) with(value string) expr {
	if t == keywords {
		return term(value)
	}
	return term(string(t) + ":" + value)
}

// quote puts a value in quotes, unless it is a plain word that means nothing else.
func quote(value string) string {
	plain := value != "" && !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if plain && !slices.Contains([]string{"and", "or", "not"}, strings.ToLower(value)) {
		return value
	}
	return quoted(value)
}

func quoted(value string) string {
	var b strings.Builder
	b.WriteByte('"')
	for _, r := range value {
		if strings.ContainsRune(`\"“”„‟`, r) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	b.WriteByte('"')
	return b.String()
}

// equals holds where a field that is not analyzed has a value.
func (t Target) equals(value string) (expr, error) {
	sign := map[Target]string{hashtag: "#", mention: "@", cashtag: "$"}[t]
	switch {
	case sign != "":
		tag := strings.TrimPrefix(value, sign)
		if tag == "" || strings.ContainsFunc(tag, endsToken) || strings.ContainsAny(tag, "*:") ||
			t == cashtag && !unicode.IsLetter([]rune(tag)[0]) {
			return expr{}, fmt.Errorf("%s cannot be written as a %s", input.Quote(value), t)
		}
		return term(sign + tag), nil
	case t.isCount():
		return t.between(bound{text: value}, bound{text: value})
	case t == geo:
		return expr{}, fmt.Errorf("a place is not compared with %s", input.Quote(value))
	}
	return t.with(quote(value)), nil
}

func (t *Translator) exists(field string) (expr, error) {
	target, given := t.Fields[field]
	if !given && slices.Contains([]string{"links", "media"}, field) {
		return term("has:" + field), nil
	}
	if !given {
		target = defaultTarget(field)
	}
	switch target {
	case hashtag, mention, cashtag:
		return term("has:" + string(target) + "s"), nil
	case geo, "lang":
		return term("has:" + string(target)), nil
	case "url":
		return term("has:links"), nil
	default:
		return expr{}, fmt.Errorf("rules cannot ask whether a post has the field %s", input.Quote(field))
	}
}
