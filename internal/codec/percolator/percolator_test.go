package percolator

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

func translate(query string) (string, error) {
	t := Translator{Fields: map[string]Target{"t": keywords, "tenant": "meta.tenant"}}
	return t.Translate([]byte(query))
}

func queryString(text string) string { return fmt.Sprintf(`{"query_string":{"query":%q}}`, text) }
func simple(text string) string      { return fmt.Sprintf(`{"simple_query_string":{"query":%q}}`, text) }

var translations = map[string]string{
	`{"match":{"message":"Mill-pond, or not"}}`:                         `text:mill OR text:pond OR text:"or" OR text:"not"`,
	`{"match":{"t":{"query":"a b","operator":"AND"}}}`:                  "a b",
	`{"match":{"t":{"query":"a b c","minimum_should_match":"67%"}}}`:    "(a b) OR (a c) OR (b c)",
	`{"match":{"t":"don't vacc*"}}`:                                     `"don't" OR vacc`,
	`{"match":{"tenant":"Acme Inc"}}`:                                   `meta.tenant:"Acme Inc"`,
	`{"match_phrase":{"t":{"query":"mill pond","slop":2}}}`:             `"mill pond"~2`,
	`{"match_phrase_prefix":{"t":"mill pon"}}`:                          `"mill pon*"`,
	`{"match_bool_prefix":{"t":"mill pon"}}`:                            "mill OR pon*",
	`{"multi_match":{"query":"otter","fields":["title^3","body"]}}`:     "otter",
	`{"multi_match":{"query":"a b","type":"phrase","fields":["text"]}}`: `text:"a b"`,
	`{"match":{"t":{"query":"a","operator":"OR","prefix_length":0,"max_expansions":50,"fuzzy_transpositions":true,` +
		`"lenient":false,"zero_terms_query":"NONE","auto_generate_synonyms_phrase_query":true,"boost":1.0}}}`: "a",

	`{"terms":{"hashtags":["#go","rust"],"boost":2}}`:                                     "#go OR #rust",
	`{"term":{"author.keyword":{"value":"did:plc:a"}}}`:                                   `from:"did:plc:a"`,
	`{"term":{"in_stock":true}}`:                                                          "meta.in_stock:true",
	`{"term":{"version":"1..2"}}`:                                                         `meta.version:"1..2"`,
	`{"prefix":{"text":"vaccin"}}`:                                                        "text:vaccin*",
	`{"wildcard":{"text":{"wildcard":"*cin*"}}}`:                                          "contains:cin",
	`{"range":{"price":{"gte":10,"lte":"20.5"}}}`:                                         "meta.price:10..20.5",
	`{"range":{"price":{"from":null,"to":1,"include_upper":false}}}`:                      "meta.price:..0.9999999999999999",
	`{"range":{"followers_count":{"gt":10,"lt":20}}}`:                                     "followers_count:11..19",
	`{"exists":{"field":"hashtags"}}`:                                                     "has:hashtags",
	`{"geo_distance":{"distance":"10km","at":"48.8,2.3"}}`:                                "point_radius:[2.3 48.8 10km]",
	`{"geo_bounding_box":{"at":{"top_left":[2,49],"bottom_right":{"lat":48,"lon":"3"}}}}`: "bounding_box:[2 48 3 49]",

	`{"bool":{"must":{"term":{"t":"a"}},"should":[{"term":{"t":"b"}}],"must_not":[{"term":{"lang":"en"}}]}}`:       "a -lang:en",
	`{"bool":{"filter":[{"term":{"t":"a"}}],"should":[{"terms":{"t":["b","c"]}}],"minimum_should_match":1}}`:       "a (b OR c)",
	`{"bool":{"filter":[],"should":[{"term":{"t":"a"}}],"must_not":{"terms":{"t":["b","c"]}}}}`:                    "a -(b OR c)",
	`{"bool":{"must_not":{"term":{"t":"a"}},"adjust_pure_negative":true}}`:                                         "sample:100 -a",
	`{"constant_score":{"filter":{"dis_max":{"queries":[{"term":{"t":"a"}},{"match_none":{}}],"tie_breaker":1}}}}`: "a",
	`{"wrapper":{"query":"eyJtYXRjaF9hbGwiOnt9fQ=="}}`:                                                             "sample:100",

	queryString(`(otter OR "sea lion"~1) AND lang:en NOT zoo^2`):     `(otter OR "sea lion"~1) lang:en -zoo`,
	queryString("a OR b AND c"):                                      "b c",
	queryString("+a b -c"):                                           "a -c",
	queryString("ANDROID vacc* price:[1 TO *]"):                      "android OR vacc* OR meta.price:1..",
	queryString("text:(a && b) AND price:<=5 AND _exists_:geo"):      "text:a text:b meta.price:..5 has:geo",
	`{"query_string":{"query":"a b OR c","default_operator":"and"}}`: "a",
	simple(`a | b + "c d" vacc*`):                                    `((a OR b) "c d") OR vacc*`,
	simple("a +-b"):                                                  "a -b",
}

func TestQueriesBecomeRules(t *testing.T) {
	for query, want := range translations {
		got, err := translate(query)
		assert.NoError(t, err, query)
		assert.Equal(t, want, got, query)
	}
}

func TestAPatternFitsWholeWordsOnly(t *testing.T) {
	for query, texts := range map[string][2]string{
		`{"wildcard":{"text":"wom?n"}}`:      {"the Women's", "womanly wom n"},
		`{"wildcard":{"text":"*ing"}}`:       {"a thing.", "things"},
		`{"wildcard":{"text":"a*z"}}`:        {"aéz", "a z"},
		`{"prefix":{"text":"z"}}`:            {"a zoo", "fizz"},
		`{"regexp":{"text":"colou?r|gr.y"}}`: {"GREY", "colours gr y"},
		queryString("/[a-c]{2}[0-9]+/"):      {"x ab12", "xab12"},
	} {
		value, err := translate(query)
		require.NoError(t, err, query)
		r, err := rule.Parse(value)
		require.NoError(t, err)
		assert.True(t, r.Matches(&post.Post{Text: texts[0]}), value)
		assert.False(t, r.Matches(&post.Post{Text: texts[1]}), value)
	}
}

func TestWhatHasNoRuleIsRefusedWithTheReason(t *testing.T) {
	for query, reason := range map[string]string{
		`{"bool":{"must":[{"fuzzy":{"text":"otter"}}]}}`:                                       "no fuzzy matching",
		`{"match":{"text":{"query":"a","fuzziness":"AUTO"}}}`:                                  "in match: rules have no fuzzy",
		queryString("otter~1"):                                                                 "no fuzzy matching",
		queryString("(a"):                                                                      "ends too early",
		`{"match":{"text":{"query":"a","analyzer":"english"}}}`:                                "stemming",
		`{"match":{"text":{"query":"a","cutoff_frequency":1}}}`:                                `the option "cutoff_frequency"`,
		`{"function_score":{"min_score":2}}`:                                                   `the option "min_score"`,
		`{"match":{"abstract":"a"}}`:                                                           "--field abstract=keywords",
		`{"term":{"text":"Otter"}}`:                                                            "matches nothing in an analyzed field",
		`{"prefix":{"tenant":"ac"}}`:                                                           "only whole values",
		`{"regexp":{"text":"a~b"}}`:                                                            "by hand",
		`{"range":{"date":{"gte":"now-1d"}}}`:                                                  "no ranges of dates",
		`{"terms":{"from":{"index":"i","id":"1","path":"p"}}}`:                                 "list:NAME",
		`{"nested":{"path":"a"}}`:                                                              "flat",
		`{"match":{"text":"..."}}`:                                                             "can match no document",
		`{"match_phrase":{"text":{"query":"a b","slop":99}}}`:                                  "0 to 50",
		`{"match":{"t":{"query":"a b c d e f g h i j k l m n","minimum_should_match":7}}}`:     "combinations",
		strings.Repeat(`{"bool":{"must":`, 65) + `{"match_all":{}}` + strings.Repeat("}}", 65): "64 levels",
	} {
		_, err := translate(query)
		assert.ErrorContains(t, err, reason, query)
	}
}

const (
	firstHit  = `{"_index":"i","_id":"1","_source":{"tag":"x","query":{"match_all":{}}}}`
	secondHit = `{"_index":"i","_id":"2","_score":1.0,"_source":{"owner":{"id":7},"alert":{"match_all":{}}}}`
)

var exports = []string{
	firstHit + "\r\n" + secondHit,
	"[" + firstHit + ",\n" + secondHit + "]",
	"{\n  \"took\" : 1,\n  \"hits\" : {\n    \"total\" : {\"value\":2},\n    \"hits\" : [\n" + firstHit + ",\n" + secondHit + "\n]\n  }\n}\n",
	`{"_scroll_id":"s","hits":{"total":2,"hits":[` + firstHit + "]}}\n" + `{"hits":{"total":2,"hits":[` + secondHit + "]}}",
	`{"docs":[` + firstHit + ",\n" + secondHit + "]}",
	`{"index":{"_index":"i","_id":"1"}}` + "\n" + `{"tag":"x","query":{"match_all":{}}}` + "\n" +
		`{"create":{"_id":2}}` + "\n" + `{"query":{"match_all":{}}}` + "\n",
	`{"id":1,"tag":"x","query":{"match_all":{}}}` + "\n" + `{"_id":"2","query":{"match_all":{}}}`,
}

func TestEveryShapeOfExportGivesTheSameQueries(t *testing.T) {
	for _, export := range exports {
		var got []string
		reader := Reader{TagField: "tag"}
		require.NoError(t, reader.Read(strings.NewReader(export), func(s Stored) {
			require.NoError(t, s.Err, export)
			got = append(got, s.ID+" "+s.Tag+" "+string(s.Query))
		}))
		assert.Equal(t, []string{`1 x {"match_all":{}}`, `2  {"match_all":{}}`}, got, export)
	}
}

func FuzzExport(f *testing.F) {
	for _, export := range exports {
		f.Add(export)
	}
	for query := range translations {
		f.Add(`{"query":` + query + "}")
	}
	f.Fuzz(func(t *testing.T, export string) {
		reader := Reader{TagField: "owner.id"}
		_ = reader.Read(strings.NewReader(export), func(s Stored) { checkValid(t, string(s.Query)) })
	})
}

func FuzzQueryString(f *testing.F) {
	f.Add(`+(a OR "b c"~2) -text:d* price:{1 TO 2] /e.f/ g\:h^2`)
	f.Add(`a | -(b + "c d"~1) e*`)
	f.Fuzz(func(t *testing.T, text string) {
		checkValid(t, queryString(text))
		checkValid(t, simple(text))
	})
}

func checkValid(t *testing.T, query string) {
	if value, err := translate(query); err == nil {
		_, err = rule.Parse(value)
		require.NoError(t, err, value)
	}
}
