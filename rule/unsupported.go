package rule

import "strings"

// unknownOperator refuses a name that is no operator here. If it is one of X's, the error says what it does there.
func (p *parser) unknownOperator(name string, at int) *Error {
	switch name {
	case "context", "entity", "embedding", "embedding_threshold", "from_affiliate_of", "to_affiliate_of":
		return p.restsOnX(name+":", at)
	case "http", "https":
		return p.fail(at, "a link is not a keyword", `to match it, write url_contains:"`+name+`://…"`)
	case "meta", "meta.":
		return p.fail(at, "meta needs a key", "write it as in: meta.room:kitchen")
	}
	if strings.HasPrefix(name, "profile_") {
		return p.restsOnX(name+":", at)
	}
	if purpose, hint := operatorOfX(name); purpose != "" {
		return p.fail(at, shown(name+":")+" is X's operator for "+purpose+", and is not supported", hint)
	}
	return p.fail(at, "unknown operator "+shown(name+":"),
		"check its spelling against docs/rules.md; to search for this text, put it in quotes")
}

func (p *parser) restsOnX(name string, at int) *Error {
	return p.fail(at, shown(name)+" rests on X's own models and is not supported",
		"use keywords, bio_location: or meta.KEY: instead")
}

// operatorOfX describes the operators of X's search API, of its search box and of early PowerTrack that rules lack.
func operatorOfX(name string) (purpose, hint string) {
	switch name {
	case "quoted_user_id":
		return "the quotes of a user", "use quotes_of_tweet_id:, or is:quote and read quote_of in the results"
	case "min_likes", "min_faves", "min_reposts", "min_retweets", "min_replies", "min_quotes":
		return "a post's engagement", "a post is matched as it arrives, before it has any; for reach, use followers_count:"
	case "since", "until", "since_time", "until_time", "within_time", "since_id", "until_id", "max_id":
		return "a span of time", "remove it, and give the time or the cursor to start from in the request"
	case "filter", "exclude", "include":
		return "kinds of post", "use is: or has:, as in: has:links -is:retweet -is:reply"
	case "near", "within", "geocode":
		return "posts near a place", "use place:, or point_radius:[longitude latitude radius]"
	case "card_name", "card_domain", "card_url":
		return "link cards", "use url:, url_title: or url_description:"
	case "bio_contains", "bio_name_contains", "bio_location_contains", "place_contains":
		return "a substring of a profile or a place", "use " + strings.TrimSuffix(name, "_contains") + ": with whole words"
	case "country_code":
		return "the country of a post's place", "use place_country:"
	case "twitter_lang", "bio_lang":
		return "a language", "use lang:"
	case "time_zone":
		return "the author's time zone", "use bio_location: or place_country:"
	}
	return "", ""
}
