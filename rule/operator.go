package rule

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/language"

	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
)

// operator ties a name to a field and to the way its value is read.
type operator struct {
	field words.Field
	read  func(*parser, words.Field, operand) (clause.Node, *Error)
}

func operatorNamed(name string) operator {
	switch name {
	case "text":
		return operator{clause.Text, (*parser).phrase}
	case "fold":
		return operator{clause.Unaccented, (*parser).phrase}
	case "case":
		return operator{clause.Cased, (*parser).cased}
	case "regex":
		return operator{clause.Written, (*parser).regex}
	case "list":
		return operator{clause.AuthorList, (*parser).list}
	case "words":
		return operator{clause.WordList, (*parser).list}
	case "label":
		return operator{clause.Label, (*parser).exact}
	case "url":
		return operator{clause.URL, (*parser).phrase}
	case "url_title", "within_url_title":
		return operator{clause.URLTitle, (*parser).phrase}
	case "url_description", "within_url_description":
		return operator{clause.URLDescription, (*parser).phrase}
	case "bio", "user_bio":
		return operator{clause.Bio, (*parser).phrase}
	case "bio_name":
		return operator{clause.BioName, (*parser).phrase}
	case "bio_location", "user_bio_location":
		return operator{clause.BioLocation, (*parser).phrase}
	case "contains":
		return operator{clause.Contains, (*parser).substring}
	case "url_contains":
		return operator{clause.URLContains, (*parser).substring}
	case "from":
		return operator{clause.From, (*parser).user}
	case "to":
		return operator{clause.To, (*parser).user}
	case "retweets_of", "retweets_of_user":
		return operator{clause.RepostsOf, (*parser).user}
	case "conversation_id":
		return operator{clause.Conversation, (*parser).exact}
	case "in_reply_to_tweet_id", "in_reply_to_status_id":
		return operator{clause.ReplyToID, (*parser).exact}
	case "retweets_of_tweet_id", "retweets_of_status_id":
		return operator{clause.RepostOfID, (*parser).exact}
	case "quotes_of_tweet_id", "quotes_of_status_id", "quoted_tweet_id":
		return operator{clause.QuoteOfID, (*parser).exact}
	case "place":
		return operator{clause.Place, (*parser).exact}
	case "place_country":
		return operator{clause.PlaceCountry, (*parser).country}
	case "source":
		return operator{clause.Source, (*parser).exact}
	case "type":
		return operator{clause.Type, (*parser).exact}
	case "lang":
		return operator{clause.Lang, (*parser).language}
	case "is":
		return operator{clause.Is, (*parser).is}
	case "has":
		return operator{clause.Has, (*parser).has}
	case "followers_count", "min_followers":
		return operator{clause.Followers, (*parser).count}
	case "following_count", "friends_count":
		return operator{clause.Following, (*parser).count}
	case "tweets_count", "statuses_count":
		return operator{clause.Posts, (*parser).count}
	case "listed_count", "user_in_lists_count":
		return operator{clause.Listed, (*parser).count}
	case "sample":
		return operator{clause.Sample, (*parser).sample}
	}
	return operator{}
}

// isOperatorName tells "from:" from the "12:" of a time of day, which is part of a keyword.
func isOperatorName(name string) bool {
	if len(name) >= len("meta.") && strings.EqualFold(name[:len("meta.")], "meta.") {
		return true
	}
	for i := range len(name) {
		c := name[i]
		if (c|0x20)-'a' >= 26 && (i == 0 || c != '_' && c-'0' >= 10) {
			return false
		}
	}
	return name != ""
}

// parseOperator reads the value after "name:", which began at start.
func (p *parser) parseOperator(written string, start int) (clause.Node, *Error) {
	name := strings.ToLower(written)
	switch name {
	case "point_radius":
		return p.parseCircle()
	case "bounding_box", "geo_bounding_box":
		return p.parseBox()
	}
	op := operatorNamed(name)
	path, isMeta := strings.CutPrefix(name, "meta.")
	if op.read == nil && (!isMeta || path == "") {
		return clause.Node{}, p.unknownOperator(name, start)
	}
	value, err := p.parseOperand()
	switch {
	case err != nil:
		return clause.Node{}, err
	case value.text == "" && p.peek() == '(':
		return clause.Node{}, p.groupAsValue(written, value.at)
	case value.text == "":
		return clause.Node{}, p.fail(value.at, shown(written+":")+" has no value",
			"write one directly after the colon, in quotes if it has spaces")
	case value.slop != noSlop && (isMeta || op.field > clause.BioLocation):
		return clause.Node{}, p.fail(value.at, shown(written+":")+" does not take a slop", "remove the ~ and its number")
	case isMeta:
		return p.meta(path, value, start)
	case op.field > clause.BioLocation && op.field < clause.Contains:
		p.warnOfForeignValue(name+":", value)
	}
	return op.read(p, op.field, value)
}

func (p *parser) groupAsValue(operator string, at int) *Error {
	hint := "repeat the operator inside the group, as in: (" + operator + ":a OR " + operator + ":b)"
	if strings.EqualFold(operator, "regex") {
		hint = `put the expression in quotes, as in: regex:"(a|b)c"`
	}
	return p.fail(at, shown(operator+":")+" has no value", hint)
}

func (p *parser) exact(field words.Field, value operand) (clause.Node, *Error) {
	return p.whole(field, value.text), nil
}

func (p *parser) substring(field words.Field, value operand) (clause.Node, *Error) {
	folded := string(p.splitter.Folder.Append(nil, value.text))
	if folded == "" {
		return p.neverMatches(value.text, value.at), nil
	}
	node := substringNode(field, folded)
	if hasDotlessReading(field, value.text) {
		node = either(node, substringNode(field, string(p.splitter.AppendDotless(nil, value.text))))
	}
	return node, nil
}

func substringNode(field words.Field, folded string) clause.Node {
	return clause.Node{Op: clause.Substring, Field: field, Arg: &clause.Arg{Substring: folded}}
}

func (p *parser) user(field words.Field, value operand) (clause.Node, *Error) {
	user := strings.TrimPrefix(value.text, "@")
	if user == "" {
		return clause.Node{}, p.fail(value.at, "no user is named", "write an id or a handle, as in: from:ada")
	}
	// A stray colon is most often two operators run together.
	if scheme, rest, ok := strings.Cut(user, ":"); ok && !value.quoted &&
		!strings.EqualFold(scheme, "did") && !strings.EqualFold(scheme, "twitter") && !strings.HasPrefix(rest, "//") {
		return clause.Node{}, p.fail(value.at+strings.IndexByte(value.text, ':'), "this user has a colon in it",
			"if that is meant, put the user in quotes")
	}
	return p.userNode(field, user), nil
}

// userNode notes a name that is shaped like a Bluesky handle, for [Rule.Handles].
func (p *parser) userNode(field words.Field, user string) clause.Node {
	node := p.whole(field, user)
	if words.IsDomain(user) && !strings.ContainsFunc(user, func(r rune) bool { return r >= utf8.RuneSelf }) {
		node.Arg = &clause.Arg{Name: strings.ToLower(user)}
	}
	return node
}

func (p *parser) country(field words.Field, value operand) (clause.Node, *Error) {
	if code := value.text; len(code) != 2 || (code[0]|0x20)-'a' >= 26 || (code[1]|0x20)-'a' >= 26 {
		return clause.Node{}, p.fail(value.at, "unknown country "+shown(code), "use a two-letter code, as in: place_country:FR")
	}
	return p.whole(field, value.text), nil
}

func (p *parser) language(field words.Field, value operand) (clause.Node, *Error) {
	tag := clause.AppendLanguage(nil, value.text)
	primary, rest, dashed := strings.Cut(string(tag), "-")
	if _, err := language.ParseBase(primary); err != nil ||
		dashed && (rest == "" || strings.Trim(rest, "abcdefghijklmnopqrstuvwxyz0123456789-") != "") {
		return clause.Node{}, p.fail(value.at, "unknown language "+shown(value.text),
			"use a language code, as in: lang:en or lang:pt-BR")
	}
	return single(p.spellings.NewTerm(field, tag)), nil
}

func (p *parser) is(field words.Field, value operand) (clause.Node, *Error) {
	switch name := strings.ToLower(value.text); name {
	case "retweet", "reply", "quote", "verified", "nullcast", "sensitive", "bot":
		return p.whole(field, name), nil
	case "repost":
		return p.whole(field, "retweet"), nil
	}
	return clause.Node{}, p.fail(value.at, "unknown value "+shown(value.text)+" for is:",
		"use retweet, repost, reply, quote, sensitive, bot, verified or nullcast")
}

func (p *parser) has(field words.Field, value operand) (clause.Node, *Error) {
	switch name := strings.ToLower(value.text); name {
	case "links", "mentions", "hashtags", "cashtags", "media", "images", "videos", "geo", "lang":
		return p.whole(field, name), nil
	case "symbols":
		return p.whole(field, "cashtags"), nil
	case "media_link":
		return p.whole(field, "media"), nil
	case "video_link":
		return p.whole(field, "videos"), nil
	case "profile_geo":
		return clause.Node{}, p.restsOnX("has:profile_geo", value.at)
	}
	return clause.Node{}, p.fail(value.at, "unknown value "+shown(value.text)+" for has:",
		"use links, mentions, hashtags, cashtags, media, images, videos, geo or lang")
}

func (p *parser) count(field words.Field, value operand) (clause.Node, *Error) {
	from, to, bounded := strings.Cut(value.text, "..")
	least, err := strconv.ParseUint(from, 10, 63)
	most := uint64(math.MaxInt64)
	if bounded && err == nil {
		most, err = strconv.ParseUint(to, 10, 63)
	}
	switch {
	case err != nil:
		return clause.Node{}, p.fail(value.at, shown(value.text)+" is not a count or a range",
			"write 500 for at least 500, or 100..500, with digits only")
	case least > most:
		return clause.Node{}, p.fail(value.at, "this range is empty", "put the smaller number first")
	}
	return between(field, int64(least), int64(most)), nil
}

func (p *parser) sample(field words.Field, value operand) (clause.Node, *Error) {
	percent, err := strconv.ParseUint(value.text, 10, 8)
	if err != nil || percent < 1 || percent > 100 {
		return clause.Node{}, p.fail(value.at, shown(value.text)+" is not a sample size",
			"use a whole percentage from 1 to 100")
	}
	return between(field, 0, int64(percent)-1), nil
}

func between(field words.Field, least, most int64) clause.Node {
	return clause.Node{Op: clause.Range, Field: field, Arg: &clause.Arg{Min: least, Max: most}}
}
