package catalog

import (
	"context"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
)

// RulesByValue returns a stream's rules that have one of the values, to the letter.
// It goes through all the stream's rules, as an index on values would slow every change for the sake of this.
func (c *Catalog) RulesByValue(ctx context.Context, id stream.ID, values []string) (rules []rulefile.Rule, err error) {
	wanted := make(map[string]bool, len(values))
	where, args := `removed IS NULL`, []any{int64(id)}
	for _, value := range values {
		// A few values are quicker to look for in the database, provided that it takes them as text.
		wanted[value] = true
		if len(values) <= 1000 && input.CheckID("", value) == nil {
			args = append(args, value)
		}
	}
	if len(values) == 0 {
		return nil, nil
	} else if len(args) == 1+len(values) {
		where += sqldb.In(` AND value IN (...)`, 1, len(values))
	} else {
		args = args[:1]
	}
	err = c.queryRules(ctx, func(r rulefile.Rule) {
		if wanted[r.Value] {
			rules = append(rules, r)
		}
	}, where, args...)
	return rules, err
}
