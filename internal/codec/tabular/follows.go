package tabular

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/recordio"
)

// maxCellLines bounds what a stray quote can swallow.
const maxCellLines = 1000

// Follow is one line of a list of follows.
type Follow struct {
	Line               int
	Follower, Followed string
	// Feed is set when Followed names a feed.
	Feed                 bool
	NoReposts, NoReplies bool
	// Pending marks a request, and NotInForce any other row that is no follow, such as one that has ended.
	Pending, NotInForce bool
	// Warning is set on a file's first follow, if the line above it or that line itself could have been read another way.
	Warning string
	// Err is why the line is rejected. Only Line is set beside it.
	Err error
}

// ReadFollows yields the follows in lines of two ids, in CSV or in JSON, in constant memory.
// An error is for input that cannot be read on, and comes last.
func ReadFollows(r io.Reader) iter.Seq2[Follow, error] { return ReadFollowsOf("", r) }

// ReadFollowsOf is ReadFollows that also takes a network's export of the accounts that one user follows. That user is
// owner, which is empty for any other file.
func ReadFollowsOf(owner string, r io.Reader) iter.Seq2[Follow, error] {
	return func(yield func(Follow, error) bool) {
		records, err := recordio.NewReader(r, nil)
		if err == nil {
			err = input.CheckID("the follower", owner)
		}
		switch {
		case err != nil:
		case holdsObjects(records):
			readFollowObjects(records, owner, yield)
		default:
			f := followReader{rows: rowReader{records: records}, owner: owner}
			err = f.readAll(func(follow Follow) bool { return yield(follow, nil) })
		}
		if err != nil {
			yield(Follow{}, err)
		}
	}
}

// readAll passes on each row until take returns false.
func (f *followReader) readAll(take func(Follow) bool) error {
	layout, above, err := findFollowLayout(&f.rows)
	f.followLayout = layout
	switch {
	case err != nil:
		return err
	case f.follower == absent && f.owner == "":
		return errNoFollower
	case f.follower != absent && f.owner != "" && (f.header != "" || len(f.rows.ahead) > 0):
		return errHasFollowers
	}
	for _, r := range above {
		if err := f.checkTitle(r); err != nil && !take(Follow{Line: r.line, Err: err}) {
			return nil
		}
	}
	for r, ok := f.rows.next(); ok; r, ok = f.rows.next() {
		// Files that were concatenated repeat their header.
		if r.err == nil && (r.text == f.header || isComment(r.text) || isEmptyRow(r.text)) {
			continue
		}
		follow, err := f.read(r)
		if err != nil {
			follow = Follow{Err: err}
		} else {
			follow.Warning = f.warning
			f.warning = ""
		}
		follow.Line = r.line
		if !take(follow) {
			return nil
		}
	}
	return f.rows.failure()
}

type followReader struct {
	followLayout
	owner string
	rows  rowReader
	cells []cell
}

// checkTitle keeps a follow that stands above the header from being dropped in silence.
func (f *followReader) checkTitle(r row) error {
	cells := filledCells(r.text, f.separator)
	if len(cells) == f.width && !slices.ContainsFunc(cells, func(c cell) bool {
		return strings.Contains(c.text, " ") || strings.HasSuffix(c.text, ":")
	}) {
		return errors.New("the line stands above the header; if it is a follow, move it below")
	}
	return r.err
}

func (f *followReader) read(r row) (follow Follow, err error) {
	if err := f.split(r); err != nil {
		return follow, err
	}
	if f.follower == absent {
		return f.readMastodonAccount()
	}
	if follow.Follower, err = f.id(f.follower, "the follower"); err != nil {
		return follow, err
	}
	// The feed column holds either a feed's name, in place of the followed, or yes or no.
	followed := f.followed
	if _, isFlag := parseFlag(f.cell(f.feed).text); followed == absent ||
		f.cell(followed).text == "" && f.cell(f.feed).text != "" && !isFlag {
		followed, follow.Feed = f.feed, true
	} else if follow.Feed, err = f.flag(f.feed, "feed", false); err != nil {
		return follow, err
	}
	if follow.Followed, err = f.id(followed, "the followed id"); err != nil {
		return follow, err
	}
	var state status
	for _, column := range f.statuses {
		said, err := column.read(f.cell(column.index).text)
		if err != nil {
			return follow, err
		}
		state = max(state, said)
	}
	follow.setStatus(state)
	reposts, err := f.flag(f.reposts, "reposts", true)
	if err != nil {
		return follow, err
	}
	replies, err := f.flag(f.replies, "replies", true)
	follow.NoReposts = !reposts
	follow.NoReplies = !replies
	return follow, err
}

// split sets f.cells to the cells of a row, and checks their number.
func (f *followReader) split(r row) (err error) {
	if r.err != nil {
		return r.err
	}
	separator := f.separator
	if f.header == "" && separator == '\t' && !strings.Contains(r.text, "\t") {
		separator = blanks
	}
	f.cells, err = appendCells(f.cells[:0], r.text, separator)
	// Only a column that is ignored, such as a note, can rightly go on in the next line.
	last := r.line
	for errors.Is(err, errOpenQuote) && len(f.cells) < f.width && !f.uses(len(f.cells)) && last-r.line < maxCellLines {
		next, ok := f.rows.next()
		if !ok {
			break
		}
		last = next.line
		f.cells, err = appendCells(f.cells, `"`+next.text, separator)
	}
	switch {
	case err != nil && last > r.line:
		return fmt.Errorf("%w; nothing was read from here to line %d", err, last)
	case err != nil:
		return err
	case f.header != "" || f.follower == absent:
		if slices.ContainsFunc(f.cells[min(f.width, len(f.cells)):], func(c cell) bool { return c.text != "" }) {
			return fmt.Errorf("the line has more columns than the header's %d; "+
				"quote any value that contains the separator", f.width)
		}
		return nil
	}
	f.cells = slices.DeleteFunc(f.cells, isEmptyCell)
	if len(f.cells) > 2 {
		return fmt.Errorf(`the line has %d columns, not two; `+
			`to have the others ignored, add a header that names "follower" and "followed"`, len(f.cells))
	}
	if len(f.cells) < 2 {
		return fmt.Errorf("%s is not two ids separated by %q", input.Quote(r.text), string(separator))
	}
	return nil
}

func (f *followReader) cell(column int) cell {
	if column == absent || column >= len(f.cells) {
		return cell{}
	}
	return f.cells[column]
}

func (f *followReader) id(column int, what string) (string, error) {
	c := f.cell(column)
	switch {
	case c.text == "":
		return "", errors.New(what + " is missing")
	case !c.literal && isMangled(c.text):
		return "", fmt.Errorf(`%s %s was turned into a number by a spreadsheet, and may have lost digits; `+
			`export the column as text, or write ="…" if that really is the id`, what, input.Quote(c.text))
	}
	return c.text, input.CheckID(what, c.text)
}

var mangled = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+\d+$|^\d[.,]\d+[eE]\d+$|^\d+[.,]00?$|^\d{1,3}(,\d{3})+$`)

func isMangled(id string) bool {
	return id != "" && id[0]-'0' < 10 && strings.ContainsAny(id, ".,+") && mangled.MatchString(id)
}

func (f *followReader) flag(column int, name string, otherwise bool) (bool, error) {
	text := f.cell(column).text
	if text == "" {
		return otherwise, nil
	}
	value, ok := parseFlag(text)
	if !ok {
		return false, fmt.Errorf("%q is %s; write true or false", name, input.Quote(text))
	}
	return value, nil
}

func parseFlag(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "1":
		return true, true
	case "false", "f", "no", "n", "0":
		return false, true
	}
	return false, false
}

// AppendFollowsHeader appends the line that must come before those of AppendFollow.
func AppendFollowsHeader(dst []byte) []byte {
	return append(dst, "follower,followed,feed,reposts,replies,status\n"...)
}

// AppendFollow appends one line of CSV, which ReadFollows reads back exactly.
func AppendFollow(dst []byte, f Follow) []byte {
	dst = appendID(dst, f.Follower)
	dst = append(dst, ',')
	dst = appendID(dst, f.Followed)
	for _, flag := range [...]bool{f.Feed, !f.NoReposts, !f.NoReplies} {
		dst = strconv.AppendBool(append(dst, ','), flag)
	}
	return append(dst, ","+f.statusWord()+"\n"...)
}

func appendID(dst []byte, id string) []byte {
	if isMangled(id) {
		dst = append(dst, '=')
	} else if !strings.ContainsAny(id, "\",#%\ufeff") && id == strings.TrimSpace(id) {
		return append(dst, id...)
	}
	dst = append(dst, '"')
	dst = append(dst, strings.ReplaceAll(id, `"`, `""`)...)
	return append(dst, '"')
}
