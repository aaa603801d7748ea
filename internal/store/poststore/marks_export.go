package poststore

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// Mark is a stored mark.
type Mark struct {
	Subject string
	Kind    MarkKind
	Value   int64
}

// EachMark passes on every mark. It holds no transaction open meanwhile.
func (r *Restrictions) EachMark(ctx context.Context, each func(Mark) error) error {
	const query = `SELECT subject, kind, value FROM network_marks
		WHERE (subject, kind) > ($1, $2) AND value <> 0 ORDER BY subject, kind LIMIT $3`
	for last := (Mark{}); ; {
		var page []Mark
		err := sqldb.EachRow(ctx, r.db, func(rows *sql.Rows) error {
			var m Mark
			err := rows.Scan(&m.Subject, &m.Kind, &m.Value)
			page = append(page, m)
			return err
		}, query, last.Subject, int64(last.Kind), restrictedStep)
		if err != nil {
			return fmt.Errorf("reading networks' marks: %w", err)
		}
		for _, last = range page {
			if err := each(last); err != nil {
				return err
			}
		}
		if len(page) < restrictedStep {
			return nil
		}
	}
}
