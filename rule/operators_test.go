package rule_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/match"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

// holds tries a rule on a post's JSON or text in every way, and checks that they agree.
func holds(t *testing.T, r *rule.Rule, sent string) bool {
	t.Helper()
	p := &post.Post{Text: sent}
	if strings.HasPrefix(sent, "{") {
		require.NoError(t, new(native.Decoder).DecodeDraft([]byte(sent), p))
	}
	index := match.New()
	index.Add(1, r)
	plain := r.Matches(p)
	assert.Equal(t, plain, r.Explain(p).Clause.Held, "explaining %s on %s", r, sent)
	assert.Equal(t, plain, len(index.NewMatcher().Match(nil, p)) == 1, "indexed %s on %s", r, sent)
	return plain
}

func TestOperatorsFindWhatTheySay(t *testing.T) {
	price := func(value string) string { return `{"text":"x","meta":{"price":` + value + `}}` }
	for src, posts := range map[string]struct{ yes, no []string }{
		"vaccin*":            {[]string{"vaccin", "VACCINES work", "#vaccinated", "vaccinationscepticism"}, []string{"vacci", "unvaccinated", "https://a.example/vaccine"}},
		`"mill pon*"`:        {[]string{"the mill pond", "Mill-Pony"}, []string{"mill a pond", "mills pond", `{"title":"mill","text":"pond"}`}},
		`"vacc* mand*"~1`:    {[]string{"vaccine and mandate"}, []string{"vaccine and the mandate"}},
		"internationalisat*": {[]string{"internationalisation"}, []string{"internationalisa", "internationalization"}},
		"прививк*":           {[]string{"ПРИВИВКАМИ"}, []string{"привив"}},
		"#clim*":             {[]string{"#ClimateCrisis"}, []string{"climate"}},
		"fold:cafe*":         {[]string{"cafétéria"}, []string{"caffe"}},
		"東京*":                {[]string{"東京都"}, []string{"京都"}},
		"x -spam*":           {[]string{"x spa"}, []string{"x spammer"}},
		"case:WHO":           {[]string{"the WHO's", "#WHO", "ＷＨＯ", `{"text":"x","title":"WHO"}`}, []string{"who", "Who", "WHOM"}},
		`case:"New York"`:    {[]string{"in New York"}, []string{"new York", "New YORK", "York New"}},
		"case:Éco*":          {[]string{"École", "E\u0301cologie"}, []string{"école", "ÉCOLE"}},
		"case:internet":      {[]string{"internet"}, []string{"Internet"}},

		`regex:"colou?r(ful)?"`:  {[]string{"COLOR", "discoloured", `{"text":"x","quote_of":{"id":"q","text":"colour"}}`}, []string{"colr"}},
		`regex:"(?-i)^Re: \d+$"`: {[]string{"Re: 12", `{"text":"x","title":"Re: 1"}`}, []string{"re: 12", "Re: 12 x"}},
		`regex:"kelvin|σοφος"`:   {[]string{"\u212aelvin", "ΣΟΦΟΣ"}, []string{"kelv in"}},
		`order regex:"\d{6}"`:    {[]string{"order 123456"}, []string{"order 12345", "123456"}},
		`x -regex:"ab+c"`:        {[]string{"x ab c"}, []string{"x abbc"}},

		"label:porn":   {[]string{`{"text":"x","labels":["Porn"]}`, `{"repost_of":{"id":"r","text":"x","labels":["porn"]}}`}, []string{"porn"}},
		"is:sensitive": {[]string{`{"text":"x","labels":["graphic-media"]}`, `{"text":"x","quote_of":{"id":"q","text":"y","labels":["sexual"]}}`}, []string{`{"text":"x","labels":["bot"]}`}},
		"is:bot":       {[]string{`{"text":"x","author":{"id":"b","bot":true}}`}, []string{"bot"}},

		"quotes_of_tweet_id:12": {[]string{`{"text":"x","quote_of":"twitter:12"}`}, []string{`{"text":"x","reply_to":"12"}`}},
		"meta.price:10..20":     {[]string{price("10"), price("2e1"), price(`"15.5"`), price("[1,12]")}, []string{price("9.999999999999"), price("20.0000000001"), price("-15"), price(`"x"`), `{"text":"x","meta":{"cost":15}}`}},
		"meta.price:-1.5..0":    {[]string{price("-1.5"), price("-0"), price("0")}, []string{price("-1.6"), price("0.1")}},
		"meta.price:..5":        {[]string{price("-1e300")}, []string{price("6"), "x"}},
		"meta.price:5..":        {[]string{price("1e300")}, []string{price("4"), price(`"Inf"`)}},
		`meta.price:"1..2"`:     {[]string{price(`"1..2"`)}, []string{price("1")}},
	} {
		r := parse(t, src)
		assert.Empty(t, r.Warnings(), src)
		for _, p := range posts.yes {
			assert.True(t, holds(t, r, p), "%s on %s", src, p)
		}
		for _, p := range posts.no {
			assert.False(t, holds(t, r, p), "%s on %s", src, p)
		}
	}
}

func TestARuleFollowsItsLists(t *testing.T) {
	list := rule.NewLists().New()
	with := func(src string) *rule.Rule {
		return parse(t, src).WithLists(func(string) *rule.List { return list })
	}
	authors, words := with("list:a"), with("words:a")
	list.Add("@Ada", "12", "sea otter", "Sea-Otter", "vaccin*", "#wild", "東京", "zoo.example")
	for _, text := range []string{"a SEA otter", "vaccines", "#Wild", "東京都", "https://www.zoo.example/a", "@ada"} {
		assert.True(t, holds(t, words, text), text)
	}
	for _, text := range []string{"otter sea", "sea", "wild", "東 京", `{"title":"sea","text":"otter"}`} {
		assert.False(t, holds(t, words, text), text)
	}
	assert.True(t, holds(t, authors, `{"text":"x","author":{"id":"u1","handle":"ada"}}`))
	assert.True(t, holds(t, authors, `{"text":"x","author":"twitter:12"}`))
	assert.False(t, holds(t, authors, "ada"))
	assert.False(t, holds(t, parse(t, "words:a"), "ada"), "a list that was never given is empty")

	list.Remove("sea otter")
	assert.True(t, holds(t, words, "sea otter"), "another item is read alike")
	list.Remove("Sea-Otter")
	assert.False(t, holds(t, words, "sea otter"))
	list.Clear()
	assert.False(t, holds(t, words, "vaccines"))
	assert.Equal(t, []string{"a", "b"}, parse(t, "list:b (words:a OR -list:b)").ListNames())
}

func TestAHandleAlsoStandsForItsDID(t *testing.T) {
	const did = "did:plc:ewvi7nxzyoun6zhxrhs64oiz"
	r := parse(t, "from:@Alice.bsky.social OR to:alice.bsky.social OR from:bob")
	require.Equal(t, []string{"alice.bsky.social"}, r.Handles())
	bound := r.WithDIDs(map[string]string{"alice.bsky.social": did})
	assert.Equal(t, r.String(), bound.String())
	for _, p := range []string{`{"text":"x","author":"` + did + `"}`, `{"text":"x","reply_to":"at://` + did + `/app.bsky.feed.post/1"}`} {
		assert.True(t, holds(t, bound, p), p)
		assert.False(t, holds(t, r, p), p)
	}
	assert.True(t, holds(t, bound, `{"text":"x","author":"alice.bsky.social"}`))
}

func TestNewOperatorsRefuseWhatTheyCannotMean(t *testing.T) {
	for src, cause := range map[string]string{
		"a*":                          "at least 2 characters",
		`"mill p*"`:                   "at least 2 characters",
		"#a*":                         "at least 2 characters",
		strings.Repeat("a", 64) + "*": "at most 63 bytes",
		`"abc ab*"~1`:                 "one word could be both",
		`regex:"\d+"`:                 "no literal text",
		`a OR regex:"[a-z]+|abc"`:     "no literal text",
		`regex:"(abc)*"`:              "no literal text",
		`-regex:"abc"`:                "lacks",
		`regex:"a(?=b)"`:              "no lookarounds",
		`regex:"(abc){1000}"`:         "over the limit",
		"regex:colou?r(ful)":          "needs quotes",
		"regex:(a|b)":                 "in quotes",
		"from:(a OR b)":               "(from:a OR from:b)",
		"list:a/b":                    "cannot name a list",
		"meta.price:20..10":           "empty",
		"a || b":                      "write OR",
	} {
		_, err := rule.Parse(src)
		assert.ErrorContains(t, err, cause, src)
	}
}

func TestAStoredRuleThatIsNowRefusedKeepsItsMeaning(t *testing.T) {
	for src, p := range map[string]string{
		`"5* hotel"`:  "a 5 hotel",
		"a*":          "a",
		"#a*":         `{"text":"x","hashtags":["a*"]}`,
		"meta.v:2..1": `{"text":"x","meta":{"v":"2..1"}}`,
	} {
		r, err := rule.ParseStored(src)
		require.NoError(t, err, src)
		assert.True(t, holds(t, r, p), src)
		assert.False(t, holds(t, r, "an #ant at 50 hotel"), src)
	}
}

func TestOtherLanguagesSyntaxIsWarnedOfWithTheRightSpelling(t *testing.T) {
	for src, spelling := range map[string]string{
		"wom?n":           `regex:"\bwom\wn\b"`,
		"text:wom*n":      `regex:"\bwom\w*n\b"`,
		"*vaccin*":        `contains:"vaccin"`,
		"a|b":             "(a OR b)",
		"a or b":          "OR in capitals",
		"a and b":         "a space alone",
		"a not b":         "-term",
		"a !b":            "write -b",
		"a&&b":            "write a b",
		"a~1":             `"a b"~1`,
		"otter~":          "otter*",
		"a NEAR/5 b":      `"a b"~5`,
		"a NEAR b":        `"a b"~3`,
		"otter^2":         "no scores",
		"cats,dogs":       "write OR",
		"/colou?r/":       `regex:"colou?r"`,
		"from:ada|bob":    "(from:a OR from:b)",
		"#a,#b":           "(#a OR #b)",
		"from:ada*":       "no wildcards",
		"meta.price:>10":  "10..20",
		`regex:"/otter/"`: "slashes",
	} {
		if warnings := parse(t, src).Warnings(); assert.Len(t, warnings, 1, src) {
			assert.Contains(t, warnings[0], spelling, src)
		}
	}
	for _, src := range []string{`a "or" b`, `"this or that"`, "or", "near me", "P!nk", "AT&T", "10,000", "24/7", `"a|b"`} {
		assert.Empty(t, parse(t, src).Warnings(), src)
	}
}

func TestClassesThatAreDearToReadCountTowardsARulesSize(t *testing.T) {
	for pattern, size := range map[string]int{
		`ab[a-z]`: 4, `ab\pL{900}`: 1002, `ab[\x{4e00}-\x{9fff}]`: 1052, `ab[一-鿿]`: 1052, `ab[\x{1F600}-\x{1F64F}]`: 3,
	} {
		assert.Equal(t, size, parse(t, `regex:"`+pattern+`"`).RegexSize(), pattern)
	}
	for _, src := range []string{
		`regex:"ab[` + strings.Repeat(`\pL`, 20_000) + `]"`,
		`regex:"ab` + strings.Repeat(`[\x{42}-\x{00001E942}]`, 1990) + `"`,
		strings.Repeat(`regex:"ab[B-𞥂]" `, 4),
		strings.Repeat(`regex:"ab\w{999}" `, 20),
	} {
		_, err := rule.Parse(src)
		assert.ErrorContains(t, err, "over the limit of 20000 together", "%.40s", src)
	}
}

// The index finds a regular expression by its literals, and so must find all that the expression itself does.
func FuzzRegex(f *testing.F) {
	f.Add(`colou?r(ful)?|gr[ae]y`, "GREY")
	f.Add(`(?-i:Ab)+ſ{2,}\b(x|y.*z|)`, "AbAbsS")
	f.Add(`[^\x00-\x{FFFC}\x{FFFE}-\x{10FFFF}]ß`, "\xffẞ")
	f.Add(`x(a*)*(a|aa)+b`, "x"+strings.Repeat("a", 2000)+" xab")
	f.Add(`ab\w\W`, "abé- abſé")
	f.Add(`ab\W`, "abſ ab\u212a")
	f.Add(`ab(?-i:\w|[^s])c`, "abſc")
	f.Add(`otters`, strings.Repeat("-", 63)+"otters")
	f.Add(`(?m)^a\pL[^b]\B.$`, "b\naéé.-\n")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(pattern)
		r, err := rule.Parse(fmt.Sprintf(`regex:"%s"`, quoted))
		if err != nil || strings.ContainsAny(pattern, "“”„‟") || text == "" || text[0] == '{' {
			return
		}
		require.Equal(t, regexp.MustCompile("(?i)"+pattern).MatchString(text), holds(t, r, text))
	})
}

// An item of a list means what it does as a term of a rule.
func FuzzListItem(f *testing.F) {
	for _, item := range []string{"sea ott*", "東京 タワー", "IŞIK", "a.example", "internationalisation"} {
		f.Add(item, "a "+item+"er https://a.example")
	}
	f.Fuzz(func(t *testing.T, item, text string) {
		list := rule.NewLists().New()
		list.Add(item)
		listed := holds(t, parse(t, "words:a").WithLists(func(string) *rule.List { return list }), " "+text)
		if r, err := rule.Parse(`"` + item + `"`); err == nil && !strings.ContainsAny(item, `"\“”„‟#＃@$`) {
			require.Equal(t, holds(t, r, " "+text), listed)
		}
	})
}
