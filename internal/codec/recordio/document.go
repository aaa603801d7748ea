package recordio

import (
	"bytes"
	"fmt"
	"io"
	"mime"
	"regexp"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/millrace/millrace/internal/codec/input"
)

// MaxDocumentBytes is the limit of a feed or a list of feeds, which is read whole.
const MaxDocumentBytes = 16 << 20

var (
	// Blogs that PHP writes sometimes start with "<?phpxml".
	xmlDeclaration   = regexp.MustCompile(`(?i)^(\s*)<\?(?:php)?xml\s[^>]*>`)
	declaredEncoding = regexp.MustCompile(`(?i)encoding\s*=\s*["']([^"']+)`)
	utf16Label       = regexp.MustCompile(`(?i)^utf-?16`)
)

// SetContentType gives the Content-Type that came with the input. Its charset counts for an XML document.
func (r *Reader) SetContentType(contentType string) { r.contentType = contentType }

// nextWhole returns all of the input as one record, in UTF-8.
func (r *Reader) nextWhole() (Record, error) {
	if r.line > 1 {
		return Record{}, io.EOF
	}
	r.line++
	data, err := io.ReadAll(io.LimitReader(r.in, MaxDocumentBytes+1))
	switch {
	case err != nil:
		return Record{}, err
	case len(data) > MaxDocumentBytes:
		return Record{Line: 1, Err: &input.LimitError{What: "the document", Limit: "16 MiB"}}, nil
	case len(bytes.TrimSpace(data)) == 0:
		return Record{}, io.EOF
	}
	record := Record{Line: 1, Whole: true}
	record.Data, record.Err = r.toUTF8(data)
	return record, nil
}

// toUTF8 turns a byte that is not of the document's encoding into U+FFFD. It replaces the XML declaration, so that
// nothing decodes the document a second time.
func (r *Reader) toUTF8(data []byte) ([]byte, error) {
	from, err := r.encodingOf(data)
	if err != nil {
		return nil, err
	}
	data, err = from.NewDecoder().Bytes(data)
	if err != nil {
		return nil, err
	}
	if found := xmlDeclaration.FindSubmatch(data); found != nil {
		data = bytes.Join([][]byte{found[1], data[len(found[0]):]}, []byte(`<?xml version="1.0"?>`))
	}
	return data, nil
}

// encodingOf follows RFC 7303: a byte order mark wins over HTTP's charset, and that over the declaration. JSON is
// always UTF-8.
func (r *Reader) encodingOf(data []byte) (encoding.Encoding, error) {
	if r.marked || bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return unicode.UTF8, nil
	}
	_, parameters, _ := mime.ParseMediaType(r.contentType) // a broken header has no charset
	if from, err := htmlindex.Get(parameters["charset"]); err == nil {
		return from, nil
	}
	declared := declaredEncoding.FindSubmatch(xmlDeclaration.Find(data))
	// A declaration that could be read as ASCII is not in UTF-16, whatever it says.
	if declared == nil || utf16Label.Match(declared[1]) {
		return unicode.UTF8, nil
	}
	from, err := htmlindex.Get(string(declared[1]))
	if err != nil {
		return nil, fmt.Errorf("the encoding %s is unknown; save the file as UTF-8", input.Quote(string(declared[1])))
	}
	return from, nil
}
