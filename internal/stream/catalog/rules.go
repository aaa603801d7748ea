package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/rulefile"
	"github.com/millrace/millrace/internal/store/sqldb"
	"github.com/millrace/millrace/internal/stream"
)

func (c *Catalog) queryRules(ctx context.Context, each func(rulefile.Rule), where string, args ...any) error {
	err := sqldb.EachRow(ctx, c.db.Reader, func(rows *sql.Rows) error {
		var r rulefile.Rule
		err := rows.Scan(&r.ID, &r.Value, &r.Tag, &r.Bindings)
		each(r)
		return err
	}, `SELECT id, value, tag, bindings FROM rules WHERE stream_id = $1 AND `+where, args...)
	if err != nil {
		return fmt.Errorf("reading rules: %w", err)
	}
	return nil
}

// Rules returns up to limit of a stream's rules by id, after the given one.
func (c *Catalog) Rules(ctx context.Context, id stream.ID, after string, limit int) ([]rulefile.Rule, error) {
	return c.FindRules(ctx, id, RuleFilter{}, after, limit)
}

// RuleFilter selects the rules that satisfy all of its fields that are set.
type RuleFilter struct {
	// Text is part of the value, the tag or the id, in any letter case.
	Text string
	// Tag is the whole tag.
	Tag string
	// IDs lists the ids that a rule may have.
	IDs []string
}

// findPage rules are read at a time in a search for text.
const findPage = 2000

// FindRules is Rules for those that pass a filter.
func (c *Catalog) FindRules(
	ctx context.Context, id stream.ID, filter RuleFilter, after string, limit int,
) (found []rulefile.Rule, err error) {
	where := `id > $2 AND removed IS NULL`
	args := []any{int64(id), after, limit}
	if filter.Text != "" {
		args[2] = findPage
	}
	if filter.Tag != "" {
		if !storable(filter.Tag) {
			return nil, nil
		}
		args = append(args, filter.Tag)
		where += ` AND tag = $` + strconv.Itoa(len(args))
	}
	if len(filter.IDs) > 0 {
		fixed := len(args)
		for _, ruleID := range filter.IDs {
			if storable(ruleID) {
				args = append(args, ruleID)
			}
		}
		if len(args) == fixed {
			return nil, nil
		}
		where += sqldb.In(` AND id IN (...)`, fixed, len(args)-fixed)
	}
	// Text is compared here, because SQLite and PostgreSQL fold letter case differently.
	text := strings.ToLower(filter.Text)
	has := func(field string) bool { return strings.Contains(strings.ToLower(field), text) }
	for {
		read := 0
		err := c.queryRules(ctx, func(r rulefile.Rule) {
			read++
			after = r.ID
			if len(found) < limit && (text == "" || has(r.Value) || has(r.Tag) || has(r.ID)) {
				found = append(found, r)
			}
		}, where+` ORDER BY id LIMIT $3`, args...)
		if err != nil || text == "" || read < findPage || len(found) == limit {
			return found, err
		}
		args[1] = after
	}
}

// storable reports whether PostgreSQL takes a string as text. No rule has one that it does not.
func storable(text string) bool {
	return strings.ToValidUTF8(text, "") == text && !strings.ContainsRune(text, 0)
}

// RulesByID returns those of the named rules that a stream has. ids must be distinct.
func (c *Catalog) RulesByID(ctx context.Context, id stream.ID, ids []string) (rules []rulefile.Rule, err error) {
	for some := range slices.Chunk(ids, 100) {
		args := []any{int64(id)}
		for _, ruleID := range some {
			args = append(args, ruleID)
		}
		where := sqldb.In(`removed IS NULL AND id IN (...)`, 1, len(some))
		if err := c.queryRules(ctx, func(r rulefile.Rule) { rules = append(rules, r) }, where, args...); err != nil {
			return nil, err
		}
	}
	return rules, nil
}

// RulesByValue returns a stream's rules that have exactly one of the values. It scans all the stream's rules, because
// an index on values would slow every change.
func (c *Catalog) RulesByValue(ctx context.Context, id stream.ID, values []string) (rules []rulefile.Rule, err error) {
	if len(values) == 0 {
		return nil, nil
	}
	where := `removed IS NULL`
	args := []any{int64(id)}
	// A few values are quicker to look for in the database, provided that it takes them as text.
	if len(values) <= 1000 && !slices.ContainsFunc(values, func(v string) bool { return input.CheckID("", v) != nil }) {
		where += sqldb.In(` AND value IN (...)`, 1, len(values))
		for _, value := range values {
			args = append(args, value)
		}
	}
	wanted := make(map[string]bool, len(values))
	for _, value := range values {
		wanted[value] = true
	}
	err = c.queryRules(ctx, func(r rulefile.Rule) {
		if wanted[r.Value] {
			rules = append(rules, r)
		}
	}, where, args...)
	return rules, err
}

// Size returns how many rules and terms a stream has.
func (c *Catalog) Size(ctx context.Context, id stream.ID) (stream.Size, error) {
	return sizeOf(ctx, c.db.Reader, id)
}

// CountRules returns how many rules a stream has.
func (c *Catalog) CountRules(ctx context.Context, id stream.ID) (int, error) {
	size, err := c.Size(ctx, id)
	return int(size.Rules), err
}

// sizeOf counts the rules themselves if the stream has no size recorded, which each change to its rules does.
func sizeOf(ctx context.Context, q sqldb.Querier, id stream.ID) (size stream.Size, err error) {
	recorded := false
	err = sqldb.EachRow(ctx, q, func(rows *sql.Rows) error {
		recorded = true
		return rows.Scan(&size.Rules, &size.Terms)
	}, `SELECT rules, terms FROM stream_sizes WHERE stream_id = $1`, int64(id))
	if err == nil && !recorded {
		err = sqldb.EachRow(ctx, q, func(rows *sql.Rows) error {
			var value string
			err := rows.Scan(&value)
			size.Add(value)
			return err
		}, `SELECT value FROM rules WHERE stream_id = $1 AND removed IS NULL`, int64(id))
	}
	if err != nil {
		return size, fmt.Errorf("counting rules: %w", err)
	}
	return size, nil
}
