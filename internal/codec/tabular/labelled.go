package tabular

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/recordio"
)

// MaxCommentBytes is the longest text of a comment.
const MaxCommentBytes = 64 << 10

// Labelled is one row of a table of comments that are labelled as spam or not.
type Labelled struct {
	Line int
	Text string
	Spam bool
	// Err is why the row is rejected. Only Line is set beside it.
	Err error
}

// Where a header has several of these, the first wins.
var (
	textColumnNames  = []string{"content", "commentcontent", "commenttext", "text", "comment", "message", "body"}
	labelColumnNames = []string{"spam", "isspam", "class", "label", "verdict", "category", "status"}
)

var labels = map[string]bool{
	"1": true, "spam": true, "true": true, "yes": true, "y": true,
	"0": false, "ham": false, "false": false, "no": false, "n": false, "good": false, "ok": false, "not spam": false,
	"approved": false,
}

type labelledReader struct {
	rows               rowReader
	header             string
	separator          byte
	text, label, width int
}

// ReadLabelled yields the rows of CSV whose header names a text and a label, in constant memory.
// An error is for input that cannot be read on, and comes last.
func ReadLabelled(r io.Reader) iter.Seq2[Labelled, error] {
	return func(yield func(Labelled, error) bool) {
		var l labelledReader
		var err error
		l.rows.records, err = recordio.NewReader(r, nil)
		if err == nil {
			err = l.findHeader()
		}
		for err == nil {
			r, ok := l.rows.next()
			if !ok {
				err = l.rows.failure()
				break
			}
			if r.err == nil && (r.text == l.header || isEmptyRow(r.text)) {
				continue
			}
			example, reason := l.read(r)
			if reason != nil {
				example = Labelled{Err: reason}
			}
			example.Line = r.line
			if !yield(example, nil) {
				return
			}
		}
		if err != nil {
			yield(Labelled{}, err)
		}
	}
}

func (l *labelledReader) findHeader() error {
	for above := 0; above < sampleRows; above++ {
		r, ok := l.rows.next()
		if !ok && (above == 0 || l.rows.failure() != nil) {
			return l.rows.failure()
		}
		if above == 0 && notATable.MatchString(r.text) {
			return errors.New("this is JSON; send CSV")
		}
		for _, separator := range []byte(tableSeparators) {
			names := columnNames(r.text, separator)
			l.text = columnNamed(names, textColumnNames)
			l.label = columnNamed(names, labelColumnNames)
			if l.text != absent && l.label != absent {
				l.header = r.text
				l.separator = separator
				l.width = len(names)
				return nil
			}
		}
	}
	return errors.New("there is no header that names a text and a label, such as text,spam")
}

func (l *labelledReader) read(r row) (e Labelled, err error) {
	cells, err := l.split(r)
	switch {
	case err != nil:
		return e, err
	case len(cells) <= max(l.text, l.label):
		return e, fmt.Errorf("the line has only %d of the %d columns", len(cells), l.width)
	case len(cells) > l.width && len(slices.DeleteFunc(cells[l.width:], isEmptyCell)) > 0:
		return e, fmt.Errorf("the line has more than %d columns; quote any text that contains %q", l.width, string(l.separator))
	}
	var known bool
	e.Text = strings.Clone(strings.TrimSpace(strings.ReplaceAll(cells[l.text].text, "\x00", "")))
	label := strings.ToLower(strings.TrimSpace(cells[l.label].text))
	if number, err := strconv.ParseFloat(strings.Replace(label, ",", ".", 1), 64); err == nil {
		label = fmt.Sprint(number)
	}
	e.Spam, known = labels[label]
	switch {
	case !known:
		return e, fmt.Errorf("the label %s is neither spam (1) nor ham (0)", input.Quote(cells[l.label].text))
	case e.Text == "":
		return e, errors.New("the text is missing")
	case strings.EqualFold(e.Text, "total"):
		return e, errors.New("this looks like a spreadsheet's row of totals; remove it")
	case len(e.Text) > MaxCommentBytes:
		return e, &input.LimitError{What: "the text", Limit: "64 KiB"}
	case !utf8.ValidString(e.Text):
		return e, fmt.Errorf("the text %s is not UTF-8; save the file as CSV UTF-8", input.Quote(e.Text))
	}
	return e, nil
}

// split takes further lines while a quote is open. If they do not make a valid row, it leaves them to be read again.
func (l *labelledReader) split(r row) ([]cell, error) {
	if r.err != nil {
		return nil, r.err
	}
	cells, err := appendCells(nil, r.text, l.separator)
	var taken []row
	for text := r.text; errors.Is(err, errOpenQuote) && len(taken) < maxCellLines && len(text) <= 2*MaxCommentBytes; {
		next, ok := l.rows.next()
		if !ok {
			break
		}
		taken = append(taken, next)
		text += "\n" + next.text
		if strings.Contains(next.text, `"`) {
			cells, err = appendCells(nil, text, l.separator)
		}
	}
	if err != nil && len(taken) > 0 {
		l.rows.ahead = append(taken, l.rows.ahead...)
		err = errOpenQuote
	}
	return cells, err
}

// LabelledHeader must come before the lines of AppendLabelled.
const LabelledHeader = "spam,text\n"

// AppendLabelled appends one line of CSV, without its end. Line breaks become spaces, which changes no word.
func AppendLabelled(dst []byte, e Labelled) []byte {
	return fmt.Appendf(dst, `%t,"%s"`, e.Spam, strings.ReplaceAll(strings.Join(strings.Fields(e.Text), " "), `"`, `""`))
}
