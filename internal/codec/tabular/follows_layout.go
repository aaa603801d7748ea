package tabular

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/codec/input"
)

const (
	// sampleRows is how far down a header is looked for, and how many rows choose the separator if there is none.
	sampleRows = 20
	// separators are in order of preference.
	separators = "\t,; |"
	absent     = -1
)

// followLayout is how a file of follows is laid out.
type followLayout struct {
	separator byte
	// header is the header's line, if there is one.
	header string
	width  int
	// These are columns, or absent. The follower is absent in Mastodon's list of the accounts that a user follows.
	follower, followed, feed, reposts, replies int
	statuses                                   []statusColumn
	// warning says how a first line was read that could be taken for a header and for a follow alike.
	warning string
}

func (l *followLayout) uses(column int) bool {
	return slices.Contains([]int{l.follower, l.followed, l.feed, l.reposts, l.replies}, column) ||
		slices.ContainsFunc(l.statuses, func(s statusColumn) bool { return s.index == column })
}

var (
	separatorLine = regexp.MustCompile(`^"?(?i:sep)=([\t,; |])"?[\t,; |]*$`)
	notATable     = regexp.MustCompile(`^(\s*\[?\s*\{\s*("|$)|\s*\[\s*(\[|$))`)
	notInName     = regexp.MustCompile(`[^a-z]+`)
	// columnName splits a name such as "to_user_id" into its stem and its ending.
	columnName = regexp.MustCompile(`^([a-z]*?)(?:user|account|node|profile|member|actor)?(id|username|screenname|name|handle|)$`)
)

// findFollowLayout reads up to the header or, failing that, a sample, which it gives back to rows.
// above is the rows that stand above a header.
func findFollowLayout(rows *rowReader) (layout followLayout, above []row, err error) {
	candidates := separators
	var sample []row
	swapped := false
	for len(sample) < sampleRows {
		r, ok := rows.next()
		if !ok {
			break
		}
		if len(sample) == 0 && notATable.MatchString(r.text) {
			return layout, nil, errors.New("this is JSON that does not start with an object; " +
				"save the follows as CSV, as lines of two ids, or as JSON objects")
		}
		if l, found, err := findFollowingLayout(r, candidates, len(sample) == 0); found || err != nil {
			if l.header == "" {
				rows.ahead = append(rows.ahead, r)
			}
			return l, nil, err
		}
		if found := separatorLine.FindStringSubmatch(r.text); found != nil {
			candidates = found[1]
		} else if isComment(r.text) {
			// Edge lists name their two columns in a comment.
			if l, ok := readHeader(strings.TrimLeft(r.text, "#% \t"), separators); ok && l.width == 2 {
				swapped = l.follower == 1
			}
		} else if l, ok := readHeader(r.text, candidates); ok && !isProse(l, rows) {
			if err := l.checkUnusedColumns(); err != nil {
				return layout, nil, &input.LineError{Line: r.line, Err: err}
			}
			l.warning = headerWarning(l, r)
			return l, sample, nil
		} else if r.err != nil || !isEmptyRow(r.text) {
			sample = append(sample, r)
		}
	}
	layout = followLayout{
		separator: bestSeparator(sample, candidates),
		width:     2,
		followed:  1,
		feed:      absent,
		reposts:   absent,
		replies:   absent,
	}
	if swapped {
		layout.follower, layout.followed = 1, 0
	}
	if startsWithUnknownHeader(sample, layout.separator) {
		err := errors.New(input.Quote(sample[0].text) + ` looks like a header, but does not say who follows whom; ` +
			`start the file with one that has "follower" and "followed"`)
		return layout, nil, &input.LineError{Line: sample[0].line, Err: err}
	}
	layout.warning = firstRowWarning(sample, layout)
	rows.ahead = sample
	return layout, nil, nil
}

// isProse tells a title such as "User follows" from a header separated by blanks, by whether the next row fits under it.
func isProse(l followLayout, rows *rowReader) bool {
	if l.separator != blanks {
		return false
	}
	next, ok := rows.next()
	for ok && next.err == nil && (isEmptyRow(next.text) || isComment(next.text)) {
		next, ok = rows.next()
	}
	if !ok {
		return false
	}
	rows.ahead = append(rows.ahead, next)
	_, isHeader := readHeader(next.text, separators)
	width := len(filledCells(next.text, blanks))
	return isHeader && next.text != l.header || width != l.width && (width == 0 || !l.uses(l.width-1))
}

func isComment(text string) bool {
	text = trimPadding(text, blanks)
	return strings.HasPrefix(text, "#") || strings.HasPrefix(text, "% ")
}

// role is what a column's name says of it.
type role int

const (
	roleNone role = iota
	roleFollower
	roleFollowed
	// A "source" or a "target" may be something else, in a file that also has a plainer name.
	roleSource
	roleTarget
	// roleUser is whichever side the other column is not.
	roleUser
	roleFeed
	roleReposts
	roleReplies
	roles
)

// readColumnName also ranks the name, as follower_id is to be preferred to follower_name.
func readColumnName(name string) (_ role, rank int) {
	if len(name) > 64 || strings.ContainsAny(name, "0123456789") { // "follower1" is somebody's id
		return roleNone, 0
	}
	name = notInName.ReplaceAllString(strings.ToLower(name), "")
	parts := columnName.FindStringSubmatch(name)
	stem, ending := parts[1], parts[2]
	switch ending {
	case "id":
		rank = 3
	case "":
		rank = 2
	default:
		rank = 1
	}
	switch stem {
	case "follower", "followers", "followedby", "subscriber":
		return roleFollower, rank
	case "followed", "followee", "following", "follows", "follow", "followable", "leader", "publisher", "subscribedto":
		return roleFollowed, rank
	case "source", "src", "from":
		return roleSource, rank
	case "target", "dst", "dest", "destination", "to", "friend":
		return roleTarget, rank
	case "feed", "isfeed":
		return roleFeed, rank
	case "reposts", "showreposts", "retweets", "boosts", "showboosts", "reblogs", "showreblogs":
		return roleReposts, rank
	case "replies", "showreplies", "withreplies":
		return roleReplies, rank
	case "":
		if name != "" && name != "id" && name != "name" {
			return roleUser, rank
		}
	}
	return roleNone, 0
}

func readHeader(text, candidates string) (followLayout, bool) {
	for _, separator := range []byte(candidates) {
		cells, err := appendCells(nil, strings.TrimRight(text, " "), separator)
		if err != nil {
			continue
		}
		var columns, ranks [roles]int // columns count from 1 here, so that cmp.Or can choose
		var statuses []statusColumn
		for i, c := range cells {
			if kind := statusKindOf(c.text); kind != notStatus {
				statuses = append(statuses, statusColumn{i, c.text, kind})
			}
			role, rank := readColumnName(c.text)
			if rank > ranks[role] {
				columns[role], ranks[role] = i+1, rank
			}
		}
		follower := columns[roleFollower]
		followed := columns[roleFollowed]
		switch user := columns[roleUser]; {
		case follower > 0:
			followed = cmp.Or(followed, user, columns[roleTarget])
		case followed > 0:
			follower = cmp.Or(user, columns[roleSource])
		default:
			follower = cmp.Or(columns[roleSource], user)
			followed = columns[roleTarget]
		}
		if follower > 0 && cmp.Or(followed, columns[roleFeed]) > 0 {
			return followLayout{
				separator: separator,
				header:    text,
				width:     len(cells),
				follower:  follower - 1,
				followed:  followed - 1,
				feed:      columns[roleFeed] - 1,
				reposts:   columns[roleReposts] - 1,
				replies:   columns[roleReplies] - 1,
				statuses:  statuses,
			}, true
		}
	}
	return followLayout{}, false
}

// bestSeparator chooses the one that most often gives two ids.
func bestSeparator(sample []row, candidates string) byte {
	best, bestScore := candidates[0], 0
	for _, separator := range []byte(candidates) {
		score := 0
		for _, r := range sample {
			if n := len(filledCells(r.text, separator)); n == 2 {
				score += 2
			} else if n > 2 {
				score++
			}
		}
		if score > bestScore {
			best, bestScore = separator, score
		}
	}
	return best
}

func filledCells(text string, separator byte) []cell {
	cells, err := appendCells(nil, text, separator)
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(cells, isEmptyCell)
}

func isEmptyCell(c cell) bool { return c.text == "" }

var idColumn = regexp.MustCompile(`(?i)^(.*[_ ])?id$|^follow(ers?|ed|ees?|ing)$`)

// startsWithUnknownHeader notices a first row of two names that would otherwise be taken for a follow, with the
// rest perhaps the wrong way round: one that says "id" or "follower", or words that stand above numbers.
func startsWithUnknownHeader(sample []row, separator byte) bool {
	if len(sample) == 0 {
		return false
	}
	isNumber := func(c cell) bool { return strings.Trim(c.text, "0123456789") == "" }
	first := filledCells(sample[0].text, separator)
	if len(first) != 2 || slices.ContainsFunc(first, isNumber) {
		return false
	}
	if slices.ContainsFunc(first, func(c cell) bool { return idColumn.MatchString(c.text) }) {
		return true
	}
	return len(sample) > 2 && !slices.ContainsFunc(sample[1:], func(r row) bool {
		cells := filledCells(r.text, separator)
		return len(cells) != 2 || !isNumber(cells[0]) || !isNumber(cells[1])
	})
}

// columnLike is a cell that could as well be the name of a column as an id.
var columnLike = regexp.MustCompile(`^\pL[\pL_ -]*$|^(?i:user|node|col(umn)?|field|id|v)[_ ]?[012]$`)

// headerWarning says how a header of two columns was read, unless its names leave no doubt.
func headerWarning(l followLayout, header row) string {
	cells, _ := appendCells(nil, header.text, l.separator) // it was split before
	if l.width != 2 || l.followed == absent || strings.Contains(strings.ToLower(header.text), "follow") {
		return ""
	}
	return fmt.Sprintf("line %d was read as a header, in which %s follows %s",
		header.line, input.Quote(cells[l.follower].text), input.Quote(cells[l.followed].text))
}

// firstRowWarning says that the first row was read as a follow, if its two ids are words that no later row has.
func firstRowWarning(sample []row, l followLayout) string {
	if len(sample) < 2 {
		return ""
	}
	first := filledCells(sample[0].text, l.separator)
	if len(first) != 2 || !columnLike.MatchString(first[0].text) || !columnLike.MatchString(first[1].text) {
		return ""
	}
	for _, r := range sample[1:] {
		if slices.ContainsFunc(filledCells(r.text, l.separator), func(c cell) bool { return slices.Contains(first, c) }) {
			return ""
		}
	}
	return fmt.Sprintf(`line %d was read as a follow: %s follows %s. If it is a header, undo that follow, `+
		`and name the columns "follower" and "followed"`,
		sample[0].line, input.Quote(first[l.follower].text), input.Quote(first[l.followed].text))
}
