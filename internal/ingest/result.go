package ingest

import "github.com/millrace/millrace/internal/codec/input"

// maxErrors is how many rejected lines a result lists. The rest are only counted.
const maxErrors = 1000

// Result says what became of the lines of a bulk ingest. A line that holds several posts counts as that many.
type Result struct {
	// Accepted are durable. Repeats are those of them that changed nothing.
	Accepted, Repeats int
	Skipped, Rejected int
	// Errors are rejected lines, and Warnings lines that were taken, but perhaps not as they were meant.
	Errors, Warnings []LineError
	Ignored          input.Ignored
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
