package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/internal/codec/rulefile"
)

// itemColumns are the names of the column that has a list's items, the likeliest first.
var itemColumns = strings.Fields(`item items keyword keywords phrase phrases word words term terms hashtag hashtags
	did dids userid accountid authorid accountaddress handle handles username usernames screenname account accounts
	user users author authors id ids`)

// A header is sought in the first itemHeaderRows of a table.
const itemHeaderRows = 10

var (
	tableName = regexp.MustCompile(`(?i)\.[ct]sv(\.(gz|zst|bz2|xz))?$`)
	jsonName  = regexp.MustCompile(`(?i)\.json(\.(gz|zst|bz2|xz))?$`)
	jsonStart = regexp.MustCompile(`^\s*(\{\s*"|\[\s*["\d\]])`)

	errSeveralColumns = errors.New(`the row has several columns; give the file a header that names one of them "item"`)
)

// ReadItems reads a list: JSON, a table if the file's name says so, and otherwise an item a line. A list with an item
// missing would match wrongly, so the first fault ends the reading. One in a line is a *LineError.
func ReadItems(r io.Reader, name string) ([]string, error) {
	records, err := recordio.NewReader(r, nil)
	if err != nil {
		return nil, err
	}
	rows := rowReader{records: records}
	if start, _ := records.Peek(256); jsonStart.Match(start) || jsonName.MatchString(name) {
		return readJSONItems(records)
	}
	var layout itemLayout
	if tableName.MatchString(name) {
		if layout, err = findItemLayout(&rows); err != nil {
			return nil, err
		}
	}
	var items []string
	for line, ok := rows.next(); ok; line, ok = rows.next() {
		item, err := layout.itemOf(line)
		if err == nil {
			items, err = rulefile.AppendItem(items, item)
		}
		if err != nil {
			return nil, &input.LineError{Line: line.line, Err: err}
		}
	}
	return items, rows.failure()
}

// maxJSONBytes is that of a request with a list.
const maxJSONBytes = 64 << 20

func readJSONItems(records *recordio.Reader) ([]string, error) {
	data, err := io.ReadAll(io.LimitReader(records.Rest(), maxJSONBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxJSONBytes {
		return nil, &input.LimitError{What: "a list in JSON", Limit: "64 MiB"}
	}
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		data = slices.Concat([]byte(`{"items":`), data, []byte("}"))
	}
	request, err := rulefile.ParseListRequest(data)
	if err == nil && (request.Items == nil || request.Remove != nil) {
		err = errors.New(`a list in JSON is {"items":[…]}`)
	}
	return request.Items, err
}

// itemLayout says where in a line its item is. In the zero value, that is the whole line.
type itemLayout struct {
	separator byte
	// header is nil for a table without one, whose rows have one cell each.
	header []string
	column int
}

// findItemLayout consumes a table's header, and any title above it.
func findItemLayout(rows *rowReader) (itemLayout, error) {
	var first []row
	for line, ok := rows.next(); ok; line, ok = rows.next() {
		if line.err == nil && isEmptyRow(line.text) {
			continue
		}
		separator := separatorOf(line.text)
		names := columnNames(line.text, separator)
		column := columnNamed(names, itemColumns)
		isAlone := len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" })) == 1
		switch {
		case column == absent, isAlone && strings.ContainsAny(line.text, "0123456789#@*."): // such as user1
		case isAlone && len(first) > 0:
			return itemLayout{}, &input.LineError{Line: line.line, Err: fmt.Errorf(
				`%s may be an item, or a header under a title; make the first line a header, such as "item"`,
				input.Quote(line.text))}
		default:
			return itemLayout{separator, names, column}, nil
		}
		first = append(first, line)
		if len(first) == itemHeaderRows {
			break
		}
	}
	rows.ahead = first
	var texts []string
	for _, line := range first {
		texts = append(texts, line.text)
	}
	return itemLayout{separator: separatorOf(strings.Join(texts, ""))}, nil
}

func separatorOf(text string) byte {
	best := byte(',')
	for _, separator := range []string{"\t", ";", "|"} {
		if strings.Count(text, separator) > strings.Count(text, string(best)) {
			best = separator[0]
		}
	}
	return best
}

func (l itemLayout) itemOf(line row) (string, error) {
	if strings.HasPrefix(line.text, `{"`) || strings.HasPrefix(line.text, "```") {
		return "", errors.New("this is JSON or markup, and no item; a list in JSON has nothing before or after it")
	}
	if line.err != nil || l.separator == 0 {
		return line.text, line.err
	}
	if isEmptyRow(line.text) || len(l.header) > 1 && slices.Equal(columnNames(line.text, l.separator), l.header) {
		return "", nil
	}
	cells, err := appendCells(nil, line.text, l.separator)
	if err != nil {
		return "", err
	}
	if len(l.header) > 1 {
		if l.column >= len(cells) {
			return "", fmt.Errorf("the row ends before the column %q", l.header[l.column])
		}
		return cells[l.column].text, nil
	}
	cells = slices.DeleteFunc(cells, func(c cell) bool { return c.text == "" })
	switch len(cells) {
	case 0:
		return "", nil
	case 1:
		return cells[0].text, nil
	}
	return "", errSeveralColumns
}
