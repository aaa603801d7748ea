package webhook

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// The types of event that can be published.
const (
	RefundDue       = "spotlight.refund_due"
	PhotoPending    = "spotlight.photo_pending"
	RefundCancelled = "spotlight.refund_cancelled"
	PhotoApproved   = "spotlight.photo_approved"
	PhotoRejected   = "spotlight.photo_rejected"
	PhotoReopened   = "spotlight.photo_reopened"
	CommentHeld     = "comment.held"
)

var eventTypes = []string{
	RefundDue, RefundCancelled, PhotoPending, PhotoApproved, PhotoRejected, PhotoReopened, CommentHeld,
}

// keepEvents is how long an event stays even if no webhook has yet to deliver it.
const keepEvents = 30 * 24 * time.Hour

// Publish adds an event to the outbox, if and only if tx commits. Call Manager.Wake afterwards.
// data is a JSON object with no "cursor", "type" or "at" of its own.
//
// Events are numbered from one row, which stays locked until tx ends. So they commit in the order of their
// numbers, and no reader passes one that is still to come, as it could with a sequence of PostgreSQL's.
func Publish(ctx context.Context, tx sqldb.Tx, at time.Time, kind string, data []byte) error {
	data = bytes.TrimSpace(data)
	if !slices.Contains(eventTypes, kind) {
		return fmt.Errorf("publishing %q: no such type of event", kind)
	}
	if !jsonv1.Valid(data) || data[0] != '{' {
		return fmt.Errorf("publishing %s: its data is not a JSON object", kind)
	}
	var seq int64
	err := tx.QueryRowContext(ctx, `UPDATE outbox_extent SET last_seq = last_seq + 1 RETURNING last_seq`).Scan(&seq)
	if err == nil {
		_, err = tx.ExecContext(ctx, `INSERT INTO outbox (seq, kind, at_ms, data) VALUES ($1, $2, $3, $4)`, seq, kind,
			at.UnixMilli(), string(data))
	}
	if err != nil {
		return fmt.Errorf("publishing %s: %w", kind, err)
	}
	return nil
}

// Forget deletes the events of one type whose data holds exactly these bytes, delivered or not. An empty string is in
// none.
func Forget(ctx context.Context, tx sqldb.Tx, kind, containing string) error {
	// Unlike LIKE, replace has no wildcards, and minds case in both databases.
	_, err := tx.ExecContext(ctx, `DELETE FROM outbox WHERE kind = $1 AND replace(data, $2, '') <> data`, kind, containing)
	if err != nil {
		return fmt.Errorf("forgetting %s: %w", kind, err)
	}
	return nil
}

// typesOf returns the types of the outbox that any of the patterns match.
func typesOf(patterns ...string) []string { return typesAmong(eventTypes, patterns...) }

func typesAmong(types []string, patterns ...string) []string {
	return slices.DeleteFunc(slices.Clone(types), func(kind string) bool {
		return !slices.ContainsFunc(patterns, func(p string) bool {
			return p == kind || p == "*" || strings.HasSuffix(p, ".*") && strings.HasPrefix(kind, p[:len(p)-1])
		})
	})
}

// extent returns the highest number that has been removed for its age, and the highest that has been committed.
func extent(ctx context.Context, db *sqldb.DB) (removed, last int64, err error) {
	err = db.Reader.QueryRowContext(ctx, `SELECT removed_seq, last_seq FROM outbox_extent`).Scan(&removed, &last)
	return removed, last, err
}

func eventCursor(seq int64) string { return fmt.Sprintf("ev%016x", seq) }

func parseEventCursor(cursor string) (int64, error) {
	seq, err := strconv.ParseInt(strings.TrimPrefix(cursor, "ev"), 16, 64)
	if err != nil || seq < 0 || eventCursor(seq) != cursor {
		return 0, fault.New(fault.Malformed, "invalid_cursor",
			`That is not the cursor of one of these events. Send an event's "cursor" unchanged, "start" or "now".`)
	}
	return seq, nil
}

// outboxCursor checks a cursor that a user has given, and resolves "start" and "now".
func outboxCursor(ctx context.Context, db *sqldb.DB, cursor string) (string, error) {
	removed, last, err := extent(ctx, db)
	switch {
	case err != nil:
		return "", err
	case cursor == "" || cursor == "now":
		return eventCursor(last), nil
	case cursor == "start":
		return eventCursor(0), nil
	}
	switch seq, err := parseEventCursor(cursor); {
	case err != nil:
		return "", err
	case seq > last:
		return "", fault.New(fault.Gone, "cursor_unknown", `That cursor is from another database. Send "start" or "now".`)
	case seq < removed:
		return "", fault.New(fault.Gone, "cursor_expired",
			`Some events after that cursor have been removed. Send "start" for those that remain.`)
	default:
		return cursor, checkRestored(ctx, db, seq)
	}
}

// prune removes the old events that every webhook which wants them has delivered. Stopped webhooks count too.
func prune(ctx context.Context, db *sqldb.DB, now time.Time) error {
	_, last, err := extent(ctx, db)
	if err != nil {
		return err
	}
	var hooks []Webhook
	err = sqldb.EachRow(ctx, db, func(rows *sql.Rows) error {
		var hook Webhook
		err := rows.Scan(&hook.Events, &hook.Cursor)
		hooks = append(hooks, hook)
		return err
	}, `SELECT events, read_cursor FROM webhooks WHERE events <> ''`)
	if err != nil {
		return err
	}
	for _, kind := range eventTypes {
		through := last
		for _, hook := range hooks {
			if slices.Contains(typesOf(hook.Patterns()...), kind) {
				seq, err := parseEventCursor(hook.Cursor)
				if err != nil {
					return err
				}
				through = min(through, seq)
			}
		}
		err := db.Transact(ctx, func(tx sqldb.Tx) error {
			const old = `FROM outbox WHERE kind = $1 AND seq <= $2 AND at_ms < $3`
			args := []any{kind, through, now.Add(-keepEvents).UnixMilli()}
			const newest = `(SELECT MAX(seq) ` + old + `)`
			_, err := tx.ExecContext(ctx, `UPDATE outbox_extent SET removed_seq = `+newest+` WHERE removed_seq < `+
				newest, args...)
			if err != nil {
				return err
			}
			_, err = tx.ExecContext(ctx, `DELETE `+old, args...)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// EventTypes lists the server's own events that a webhook may ask for.
func EventTypes(notifications Notifications) []string {
	return slices.Concat(eventTypes, notifications.EventTypes())
}
