package recordio_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/internal/codec/rulefile"
)

// readAll gives each record as its line and its compacted JSON, or "bad".
func readAll(r io.Reader) (got []string, err error) {
	records, err := recordio.NewReader(r, nil)
	for err == nil {
		var record recordio.Record
		if record, err = records.Next(); err == nil {
			var compact bytes.Buffer
			if json.Compact(&compact, record.Data) != nil {
				compact.WriteString("bad")
			}
			got = append(got, fmt.Sprint(record.Line, " ", compact.String()))
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return got, err
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const a, b = `{"a":"é}\""}`, `{"b":[{}]}`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(a + "\r\n" + b + "\r\n")
	require.NoError(t, err)
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = zipper.Write([]byte(a + "\n" + b))
	require.NoError(t, zipper.Close())
	long := `"` + strings.Repeat("x", input.MaxLineBytes-2) + `"`

	for name, c := range map[string]struct {
		file string
		want []string
	}{
		"empty":             {"", nil},
		"empty array":       {"[]\n", nil},
		"marks and blanks":  {"\ufeff" + a + "\r\n\r\n \n\ufeff" + b, []string{"1 " + a, "4 " + b}},
		"UTF-16":            {utf16, []string{"1 " + a, "2 " + b}},
		"gzip":              {zipped.String(), []string{"1 " + a, "2 " + b}},
		"array":             {"[" + a + ",\n" + b + "]", []string{"1 " + a, "2 " + b}},
		"indented":          {"{\n \"a\": \"é}\\\"\"\n}\n{\n \"b\": [{}]\n}\n", []string{"1 " + a, "4 " + b}},
		"wrapped":           {"{\n\"rules\": [\n" + a + "," + b + "],\n\"meta\":{\"n\":2}\n}\n", []string{"3 " + a, "3 " + b}},
		"broken first line": {"{\n" + a + "\n", []string{"1 bad", "2 " + a}},
		"array cut short":   {"[" + a + ",\n{\"cut\":\"sho\n" + b + "]", []string{"1 " + a, "2 bad", "3 " + b}},
		"array of numbers":  {"[1]\n" + a + "\n", []string{"1 [1]", "2 " + a}},
		"longest line":      {long + "\r\n" + a, []string{"1 " + long, "2 " + a}},
		"too long a line":   {long + " \n" + a, []string{"1 bad", "2 " + a}},
	} {
		got, err := readAll(strings.NewReader(c.file))
		require.NoError(t, err, name)
		assert.True(t, assert.ObjectsAreEqual(c.want, got), "%s: got %.200q", name, got)
	}

	_, err = readAll(bytes.NewReader(zipped.Bytes()[:zipped.Len()-4]))
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func FuzzReader(f *testing.F) {
	for _, seed := range []string{"{}\n{}", "[{},\n{\"a\":\"\\\"\"}]", "{\"rules\":[{\"value\":\"a\"}],\"x\":1}",
		"{\n\"a\":1}", "\xff\xfe{\x00}\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		whole, err := readAll(strings.NewReader(file))
		trickled, trickleErr := readAll(iotest.OneByteReader(strings.NewReader(file)))
		require.Equal(t, err, trickleErr)
		require.Equal(t, whole, trickled)
		for r, err := range rulefile.ReadRules(strings.NewReader(file), false) {
			require.True(t, err != nil || r.Line > 0)
		}
	})
}
