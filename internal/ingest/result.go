package ingest

import "github.com/millrace/millrace/internal/codec/input"

// maxErrors is how many rejected lines a result lists. The rest are only counted.
const maxErrors = 1000

// Result says what became of the lines of a bulk ingest. A line that holds several posts counts as that many.
type Result struct {
	Accepted int           `json:"accepted" doc:"Posts and changes that are durable, repeats included."`
	Repeats  int           `json:"repeats" doc:"Accepted ones that changed nothing, as the post was known or has been deleted."`
	Skipped  int           `json:"skipped" doc:"Notices, and kinds of event that are of no use here."`
	Rejected int           `json:"rejected"`
	Errors   []LineError   `json:"errors" doc:"The first 1,000 rejected lines."`
	Warnings []LineError   `json:"warnings,omitempty" doc:"The first 1,000 lines that were taken, but perhaps not as they were meant."`
	Ignored  input.Ignored `json:"ignored_fields,omitempty" doc:"Up to 100 fields of native posts that are unknown, and were not stored."`
}

func (r *Result) warn(line int, warning string) {
	if warning != "" && len(r.Warnings) < maxErrors {
		r.Warnings = append(r.Warnings, LineError{line, warning})
	}
}

// LineError says what is wrong with a line.
type LineError struct {
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// Interrupted ends an ingest early. Every line before NextLine has been dealt with, as the Result says.
type Interrupted struct {
	Cause    error
	NextLine int
	// Reading is set if the input itself failed.
	Reading bool
}

func (e *Interrupted) Error() string { return e.Cause.Error() }
func (e *Interrupted) Unwrap() error { return e.Cause }
