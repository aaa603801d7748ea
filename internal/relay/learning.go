package relay

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/millrace/millrace/internal/relay/spam"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// The classifier learns from the newest maxExamples of each kind, and from the first exampleBytes of each.
const maxExamples, exampleBytes = 25_000, 4 << 10

// changesToRetrain is enough changes to make every node train its classifier again, however many examples it has.
const changesToRetrain = 2*maxExamples/100 + 1

// classifierCache holds the trained classifier. Only the examples are stored, so a better model needs no migration.
type classifierCache struct {
	sync.Mutex
	classifier *spam.Classifier
	// It is trained again once the count of changes to the examples reaches staleAt.
	staleAt int64
}

// classifier returns the cached classifier. It trains a new one once a hundredth of the examples have changed.
func (r *Relay) classifier(ctx context.Context) (*spam.Classifier, error) {
	changes, err := sqldb.Column[int64](ctx, r.DB, `SELECT examples_changed FROM relay`)
	if err != nil {
		return nil, err
	}
	l := &r.trained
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
		}, `SELECT text FROM spam_examples WHERE spam = $1 ORDER BY added DESC LIMIT $2`, sqldb.Bit(isSpam), maxExamples)
		if err != nil {
			return nil, fmt.Errorf("reading examples of spam: %w", err)
		}
	}
	l.classifier = spam.Train(examples)
	l.staleAt = changes[0] + 1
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
	return r.DB.Transact(ctx, func(tx sqldb.Tx) error {
		last, err := countChanges(ctx, tx, len(examples))
		if err != nil {
			return err
		}
		return saveExamples(ctx, tx, "", last, examples...)
	})
}

// countChanges adds to the count of changes to the examples, and returns it. The count numbers the examples, and its
// row's lock orders all who change them.
func countChanges(ctx context.Context, tx sqldb.Tx, changes int) (total int64, err error) {
	err = tx.QueryRowContext(ctx,
		`UPDATE relay SET examples_changed = examples_changed + $1 RETURNING examples_changed`, changes).Scan(&total)
	return total, err
}

// label is what an example says of its text. Serial is the example's number, by which the newest are chosen.
type label struct {
	Spam   bool  `json:"spam"`
	Serial int64 `json:"serial"`
}

// labelOf returns nil if the text is no example.
func labelOf(ctx context.Context, tx sqldb.Tx, text string) (*label, error) {
	var l label
	err := tx.QueryRowContext(ctx, `SELECT spam, added FROM spam_examples WHERE text_hash = $1`, textHash(text)).
		Scan(&l.Spam, &l.Serial)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return &l, err
}

// learnFromDecision makes an example of a comment, and notes in c.Undo how to take it back.
func learnFromDecision(ctx context.Context, tx sqldb.Tx, c *Comment) (err error) {
	if c.Undo.Taught, err = countChanges(ctx, tx, 1); err != nil {
		return err
	}
	if c.Undo.Replaced, err = labelOf(ctx, tx, c.Text); err != nil {
		return err
	}
	return saveExamples(ctx, tx, c.Author, c.Undo.Taught, spam.Example{Text: c.Text, Spam: c.Verdict == Spam})
}

// unlearnDecision reverses learnFromDecision.
func unlearnDecision(ctx context.Context, tx sqldb.Tx, c *Comment) error {
	hash := textHash(c.Text)
	undo := c.Undo
	// A later decision on a copy of the text may have replaced this label. Undoing that one must not bring it back.
	copies, err := sqldb.Records[Comment](ctx, tx,
		`UPDATE comments SET state = state WHERE text_hash = $1 AND id <> $2 AND state <> 'deleted' RETURNING record`,
		hash, c.ID)
	if err != nil {
		return err
	}
	for _, other := range copies {
		if other.Undo != nil && other.Undo.Replaced != nil && other.Undo.Replaced.Serial == undo.Taught {
			other.Undo.Replaced = undo.Replaced
			if err := other.save(ctx, tx); err != nil {
				return err
			}
		}
	}
	if _, err := countChanges(ctx, tx, changesToRetrain); err != nil {
		return err
	}
	if undo.Replaced == nil {
		_, err = tx.ExecContext(ctx, `DELETE FROM spam_examples WHERE text_hash = $1 AND added = $2`, hash, undo.Taught)
		return err
	}
	_, err = tx.ExecContext(ctx, `UPDATE spam_examples SET spam = $3, added = $4 WHERE text_hash = $1 AND added = $2`,
		hash, undo.Taught, sqldb.Bit(undo.Replaced.Spam), undo.Replaced.Serial)
	return err
}

// saveExamples numbers the examples in order, ending at last.
func saveExamples(ctx context.Context, tx sqldb.Tx, author string, last int64, examples ...spam.Example) error {
	rows := tx.Each(`INSERT INTO spam_examples (text_hash, text, spam, author, added) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (text_hash) DO UPDATE SET spam = excluded.spam, added = excluded.added`, 5)
	for i, e := range examples {
		text := strings.ToValidUTF8(e.Text[:min(len(e.Text), exampleBytes)], "")
		serial := last - int64(len(examples)-1-i)
		rows.Add(ctx, textHash(e.Text), text, sqldb.Bit(e.Spam), author, serial)
	}
	return rows.Flush(ctx)
}

// Examples counts the stored examples of each kind.
func (r *Relay) Examples(ctx context.Context) (ofSpam, good int, err error) {
	err = r.DB.Reader.QueryRowContext(ctx,
		`SELECT COALESCE(SUM(spam), 0), COALESCE(SUM(1 - spam), 0) FROM spam_examples`).Scan(&ofSpam, &good)
	return ofSpam, good, err
}
