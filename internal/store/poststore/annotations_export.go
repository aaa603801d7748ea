package poststore

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/millrace/millrace/internal/store/sqldb"
)

// Annotation is one row of the table network_marks.
type Annotation struct {
	Subject string
	Kind    AnnotationKind
	Value   int64
}

// EachAnnotation passes on every annotation. It holds no transaction open meanwhile.
func (r *Restrictions) EachAnnotation(ctx context.Context, each func(Annotation) error) error {
	const query = `SELECT subject, kind, value FROM network_marks
		WHERE (subject, kind) > ($1, $2) AND value <> 0 ORDER BY subject, kind LIMIT $3`
	for last := (Annotation{}); ; {
		var page []Annotation
		err := sqldb.EachRow(ctx, r.db, func(rows *sql.Rows) error {
			var m Annotation
			err := rows.Scan(&m.Subject, &m.Kind, &m.Value)
			page = append(page, m)
			return err
		}, query, last.Subject, int64(last.Kind), restrictedStep)
		if err != nil {
			return fmt.Errorf("reading networks' annotations: %w", err)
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
