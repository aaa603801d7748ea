// Package tabular reads and writes files of rows, as spreadsheets and databases export them: follows, places and
// labelled comments.
package tabular

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/recordio"
)

// blanks, as a separator, stands for any run of spaces and tabs.
const blanks = ' '

var (
	errOpenQuote  = errors.New("a quote is opened and not closed")
	errAfterQuote = errors.New(`there is text after a closing quote; inside quotes, write a quote as ""`)
	errSeparators = errors.New("the line mixes spaces with another separator; use one, and quote any id that contains it")
)

// row is a line of a table.
type row struct {
	line int
	text string
	// err is set instead of text when the line is too long.
	err error
}

// rowReader reads the lines that are not blank, and can have some pushed back in ahead.
type rowReader struct {
	records *recordio.Reader
	ahead   []row
	// rest is what follows a carriage return, which ends a line even by itself.
	rest          string
	line, returns int
	err           error
}

func (r *rowReader) next() (row, bool) {
	if len(r.ahead) > 0 {
		first := r.ahead[0]
		r.ahead = r.ahead[1:]
		return first, true
	}
	for r.err == nil {
		if r.rest != "" {
			r.returns++
		} else {
			var record recordio.Record
			record, r.err = r.records.NextLine()
			if record.Err != nil {
				return row{line: record.Line + r.returns, err: record.Err}, true
			}
			r.line = record.Line
			r.rest = string(record.Data)
		}
		var text string
		text, r.rest, _ = strings.Cut(r.rest, "\r")
		if strings.TrimSpace(text) != "" {
			return row{line: r.line + r.returns, text: text}, true
		}
	}
	return row{}, false
}

// failure returns why reading ended, or nil at the end of the input.
func (r *rowReader) failure() error {
	if errors.Is(r.err, io.EOF) {
		return nil
	}
	return r.err
}

// cell is one field of a row.
type cell struct {
	text string
	// literal is set for ="…", which is how CSV tells a spreadsheet that digits are text.
	literal bool
}

// maxCells is as many columns as a spreadsheet has.
const maxCells = 16_384

// appendCells splits a line. With errOpenQuote, the cell that is still open is the one after the last returned.
// Unlike encoding/csv it takes runs of blanks, and lets the caller decide whether a stray quote takes the next line too.
func appendCells(dst []cell, text string, separator byte) ([]cell, error) {
	for more := true; more; {
		if len(dst) == maxCells {
			return dst, &input.LimitError{What: "the line", Limit: "16,384 columns"}
		}
		var c cell
		text = trimPadding(text, separator)
		c.literal = strings.HasPrefix(text, `="`)
		if c.literal {
			text = text[1:]
		}
		quoted := strings.HasPrefix(text, `"`)
		if quoted {
			end := closingQuote(text)
			if end < 0 {
				return dst, errOpenQuote
			}
			c.text = strings.ReplaceAll(text[1:end], `""`, `"`)
			text = text[end+1:]
		}
		end := 0
		for end < len(text) && text[end] != separator && (separator != blanks || text[end] != '\t') {
			end++
		}
		switch bare := strings.TrimSpace(text[:end]); {
		case quoted && bare != "":
			return dst, errAfterQuote
		case quoted:
		case separator == blanks && mixesSeparators(bare):
			return dst, errSeparators
		default:
			c.text = bare
		}
		dst = append(dst, c)
		more = end < len(text)
		text = text[min(end+1, len(text)):]
	}
	return dst, nil
}

func trimPadding(text string, separator byte) string {
	for text != "" && (text[0] == ' ' || text[0] == '\t' && separator != '\t') {
		text = text[1:]
	}
	return text
}

func closingQuote(text string) int {
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			if i+1 == len(text) || text[i+1] != '"' {
				return i
			}
			i++
		}
	}
	return -1
}

// mixesSeparators allows one pipe inside a word, as in the id auth0|123.
func mixesSeparators(word string) bool {
	pipes := 0
	for i := range len(word) {
		switch word[i] {
		case ',', ';':
			return true
		case '|':
			pipes++
			if pipes > 1 || i == 0 || i == len(word)-1 {
				return true
			}
		}
	}
	return false
}

// isEmptyRow also covers the lines that are drawn under a header.
func isEmptyRow(text string) bool {
	for i := range len(text) {
		if strings.IndexByte(" \t,;|\"-+", text[i]) < 0 {
			return false
		}
	}
	return true
}

// columnNames returns a header's names with only their letters. A broken line has fewer.
func columnNames(text string, separator byte) []string {
	cells, _ := appendCells(nil, text, separator)
	names := make([]string, len(cells))
	for i, c := range cells {
		name, _, _ := strings.Cut(strings.ToLower(c.text), "(")
		names[i] = notInName.ReplaceAllString(name, "")
	}
	return names
}

// columnNamed returns the column that has the first of the spellings, or absent.
func columnNamed(names, spellings []string) int {
	for _, spelling := range spellings {
		if at := slices.Index(names, spelling); at >= 0 {
			return at
		}
	}
	return absent
}
