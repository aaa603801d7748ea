// Package backup copies a running server into one stream of bytes, and fills a data folder from that.
//
// Writes go on during a backup. It takes snapshots of the database, then the
// journals, then the log, so that each points only at what is in the next, and a
// restored server starts as one does after a crash (take.go). Only what removes
// data waits: retention, archiving and erasure.
//
// A restore gives the log a new epoch, because its positions past the backup's
// end will stand for other events than they did (restore.go). The file's layout is in file.go.
package backup
