package fulltext

import (
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"

	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
	"github.com/millrace/millrace/post"
)

// The terms for fold: are made from the keywords, and must be those that the matcher gets by splitting the text again.
func FuzzFoldFindsWhatTheMatcherDoes(f *testing.F) {
	for _, text := range []string{"Café ﬁn Straße ÆØ", "IŞIK İstanbul", "がぎ 한글 1️⃣ #️⃣ 🇫🇷 é́ ́x", "مُحَمَّد ёлка ½ ǆ", "Überraschungsgeschenk"} {
		f.Add(text, "en")
		f.Add(text, "tr")
	}
	f.Fuzz(checkFold)
}

func TestFoldFindsWhatTheMatcherDoesForAnyCharacterThatNormalisingChanges(t *testing.T) {
	for r := range rune(0x20000) {
		if text := string(r); !norm.NFKD.IsNormalString(text) {
			checkFold(t, text+" "+text+"é é"+text, "en")
		}
	}
}

func checkFold(t *testing.T, text, lang string) {
	p := &post.Post{Text: text, Lang: lang}
	var document clause.Document
	document.Read(p, clause.Fields(0).With(clause.Unaccented).With(clause.Spelled))
	want := map[string]bool{}
	for _, term := range document.Terms {
		if term.Field() == clause.Unaccented {
			want[string(document.AppendText(nil, term))] = true
		}
	}
	unaccented := map[string]bool{}
	either := map[string]bool{}
	new(Reader).Read(p, func(term []byte) {
		field := words.Field(term[0])
		unaccented[string(term[1:])] = unaccented[string(term[1:])] || field == clause.Unaccented
		either[string(term[1:])] = either[string(term[1:])] || field == clause.Unaccented || field == clause.Keyword
	})
	for word := range want {
		require.True(t, either[word] || len(word) >= maxTermBytes-1, "%q is missing", word)
	}
	for word, isUnaccented := range unaccented {
		require.True(t, !isUnaccented || want[word] || len(word) >= maxTermBytes-1, "%q is too many", word)
	}
}
