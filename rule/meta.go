package rule

import (
	"fmt"
	"math"
	"strings"

	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
)

// meta reads the value of an operator that began at start: a range of numbers, or else a whole value.
func (p *parser) meta(path string, value operand, start int) (clause.Node, *Error) {
	if len(words.Fold(path)) > clause.MaxMetaPathBytes {
		return clause.Node{}, p.fail(start,
			fmt.Sprintf("this meta key is longer than the limit of %d bytes", clause.MaxMetaPathBytes), "use a shorter key")
	}
	least, most, isRange := parseRange(value.text)
	switch {
	case value.quoted:
	case isRange && least <= most:
		arg := &clause.Arg{Name: words.Fold(path), Key: clause.MetaKey(path), Min: least, Max: most}
		return clause.Node{Op: clause.MetaRange, Field: clause.MetaNumber, Arg: arg}, nil
	case isRange && !p.stored:
		return clause.Node{}, p.fail(value.at, "this range is empty", "put the smaller number first")
	case strings.IndexByte("<>[{", value.text[0]) >= 0:
		p.warn(value.at, shown(value.text)+" is compared as it is written; for a range of numbers, write 10..20, 10.. or ..20")
	case strings.Contains(value.text, ".."):
		p.warn(value.at, shown(value.text)+" is compared as it is written, as the ends of a range are numbers, as in 10..20")
	default:
		p.warnOfForeignValue("meta."+path+":", value)
	}
	return single(clause.MetaTerm(path, value.text, &p.spellings)), nil
}

// parseRange reads A..B, where either end may be left out.
func parseRange(text string) (least, most int64, ok bool) {
	from, to, ok := strings.Cut(text, "..")
	if !ok || from+to == "" || strings.HasPrefix(to, ".") {
		return 0, 0, false
	}
	least, most = math.MinInt64, math.MaxInt64
	if from != "" {
		least, ok = clause.ParseNumber(from)
	}
	if to != "" && ok {
		most, ok = clause.ParseNumber(to)
	}
	return least, most, ok
}
