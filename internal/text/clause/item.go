package clause

import (
	"strings"

	"github.com/millrace/millrace/internal/text/words"
)

// ItemReader turns the items of lists into terms, as the parser does the terms of rules. It serves one goroutine, and
// its zero value is ready.
type ItemReader struct {
	// Spellings has the long terms of the last item.
	Spellings words.Spellings
	splitter  words.Splitter
	prose     Prose
	terms     []words.Term
	readings  [][]words.Term
}

// fieldsOfItems returns the fields that Read can give.
func fieldsOfItems(use words.Field) Fields {
	if use == AuthorList {
		return 1 << From
	}
	return 1<<Keyword | 1<<Hashtag | 1<<Mention | 1<<Cashtag | 1<<Host
}

// Read returns the phrases, any of which satisfies an item. use is [AuthorList] or [WordList]. The result is valid
// until the next call.
func (r *ItemReader) Read(item string, use words.Field) [][]words.Term {
	r.Spellings.Reset()
	r.splitter.Spellings = &r.Spellings
	r.terms = r.terms[:0]
	r.readings = r.readings[:0]
	if use == AuthorList {
		r.add(r.splitter.Value(From, strings.TrimPrefix(item, "@")))
	} else if field, tag := TagOf(item); field != 0 && !strings.Contains(tag, " ") {
		r.readTag(field, tag)
	} else {
		r.readKeyword(item)
	}
	return r.readings
}

func (r *ItemReader) readTag(field words.Field, tag string) {
	isPrefix := field == Hashtag && tag != "" && words.PrefixStar(tag) == len(tag)-1
	if isPrefix {
		tag = tag[:len(tag)-1]
	}
	add := func(term words.Term) {
		if isPrefix {
			term, _ = r.splitter.ToPrefix(term)
		}
		r.add(term)
	}
	add(r.splitter.Value(field, tag))
	if field == Hashtag && strings.Contains(tag, "I") {
		add(r.splitter.DotlessValue(field, tag))
	}
}

func (r *ItemReader) readKeyword(item string) {
	text := r.prose.WithoutAddresses(item)
	r.readPhrase(text, 0)
	if strings.Contains(text, "I") {
		r.readPhrase(text, words.DotlessI)
	}
	if words.IsDomain(item) {
		r.add(r.splitter.Value(Host, item))
	}
}

func (r *ItemReader) readPhrase(text string, options words.Options) {
	start := len(r.terms)
	r.terms, _ = r.splitter.AppendPattern(r.terms, text, Keyword, options)
	if len(r.terms) > start {
		r.readings = append(r.readings, r.terms[start:])
	}
}

func (r *ItemReader) add(term words.Term) {
	r.terms = append(r.terms, term)
	r.readings = append(r.readings, r.terms[len(r.terms)-1:])
}

// TagOf recognises #tag, @user and $SYM. It returns field zero for anything else.
func TagOf(token string) (words.Field, string) {
	for _, sign := range [...]string{"#", words.WideHash} {
		if tag, ok := strings.CutPrefix(token, sign); ok && !strings.HasPrefix(strings.TrimPrefix(tag, "\ufe0f"), "\u20e3") {
			return Hashtag, tag
		}
	}
	if tag, ok := strings.CutPrefix(token, "@"); ok {
		return Mention, tag
	}
	if tag, ok := strings.CutPrefix(token, "$"); ok && words.Cashtag(tag) != "" {
		return Cashtag, tag
	}
	return 0, ""
}
