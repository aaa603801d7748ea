package api

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"net/http"
	"strings"

	"github.com/millrace/millrace/internal/codec/input"
)

// relayField is a field of the relay's replies, which are flat and hold only text. Its name is never a user's.
type relayField struct{ name, value string }

type relayFormat struct {
	mediaType string
	encode    func([]relayField) []byte
}

// relayFormats are by extension.
var relayFormats = map[string]relayFormat{
	".json": {"application/json", relayJSON},
	".xml":  {"application/xml; charset=utf-8", relayXML},
	".php":  {"application/vnd.php.serialized", relayPHP},
	"":      {"text/plain; charset=utf-8", relayText},
}

func (f relayFormat) write(w http.ResponseWriter, status int, fields ...relayField) {
	w.Header().Set("Content-Type", f.mediaType)
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(f.encode(fields)) // the client has gone
}

func relayJSON(fields []relayField) (out []byte) {
	for _, f := range fields {
		out = input.AppendString(fmt.Appendf(out, `,"%s":`, f.name), f.value)
	}
	out[0] = '{'
	return append(out, "}\n"...)
}

func relayXML(fields []relayField) []byte {
	out := bytes.NewBufferString(xml.Header + "<response>")
	for _, f := range fields {
		fmt.Fprintf(out, "<%s>", f.name)
		_ = xml.EscapeText(out, []byte(f.value)) // a buffer never fails
		fmt.Fprintf(out, "</%s>", f.name)
	}
	return append(out.Bytes(), "</response>\n"...)
}

// relayPHP writes an array, as serialize() would. Lengths count bytes, and nothing is escaped.
func relayPHP(fields []relayField) []byte {
	out := fmt.Appendf(nil, "a:%d:{", len(fields))
	for _, f := range fields {
		out = fmt.Appendf(out, `s:%d:"%s";s:%d:"%s";`, len(f.name), f.name, len(f.value), f.value)
	}
	return append(out, '}')
}

func relayText(fields []relayField) (out []byte) {
	for _, f := range fields {
		out = fmt.Appendf(out, "%s: %s\n", f.name, strings.Join(strings.Fields(f.value), " "))
	}
	return out
}
