// Package stream defines streams, which are named selections of posts, and the changes to them that go through the log.
//
// Because a change to a stream or its rules is an event, it has a place among the posts and applies to exactly those
// after it. The packages below follow the log:
//
//   - catalog keeps streams, rules, lists and usage in SQL, and writes the changes.
//   - enrich fetches what some streams wait for, such as the targets of short links.
//   - matcher runs each post against the rules, and throttles the streams that cost too much.
//   - matches holds the results, in memory for live readers and in journals for replays.
//   - delivery sends them to readers, with what highlight finds.
//   - backfill writes the stored matches of new rules to the log.
package stream
