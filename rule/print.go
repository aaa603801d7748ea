package rule

import (
	"strings"

	"github.com/millrace/millrace/internal/text/clause"
)

// String returns the rule as it was read, with every group in parentheses.
// Parsing the result gives the same rule.
func (r *Rule) String() string {
	text := spell(r.root())
	if strings.HasPrefix(text, "+") {
		return "(" + text + ")" // or it would be taken for the compact form
	}
	return text
}

func spell(n *clause.Node) string {
	var b strings.Builder
	write(&b, n, false)
	return b.String()
}

func write(b *strings.Builder, n *clause.Node, grouped bool) {
	if n.Spelling != "" {
		b.WriteString(n.Spelling)
		return
	}
	if grouped {
		b.WriteByte('(')
		defer b.WriteByte(')')
	}
	for i := range n.Kids {
		switch {
		case n.Op == clause.Not:
			b.WriteByte('-')
		case i > 0 && n.Op == clause.Or:
			b.WriteString(" OR ")
		case i > 0:
			b.WriteByte(' ')
		}
		write(b, &n.Kids[i], n.Op == clause.Not || n.Kids[i].Op != clause.Not)
	}
}
