package wire

import (
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/ingest"
)

// Result is the reply to a bulk request.
type Result struct {
	Accepted int                `json:"accepted" doc:"Posts and changes that are durable, repeats included."`
	Repeats  int                `json:"repeats" doc:"Accepted ones that changed nothing, as the post was known or has been deleted."`
	Skipped  int                `json:"skipped" doc:"Notices, and kinds of event that are of no use here."`
	Rejected int                `json:"rejected" doc:"Lines that were not taken."`
	Errors   []ingest.LineError `json:"errors" doc:"The first 1,000 rejected lines."`
	Warnings []ingest.LineError `json:"warnings,omitempty" doc:"The first 1,000 lines that were taken, but perhaps not as they were meant."`
	Ignored  input.Ignored      `json:"ignored_fields,omitempty" doc:"Up to 100 fields of native posts that are unknown, and were not stored."`
}

// Imported is the schema of a [source.Imported].
type Imported struct {
	Created  []string           `json:"created" doc:"The names of the new sources."`
	Existing int                `json:"existing" doc:"Feeds that a source polls already."`
	Errors   []ingest.LineError `json:"errors" doc:"Feeds that were left out."`
}
