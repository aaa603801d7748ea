// Package sqldb opens and migrates the SQL database, and runs queries and transactions on it. Each feature owns its
// tables and writes each query once, with $1 placeholders, for both SQLite and PostgreSQL.
//
// One database:
//   - sqlite.go, postgres.go and pooler.go open the connection pools, and migrate.go brings the schema up to date.
//   - query.go, list.go and json.go read, within the time limits of reader.go.
//   - transaction.go and bulk.go write. fence.go stops the writes of a node that has been replaced.
//   - snapshot.go reads SQLite's pages for a backup, and scrub.go clears what deleted rows leave behind.
//
// Several PostgreSQL databases, each a partition:
//   - shard.go maps rows to databases, partition.go tells a transaction which are its own, and shard_query.go queries
//     across them.
//   - copies.go completes the rows that all keep, and health.go notices one that is down.
//   - installation.go checks that a node was given the right ones, in the right order.
//   - released.go takes over those that the first release wrote.
//   - target.go opens them for the commands that move rows.
package sqldb
