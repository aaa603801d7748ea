package relay

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"sync"

	"github.com/millrace/millrace/internal/relay/spam"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// The classifier learns from the newest mostExamples of each kind, and from the first exampleBytes of each.
const mostExamples, exampleBytes = 25_000, 4 << 10

// learned is the classifier. Only the examples are stored, so a better way to learn needs no migration.
type learned struct {
	sync.Mutex
	classifier *spam.Classifier
	// It is trained again once the count of changes to the examples reaches staleAt.
	staleAt int64
}

// classifier returns one that has seen all but a hundredth of the examples.
func (r *Relay) classifier(ctx context.Context) (*spam.Classifier, error) {
	changes, err := sqldb.Column[int64](ctx, r.DB, `SELECT examples_changed FROM relay`)
	if err != nil {
		return nil, err
	}
	l := &r.learned
	l.Lock()
	defer l.Unlock()
	if changes[0] < l.staleAt {
		return l.classifier, nil
	}
	var examples []spam.Example
	for _, isSpam := range []bool{false, true} {
		err := sqldb.EachRow(context.WithoutCancel(ctx), r.DB, func(rows *sql.Rows) error {
			examples = append(examples, spam.Example{Spam: isSpam})
			return rows.Scan(&examples[len(examples)-1].Text)
		}, `SELECT text FROM spam_examples WHERE spam = $1 ORDER BY added DESC LIMIT $2`, sqldb.Bit(isSpam), mostExamples)
		if err != nil {
			return nil, fmt.Errorf("reading examples of spam: %w", err)
		}
	}
	l.classifier, l.staleAt = spam.Train(examples), changes[0]+1
	if l.classifier != nil {
		l.staleAt += int64(len(examples) / 100)
	}
	return l.classifier, nil
}

// Learn adds examples. A text that is known already takes the later label.
func (r *Relay) Learn(ctx context.Context, examples []spam.Example) error {
	if err := r.Room(); err != nil {
		return err
	}
	return r.DB.Transact(ctx, func(tx sqldb.Tx) error { return learn(ctx, tx, "", examples...) })
}

func learn(ctx context.Context, tx sqldb.Tx, author string, examples ...spam.Example) error {
	var last int64
	if err := tx.QueryRowContext(ctx, `UPDATE relay SET examples_changed = examples_changed + $1 RETURNING examples_changed`, len(examples)).Scan(&last); err != nil {
		return err
	}
	rows := tx.Each(`INSERT INTO spam_examples (text_hash, text, spam, author, added) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (text_hash) DO UPDATE SET spam = excluded.spam, added = excluded.added`, 5)
	for i, e := range examples {
		rows.Add(ctx, textHash(e.Text), strings.ToValidUTF8(e.Text[:min(len(e.Text), exampleBytes)], ""), sqldb.Bit(e.Spam),
			author, last-int64(len(examples)-1-i))
	}
	return rows.Flush(ctx)
}

// Examples counts those that are stored.
func (r *Relay) Examples(ctx context.Context) (ofSpam, good int, err error) {
	err = r.DB.Reader.QueryRowContext(ctx,
		`SELECT COALESCE(SUM(spam), 0), COALESCE(SUM(1 - spam), 0) FROM spam_examples`).Scan(&ofSpam, &good)
	return ofSpam, good, err
}
