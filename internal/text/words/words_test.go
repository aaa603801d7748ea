package words

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

func TestFindEntities(t *testing.T) {
	var e Entities
	e.Find("#Go, @ann-b. (see https://a.example/x_(y)?q=#z), mail a@b.example &#x27; $BRK.A $5 HTTP://B.example. https://ja.example/wiki/東京 http://")
	assert.Equal(t, Entities{
		Hashtags: []string{"Go"},
		Mentions: []string{"ann-b"},
		Cashtags: []string{"BRK.A"},
		URLs:     []string{"https://a.example/x_(y)?q=#z", "HTTP://B.example", "https://ja.example/wiki/東京"},
	}, e)
}

// FuzzText checks the quick paths against the general ones.
func FuzzText(f *testing.F) {
	dottedI := regexp.MustCompile("i\u0307+")
	for _, seed := range []string{
		"Plain words, 12345678 abcdefghijklmn abcdefghijklmno @`[{/:", "Straße ＧＯ e\u0301 ﬃ İ ǅ Ⓜ ㌔",
		"한국어 \u1112\u1161\u11ab ｶﾞ น้ำ", "1️⃣ a1\u20e3 👩🏽‍💻🇫🇷 \xff #a https://x/(", "কো\u09c7\u09be",
		"@AZ[`az{ 09", "Été à Ελλάδα, ПРИВЕТ é1️⃣ é\u20e3 é\ufe0fa a東 \xc3 \xc0\x80 𐐀",
		"ọ̀rẹ́ Việt Æsø أَهْلاً שָׁלוֹם ዓለም क़ि्\u093c\u0301 ᾷ",
		"so\u00adft عـاجل Adaʼs ⓐⓂ Ⓜ ไป\u200bมา a\u200bb i\u0307 #a·b· @a.b.example x.example/a... @a@b.example",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		var sp Splitter
		var general []Term
		for i := 0; i < len(s); {
			general, i = sp.appendWord(general, s, i, 1, 0)
		}
		require.Equal(t, general, sp.Append(nil, s, 1, 0))

		require.Equal(t, NewTerm(1, []byte(Fold(s))), sp.Value(1, s))
		require.Equal(t, string(sp.stripInContext([]byte(Fold(s)))), Unaccented(s))
		sign := 0
		for sign < len(s) && strings.IndexByte("#$@"+WideHash[:1], s[sign]) < 0 {
			sign++
		}
		require.Equal(t, sign, nextSign(s, 0))

		terms, spans := sp.Locate(s, 1, 0)
		require.Equal(t, sp.Append(nil, s, 1, SkipURLs), terms)
		for link := range BareLinks(s) {
			require.True(t, strings.HasPrefix(s[link.Start:link.End], link.Host))
		}
		for _, span := range slices.AppendSeq(spans, HandleDomains(s, true)) {
			require.NotEmpty(t, s[span.Start:span.End])
		}

		var e Entities
		e.Find(s)
		for _, url := range e.URLs {
			require.Contains(t, s, Host(url))
		}
		if utf8.ValidString(s) {
			bare := strings.Map(func(r rune) rune {
				if r == zeroWidthSpace || isIgnorable(r) {
					return -1
				}
				return r
			}, s)
			folded := cases.Fold().String(norm.NFKC.String(bare))
			folded = strings.ReplaceAll(dottedI.ReplaceAllString(folded, "i"), "ʼ", "'")
			require.Equal(t, norm.NFKC.String(folded), Fold(s))
		}
	})
}
