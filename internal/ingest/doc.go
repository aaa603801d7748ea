// Package ingest checks posts, edits and deletes, and writes them to the log as events.
//
// Every post takes the same way, whether it comes alone (create.go, edit.go), in bulk (bulk.go) or from a source. It is
// put in an envelope with its original bytes, and the packer completes it, decides who may see it and what it is indexed
// by, and encodes it once for all later stages (packer.go, audience.go, mentions.go). The sequencer then gives it its
// place in the log, or finds that it is a repeat.
//
// A bulk request is pipelined: it goes on decoding while earlier batches wait for the disk (batch.go). Follows and
// exports of users are read in bulk here too (follows.go, users.go).
package ingest
