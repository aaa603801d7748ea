// Package sqldb opens and migrates the SQL database, and runs queries and transactions on it. Each feature owns its
// tables and writes each query once, with $1 placeholders, for both SQLite and PostgreSQL.
//
// One database:
//   - sqlite.go, postgres.go and pooler.go open the connection pools, and migrate.go brings the schema up to date.
//   - query.go, list.go and json.go read, within the time limits of reader.go.
//   - transaction.go and bulk.go write. fence.go stops the writes of a node that has been replaced.
//   - snapshot.go reads SQLite's pages for a backup.
//
// Several PostgreSQL databases:
//   - shard.go maps rows to databases, and shard_query.go queries across them.
//   - twophase.go commits across them.
//   - installation.go checks that a node was given the right ones, in the right order.
//   - target.go opens them for the commands that move rows.
//
// They are one package because a [Tx] gains its branches in other databases only when a statement needs one.
package sqldb
