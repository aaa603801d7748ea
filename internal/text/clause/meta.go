package clause

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/text/words"
)

// MaxMetaPathBytes bounds the key of a meta operator, and so the work for each value in a post.
const MaxMetaPathBytes = 256

// MetaTerm returns the term for a value under a dotted path in a post's meta.
func MetaTerm(path, value string, spellings *words.Spellings) words.Term {
	m := metaReader{path: []byte(words.Fold(path)), spellings: spellings}
	return m.term([]byte(value))
}

// metaReader turns a JSON object into a term for each value in it. Nested
// names are joined by dots, and each element of an array counts as its value.
type metaReader struct {
	input        bytes.Buffer
	decoder      jsontext.Decoder
	folder       words.Folder
	path, scalar []byte
	spellings    *words.Spellings
	// values gets the numbers too, if wantValues is set.
	values     []MetaValue
	wantValues bool
	// failed ends every level at once, since each further error would cost as much as the depth.
	failed bool
}

// appendTerms keeps what it found before any syntax error: meta is checked on the way in.
func (m *metaReader) appendTerms(dst []words.Term, object []byte) []words.Term {
	m.input = *bytes.NewBuffer(object)
	m.decoder.Reset(&m.input, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	m.path = m.path[:0]
	m.failed = false
	return m.appendValue(dst)
}

func (m *metaReader) appendValue(dst []words.Term) []words.Term {
	kind := m.decoder.PeekKind()
	if kind != '{' && kind != '[' {
		if value, ok := m.readScalar(); ok && kind != 'n' && len(m.path) <= MaxMetaPathBytes {
			dst = append(dst, m.term(value))
			if m.wantValues {
				m.noteNumber(value)
			}
		}
		return dst
	}
	if _, err := m.decoder.ReadToken(); err != nil {
		m.failed = true // out of place, or nested too deeply
		return dst
	}
	parent := len(m.path)
	for next := m.decoder.PeekKind(); next != '}' && next != ']' && next != 0; next = m.decoder.PeekKind() {
		if kind == '{' {
			name, ok := m.readScalar()
			if !ok {
				return dst
			}
			if parent > 0 {
				m.path = append(m.path, '.')
			}
			m.path = m.folder.AppendBytes(m.path, name)
		}
		offset := m.decoder.InputOffset()
		dst = m.appendValue(dst)
		m.path = m.path[:parent]
		if m.failed || m.decoder.InputOffset() == offset {
			return dst
		}
	}
	_, _ = m.decoder.ReadToken()
	return dst
}

func (m *metaReader) readScalar() ([]byte, bool) {
	value, err := m.decoder.ReadValue()
	if err != nil || value.Kind() != '"' {
		return value, err == nil
	}
	m.scalar, _ = jsontext.AppendUnquote(m.scalar[:0], value) // a lone surrogate is replaced
	return m.scalar, true
}

// term joins the current path and a value. A number is compared as it is written.
func (m *metaReader) term(value []byte) words.Term {
	size := len(m.path)
	m.path = m.folder.AppendBytes(append(m.path, 0xFF), value)
	term := m.spellings.NewTerm(Meta, m.path)
	m.path = m.path[:size]
	return term
}
